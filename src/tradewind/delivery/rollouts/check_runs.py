"""Runs of checks. Each is on record before it starts, so a crash only makes it start again."""

import hashlib
from dataclasses import dataclass
from math import isfinite
from typing import Any

import sqlalchemy as sa

from tradewind.checks import spec
from tradewind.checks.base import Result
from tradewind.checks.spec import Check, Moment
from tradewind.delivery import assignments, catalog, tables
from tradewind.delivery.editions import name_of
from tradewind.delivery.rollouts import store
from tradewind.delivery.rollouts.steps import RunChecks
from tradewind.delivery.rollouts.store import Rollout
from tradewind.delivery.rollouts.targets import DONE, OF_ROLLOUT
from tradewind.delivery.rollouts.vetting import Run, Runs
from tradewind.delivery.tables import IS_RUNNING, check_runs, targets
from tradewind.engine.ticks import wake
from tradewind.fleet.clusters import Cluster, clusters
from tradewind.protocol.messages import Inputs
from tradewind.storage.database import Transaction
from tradewind.storage.signals import Signal

# No user's check can have a space in its name.
REHEARSAL, ROLL_CALL = "dry run", "roll call"
MAX_REHEARSALS = 25
MAX_MESSAGE = 2000


class CheckDue(Signal, frozen=True):
    run_id: int


@dataclass(frozen=True, kw_only=True)
class Errand:
    """All that the server needs to run one check."""

    name: str
    # None for the built-in ones.
    check: Check | None
    service: str
    # Unique to this run.
    key: str
    variables: dict[str, Any]
    clusters: dict[str, tuple[Cluster, Inputs]]


_LATEST = (
    sa.select(sa.func.max(check_runs.c.id))
    .where(check_runs.c.rollout_id == sa.bindparam("id"))
    .group_by(*check_runs.c["wave", "moment", "name"])
)
LATEST = sa.select(check_runs).where(check_runs.c.id.in_(_LATEST)).order_by(check_runs.c.id)
_LATEST_OF_WAVE = sa.select(check_runs).where(
    check_runs.c.id.in_(_LATEST.where(check_runs.c.wave == sa.bindparam("number"))),
    check_runs.c.started_at >= sa.bindparam("since"),
)
_REACHABLE = (
    sa.select(*clusters.c[Cluster._fields], *targets.c["wave", "state", "version", "inputs"])
    .join_from(targets, clusters)
    .where(OF_ROLLOUT, clusters.c.online)
    .order_by(clusters.c.name)
)


def intervals(rollout: Rollout) -> dict[Moment, dict[str, int]]:
    found: dict[Moment, dict[str, int]] = {}
    # A connection can stay open for half a minute after its cluster has dropped off the network.
    if rollout.is_deploy and (bake := rollout.plan.waves[rollout.wave].bake):
        found["bake"] = {ROLL_CALL: bake}
    if not rollout.skips_checks:
        if rollout.plan.rehearses and rollout.wave == 0:
            found["before"] = {REHEARSAL: 1}
        for check in rollout.stage.checks:
            for moment in check.when:
                found.setdefault(moment, {})[check.name] = check.seconds_between()
    return found


def latest(connection: sa.Connection, rollout: Rollout) -> Runs:
    this = {"id": rollout.id, "number": rollout.wave, "since": rollout.retried_at}
    return {
        (row.moment, row.name): Run(row.outcome, row.message, row.started_at, row.ended_at or 0)
        for row in connection.execute(_LATEST_OF_WAVE, this)
    }


def request(transaction: Transaction, rollout: Rollout, step: RunChecks, runs: Runs) -> None:
    for name in step.names:
        last = runs.get((step.moment, name))
        row = {
            "rollout_id": rollout.id,
            "wave": rollout.wave,
            "moment": step.moment,
            "name": name,
            "outcome": "running",
            "message": last.message if last and last.outcome == "inconclusive" else "",
            "started_at": max(transaction.now, rollout.retried_at),  # should the clock step back
        }
        run_id = transaction.execute(check_runs.insert().returning(check_runs.c.id), row)
        transaction.signals.add(CheckDue(run_id.scalar_one()))


