"""Giving clusters their turn in a rollout."""

from collections import defaultdict
from functools import cache, partial
from itertools import starmap
from typing import Any, NamedTuple, cast

import sqlalchemy as sa

from tradewind.delivery import catalog, freezes, placements, restores, tables
from tradewind.delivery.placements import Kind, Move, Origin, Placement
from tradewind.delivery.rollouts.standing import freezes_for
from tradewind.delivery.rollouts.store import MOVES, Rollout
from tradewind.delivery.rollouts.targets import AWAY, DONE, IS_TOLD, OF_ROLLOUT
from tradewind.delivery.tables import targets
from tradewind.fleet.clusters import clusters
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction, in_batches


class _Due(NamedTuple):
    cluster_id: int
    group_name: str
    version: str
    inputs: str | None
    on_trial: bool
    excused: bool
    online: bool


_DUE = (
    sa.select(*targets.c[_Due._fields[:-1]], clusters.c.online)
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


def tell(transaction: Transaction, rollout: Rollout, count: int) -> None:
    """One that is away is not told, so that it cannot come back to a version that has failed."""
    service, kind, is_trial = str(rollout.service), cast(Kind, rollout.kind), rollout.is_deploy
    number = rollout.wave - (rollout.wave_started_at is None)
    rows = transaction.execute(_DUE, {"id": rollout.id, "number": number, "count": count})
    due = list(starmap(_Due, rows.all()))
    current = placements.by_keys(transaction.connection, [(one.cluster_id, service) for one in due])
    away, going = [], defaultdict(list)
    overrules_holds = cache(partial(restores.overrules_holds, transaction.connection, rollout.id))
    for one in due:
        placement = current.get((one.cluster_id, service)) or Placement(service, one.cluster_id)
        has_it = one.on_trial and placement.inputs == one.inputs and placement.state != "failed"
        state = None if has_it else _why_away(placement, kind, one.online)
        if placement.held and not overrules_holds():
            state = "suspended"
        elif placement.held and not state:
            placements.overrule_hold(placement)
        if state:
            away.append({"rollout_id": rollout.id, "cluster_id": one.cluster_id, "state": state})
        else:
            # A retry must not take what this rollout broke for an older fault.
            is_excused = (
                one.excused if one.on_trial else placement.is_unhealthy_apart_from(one.inputs)
            )
            going[one.version].append((one, placement, is_excused and is_trial))
    transaction.update(targets, away)
    for version, batch in going.items():
        moves = [(p, Move(one.group_name, version, one.inputs)) for one, p, _ in batch]
        placements.place(transaction, kind, moves, _origin(transaction, rollout, version))
        told = [
            as_told(transaction, rollout, placement, one.online)
            | {"on_trial": is_trial and (one.on_trial or placement.on_trial), "excused": is_excused}
            for one, placement, is_excused in batch
        ]
        transaction.update(targets, told)


def as_told(
    transaction: Transaction, rollout: Rollout, placement: Placement, online: bool
) -> dict[str, Any]:
    """The change to a target whose cluster has just been placed."""
    state: str = placement.state
    if state not in DONE and placement.suspended:
        state = "suspended"
    elif not online and placement.action == "rollback":
        state = "offline"  # not waited for: it has the rollback when it returns
    return {
        "rollout_id": rollout.id,
        "cluster_id": placement.cluster_id,
        "state": state,
        "message": placement.message,
        "since": transaction.now,
        "was_healthy": False,
    }


def _why_away(placement: Placement, kind: Kind, online: bool) -> str | None:
    if kind == "rollback":  # it cannot come too soon
        return None
    if placement.suspended and kind not in REMOVALS:
        return "suspended"
    return None if online else "offline"


def _origin(transaction: Transaction, rollout: Rollout, version: str) -> Origin:
    origin = Origin(rollout.cause, rollout.id, is_choice=rollout.cause not in MOVES)
    if not rollout.is_deploy:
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
    holds = {row.cluster_id: freezes.covering(in_force, [row.labels]) for row in back}
    for ids in in_batches(cluster_id for cluster_id, held in holds.items() if not held):
        queue = targets.update().where(OF_ROLLOUT, targets.c.cluster_id.in_(ids))
        transaction.execute(queue.values(state="queued"), {"id": rollout.id})
    return min((held[0].until for held in holds.values() if held), default=None)
