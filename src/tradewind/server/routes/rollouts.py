import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel

from tradewind.delivery import commands, status
from tradewind.delivery.rollback import rollback
from tradewind.delivery.scope import Scope
from tradewind.delivery.status import RolloutSummary, RolloutView
from tradewind.protocol.messages import Removal
from tradewind.server.context import Call

router = APIRouter(tags=["rollouts"])
WAIT_SECONDS = 20
Limit = Annotated[int, Query(ge=0, le=100_000)]


class Deploy(Scope):
    version: str
    all_groups: bool = False
    again: bool = False


class Rollback(Scope):
    to: str | None = None


class Remove(Scope):
    keep_objects: bool = False
    no_hooks: bool = False

    @property
    def how(self) -> Removal:
        return "abandon" if self.keep_objects else "purge" if self.no_hooks else "remove"


class Started(BaseModel):
    id: int


class Affected(BaseModel):
    service: str
    clusters: list[str]


@router.post("/services/{service}/deploy", status_code=202)
def deploy(call: Call, service: str, body: Deploy) -> Started:
    with call.database.write() as transaction:
        rollout_id = commands.deploy(
            transaction,
            service,
            body.version,
            body,
            call.caller,
            all_groups=body.all_groups,
            again=body.again,
        )
    return Started(id=rollout_id)


@router.post("/services/{service}/rollback", status_code=202)
def roll_back(call: Call, service: str, body: Rollback) -> Started:
    with call.database.write() as transaction:
        return Started(id=rollback(transaction, service, body, call.caller, to=body.to))


@router.post("/services/{service}/restart", status_code=202)
def restart(call: Call, service: str, body: Scope) -> Started:
    with call.database.write() as transaction:
        return Started(id=commands.restart(transaction, service, body, call.caller))


@router.post("/services/{service}/remove", status_code=202)
def remove(call: Call, service: str, body: Remove) -> Started:
    with call.database.write() as transaction:
        rollout_id = commands.remove(transaction, service, body, call.caller, how=body.how)
    return Started(id=rollout_id)


@router.post("/services/{service}/suspend")
def suspend(call: Call, service: str, body: Scope) -> Affected:
    with call.database.write() as transaction:
        names = commands.set_suspended(transaction, service, body, call.caller, suspended=True)
    return Affected(service=service, clusters=names)


@router.post("/services/{service}/resume")
def resume(call: Call, service: str, body: Scope) -> Affected:
    with call.database.write() as transaction:
        names = commands.set_suspended(transaction, service, body, call.caller, suspended=False)
    return Affected(service=service, clusters=names)


@router.get("/rollouts")
def list_rollouts(
    call: Call, service: str | None = None, limit: Limit = 50
) -> list[RolloutSummary]:
    with call.database.read() as connection:
        return status.recent_rollouts(connection, service, limit)


@router.get("/rollouts/{rollout_id}")
async def show_rollout(
    call: Call,
    rollout_id: Annotated[int, Path(ge=0, lt=2**63)],
    after: int | None = None,
    limit: Limit = 100,
) -> RolloutView:
    """With `after`, waits up to 20 s for a running rollout to pass that revision."""

    async def read() -> RolloutView:
        return await call.server.read(lambda db: status.rollout(db, rollout_id, limit=limit))

    with call.server.followers.following(rollout_id) as changed:
        view = await read()
        if view.revision != after or view.ended_at:
            return view
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), WAIT_SECONDS)
    return await read()
