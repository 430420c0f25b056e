"""Putting back what a failed rollout has changed."""

from collections import defaultdict
from itertools import starmap
from typing import NamedTuple

import sqlalchemy as sa

from tradewind.delivery import catalog, placements
from tradewind.delivery.placements import Move, Origin, Placement
from tradewind.delivery.rollouts import endings, store
from tradewind.delivery.rollouts.store import MOVES, Rollout
from tradewind.delivery.rollouts.summaries import failures, outcome
from tradewind.delivery.rollouts.targets import IN_WAVES, OF_ROLLOUT
from tradewind.delivery.rollouts.telling import as_told
from tradewind.delivery.tables import targets
from tradewind.delivery.values import Resolver
from tradewind.fleet.clusters import clusters
from tradewind.protocol.messages import ADOPTED
from tradewind.storage.database import Transaction


class _Touched(NamedTuple):
    cluster_id: int
    state: str
    message: str
    online: bool


_TOUCHED = (
    sa.select(*targets.c[_Touched._fields[:-1]], clusters.c.online)
    .join_from(targets, clusters)
    .where(IN_WAVES, targets.c.on_trial)
)


def begin(
    transaction: Transaction,
    rollout: Rollout,
    cause: str,
    *,
    actor: str = "server",
    if_untouched: str = "halted",
) -> None:
    """All go back at once, whatever is frozen. With nothing to go back to, the rollout halts."""
    service = str(rollout.service)
    found = transaction.execute(_TOUCHED, {"id": rollout.id, "waves": rollout.open_waves})
    rows = list(starmap(_Touched, found.all()))
    current = placements.by_keys(transaction.connection, [(r.cluster_id, service) for r in rows])
    touched = [
        (row, placement)
        for row in rows
        if (placement := current.get((row.cluster_id, service)))
        and placement.rollout_id == rollout.id
        and not placement.held
    ]
    _fall_back_on_adopted(transaction, service, [placement for _, placement in touched])
    going = [(row, placement) for row, placement in touched if placement.fallback_inputs]
    if stuck := len(touched) - len(going):
        cause += f"; {stuck} had no version to go back to, and {_is(stuck)} left for inspection"
    rollout.failure = cause
    if not going:
        return endings.end(
            transaction, rollout, "halted" if touched else if_untouched, cause, actor=actor
        )
    moves = [(p, Move(p.group_name, str(p.fallback_version), p.fallback_inputs)) for _, p in going]
    placements.place(
        transaction,
        "rollback",
        moves,
        Origin("undo", rollout.id, is_choice=rollout.cause not in MOVES),
    )
    changes = [
        as_told(transaction, rollout, placement, row.online)
        | {
            "undone": True,
            "on_trial": False,
            "failure": row.message if row.state == "failed" else "",
        }
        for row, placement in going
    ]
    transaction.update(targets, changes)
    rollout.phase, rollout.state = "undoing", "running"
    store.record(transaction, rollout, "rolling_back", actor=actor, message=cause)
    return store.wake_release(transaction, rollout)


def _is(count: int) -> str:
    return "is" if count == 1 else "are"


def _fall_back_on_adopted(transaction: Transaction, service: str, found: list[Placement]) -> None:
    """The first version after an adoption has what Helm had installed to go back to."""
    by_group = defaultdict(list)
    for placement in found:
        if placement.fallback_version is None and placement.good_versions[:1] == [ADOPTED]:
            by_group[placement.group_name].append(placement)
    for group, adopted in by_group.items():
        connection = transaction.connection
        record = catalog.record(connection, service)
        version = catalog.version(connection, service, ADOPTED)
        resolved = Resolver(record, version).resolve(group, "", {})
        placements.store_inputs(transaction, [resolved])
        for placement in adopted:
            placement.fallback_version, placement.fallback_inputs = ADOPTED, resolved.digest


def finish(transaction: Transaction, rollout: Rollout) -> None:
    connection = transaction.connection
    counted = sa.exists().where(
        OF_ROLLOUT, targets.c.undone, targets.c.state == "failed", ~targets.c.excused
    )
    if connection.scalar(sa.select(counted), {"id": rollout.id}):
        state, result = "halted", f"the rollback failed on {failures(connection, rollout)}"
    else:
        state, result = "rolled_back", outcome(connection, rollout)
    endings.end(transaction, rollout, state, f"{rollout.failure}; {result}")