def unfinished(connection: sa.Connection) -> list[int]:
    query = sa.select(check_runs.c.id).where(IS_RUNNING)
    return list(connection.scalars(query))


def finish(transaction: Transaction, run_id: int, result: Result) -> None:
    message = result.message[:MAX_MESSAGE].replace("\0", "").encode(errors="replace").decode()
    if result.outcome == "inconclusive":
        message = message or "it gave no reason"
    change = (
        check_runs.update()
        .filter_by(id=run_id)
        .where(IS_RUNNING)
        .returning(check_runs.c.rollout_id)
    )
    value = result.value if result.value is not None and isfinite(result.value) else None
    ended = {
        "outcome": result.outcome,
        "message": message,
        "value": value,
        "ended_at": transaction.now,
    }
    wake(transaction, store.TICK, transaction.connection.scalars(change, ended))


def errand(connection: sa.Connection, run_id: int) -> Errand | Result:
    """Or the result at once, if there is nothing to run."""
    run = connection.execute(sa.select(check_runs).where(check_runs.c.id == run_id)).one()
    rollout = subject = store.load(connection, run.rollout_id)
    if not rollout.is_open or rollout.phase == "undoing":
        return Result("inconclusive", "the rollout had ended")
    stage = rollout.plan.waves[run.wave].stage
    check = next((c for c in rollout.plan.stages[stage].checks if c.name == run.name), None)
    if rollout.kind == "release":  # it is about the first deploy of its step
        subject = next(r for r in store.of_release(connection, rollout.id) if r.step == run.wave)
        stage = subject.plan.waves[-1].stage
    rows = list(connection.execute(_REACHABLE, {"id": subject.id}))
    if run.name == REHEARSAL:
        chosen = _witnesses(connection, subject, rows)
    else:
        states = ("queued",) if run.moment == "before" else DONE
        rows = [
            r for r in rows if r.state in states and (subject is not rollout or r.wave == run.wave)
        ]
        is_expected = any(wave.size for wave in subject.plan.waves)
        if not rows and check and is_expected and run.moment != "before":
            return Result("inconclusive", "none of its clusters is online and healthy")
        record = catalog.record(connection, str(subject.service))
        chosen = [(row, Inputs(name_of(row.version), record.policy(stage))) for row in rows]
    if not chosen:
        return Result("passed", "no cluster to check")
    first = chosen[0][1]
    return Errand(
        name=run.name,
        check=check,
        service=str(subject.service),
        key=hashlib.sha256(f"{run.id}/{run.started_at}".encode()).hexdigest()[:12],
        variables=spec.variables(
            [row.name for row, _ in chosen],
            run.wave + 1,
            service=str(subject.service),
            namespace=first.policy.namespace,
            version=first.version,
            group=stage,
        ),
        clusters={row.name: (Cluster(*row[:4]), inputs) for row, inputs in chosen},
    )


def _witnesses(
    connection: sa.Connection, rollout: Rollout, rows: list[Any]
) -> list[tuple[Any, Inputs]]:
    """A cluster for each of the commonest inputs that the first wave would not try."""
    failing = sa.select(tables.placements.c.cluster_id).where(
        tables.placements.c.service == rollout.service, tables.placements.c.state == "failed"
    )
    unfit, tried = set(connection.scalars(failing)), {row.inputs for row in rows if row.wave == 0}
    cohorts: dict[str, list[Any]] = {}
    for row in rows:
        if row.state == "queued" and row.inputs not in tried and row.id not in unfit:
            cohorts.setdefault(row.inputs, []).append(row)
    chosen = [cohort[0] for cohort in sorted(cohorts.values(), key=len)[-MAX_REHEARSALS:]]
    stored = assignments.stored_inputs(connection, {row.inputs for row in chosen})
    return [(row, stored[row.inputs]) for row in chosen]
