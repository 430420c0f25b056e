"""What the routes are handed."""

import asyncio
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import Annotated, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from tradewind.access.callers import Caller
from tradewind.delivery.rollouts.store import RolloutChanged
from tradewind.server.hub import Hub
from tradewind.server.refusals import Refusals, address_of
from tradewind.storage.database import Database, Transaction
from tradewind.storage.keys import ServerKey

Result = TypeVar("Result")


class Followers:
    """Requests that wait for a rollout to change."""

    def __init__(self) -> None:
        self._waiting: dict[int, set[asyncio.Event]] = {}

    def hear(self, signals: set[Hashable]) -> None:
        for signal in signals:
            if isinstance(signal, RolloutChanged):
                for changed in self._waiting.get(signal.rollout_id, ()):
                    changed.set()

    @contextmanager
    def following(self, rollout_id: int) -> Iterator[asyncio.Event]:
        waiting = self._waiting.setdefault(rollout_id, set())
        waiting.add(changed := asyncio.Event())
        try:
            yield changed
        finally:
            waiting.discard(changed)
            if not waiting:
                del self._waiting[rollout_id]


@dataclass(frozen=True, kw_only=True)
class Server:
    database: Database
    key: ServerKey
    hub: Hub
    refusals: Refusals
    allowed_commands: frozenset[str] = frozenset()
    followers: Followers = field(default_factory=Followers)

    async def read(self, query: Callable[[sa.Connection], Result]) -> Result:
        def run() -> Result:
            with self.database.read() as connection:
                return query(connection)

        return await asyncio.to_thread(run)


@dataclass(frozen=True)
class _Visit:
    server: Server
    address: str

    @property
    def database(self) -> Database:
        return self.server.database

    def write(self) -> AbstractContextManager[Transaction]:
        return self.database.write(self.address)

    async def change(self, change: Callable[[Transaction], Result]) -> Result:
        def run() -> Result:
            with self.write() as transaction:
                return change(transaction)

        return await asyncio.to_thread(run)


@dataclass(frozen=True)
class _Call(_Visit):
    caller: Caller


async def _unsigned(request: Request) -> _Visit:
    return _Visit(request.app.state.server, address_of(request))


class _Signed(HTTPBearer):
    """Hands over the caller that the guard has identified, and tells OpenAPI of the token."""

    async def __call__(self, request: Request) -> _Call:  # type: ignore[override]
        return _Call(request.app.state.server, address_of(request), request.state.caller)


Visit = Annotated[_Visit, Depends(_unsigned)]
Call = Annotated[_Call, Depends(_Signed(scheme_name="token"))]
