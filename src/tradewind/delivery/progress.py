"""What a rollout does next. Pure: no clock, no database."""

from collections.abc import Mapping
from dataclasses import dataclass

# An agent reports its own timeout, with the reason. This gives that report time to arrive.
GRACE_SECONDS = 5

DONE = ("healthy", "drifted", "removed")
UNDER_WAY = ("pending", "progressing")
# These get the change when they return or are resumed, and do not hold up those that can have it.
HELD = ("offline", "suspended")


@dataclass(frozen=True, kw_only=True)
class WaveState:
    # How many of the wave's clusters are in each state.
    counts: Mapping[str, int]
    started_at: float | None
    timeout: float
    # Clusters cannot report while the server is down, so that time does not count.
    server_up_since: float = 0


@dataclass(frozen=True)
class Start:
    pass


@dataclass(frozen=True)
class Wait:
    until: float


@dataclass(frozen=True)
class Pass:
    pass


@dataclass(frozen=True)
class Halt:
    timed_out: bool


def next_step(wave: WaveState, now: float) -> Start | Wait | Pass | Halt:
    def count(*states: str) -> int:
        return sum(wave.counts.get(state, 0) for state in states)

    if wave.started_at is None:
        return Start()
    if count("failed"):
        return Halt(timed_out=False)
    if not count(*UNDER_WAY):
        if count(*DONE) or not wave.counts:
            return Pass()
        # Nothing has shown that the change works. Only a cluster that is held still can.
        if not count(*HELD):
            return Halt(timed_out=False)
    deadline = max(wave.started_at, wave.server_up_since) + wave.timeout + GRACE_SECONDS
    return Halt(timed_out=True) if now >= deadline else Wait(deadline)
