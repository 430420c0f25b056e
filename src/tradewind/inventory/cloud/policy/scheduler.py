"""Choosing the scopes to read. The same calls at the same times give the same reads.

Urgent reads are those that an event or a person has asked for. Routine ones keep the age bound and
retry. The sweep spends what those leave of the pace.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator
from math import inf
from typing import NamedTuple

from tradewind.inventory.cloud.policy.agenda import Agenda
from tradewind.inventory.cloud.policy.pace import Pace
from tradewind.inventory.cloud.policy.subject import MOST_NAMES, Subject

# Of urgent reads, and of the others. One gives its place up after a while even if it has not
# ended, so slow accounts cannot take them all.
AT_ONCE, PLACE_SECONDS = 128, 2
# In one account and region, by urgency. Apart, so that events cannot starve the other scopes.
AT_ONCE_IN_A_LANE = {True: 6, False: 3}
REST_SECONDS, FEW_CALLS = 30, 3
WATCH_SECONDS, WATCHED_EVERY_SECONDS, WATCHED_READS_A_SECOND = 120, 15, 20


class Read(NamedTuple):
    subject: Subject
    began_at: float
    is_urgent: bool
    # Only these resources, if any.
    names: tuple[str, ...]


class Outcome(NamedTuple):
    calls: int
    has_failed: bool = False
    has_changed: bool = False
    # Those that are on their way to another state.
    settling: Collection[str] = ()
    size: int = 0


class Scheduler:
    def __init__(self) -> None:
        self._subjects: dict[int, Subject] = {}
        self._pace = Pace()
        self._urgent, self._routine, self._resting = Agenda(), Agenda(), Agenda()
        self._watched = Agenda()
        # By turn, not by time.
        self._sweep, self._turn = Agenda(), 0.0
        self._places = {True: Agenda(), False: Agenda()}
        self._in_lane = Counter[Hashable]()
        self._parked = defaultdict[Hashable, dict[int, Subject]](dict)

    def add(self, subject: Subject, now: float) -> None:
        self.drop(subject.id)
        self._subjects[subject.id] = subject
        self._pace.count(subject, 1)
        age = min((now - subject.observed_at) / subject.max_age, 1)
        subject.turn = self._turn + self._pace.stride(subject) * (1 - age)
        self._plan(subject, now)

    def drop(self, scope_id: int) -> None:
        if subject := self._subjects.pop(scope_id, None):
            self._pace.count(subject, -1)
            self._unplan(subject)

    def hint(self, scope_id: int, names: Collection[str], now: float) -> None:
        """An event says that these have changed or, with no names, that something has."""
        if subject := self._subjects.get(scope_id):
            subject.hint(names, now)
            self._plan(subject, now)

    def watch(self, scope_id: int, now: float) -> None:
        """Someone is looking at it."""
        if subject := self._subjects.get(scope_id):
            subject.watched_until = now + WATCH_SECONDS
            self._watched.put(scope_id, subject.watched_until)
            self._plan(subject, now)

    def want(self, scope_id: int, now: float) -> None:
        """Someone waits for a read that begins after now."""
        if subject := self._subjects.get(scope_id):
            subject.wanted_at = min(subject.wanted_at, now)
            self._plan(subject, now)

    def take(self, now: float, *, only_urgent: bool = False) -> list[Read]:
        """The reads to begin. Each must be brought to `finish`."""
        for lapsing in (self._watched, *self._places.values()):
            while lapsing.first_at <= now:
                lapsing.pop()
        while self._resting.first_at <= now:
            subject = self._subjects[self._resting.pop()]
            self._sweep.put(subject.id, subject.turn)
        reads = []
        for scope_id, is_urgent in self._due(now, only_urgent):
            self._unplan(subject := self._subjects[scope_id])
            if self._in_lane[subject.lane, is_urgent] < AT_ONCE_IN_A_LANE[is_urgent]:
                reads.append(self._begin(subject, now, is_urgent))
            else:
                self._parked[subject.lane][scope_id] = subject
        return reads

    def finish(self, read: Read, outcome: Outcome, now: float) -> None:
        subject = read.subject
        subject.is_being_read = False
        self._places[read.is_urgent].put(subject.id, inf)
        self._in_lane[subject.lane, read.is_urgent] -= 1
        self._pace.spend(outcome.calls - (1 if read.names else subject.cost), now)
        if self._subjects.get(subject.id) is subject:
            self._learn(read, outcome, now)
        for one in [subject, *self._parked.pop(subject.lane, {}).values()]:
            if self._subjects.get(one.id) is one:
                self._plan(one, now)

    def next_at(self, *, only_urgent: bool = False) -> float:
        """When `take` may next have something, unless it is told of anything before."""

        def with_place(at: float, is_urgent: bool) -> float:
            places = self._places[is_urgent]
            return max(at, places.first_at) if len(places) >= AT_ONCE else at

        rested_at = -inf if self._sweep else self._resting.first_at
        other = min(self._routine.first_at, max(rested_at, self._pace.free_at))
        urgent = with_place(self._urgent.first_at, True)
        return urgent if only_urgent else min(urgent, with_place(other, False))

    def _due(self, now: float, only_urgent: bool) -> Iterator[tuple[int, bool]]:
        while len(self._places[True]) < AT_ONCE and self._urgent.first_at <= now:
            yield self._urgent.pop(), True
        while len(self._places[False]) < AT_ONCE and not only_urgent:
            if self._routine.first_at <= now:
                yield self._routine.pop(), False
            elif self._pace.free_at <= now and (turn := self._sweep.first_at) < inf:
                self._turn = max(self._turn, turn)
                yield self._sweep.pop(), False
            else:
                return

    def _begin(self, subject: Subject, now: float, is_urgent: bool) -> Read:
        others = subject.wanted_at, subject.whole_due(), subject.watched_due(self._watch_interval)
        # To read a small one whole costs no more, and finds what no event has told of.
        is_large = subject.size > MOST_NAMES or subject.cost > FEW_CALLS
        is_partial = is_large and min(others) > now and (is_urgent or subject.settling_due() <= now)
        names = subject.names_due(now) if is_partial else ()
        subject.is_being_read, subject.wanted_at = True, inf
        self._in_lane[subject.lane, is_urgent] += 1
        self._places[is_urgent].put(subject.id, now + PLACE_SECONDS)
        self._pace.spend(1 if names else subject.cost, now)
        return Read(subject, now, is_urgent, names)

    def _learn(self, read: Read, outcome: Outcome, now: float) -> None:
        subject = read.subject
        if outcome.has_failed:
            subject.note_failure(read.began_at, now)
            return
        self._pace.count(subject, -1)
        subject.note_read(read.began_at, has_changed=outcome.has_changed)
        subject.note_settling(outcome.settling, is_whole=not read.names)
        subject.size = outcome.size
        if not read.names:
            subject.note_whole_read(read.began_at, now)
            subject.cost = max(outcome.calls, 1)
            subject.turn = self._turn + self._pace.stride(subject) * subject.reach
        self._pace.count(subject, 1)

    def _plan(self, subject: Subject, now: float) -> None:
        if subject.is_being_read:
            return
        self._urgent.put(subject.id, subject.urgent_due(self._watch_interval, now))
        self._routine.put(subject.id, min(subject.whole_due(), subject.settling_due()))
        if not subject.failures:
            self._resting.put(subject.id, subject.observed_at + subject.duration + REST_SECONDS)

    def _unplan(self, subject: Subject) -> None:
        for agenda in (self._urgent, self._routine, self._resting, self._sweep):
            agenda.put(subject.id, inf)

    @property
    def _watch_interval(self) -> float:
        return max(WATCHED_EVERY_SECONDS, len(self._watched) / WATCHED_READS_A_SECOND)
