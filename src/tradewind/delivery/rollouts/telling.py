"""Giving clusters their turn in a rollout."""

from typing import Any, cast

import sqlalchemy as sa

from tradewind.delivery import catalog, placements, tables
from tradewind.delivery.placements import Kind, Move, Origin, Placement
from tradewind.delivery.rollouts.standing import freezes_for
from tradewind.delivery.rollouts.store import MOVES, Rollout
from tradewind.delivery.rollouts.targets import AWAY, DONE, IS_TOLD, OF_ROLLOUT
from tradewind.delivery.tables import targets
from tradewind.fleet.clusters import clusters
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction, in_batches

_DUE = (
    sa.select(
        *targets.c["cluster_id", "wave", "group_name", "version", "inputs", "on_trial", "excused"],
        clusters.c.online,
    )
    .join_from(targets, clusters)
    .where(OF_ROLLOUT, targets.c.state == "queued", targets.c.wave <= sa.bindparam("number"))
    .order_by(targets.c.wave, targets.c.cluster_id)
    .limit(sa.bindparam("count"))
)
_IS_SUSPENDED = sa.exists().where(
    tables.placements.c.service == sa.bindparam("service"),
    tables.placements.c.cluster_id == targets.c.cluster_id,
    tables.placements.c.suspended,
)
_BACK = (
    sa.select(*targets.c["cluster_id", "wave"], clusters.c.labels, _IS_SUSPENDED.label("suspended"))
    .join_from(targets, clusters)
    .where(OF_ROLLOUT, targets.c.state.in_(AWAY), ~IS_TOLD, clusters.c.online)
)
SET_TARGET = targets.update().where(OF_ROLLOUT, targets.c.cluster_id == sa.bindparam("cluster"))


def tell(transaction: Transaction, rollout: Rollout, count: int) -> None:
    """One that is away is not told, so that it cannot come back to a version that has failed."""
    service, kind = str(rollout.service), cast(Kind, rollout.kind)
    number = rollout.wave - (rollout.wave_started_at is None)
    rows = transaction.execute(_DUE, {"id": rollout.id, "number": number, "count": count}).all()
    current = placements.by_keys(transaction.connection, [(r.cluster_id, service) for r in rows])
    changes: list[dict[str, Any]] = []
    batches: dict[str, list[tuple[Placement, Move]]] = {}
    for row in rows:
        placement = current.get((row.cluster_id, service)) or Placement(service, row.cluster_id)
        change = {"id": rollout.id, "cluster": row.cluster_id, "on_trial": row.on_trial}
        # A retry must not take what this rollout broke for an older fault.
        is_broken = is_deploy(rollout) and placement.is_unhealthy_apart_from(row.inputs)
        change["excused"] = row.excused if row.on_trial else is_broken
        changes.append(change | {"since": None, "message": "", "was_healthy": False})
        if kind != "rollback" and (away := _why_away(placement, kind, row.online)):
            changes[-1]["state"] = away
        else:
            move = Move(row.group_name, row.version, row.inputs)
            batches.setdefault(row.version, []).append((placement, move))
            current[row.cluster_id, service] = placement
    for version, moves in batches.items():
        placements.place(transaction, kind, moves, _origin(transaction, rollout, version))
    for row, change in zip(rows, changes, strict=True):
        if "state" not in change:
            placement = current[row.cluster_id, service]
            change["on_trial"] |= is_deploy(rollout) and placement.on_trial
            change |= {"state": state_once_told(placement, row.online), "since": transaction.now}
            change["message"] = placement.message
    transaction.execute(SET_TARGET, changes)


def is_deploy(rollout: Rollout) -> bool:
    return rollout.kind in ("deploy", "redeploy")


def state_once_told(placement: Placement, online: bool) -> str:
    if placement.state in DONE:
        return placement.state
    return "suspended" if placement.suspended else placement.state if online else "offline"


def _why_away(placement: Placement, kind: Kind, online: bool) -> str | None:
    if placement.suspended and kind not in REMOVALS:
        return "suspended"
    return None if online else "offline"


def _origin(transaction: Transaction, rollout: Rollout, version: str) -> Origin:
    origin = Origin(rollout.cause, rollout.id, is_choice=rollout.cause not in MOVES)
    if not is_deploy(rollout):
        return origin
    found = catalog.version(transaction.connection, str(rollout.service), version)
    return origin._replace(on_trial=True, is_irreversible=found.irreversible)


def recall(transaction: Transaction, rollout: Rollout) -> float | None:
    """Queues those that missed their wave and are back. Returns when a freeze lets more go."""
    service, waves = str(rollout.service), rollout.open_waves
    rows = transaction.execute(_BACK, {"id": rollout.id, "service": service})
    back = [r for r in rows if r.wave in waves and (not r.suspended or rollout.kind in REMOVALS)]
    if not back:
        return None
    in_force = freezes_for(transaction, rollout)
    holds = {row.cluster_id: in_force.covering(service, [row.labels]) for row in back}
    for ids in in_batches(cluster_id for cluster_id, held in holds.items() if not held):
        queue = targets.update().where(OF_ROLLOUT, targets.c.cluster_id.in_(ids))
        transaction.execute(queue.values(state="queued"), {"id": rollout.id})
    return min((held[0].until for held in holds.values() if held), default=None)
