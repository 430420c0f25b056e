"""What the scheduler knows of one scope, and when that makes it due."""

from collections.abc import Collection, Hashable
from math import inf

from msgspec import Struct

# After an event, since AWS's answers may lag behind it. Once a change has been found only the last
# two are left, for another that may be behind that one.
RECHECK_SECONDS = (0.25, 1.5, 3, 30)
# Between two reads that events ask for, and for callers of a live read to gather.
GAP_SECONDS, GATHER_SECONDS = 1, 0.05
MOST_NAMES = 50
WHOLE = ""
SETTLING_SECONDS = 15
# The rest of the age bound is for a queue, a retry, and AWS's own lag.
USED_OF_MAX_AGE = 0.95
FIRST_RETRY_SECONDS, LONGEST_URGENT_RETRY_SECONDS = 5, 60
# Of what has been learnt of how often it changes.
HALF_LIFE_SECONDS = 24 * 3600
_GOLDEN_RATIO = 0.6180339887


class Subject(Struct, kw_only=True, gc=False):
    id: int
    # Its account and region.
    lane: Hashable
    max_age: float
    # When its last whole read began, how many calls and seconds that took, and what it found.
    observed_at: float = -inf
    cost: float = 1
    duration: float = 0
    size: int = 0
    # Reads that found a change, in so many seconds. Both fade.
    changes: float = 0
    exposure: float = 0

    # The part of its usual wait after which it is due.
    reach: float = 1
    # When any read last began that succeeded, and that found a change.
    read_at: float = -inf
    changed_at: float = -inf
    # The resources that were on their way to another state, or the whole if there were many.
    settling: tuple[str, ...] = ()
    failures: int = 0
    failed_at: float = -inf
    # The time of the last event about each resource, or about the whole.
    hints: dict[str, float] | None = None
    wanted_at: float = inf
    watched_until: float = -inf
    # Its place in the sweep.
    turn: float = 0
    is_being_read: bool = False

    def hint(self, names: Collection[str], now: float) -> None:
        hints = self.hints or {}
        for name in names or [WHOLE]:
            # Or a steady stream of events would put its first read off for ever.
            is_unread = hints.get(name, -inf) + RECHECK_SECONDS[0] > now
            hints[name] = hints[name] if is_unread else now
        self.hints = hints if len(hints) <= MOST_NAMES else {WHOLE: now - RECHECK_SECONDS[0] / 2}

    def hinted_due(self) -> float:
        times = [
            at + wait
            for at in (self.hints or {}).values()
            for wait in (RECHECK_SECONDS[-2:] if self.changed_at > at else RECHECK_SECONDS)
        ]
        soonest = min((at for at in times if at > self.read_at), default=inf)
        return max(soonest, self.read_at + GAP_SECONDS)

    def watched_due(self, interval: float) -> float:
        at = self.observed_at + self.duration + interval
        return at if at < self.watched_until else inf

    def urgent_due(self, watch_interval: float, now: float) -> float:
        watched = max(self.watched_due(watch_interval), now) if now < self.watched_until else inf
        pause = min(self._pause, LONGEST_URGENT_RETRY_SECONDS)
        unasked = max(min(self.hinted_due(), watched), self.failed_at + pause)
        return min(unasked, self.wanted_at + GATHER_SECONDS)

    def whole_due(self) -> float:
        """For a retry, or for the age bound."""
        if self.failures:
            return self.failed_at + self._pause
        lead = min(self.duration, self.max_age / 2)
        return self.observed_at + self.reach * USED_OF_MAX_AGE * self.max_age - lead

    def settling_due(self) -> float:
        """Health changes with no event. What stays unsettled is looked at less and less."""
        if not self.settling or self.failures:
            return inf
        # Whole reads must leave most of the time, and of the budget, to the others.
        since = self.observed_at + 4 * self.duration if WHOLE in self.settling else self.read_at
        return since + max(SETTLING_SECONDS, (since - self.changed_at) / 2)

    def names_due(self, now: float) -> tuple[str, ...]:
        """Those that events and settling ask for. None if they ask for the whole."""
        settling = self.settling * (WHOLE not in self.settling or self.settling_due() <= now)
        names = tuple(dict.fromkeys([*(self.hints or ()), *settling]))
        return () if WHOLE in names else names

    def note_failure(self, began_at: float, now: float) -> None:
        self.failures, self.failed_at = self.failures + 1, now
        self._forget_hints(began_at)  # the retry is of the whole

    def note_settling(self, names: Collection[str], *, is_whole: bool) -> None:
        if is_whole or WHOLE not in self.settling:
            self.settling = tuple(names) if len(names) <= MOST_NAMES else (WHOLE,)

    def note_read(self, began_at: float, *, has_changed: bool) -> None:
        self.read_at, self.failures, self.failed_at = began_at, 0, -inf
        self._forget_hints(began_at)
        if has_changed:
            self.changed_at = began_at
            self.changes += self.observed_at > -inf

    def note_whole_read(self, began_at: float, now: float) -> None:
        passed = began_at - self.observed_at
        # All that were overdue are read together. They must not fall due together again.
        self.reach = 1 - 0.9 * (self.id * _GOLDEN_RATIO % 1) * (passed > self.max_age)
        if passed < inf:
            kept = 0.5 ** (passed / HALF_LIFE_SECONDS)
            # A read shows only a first change, which on average came no later than half way.
            passed /= 1 + (self.changed_at == began_at)
            self.changes, self.exposure = self.changes * kept, (self.exposure + passed) * kept
        self.observed_at, self.duration = began_at, now - began_at

    def _forget_hints(self, began_at: float) -> None:
        last = RECHECK_SECONDS[-1]
        self.hints = {n: at for n, at in (self.hints or {}).items() if at + last > began_at} or None

    @property
    def _pause(self) -> float:
        return min(FIRST_RETRY_SECONDS * 2.0 ** min(self.failures - 1, 20), self.max_age / 2)
