"""An estate of AWS accounts in virtual time, and the policies that read it.

The model, which is our own and is not fitted to any real estate:

- 1,500 accounts, 5 regions, 14 kinds. A read is one call, or more as `KINDS` says. One of named
  resources takes at most two, and one for each name. A call takes 0.1 to 0.3 s, and is refused
  past AWS's published limits.
- 5 changes a second in all, or 288 in an account in a day. `skewed`: by Zipf's law over the
  scopes. `uniform`: any scope alike. `bursty`: any scope alike, in bursts of 1 to 39 changes that
  are 6 s apart on average.
- One change in ten shows in AWS's answers only after a lag, of 1 s on average. One in 500 takes
  up to 20 s.
- An event takes 0.7 s at the median and 1.8 s at p99, and 1% are lost. Four in five name the
  resource, of ten in the scope. Half also point at a neighbouring scope where nothing has changed.
- A quarter of the changes leave their resource `progressing` for a minute.
- A change is seen when a read ends that began after it showed.
"""

import random
from collections import defaultdict, deque
from heapq import heappop, heappush
from itertools import accumulate, count
from math import inf, log
from typing import NamedTuple

from tradewind.inventory.cloud.policy.budgets import Api, Budgets, limit_of
from tradewind.inventory.cloud.policy.scheduler import Outcome, Read, Scheduler
from tradewind.inventory.cloud.policy.subject import Subject
from tradewind.inventory.cloud.spec import Account
from tradewind.server.cloud.collecting import PAUSE_SECONDS

REGIONS, MAX_AGE, LOST, POLL_SECONDS = 5, 3600, 0.01, 30
SHARE = Account.model_fields["share"].default / 100
# A service, the share of its scopes whose read takes more than one call, and the most calls.
KINDS = [
    *[("ec2", 0.02, 5)] * 7,
    ("autoscaling", 0.1, 5),
    ("acm", 0.3, 2),
    ("elbv2", 0.3, 4),
    ("elbv2", 0.3, 12),  # a call for the health of each target group
    *[("ecs", 0.2, 12)] * 2,
    ("lambda", 0.4, 6),
]


class Change(NamedTuple):
    at: float
    scope: int
    shows_at: float
    # Infinity if its event is lost.
    told_at: float
    name: str
    is_named: bool


class Estate:
    def __init__(self, accounts: int, seed: int) -> None:
        chance = random.Random(seed)
        self.apis = [
            Api.of(str(account), str(region), service, str(kind))
            for account in range(accounts)
            for region in range(REGIONS)
            for kind, (service, _, _) in enumerate(KINDS)
        ]
        self.costs = [
            chance.randint(2, most) if chance.random() < share else 1
            for _, share, most in KINDS * accounts * REGIONS
        ]
        self.ranked = chance.sample(range(len(self.apis)), len(self.apis))

    def changes(self, pattern: str, per_second: float, seconds: float, seed: int) -> list[Change]:
        chance, found = random.Random(seed), []
        weights = [1 / (rank + 1) if pattern == "skewed" else 1 for rank in range(len(self.apis))]
        burst = 20 if pattern == "bursty" else 1
        starts = round(per_second * seconds / burst)
        for scope in chance.choices(self.ranked, cum_weights=list(accumulate(weights)), k=starts):
            at = chance.uniform(0, seconds)
            for _ in range(chance.randint(1, 2 * burst - 1)):
                luck = chance.random()
                lag = (
                    chance.uniform(0, 20) if luck < 0.002 else chance.expovariate(1) * (luck < 0.1)
                )
                delay = inf if chance.random() < LOST else chance.lognormvariate(log(0.7), 0.4)
                name, is_named = str(chance.randrange(10)), chance.random() < 0.8
                found.append(Change(at, scope, at + lag, at + delay, name, is_named))
                at += chance.expovariate(1 / 6)
        return sorted(found)


class Tradewind:
    """The production scheduler and budgets."""

    def __init__(self, estate: Estate) -> None:
        self._scheduler, self.budgets = Scheduler(), Budgets()
        self.next_at, self.finish = self._scheduler.next_at, self._scheduler.finish
        self.hint, self.take = self._scheduler.hint, self._scheduler.take
        for scope, api in enumerate(estate.apis):
            self._scheduler.add(Subject(id=scope, lane=api[:2], max_age=MAX_AGE), 0)


