"""What a rollout does next. Pure: no clock, no database."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

from tradewind.checks.spec import Moment
from tradewind.delivery.rollouts.plan import Stage, Wave
from tradewind.delivery.rollouts.steps import (
    Bake,
    Expire,
    Fail,
    Halt,
    Pass,
    RunChecks,
    Start,
    Step,
    Tell,
    Wait,
)
from tradewind.delivery.rollouts.vetting import Runs, failed_check, vet

# An agent reports its own timeout, with the reason. This gives that report time to arrive.
GRACE_SECONDS = 5
# An agent takes up to 42 s to give up on a frozen replica.
RECONNECT_SECONDS = 45


class Tally(NamedTuple):
    """How many clusters are in each condition."""

    queued: int = 0
    under_way: int = 0
    healthy: int = 0
    # Healthy on this version once, and now silent or progressing again.
    wavering: int = 0
    failed: int = 0
    # Failed, but unhealthy before too.
    excused: int = 0
    # Offline or suspended.
    away: int = 0

    @property
    def unproven(self) -> int:
        return self.wavering + self.failed + self.excused + self.away


@dataclass(frozen=True, kw_only=True)
class Standing:
    wave: Wave
    stage: Stage
    is_last_of_stage: bool
    # How many of the group's waves have begun.
    waves_begun: int = 0
    here: Tally
    # In the earlier waves of the same group.
    earlier: Tally = field(default_factory=Tally)
    # Too many clusters have failed in a group that it had passed.
    has_failed_behind: bool = False
    # Clusters that are back, and whose wave has gone by.
    stragglers: int = 0
    # Since when the longest wait for one of the group's clusters has lasted.
    unsettled_since: float = inf
    started_at: float | None = None
    bake_until: float | None = None
    # All its waves have passed, and it stays open for the rest of its release.
    is_only_watched: bool = False
    is_approved: bool = False
    is_paused: bool = False
    # A freeze that covers a cluster whose turn it is.
    freeze: Wait | None = None
    # For each moment, the checks' names and intervals.
    checks: Mapping[Moment, Mapping[str, int]] = field(default_factory=dict)
    runs: Runs = field(default_factory=dict)
    # Clusters cannot report while the server is down, so that time does not count.
    server_up_since: float = 0
    # When some of this wave lost their replica, if they have not connected again yet.
    cut_off_at: float | None = None

    @property
    def tolerance(self) -> int:
        """None until the version has gone beyond the first clusters that it worked on."""
        return self.stage.tolerance if self.earlier.healthy and self.waves_begun > 1 else 0

    @property
    def failures(self) -> int:
        return self.earlier.failed + self.here.failed

    def deadline(self, since: float) -> float:
        return max(since, self.server_up_since) + self.stage.timeout + GRACE_SECONDS


def next_step(at: Standing, now: float) -> Step:
    if now >= at.deadline(at.unsettled_since):
        return _expire(at, now)
    if at.failures > at.tolerance or at.has_failed_behind:
        return Fail()
    if cause := failed_check(at.runs):
        return Fail(cause)
    hold = Wait(inf, "") if at.is_paused else at.freeze
    due = at.stragglers + (0 if at.started_at is None else at.here.queued)
    room = (at.wave.concurrency or inf) - at.here.under_way - at.earlier.under_way
    if due and room > 0 and not hold:
        return Tell(int(min(due, room)))
    if at.is_only_watched:
        step: Step = Wait(inf, "it has passed, and waits for the rest of its release")
    elif at.started_at is None:
        step = _before_wave(at, hold, now)
    elif at.bake_until is None:
        step = (hold if at.here.queued else None) or _during_wave(at, now)
    else:
        step = _during_bake(at, at.bake_until, now)
    if isinstance(step, Wait):
        thaw = at.freeze.until if at.freeze else inf
        return replace(step, until=min(step.until, at.deadline(at.unsettled_since), thaw))
    return step


def next_undo_step(at: Standing, now: float) -> Expire | Wait | Pass:
    """`here` is the clusters that are going back. It waits for each, whatever becomes of others."""
    if now >= (deadline := at.deadline(at.unsettled_since)):
        return _expire(at, now)
    return Wait(deadline, "rolling back") if at.here.under_way else Pass()


def _expire(at: Standing, now: float) -> Expire:
    return Expire(max(at.unsettled_since, now - at.stage.timeout - GRACE_SECONDS))


def _before_wave(at: Standing, hold: Wait | None, now: float) -> Step:
    if at.wave.approval and not at.is_approved:
        return Wait(inf, "it needs approval", is_blocked=True)
    checks = at.checks.get("before", {}) if at.here.queued else {}
    return hold or _doubt(at) or vet(checks, at.runs, "before", now) or Start()


def _during_wave(at: Standing, now: float) -> Step:
    checks = at.checks.get("after", {}) if at.here.healthy else {}
    bake = at.wave.bake if at.here.healthy else 0
    return _obstacle(at, now) or vet(checks, at.runs, "after", now) or Bake(now + bake)


def _during_bake(at: Standing, until: float, now: float) -> Step:
    checks = at.checks.get("bake", {}) if at.here.healthy else {}
    if not at.wave.bake:  # they have only just passed
        checks = {name: checks[name] for name in checks if name not in at.checks.get("after", {})}
    obstacle = _obstacle(at, now)
    if isinstance(obstacle, Fail | Halt):
        return obstacle
    is_prolonged = at.is_paused or obstacle is not None
    verdict = vet(checks, at.runs, "bake", now, bake_until=until, is_prolonged=is_prolonged)
    if isinstance(verdict, RunChecks):
        return verdict
    baking = Wait(until, "baking") if now < until else None
    paused = Wait(inf, "") if at.is_paused else None
    if not (waits := [wait for wait in (obstacle, baking, verdict, paused) if wait]):
        return Pass()
    shown = max(waits, key=lambda wait: wait.is_blocked)
    return replace(shown, until=min(wait.until for wait in waits))


def _obstacle(at: Standing, now: float) -> Wait | Fail | Halt | None:
    """Why the clusters' health does not let the wave pass."""
    here, earlier = at.here, at.earlier
    if here.queued or here.under_way:
        return Wait(inf, "")
    if at.cut_off_at and now < (
        back_by := max(at.cut_off_at, at.server_up_since) + RECONNECT_SECONDS
    ):
        return Wait(back_by, "waiting for agents to reconnect")
    has_quorum = _has_quorum(at)
    if doubt := _doubt(at, tolerates=has_quorum):
        return doubt
    if has_quorum:
        return None
    if here.failed > here.healthy + here.away:
        return Fail()
    healthy, unproven = here.healthy, here.unproven
    if healthy >= (here.failed if at.is_last_of_stage else unproven):
        healthy, unproven = healthy + earlier.healthy, unproven + earlier.unproven
    if not healthy + unproven:
        return Halt("no cluster is left to show that it works")
    cause = f"only {healthy} of {healthy + unproven} are healthy"
    if away := here.away + earlier.away:
        cause += f", with {away} offline or suspended"
        if now < (deadline := at.deadline(at.started_at or 0)):
            return Wait(deadline, cause, is_blocked=True)
    return Halt(cause)


def _doubt(at: Standing, *, tolerates: bool = True) -> Wait | None:
    """In a large group some cluster always wavers. As many as may fail do not hold it up."""
    doubtful = at.here.wavering + at.earlier.wavering + at.earlier.under_way
    if doubtful and (doubtful + at.failures > at.tolerance or not tolerates):
        return Wait(inf, f"waiting for {doubtful} to be healthy again")
    return None


def _has_quorum(at: Standing) -> bool:
    here, healthy = at.here, at.here.healthy + at.earlier.healthy
    if not at.stage.needs_quorum:
        return True
    if healthy < here.unproven + at.earlier.unproven:
        return False
    # Those that are away are dealt to the last wave, on which no later one relies.
    if at.is_last_of_stage:
        return healthy > 0 and here.healthy >= here.failed + here.wavering
    return here.healthy >= here.unproven - here.excused
