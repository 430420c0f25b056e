"""Telling running rollouts what has become of their clusters."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from tradewind.delivery.progress import UNDER_WAY
from tradewind.delivery.tables import rollouts, targets
from tradewind.engine.ticks import wake
from tradewind.storage.database import Transaction, in_batches

TICK = "rollout"


class RolloutChanged(NamedTuple):
    rollout_id: int


class News(NamedTuple):
    rollout: int | None
    cluster: int
    new_state: str
    new_message: str


_IDS: sa.BindParameter[list[int]] = sa.bindparam("ids", expanding=True)
_TOUCH = (
    rollouts.update()
    .where(rollouts.c.id.in_(_IDS), rollouts.c.state == "running")
    .values(revision=rollouts.c.revision + 1)
    .returning(rollouts.c.id)
)
_SET = (
    targets.update()
    .where(targets.c.rollout_id == sa.bindparam("rollout"))
    .where(targets.c.cluster_id == sa.bindparam("cluster"))
    .where(targets.c.state != "skipped")
    .values(state=sa.bindparam("new_state"), message=sa.bindparam("new_message"))
)
_STILL_BUSY = sa.select(rollouts.c.id).where(
    rollouts.c.id.in_(_IDS),
    sa.exists().where(
        targets.c.rollout_id == rollouts.c.id,
        targets.c.wave == rollouts.c.wave,
        targets.c.state.in_(UNDER_WAY),
    ),
)


def update(transaction: Transaction, news: Iterable[News]) -> None:
    """A rollout that has ended keeps its clusters' states as they were then."""
    for batch in in_batches(item for item in news if item.rollout):
        ids = list({item.rollout for item in batch})
        if not (running := set(transaction.connection.scalars(_TOUCH, {"ids": ids}))):
            continue
        batch = [item for item in batch if item.rollout in running]
        transaction.execute(_SET, [item._asdict() for item in batch])
        transaction.signals.update(map(RolloutChanged, running))
        # A tick is worth its cost only when the wave may have passed or failed.
        busy = set(transaction.connection.scalars(_STILL_BUSY, {"ids": list(running)}))
        failed = {item.rollout for item in batch if item.new_state == "failed" and item.rollout}
        wake(transaction, TICK, (running - busy) | failed)


def skip(transaction: Transaction, cluster_id: int, why: str, service: str | None = None) -> None:
    """Takes a cluster out of the running rollouts of one service, or of all."""
    query = (
        sa.select(rollouts.c.id)
        .join(targets)
        .where(rollouts.c.state == "running", targets.c.cluster_id == cluster_id)
    )
    ids = transaction.connection.scalars(
        query.where(rollouts.c.service == service) if service else query
    )
    update(transaction, [News(rollout_id, cluster_id, "skipped", why) for rollout_id in ids])


def queued(connection: sa.Connection, cluster_id: int) -> list[tuple[str, str, str]]:
    """The service, group and version of each wave that the cluster is still to be part of."""
    query = (
        sa.select(rollouts.c.service, targets.c.group_name, targets.c.version)
        .join(targets)
        .where(rollouts.c.state == "running", targets.c.state == "queued")
        .where(targets.c.cluster_id == cluster_id)
    )
    return [(row.service, row.group_name, row.version) for row in connection.execute(query)]
