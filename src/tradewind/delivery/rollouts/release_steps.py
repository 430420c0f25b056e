"""Taking a release through its steps and, when one fails, back through them."""

from math import inf

from tradewind.checks.spec import Moment
from tradewind.delivery.rollouts import check_runs, endings, store, undo
from tradewind.delivery.rollouts.advance import advance, wait
from tradewind.delivery.rollouts.steps import RunChecks, Wait
from tradewind.delivery.rollouts.store import Rollout
from tradewind.delivery.rollouts.summaries import outcome
from tradewind.delivery.rollouts.vetting import failed_check, vet
from tradewind.storage.database import Transaction

QUEUED = "it waits for its step of the release"


def advance_release(transaction: Transaction, release: Rollout) -> None:
    while release.is_open:
        parts = store.of_release(transaction.connection, release.id)
        if release.phase == "undoing":
            pause = _step_back(transaction, release, parts)
        elif broken := next((part for part in parts if part.failure or not part.is_open), None):
            pause = None
            _follow_broken_part(transaction, release, broken)
        else:
            pause = _step(transaction, release, parts)
        if pause:
            wait(transaction, release, pause)
            return


def _follow_broken_part(transaction: Transaction, release: Rollout, part: Rollout) -> None:
    cause = f"{part.service} {part.version}: {part.failure or part.message}"
    if part.state == "superseded" and not part.failure:
        stop(transaction, release, "superseded", cause)
    elif part.stage.rolls_back:
        begin_undo(transaction, release, cause)
    else:
        stop(transaction, release, "halted", cause)


def _step(transaction: Transaction, release: Rollout, parts: list[Rollout]) -> Wait | None:
    runs = check_runs.latest(transaction.connection, release)
    if failure := failed_check(runs):
        begin_undo(transaction, release, failure)
        return None
    here = [part for part in parts if part.step == release.wave]
    if going := [part for part in here if part.phase == "going"]:
        blocked = [f"{part.service}: {part.message}" for part in going if part.state != "running"]
        return Wait(inf, blocked[0] if blocked else "", is_blocked=bool(blocked))
    if release.state == "paused":
        return Wait(inf, "")

    moment: Moment = "before" if release.wave_started_at is None else "after"
    due = check_runs.intervals(release)
    checks = (
        due.get("before", {}) if moment == "before" else due.get("bake", {}) | due.get("after", {})
    )
    match vet(checks, runs, moment, transaction.now):
        case RunChecks() as step:
            check_runs.request(transaction, release, step, runs)
        case Wait() as pause:
            return pause
        case None if moment == "before":
            release.wave_started_at = transaction.now
            for part in here:
                part.phase, part.state = "going", "running"
                advance(transaction, part)
        case None:
            _pass_step(transaction, release, parts)
    return None


def _pass_step(transaction: Transaction, release: Rollout, parts: list[Rollout]) -> None:
    for part in parts:
        if part.phase == "through":
            part.phase = "passed"
            store.save(transaction, part)
    if release.wave + 1 < len(release.plan.waves):
        release.enter_wave(release.wave + 1)
    else:
        stop(
            transaction, release, "succeeded", ", ".join(f"{p.service} {p.version}" for p in parts)
        )


def begin_undo(
    transaction: Transaction, release: Rollout, cause: str, *, actor: str = "server"
) -> None:
    release.phase, release.state, release.failure = "undoing", "running", cause
    store.record(transaction, release, "rolling_back", actor=actor, message=cause)
    for part in store.of_release(transaction.connection, release.id):
        if part.is_open and part.phase == "queued":
            endings.end(transaction, part, "aborted", "its release failed before its step")


def _step_back(transaction: Transaction, release: Rollout, parts: list[Rollout]) -> Wait | None:
    """A step is undone only when those after it have been, since they may rely on it."""
    left = [part for part in parts if part.is_open]
    step = max((part.step for part in left), default=0)
    last = [part for part in left if part.step == step]
    due = [part for part in last if part.phase != "undoing"]
    stuck = [part for part in parts if part.phase == "undoing" and part.state == "halted"]
    fixed = [part for part in due if not all(s.rolls_back for s in part.plan.stages.values())]
    undone = [str(part.service) for part in reversed(parts) if part.state == "rolled_back"]
    if stuck:
        state, result = "halted", f"the rollback of {stuck[0].service} failed"
    elif fixed:
        state, result = "halted", f"{fixed[0].service} {fixed[0].version} is not to be rolled back"
    elif due:
        for part in due:
            cause = part.failure or f"its release, {release.version}, failed"
            undo.begin(transaction, part, cause, if_untouched="aborted")
            advance(transaction, part)
        return None
    elif last:
        return Wait(inf, f"rolling back {', '.join(str(part.service) for part in last)}")
    elif undone:
        state, result = "rolled_back", f"rolled back {', '.join(undone)}"
    else:
        state, result = "halted", "nothing could be rolled back"
    stop(transaction, release, state, f"{release.failure}; {result}")
    return None


def stop(
    transaction: Transaction, release: Rollout, state: str, message: str, *, actor: str = "server"
) -> None:
    """What has passed stays, and a rollback that is under way goes on."""
    for found in store.of_release(transaction.connection, release.id):
        part = store.load(transaction.connection, found.id)
        if part.is_open and part.is_only_watched and part.failure:
            endings.end(transaction, part, "halted", part.failure)
        elif part.is_open and part.phase == "passed":
            endings.end(transaction, part, "succeeded", outcome(transaction.connection, part))
        elif part.is_open and part.phase != "undoing":
            endings.end(transaction, part, "aborted", f"its release is {state}", actor=actor)
    endings.end(transaction, release, state, message, actor=actor)
