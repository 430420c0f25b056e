"""Timing the list, search and summary routes, from a process that nothing else keeps busy."""

import json
import math
import select
import sys
import time
from itertools import cycle

from tradewind.client import Api
from tradewind.transport import Route

# Each with a check of its answer.
ROUTES = {
    "clusters": ("clusters", {}, len),
    "clusters by selector": ("clusters", {"selector": "shard=7,region in (eu,us),!old"}, len),
    "clusters, none matching": ("clusters", {"selector": "region=mars"}, lambda found: not found),
    "clusters offline": ("clusters", {"online": False}, lambda found: not found),
    "services": ("services", {}, len),
    "versions": ("services/app/versions", {}, len),
    "status": ("status", {}, len),
    "status of a service": ("status", {"service": "app"}, len),
    "status of a cluster": ("status", {"cluster": "c00007"}, len),
    "status healthy": ("status", {"state": "healthy"}, len),
    "status failed": ("status", {"state": "failed"}, lambda found: not found),
    "status offline": ("status", {"state": "offline"}, lambda found: not found),
    "summary": ("summary", {}, lambda found: found["placements"]["healthy"]),
    "rollouts": ("rollouts", {}, len),
    "rollouts of a service": ("rollouts", {"service": "app"}, len),
    "rollout of the fleet": ("rollouts/1", {}, lambda found: found["clusters"]),
    "explanation": ("services/app/clusters/c00007/explanation", {}, lambda found: found["why"]),
    "events": ("events", {}, len),
    "events of a service": ("events", {"service": "app"}, len),
    "events of a cluster": ("events", {"cluster": "c00007"}, len),
    "audit": ("audit", {}, len),
    "audit of an action": ("audit", {"action": "config"}, len),
    "audit of a cluster": ("audit", {"cluster": "c00007"}, len),
    "config values": ("config/values", {}, len),
    "config of a cluster": ("config/values", {"cluster": "c00007"}, len),
    "config revisions": ("config/revisions", {}, len),
    "tokens": ("tokens", {}, len),
    "replicas": ("replicas", {}, len),
    "recovery": ("recovery", {}, lambda found: not found["paused"]),
    **{
        name: (name, {}, lambda found: found == []) for name in ("grants", "freezes", "connections")
    },
}


def p99(seconds: list[float]) -> int:
    return round(sorted(seconds)[math.ceil(len(seconds) * 0.99) - 1] * 1000)


def main(url: str, ca: str, rounds: str) -> None:
    """The token is the first line of stdin. With 0 rounds, it goes on until stdin closes."""
    api, taken = Api(Route(url, ca or None), input()), {name: list[float]() for name in ROUTES}
    print("ready", flush=True)
    for number, name in enumerate(cycle(ROUTES)):
        if number == int(rounds) * len(ROUTES) > 0 or select.select([sys.stdin], [], [], 0)[0]:
            break
        (path, query, is_right), started = ROUTES[name], time.perf_counter()
        answer = api.get(*path.split("/"), **query)
        taken[name].append(time.perf_counter() - started)
        if not is_right(answer):
            raise SystemExit(f"wrong result: {name}")
    print(json.dumps({name: [p99(seconds), len(seconds)] for name, seconds in taken.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
