"""The inventory of 1,500 AWS accounts.

In virtual time: the production scheduler beside Spinnaker's two policies, on the model that
inventory_model.py states. Four hours warm it up, the changes of the next two are judged, and it
runs for one more. What is still unseen then counts as seen, which favours the shuffle.
In real time: the cold sweep of inventory_sweep.py.
"""

import argparse
import json
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import inf
from statistics import fmean, quantiles
from typing import Any

from inventory_model import MAX_AGE, POLL_SECONDS, Change, Estate, Poller, Run, Tradewind
from inventory_sweep import measure

WARM, JUDGED_UNTIL, END = 4 * 3600, 6 * 3600, 7 * 3600 + 60
PATTERNS = ("skewed", "uniform", "bursty")
CHANGES_A_SECOND, ACCOUNTS = 5, 1500


def waits(run: Run, changes: list[Change]) -> list[float]:
    return [run.seen_at.get(one, END) - one.at for one in changes if WARM <= one.at < JUDGED_UNTIL]


def figures(run: Run, changes: list[Change]) -> dict[str, float]:
    waited = waits(run, changes)
    return {
        "calls_a_second": round(run.calls / (END - WARM), 1),
        "mean_s": round(fmean(waited), 1),
        "p99_s": round(quantiles(waited, n=100)[98], 2),
        "oldest_scope_s": round(run.oldest),
        "throttled": run.throttled,
    }


def compare(accounts: int, seed: int, pattern: str, busier: int, events: bool) -> dict[str, Any]:
    estate = Estate(accounts, seed)
    changes = estate.changes(pattern, busier * CHANGES_A_SECOND * accounts / ACCOUNTS, END, seed)
    ours = Run(estate, Tradewind(estate), WARM).play(changes, END, events=events)
    assert ours.oldest <= MAX_AGE, f"a scope grew {ours.oldest:.0f} s old"
    found: dict[str, Any] = {"tradewind": figures(ours, changes)}
    if events:
        told = waits(ours, [one for one in changes if one.told_at < inf])
        found["told_p99_s"] = round(quantiles(told, n=100)[98], 2)
        found["lost_max_s"] = round(
            max(waits(ours, [one for one in changes if one.told_at == inf]))
        )
    else:
        for name, shuffles in [("oldest_first", False), ("shuffle", True)]:
            peer = Poller(estate, ours.calls / (END - WARM), shuffles=shuffles)
            found[name] = figures(Run(estate, peer, WARM).play(changes, END, events=False), changes)
        found["sooner"] = round(found["oldest_first"]["mean_s"] / found["tradewind"]["mean_s"], 2)
    print(f"{pattern} x{busier}, {'with' if events else 'no'} events: {found}", file=sys.stderr)
    return found


def polling(accounts: int, seed: int) -> dict[str, float]:
    """With no limit of its own. It is alike from its second round on, so five rounds will do."""
    estate, end = Estate(accounts, seed), 6 * POLL_SECONDS
    changes = estate.changes("skewed", CHANGES_A_SECOND, 4 * POLL_SECONDS, seed)
    run = Run(estate, Poller(estate, inf, shuffles=True), POLL_SECONDS).play(
        changes, end, events=False
    )
    waited = [run.seen_at.get(one, end) - one.at for one in changes]
    return {
        "calls_a_second": round(run.calls / (end - POLL_SECONDS), 1),
        "mean_s": round(fmean(waited), 1),
        "p99_s": round(quantiles(waited, n=100)[98], 1),
    }


def in_virtual_time(accounts: int, seed: int) -> dict[str, Any]:
    with ProcessPoolExecutor(2) as pool:
        start = partial(pool.submit, compare, accounts, seed)
        without = {pattern: start(pattern, 1, False) for pattern in PATTERNS}
        with_events = {pattern: start(pattern, 1, True) for pattern in PATTERNS}
        busier, polled = start("uniform", 4, True), pool.submit(polling, accounts, seed).result()

    def with_ratio(found: dict[str, Any]) -> dict[str, Any]:
        ratio = polled["calls_a_second"] / found["tradewind"]["calls_a_second"]
        return found | {"calls_ratio": round(ratio, 1)}

    told = {pattern: with_ratio(one.result()) for pattern, one in with_events.items()}
    return {
        "calls_ratio": min(one["calls_ratio"] for one in told.values()),
        "staleness_p99_s": max(one["told_p99_s"] for one in told.values()),
        "lost_max_s": max(one["lost_max_s"] for one in told.values()),
        "polling": polled,
        "with_events": told,
        "four_times_the_changes": with_ratio(busier.result()),
        "without_events": {pattern: one.result() for pattern, one in without.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", type=int, default=ACCOUNTS)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only-virtual", action="store_true")
    options = parser.parse_args()
    found = in_virtual_time(options.accounts, options.seed)
    if not options.only_virtual:
        found["cold_sweep"] = measure(options.accounts)
    print(json.dumps(found))


if __name__ == "__main__":
    main()
