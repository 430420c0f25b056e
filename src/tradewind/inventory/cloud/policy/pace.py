"""How many calls the sweep may make, and which scopes get them.

The mean wait for a change to be seen is least when each scope is read in proportion to the square
root of its rate of change over its cost.
"""

from math import inf, sqrt

from tradewind.inventory.cloud.policy.subject import Subject

# All reads together get this many times the calls that the age bound alone needs.
ALLOWANCE = 2
# So a few accounts are swept far more often than their bound asks.
LEAST_CALLS_A_SECOND = 2
_MOST_OWED_SECONDS, _MOST_SAVED_SECONDS = 60, 1
# In changes: how much the average counts beside a scope's own record.
_LEAST_PRIOR, _MOST_PRIOR = 0.3, 1000


class Pace:
    def __init__(self) -> None:
        # When the calls so far have been paid for.
        self.free_at = -inf
        self._count = 0
        self._needed = self._changes = self._squares = self._exposure = 0.0

    def count(self, subject: Subject, sign: int) -> None:
        """Takes it into the sums with 1, and out with -1."""
        self._count += sign
        self._needed += sign * subject.cost / subject.max_age
        self._changes += sign * subject.changes
        self._squares += sign * subject.changes**2
        self._exposure += sign * subject.exposure

    def spend(self, calls: float, now: float) -> None:
        seconds = calls / max(ALLOWANCE * self._needed, LEAST_CALLS_A_SECOND)
        free_at = max(self.free_at, now - _MOST_SAVED_SECONDS) + seconds
        self.free_at = min(free_at, now + _MOST_OWED_SECONDS)

    def stride(self, subject: Subject) -> float:
        """The wait for its next turn, where an average scope of one call has 1."""
        if self._changes < 1 or self._exposure < 1:
            return sqrt(subject.cost)
        # Where scopes differ no more than chance would have them, a record says nothing.
        mean = self._changes / self._count
        excess = self._squares / self._count - mean**2 - mean
        prior = max(mean**2 / max(excess, mean**2 / _MOST_PRIOR), _LEAST_PRIOR)
        expected = subject.exposure * self._changes / self._exposure
        return sqrt(subject.cost * (expected + prior) / (subject.changes + prior))
