"""A rollout's clusters, and the news of them that reaches it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from tradewind.delivery.rollouts.store import TICK, RolloutChanged
from tradewind.delivery.tables import IS_OPEN, rollouts, targets
from tradewind.engine.ticks import wake
from tradewind.fleet.clusters import Cluster
from tradewind.storage.database import Id, Transaction, in_batches
from tradewind.storage.id_lists import among

DONE = ("healthy", "drifted", "removed")
UNDER_WAY = ("pending", "progressing")
# These get the change when they are back, and do not hold up those that can have it.
AWAY = ("offline", "suspended")
# Skipped by a person; gone from the group or the fleet; pinned.
OUT = ("skipped", "left", "pinned")

# A subquery hides the id from PostgreSQL's planner. Its statistics say that a new rollout has no
# clusters, and the joins that it would choose for that are quadratic.
OF_ROLLOUT = targets.c.rollout_id == sa.select(sa.bindparam("id", type_=Id)).scalar_subquery()
OF_ITS_ROLLOUT = targets.c.rollout_id == rollouts.c.id
IN_WAVES = OF_ROLLOUT & targets.c.wave.in_(sa.bindparam("waves", expanding=True))
IS_TOLD = targets.c.since.is_not(None)
IS_IN = targets.c.state.not_in(OUT)


class Target(Struct, gc=False):
    cluster: Cluster
    wave: int
    group: str
    version: str
    inputs: str | None
    state: str = "queued"
    # False if it only goes along, since it has the version already or is pinned.
    is_dealt: bool = True
    # It has these inputs already, from a rollout that did not pass them.
    is_on_trial: bool = False


class News(NamedTuple):
    rollout: int | None
    cluster: int
    new_state: str
    new_message: str


_IDS: sa.BindParameter[list[int]] = sa.bindparam("ids", expanding=True)
_TOUCH = (
    rollouts.update()
    .where(rollouts.c.id.in_(_IDS), IS_OPEN)
    .values(revision=rollouts.c.revision + 1)
    .returning(rollouts.c.id, rollouts.c.release_id)
)
_SET = (
    targets.update()
    .where(OF_ROLLOUT, among(targets.c.cluster_id, "ids"), IS_TOLD, IS_IN)
    .values(
        was_healthy=targets.c.was_healthy | targets.c.state.in_(DONE),
        since=sa.case((targets.c.state.in_(UNDER_WAY), targets.c.since), else_=sa.bindparam("now")),
    )
)
_STILL_BUSY = sa.select(rollouts.c.id).where(
    rollouts.c.id.in_(_IDS),
    sa.exists().where(
        OF_ITS_ROLLOUT,
        targets.c.state.in_(UNDER_WAY),
        ~targets.c.was_healthy,
        sa.case(
            (rollouts.c.phase == "undoing", targets.c.undone),
            else_=targets.c.wave == rollouts.c.wave,
        ),
    ),
    ~sa.exists().where(
        OF_ITS_ROLLOUT, targets.c.state == "queued", targets.c.wave <= rollouts.c.wave
    ),
)
_OPEN_WITH = (
    sa.select(*rollouts.c["id", "service", "kind", "cause"], *targets.c["wave", "state", "version"])
    .join(targets)
    .where(IS_OPEN, targets.c.cluster_id == sa.bindparam("cluster"), targets.c.state != "left")
)


def insert(transaction: Transaction, rollout_id: int, planned: list[Target]) -> None:
    flags = dict.fromkeys(["was_healthy", "on_trial", "excused", "undone"], False)
    blank = {"message": "", "failure": "", **flags}
    rows = [
        {
            "rollout_id": rollout_id,
            "cluster_id": target.cluster.id,
            "wave": target.wave,
            "group_name": target.group,
            "version": target.version,
            "inputs": target.inputs,
            "state": target.state,
            **blank,
        }
        for target in planned
    ]
    transaction.insert(targets, rows)


def update(transaction: Transaction, news: Iterable[News]) -> None:
    """A rollout that has ended keeps its clusters' states as they were then."""
    for batch in in_batches(item for item in news if item.rollout):
        if not (running := _touch(transaction, {item.rollout for item in batch})):
            continue
        batch = [item for item in batch if item.rollout in running]
        alike = defaultdict(list)
        for rollout_id, cluster_id, state, message in batch:
            alike[rollout_id, state, message].append(cluster_id)
        for (rollout_id, state, message), ids in alike.items():
            change = {"state": state, "message": message, "now": transaction.now}
            transaction.execute(_SET, {"id": rollout_id, "ids": ids, **change})
        # A tick is worth its cost only when the wave may have passed, failed or got room.
        busy = set(transaction.connection.scalars(_STILL_BUSY, {"ids": list(running)}))
        failed = {item.rollout for item in batch if item.new_state == "failed" and item.rollout}
        wake(transaction, TICK, (running - busy) | failed)


def _touch(transaction: Transaction, ids: Collection[int | None]) -> set[int]:
    rows = transaction.execute(_TOUCH, {"ids": list(ids)}).all()
    transaction.signals.update(RolloutChanged(one) for row in rows for one in row if one)
    return {row.id for row in rows}


def take_out(
    transaction: Transaction, ids: Collection[int], clusters: Collection[int], how: str, why: str
) -> None:
    """Takes clusters out of rollouts. `how` is one of `OUT`."""
    if not ids:
        return
    for batch in in_batches(clusters):
        change = targets.update().where(
            targets.c.rollout_id.in_(ids), targets.c.cluster_id.in_(batch)
        )
        transaction.execute(change.values(state=how, message=why))
    wake(transaction, TICK, _touch(transaction, ids))


class Engagement(NamedTuple):
    rollout_id: int
    service: str
    kind: str
    cause: str
    wave: int
    state: str
    version: str


def engagements(connection: sa.Connection, cluster_id: int) -> list[Engagement]:
    """The open rollouts that have the cluster in their plans."""
    return [Engagement(*row) for row in connection.execute(_OPEN_WITH, {"cluster": cluster_id})]


def cluster_ids(connection: sa.Connection, rollout_id: int, waves: Collection[int]) -> set[int]:
    query = sa.select(targets.c.cluster_id).where(IN_WAVES, IS_IN)
    return set(connection.scalars(query, {"id": rollout_id, "waves": list(waves)}))


def wake_for(transaction: Transaction, clusters: Collection[int]) -> None:
    """Has the open rollouts look again at clusters that have come or gone."""
    for batch in in_batches(clusters):
        has_one = sa.exists().where(OF_ITS_ROLLOUT, targets.c.cluster_id.in_(batch))
        concerned = transaction.connection.scalars(sa.select(rollouts.c.id).where(IS_OPEN, has_one))
        wake(transaction, TICK, concerned)
