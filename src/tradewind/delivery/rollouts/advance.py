"""Carrying out what `progress` decides."""

from math import inf
from typing import Any

import sqlalchemy as sa

from tradewind.delivery.rollouts import (
    check_runs,
    endings,
    progress,
    standing,
    steps,
    store,
    telling,
    undo,
)
from tradewind.delivery.rollouts.standing import SO_FAR, UNSETTLED_SINCE
from tradewind.delivery.rollouts.store import TICK, Rollout
from tradewind.delivery.rollouts.summaries import failures, outcome
from tradewind.delivery.rollouts.targets import DONE, OF_ROLLOUT
from tradewind.delivery.tables import targets
from tradewind.engine.ticks import Tick, wake_at
from tradewind.fleet.clusters import clusters
from tradewind.storage.database import Transaction


def advance(transaction: Transaction, rollout: Rollout) -> None:
    """Goes on until the rollout has to wait, or has ended."""
    has_failed_in_release = rollout.is_only_watched and rollout.failure
    if (
        rollout.phase == "queued"
        or has_failed_in_release
        or not (rollout.is_open and rollout.open_stages)
    ):
        return
    thaw = None if rollout.phase == "undoing" else telling.recall(transaction, rollout)
    while rollout.is_open:
        take_step = _undo_step if rollout.phase == "undoing" else _step
        if pause := take_step(transaction, rollout):
            wait(transaction, rollout, pause, or_until=thaw or inf)
            return


def _step(transaction: Transaction, rollout: Rollout) -> steps.Wait | None:
    at = standing.read(transaction, rollout)
    match progress.next_step(at, transaction.now):
        case steps.Start():
            rollout.wave_started_at = transaction.now
            _record_wave(transaction, rollout, "wave_started")
        case steps.Tell(count):
            telling.tell(transaction, rollout, count)
        case steps.Expire(cutoff):
            _expire(transaction, rollout, cutoff)
        case steps.RunChecks() as due:
            check_runs.request(transaction, rollout, due, at.runs)
        case steps.Bake(until):
            rollout.bake_until = until
        case steps.Pass():
            _pass_wave(transaction, rollout)
        case steps.Fail(cause):
            return _fail(transaction, rollout, cause or failures(transaction.connection, rollout))
        case steps.Halt(cause):
            cause = "; ".join(filter(None, [cause, failures(transaction.connection, rollout)]))
            if rollout.release_id:  # half a release must not stay
                return _fail(transaction, rollout, cause)
            endings.end(transaction, rollout, "halted", cause)
        case steps.Wait() as pause:
            return pause
    return None


def _undo_step(transaction: Transaction, rollout: Rollout) -> steps.Wait | None:
    match progress.next_undo_step(standing.read_undoing(transaction, rollout), transaction.now):
        case steps.Expire(cutoff):
            _expire(transaction, rollout, cutoff)
        case steps.Pass():
            undo.finish(transaction, rollout)
        case steps.Wait(until, why):
            return steps.Wait(until, f"{why}: {rollout.failure}")
    return None


def wait(
    transaction: Transaction, rollout: Rollout, pause: steps.Wait, *, or_until: float = inf
) -> None:
    if (until := min(pause.until, or_until)) < inf:
        wake_at(transaction, Tick(TICK, rollout.id), until)
    if rollout.state != "paused":
        state = "waiting" if pause.is_blocked else "running"
        # What follows the colon can differ with each run of a check.
        is_news = (state, pause.why.split(":")[0]) != (rollout.state, rollout.message.split(":")[0])
        if is_news and pause.is_blocked:
            store.record(transaction, rollout, "waiting", wave=rollout.wave + 1, message=pause.why)
        if is_news and "waiting" in (state, rollout.state):
            store.wake_release(transaction, rollout)
        rollout.state, rollout.message = state, pause.why
    store.save(transaction, rollout)


def _pass_wave(transaction: Transaction, rollout: Rollout) -> None:
    _record_wave(transaction, rollout, "wave_passed")
    if rollout.wave + 1 < len(rollout.plan.waves):
        rollout.enter_wave(rollout.wave + 1)
        rollout.message = ""  # so that a second wait for the same reason is news
        return
    rollout.phase = "through" if rollout.release_id else "passed"
    if rollout.release_id:
        store.wake_release(transaction, rollout)
    else:
        endings.end(transaction, rollout, "succeeded", outcome(transaction.connection, rollout))


def _fail(transaction: Transaction, rollout: Rollout, cause: str) -> steps.Wait | None:
    rollout.failure = cause
    if rollout.is_only_watched:  # its release undoes the later steps first
        store.wake_release(transaction, rollout)
        return steps.Wait(inf, f"it has failed, and waits for its release: {cause}")
    if rollout.stage.rolls_back:
        undo.begin(transaction, rollout, cause)
    else:
        endings.end(transaction, rollout, "halted", cause)
    return None


def _expire(transaction: Transaction, rollout: Rollout, cutoff: float) -> None:
    def cause(row: Any) -> str:
        if row.state in DONE:
            return "it went silent after it had become healthy"
        return (
            f"timed out: {(row.message or 'it did not answer') if row.online else 'it went silent'}"
        )

    watched = targets.c.undone if rollout.phase == "undoing" else SO_FAR
    late = (
        sa.select(*targets.c["cluster_id", "state", "message"], clusters.c.online)
        .join_from(targets, clusters)
        .where(OF_ROLLOUT, watched, cutoff >= UNSETTLED_SINCE)
    )
    changes = [
        {
            "rollout_id": rollout.id,
            "cluster_id": row.cluster_id,
            "state": "failed",
            "message": cause(row),
        }
        for row in transaction.execute(late, standing.position(rollout))
    ]
    transaction.update(targets, changes)


def _record_wave(transaction: Transaction, rollout: Rollout, what: str) -> None:
    waves = rollout.plan.waves
    if len(waves) > 1:
        message = f"{rollout.wave + 1} of {len(waves)} ({waves[rollout.wave].label})"
        store.record(transaction, rollout, what, wave=rollout.wave + 1, message=message)
