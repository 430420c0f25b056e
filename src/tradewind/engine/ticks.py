"""Asking for a tick: one short, repeatable step of a state machine that lives in our own rows."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from tradewind.storage.database import Id, Transaction, metadata

ticks = sa.Table(
    "ticks",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("entity", Id, primary_key=True),
    sa.Column("due_at", sa.Double, nullable=False, index=True),
    # A tick deletes its row in its own transaction, so asking twice loses no wake-up.
    sa.Column("queued", sa.Boolean, nullable=False),
)
# A queued tick that has not run after this long is queued again.
RETRY_SECONDS = 10


class Tick(NamedTuple):
    kind: str
    entity: int


def wake(transaction: Transaction, kind: str, entities: Iterable[int]) -> None:
    """Queues a tick for each entity that has none queued, as part of this transaction."""
    if wanted := set(entities):
        mine = (ticks.c.kind == kind) & ticks.c.entity.in_(wanted)
        queued = transaction.connection.scalars(
            sa.select(ticks.c.entity).where(mine, ticks.c.queued)
        )
        queue(transaction, [Tick(kind, entity) for entity in wanted - set(queued)])


def queue(transaction: Transaction, new: list[Tick]) -> None:
    again = transaction.now + RETRY_SECONDS
    transaction.upsert(ticks, [{**tick._asdict(), "due_at": again, "queued": True} for tick in new])
    transaction.signals.update(new)


def wake_at(transaction: Transaction, tick: Tick, when: float) -> None:
    transaction.upsert(ticks, [{**tick._asdict(), "due_at": when, "queued": False}])