class Poller:
    """Spinnaker's: a scope is due 30 s after it last ended, and those that are due are shuffled,
    or go oldest first. It gets as many replicas as it can use, but only so many calls a second.
    """

    budgets = None

    def __init__(self, estate: Estate, calls_a_second: float, *, shuffles: bool) -> None:
        self._costs, self._rate, self._shuffles = estate.costs, calls_a_second, shuffles
        self._chance, self._free_at = random.Random(0), 0.0
        scopes = [Subject(id=scope, lane="", max_age=inf) for scope in estate.ranked]
        self._chance.shuffle(scopes)
        self._resting = deque((n * POLL_SECONDS / len(scopes), one) for n, one in enumerate(scopes))
        self._due: list[Subject] = []

    def next_at(self) -> float:
        rested_at = 0 if self._due else self._resting[0][0] if self._resting else inf
        return max(self._free_at, rested_at)

    def take(self, now: float) -> list[Read]:
        resting, due, reads = self._resting, self._due, []
        while self._shuffles and resting and resting[0][0] <= now:
            due.append(resting.popleft()[1])
        while self.next_at() <= now:
            if self._shuffles:
                place = self._chance.randrange(len(due))
                due[place], due[-1] = due[-1], due[place]
            subject = due.pop() if self._shuffles else resting.popleft()[1]
            self._free_at = max(self._free_at, now - 1) + self._costs[subject.id] / self._rate
            reads.append(Read(subject, now, False, ()))
        return reads

    def finish(self, read: Read, outcome: Outcome, now: float) -> None:
        self._resting.append((now + POLL_SECONDS, read.subject))


class Run:
    """Calls, and ages, count from `warm`."""

    def __init__(self, estate: Estate, policy: Tradewind | Poller, warm: float) -> None:
        self._estate, self._policy, self._warm = estate, policy, warm
        self._chance, self._order = random.Random(1), count()
        self._calls: list[tuple[float, int, Read, int, bool]] = []
        self._tokens: dict[Api, tuple[float, float]] = {}
        self._unseen = defaultdict[int, list[Change]](list)
        self._settling = defaultdict[int, list[Change]](list)
        self._observed_at = [0.0] * len(estate.apis)
        self.seen_at: dict[Change, float] = {}
        self.calls = self.throttled = 0
        self.oldest = 0.0

    def play(self, changes: list[Change], seconds: float, *, events: bool) -> Run:
        policy, calls, coming = self._policy, self._calls, deque(changes)
        hints = [(one.told_at, one.scope, (one.name,) * one.is_named) for one in changes if events]
        told = deque(sorted(hints + [(at, scope ^ 1, ()) for at, scope, _ in hints[::2]]))
        now = 0.0
        while now < seconds:
            while coming and coming[0].at <= now:
                self._unseen[coming[0].scope].append(coming.popleft())
            while calls and calls[0][0] <= now:
                at, _, read, left, is_booked = heappop(calls)
                self._go_on(read, left, at, is_booked)
            while told and told[0][0] <= now:
                at, scope, names = told.popleft()
                policy.hint(scope, names, at)
            for read in policy.take(now):
                self._go_on(read, self._cost(read), now, False)
            soonest = min(
                policy.next_at(), calls[0][0] if calls else inf, told[0][0] if told else inf
            )
            now = max(now + PAUSE_SECONDS, min(soonest, seconds))
        self.oldest = max(self.oldest, seconds - min(self._observed_at))
        return self

    def _cost(self, read: Read) -> int:
        return min(self._estate.costs[read.subject.id], 2 + len(read.names) if read.names else inf)

    def _go_on(self, read: Read, left: int, now: float, is_booked: bool) -> None:
        if not left:
            return self._end(read, now)
        api, budgets = self._estate.apis[read.subject.id], self._policy.budgets
        if budgets is not None and not is_booked and (wait := budgets.reserve(api, SHARE, now)):
            return heappush(self._calls, (now + wait, next(self._order), read, left, True))
        limit = limit_of(api.service)
        tokens, at = self._tokens.get(api, (limit.burst, now))
        tokens = min(tokens + max(now - at, 0) * limit.per_second, limit.burst)
        is_served = tokens >= 1
        self._tokens[api] = tokens - is_served, now
        self.calls += now >= self._warm
        self.throttled += not is_served
        if budgets is not None and not is_served:
            budgets.note_throttling(api, SHARE, now)
        ends_at = now + 0.1 + 0.2 * self._chance.random()
        return heappush(self._calls, (ends_at, next(self._order), read, left - is_served, False))

    def _end(self, read: Read, now: float) -> None:
        scope, known = read.subject.id, len(self.seen_at)
        for change in self._unseen.pop(scope, ()):
            if change.shows_at <= read.began_at and (not read.names or change.name in read.names):
                self.seen_at[change] = now
                self._settling[scope] += [change] * (self._chance.random() < 0.25)
            else:
                self._unseen[scope].append(change)
        if now >= self._warm:
            self.oldest = max(self.oldest, now - self._observed_at[scope])
        if not read.names:
            self._observed_at[scope] = read.began_at
        if unsettled := [one for one in self._settling.pop(scope, ()) if one.at + 60 > now]:
            self._settling[scope] = unsettled
        settling = sorted({one.name for one in unsettled})
        outcome = Outcome(self._cost(read), False, len(self.seen_at) > known, settling)
        self._policy.finish(read, outcome, now)
