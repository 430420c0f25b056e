"""What machines tell a stack. The address is their credential, and is good for one resource."""

import asyncio
import hmac
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from msgspec import Struct

from tradewind.engine.followers import Followers
from tradewind.errors import Conflict, Invalid, Unauthenticated
from tradewind.stacks import instances, tables
from tradewind.stacks.tables import signals
from tradewind.stacks.templates.values import pack, unpack
from tradewind.storage.database import Database, Transaction
from tradewind.storage.keys import ServerKey
from tradewind.storage.retrying import persistently_read, persistently_write
from tradewind.storage.signals import Signal

PATH = "/api/v1/signals/"
MAX_SENDERS = 2000
# In case the news of one is lost between replicas.
LOOK_SECONDS = 15


class Signalled(Signal, frozen=True):
    stack: str
    resource: str


class Message(Struct):
    is_success: bool
    reason: str
    data: str


def _proof(seed: bytes, resource: str) -> str:
    return hmac.digest(seed, f"signal {resource}".encode(), "sha256").hex()[:40]


def authenticate(
    connection: sa.Connection, key: ServerKey, stack: str, resource: str, proof: str
) -> None:
    sealed = connection.scalar(sa.select(tables.stacks.c.seed).filter_by(name=stack))
    if not (
        sealed
        and hmac.compare_digest(proof.encode(), _proof(key.decrypt(sealed), resource).encode())
    ):
        raise Unauthenticated("this is not the signal address of a resource")


def record(
    transaction: Transaction,
    key: ServerKey,
    stack: str,
    resource: str,
    sender: str,
    message: Message,
) -> None:
    """A sender that signals twice counts once."""
    its = {"stack": stack, "resource": resource}
    others = (
        sa.select(sa.func.count())
        .select_from(signals)
        .filter_by(**its)
        .where(signals.c.sender != sender)
    )
    if transaction.execute(others).scalar_one() >= MAX_SENDERS:
        raise Conflict(
            f"{resource} has had signals from {MAX_SENDERS:,} senders, which is the limit"
        )
    sealed = key.encrypter(transaction.connection)(pack(message))
    transaction.upsert(signals, [its | {"sender": sender, "sealed": sealed}])
    transaction.signals.add(Signalled(stack, resource))


def metadata(connection: sa.Connection, key: ServerKey, stack: str, resource: str) -> Any:
    """Of its newest instance, since a replacement needs it before it is ready."""
    found = instances.load(connection, key, stack, resource)
    if not found:
        raise Conflict(f"the stack {stack} has not begun to make {resource}")
    newest = max(found, key=lambda one: (one.state in ("creating", "waiting"), not one.is_former))
    return newest.terms.metadata


@dataclass(frozen=True)
class Signals:
    database: Database
    key: ServerKey
    followers: Followers
    server_url: str
    stack: str
    seed: bytes

    def url(self, resource: str) -> str:
        return f"{self.server_url}{PATH}{self.stack}/{resource}?proof={_proof(self.seed, resource)}"

    def resource_at(self, url: str) -> str:
        resource = url.partition(PATH)[2].partition("/")[2].partition("?")[0]
        if url != self.url(resource):
            raise Invalid("its Handle is no signal address of this stack")
        return resource

    async def wait(
        self, resource: str, count: int, deadline: float, say: Callable[[str], None]
    ) -> dict[str, str]:
        """Returns each sender's data."""
        with self.followers.following(Signalled(self.stack, resource)) as has_news:
            while True:
                has_news.clear()
                heard = await persistently_read(self.database, self._heard, resource)
                for sender, message in heard.items():
                    if not message.is_success:
                        await persistently_write(self.database, self._spend, resource, sender)
                        raise Invalid(
                            f"{sender} signalled a failure: {message.reason or 'it gave no reason'}"
                        )
                if len(heard) >= count:
                    return {sender: message.data for sender, message in heard.items()}
                if (left := deadline - time.time()) <= 0:
                    raise Invalid(f"its time ran out, with {len(heard)} of {count} signals")
                say(f"has {len(heard)} of {count} signals")
                with suppress(TimeoutError):
                    await asyncio.wait_for(has_news.wait(), min(left, LOOK_SECONDS))

    def _heard(self, connection: sa.Connection, resource: str) -> dict[str, Message]:
        query = sa.select(signals).filter_by(stack=self.stack, resource=resource).order_by("sender")
        return {
            row.sender: unpack(self.key.decrypt(row.sealed), Message)
            for row in connection.execute(query)
        }

    def _spend(self, transaction: Transaction, resource: str, sender: str) -> None:
        """Or it would fail each later apply too."""
        transaction.execute(
            signals.delete().filter_by(stack=self.stack, resource=resource, sender=sender)
        )
