"""Which checks are due, and whether they let a rollout go on. Pure."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from tradewind.checks.spec import Moment
from tradewind.delivery.rollouts.steps import RunChecks, Wait

LONGEST_RETRY_SECONDS = 30
# A `before` check that passed says nothing after a longer pause or freeze.
FRESH_SECONDS = 60


class Run(NamedTuple):
    outcome: str
    # While it is running: why the run before it was inconclusive.
    message: str
    started_at: float
    ended_at: float


# The latest of each moment and name.
Runs = Mapping[tuple[str, str], Run]


def failed_check(runs: Runs) -> str | None:
    failed = ((name, run) for (_, name), run in runs.items() if run.outcome == "failed")
    return next((f"the check {name} failed: {run.message}" for name, run in failed), None)


def vet(
    intervals: Mapping[str, int],
    runs: Runs,
    moment: Moment,
    now: float,
    *,
    bake_until: float = -inf,
    is_prolonged: bool = False,
) -> RunChecks | Wait | None:
    """None once each check has passed, in a run that began no earlier than the bake's end."""
    latest = {name: runs[moment, name] for name in intervals if (moment, name) in runs}
    is_busy = any(run.outcome == "running" for run in latest.values())
    doubts = [
        f"the check {name} is inconclusive: {run.message}"
        for name, run in latest.items()
        if run.outcome != "passed" and run.message
    ]
    last_end = max((run.ended_at for run in latest.values()), default=now)
    is_stale = moment == "before" and not is_busy and now > last_end + FRESH_SECONDS

    def due_at(name: str) -> float:
        if not (run := latest.get(name)) or is_stale:
            return now
        if run.outcome == "running":
            return inf
        if run.outcome != "passed":
            return run.ended_at + min(intervals[name], LONGEST_RETRY_SECONDS)
        if run.started_at < bake_until:
            return min(run.ended_at + intervals[name], bake_until)
        # Never while another runs, or two slow checks could keep each other going for ever.
        goes_on = moment == "bake" and (is_prolonged or doubts) and not is_busy
        return run.ended_at + intervals[name] if goes_on else inf

    times = {name: due_at(name) for name in intervals}
    if due := tuple(name for name, time in times.items() if time <= now):
        return RunChecks(moment, due)
    soonest = min(times.values(), default=inf)
    if doubts:
        return Wait(soonest, doubts[0], is_blocked=True)
    return Wait(soonest, "checking") if is_busy or soonest < inf else None
