"""Giving a rollout, or its failed clusters, another try."""

import sqlalchemy as sa

from tradewind.delivery import catalog, placements
from tradewind.delivery.rollouts import store, terms
from tradewind.delivery.rollouts.store import MOVES, Rollout
from tradewind.delivery.rollouts.targets import IS_IN, OF_ROLLOUT, OUT
from tradewind.delivery.tables import IS_OPEN, rollouts, targets
from tradewind.delivery.values import Resolver
from tradewind.errors import Conflict
from tradewind.fleet import clusters
from tradewind.fleet.selectors import matches
from tradewind.storage.database import Transaction

_FAILED = OF_ROLLOUT & (targets.c.state == "failed")
_AGAIN = {"state": "queued", "message": "", "since": None}


def failed_waves(transaction: Transaction, rollout: Rollout) -> list[int]:
    query = sa.select(targets.c.wave).where(_FAILED).distinct()
    return list(transaction.connection.scalars(query, {"id": rollout.id}))


def requeue_failed(transaction: Transaction, rollout: Rollout, *, actor: str) -> None:
    """In a rollout that tolerates them, and is still going."""
    change = targets.update().where(_FAILED, targets.c.wave.in_(rollout.open_waves))
    if rollout.is_open and transaction.execute(change.values(_AGAIN), {"id": rollout.id}).rowcount:
        store.record(transaction, rollout, "retried", actor=actor)


def reopen(transaction: Transaction, rollout: Rollout, *, actor: str) -> None:
    """From the first wave that had a failure or, if it was rolled back, from the start."""
    if rollout.kind == "release" or rollout.release_id:
        raise Conflict("a release is not retried: deploy its file again")
    if rollout.state in ("succeeded", "superseded"):
        raise Conflict(f"rollout {rollout.id} is {rollout.state}; start a new one")
    refuse_if_overtaken(transaction.connection, rollout)
    if cause := terms.lapse(transaction.connection, rollout):
        raise Conflict(f"{cause}; start a new rollout")
    waves = rollout.open_waves
    first = min([rollout.wave, *(w for w in failed_waves(transaction, rollout) if w in waves)])
    first = waves[0] if rollout.phase == "undoing" else first
    is_approved = rollout.is_approved and first == rollout.wave and rollout.phase != "undoing"
    again = targets.update().where(OF_ROLLOUT, IS_IN, targets.c.wave >= first)
    again = again.where(targets.c.state != "removed").values(**_AGAIN, undone=False, failure="")
    transaction.execute(again, {"id": rollout.id})
    _bring_up_to_date(transaction, rollout)
    rollout.enter_wave(first)
    rollout.is_approved, rollout.retried_at, rollout.ended_at = is_approved, transaction.now, None
    rollout.phase, rollout.state, rollout.message, rollout.failure = "going", "running", "", ""
    rollout.overridden_freezes = {}
    store.record(transaction, rollout, "retried", actor=actor)


def refuse_if_overtaken(connection: sa.Connection, rollout: Rollout) -> None:
    mine = targets.alias()
    ours = sa.select(mine.c.cluster_id).where(
        mine.c.rollout_id == rollout.id,
        mine.c.wave.in_(rollout.open_waves),
        mine.c.state.not_in(OUT),
    )
    others = (
        sa.select(rollouts.c.id)
        .join(targets)
        .where(rollouts.c.service == rollout.service, targets.c.cluster_id.in_(ours))
        .where(IS_OPEN | (rollouts.c.id > rollout.id) & rollouts.c.cause.not_in(MOVES))
    )
    if other := connection.scalar(others.limit(1)):
        raise Conflict(f"rollout {other} has taken over its clusters; start a new one")


def _bring_up_to_date(transaction: Transaction, rollout: Rollout) -> None:
    """A rollout that has ended hears of no relabel, pin or removal of a cluster."""
    connection, service = transaction.connection, str(rollout.service)
    record = catalog.record(connection, service)
    current = placements.of_service(connection, service)
    fleet = {cluster.id: cluster for cluster in clusters.active(connection)}
    resolvers: dict[str, Resolver] = {}
    query = sa.select(targets).where(OF_ROLLOUT, IS_IN, targets.c.wave.in_(rollout.open_waves))
    changes, stored = [], []
    for row in connection.execute(query, {"id": rollout.id}).all():
        cluster, placement = fleet.get(row.cluster_id), current.get(row.cluster_id)
        state, inputs = row.state, row.inputs
        has_nothing = not (placement or rollout.is_deploy or state == "removed")
        if not cluster or has_nothing or _lacks_approval(rollout, row.wave, cluster):
            state = "left"
        elif rollout.is_deploy:
            if record.group_of(cluster.name, cluster.labels) != row.group_name:
                state = "left"
            elif placement and placement.pinned and rollout.cause not in ("pin", "relabel"):
                state = "pinned"
            else:
                if row.version not in resolvers:
                    version = catalog.version(connection, service, row.version)
                    resolvers[row.version] = Resolver(record, version)
                stored.append(
                    resolvers[row.version].resolve(row.group_name, cluster.name, cluster.labels)
                )
                inputs = stored[-1].digest
        changes.append(
            {
                "rollout_id": rollout.id,
                "cluster_id": row.cluster_id,
                "state": state,
                "inputs": inputs,
            }
        )
    placements.store_inputs(transaction, stored)
    transaction.update(targets, changes)


def _lacks_approval(rollout: Rollout, wave: int, cluster: clusters.Cluster) -> bool:
    """Whether new labels have put it under a compulsory approval that no wave before it has."""
    plan, stage = rollout.plan, rollout.plan.waves[wave].stage
    is_guarded = any(matches(g.clusters, cluster.labels) for g in plan.stages[stage].guards or ())
    return is_guarded and not any(
        one.compulsory for one in plan.waves[plan.span(stage).start : wave + 1]
    )
