"""The dashboard and the inventory, with a million resources. See docs/performance.md."""

import argparse
import asyncio
import gc
import json
import logging
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import uvloop
from fleet import Bench, start
from rollout import require

from tradewind import open_files
from tradewind.sandbox.fleet import Sandbox
from tradewind.sandbox.simulator import Behaviour, simulate

TARGETS = {
    "slowest_page_s": 1,
    "search_p99_ms": 100,
    "change_visible_s": 1,
    "designer_open_s": 1,
    "designer_completion_ms": 100,
}
# With a Deployment for each of its 14 placements, a cluster has a hundred.
RESOURCES = 86


async def settle(bench: Bench) -> None:
    """Until every cluster's inventory is live, and nothing has been waiting for a while."""
    quiet = 0
    async with asyncio.timeout(1800):
        while quiet < 3:
            await asyncio.sleep(1)
            is_filed = b"\ntradewind_surveys_to_file 0.0" in await bench.metrics()
            stale = not is_filed or await bench.call(
                "get", "inventory", "freshness", stale=True, limit=1
            )
            quiet = 0 if stale else quiet + 1


async def fill(bench: Bench) -> None:
    started = time.perf_counter()
    await bench.join()
    bench.note("told_during_first_sync_s", (await bench.deploy(["app"], bench.size))[0])
    await bench.fill()
    await settle(bench)
    bench.note("filled_s", time.perf_counter() - started)
    found = await bench.call("all", "inventory", "freshness")
    bench.note("resources", stored := sum(one["resources"] for one in found))
    require(stored == RESOURCES * bench.size + bench.figures["size"][2], "the resources")


async def unsettle(bench: Bench) -> None:
    """Something for each page to show: a failure, some clusters away, and a freeze."""
    await bench.publish({"wide-0": "fifth=0"}, {"image": {"tag": "crash"}})
    started = await bench.call("post", "services", "wide-0", "deploy", version=str(bench.version))
    while not (await bench.call("get", "rollouts", started["id"], limit=0))["ended_at"]:
        await asyncio.sleep(0.25)
    await settle(bench)
    await bench.simulator.stop(*bench.names[-bench.size // 100 :])
    await bench.call("post", "freezes", name="sale", reason="The sale", clusters="shard=1")


async def from_outside(script: str, *arguments: object, token: str) -> dict[str, Any]:
    """In a process that the simulator does not keep busy."""
    command = [sys.executable, Path(__file__).with_name(script), *arguments]
    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(*map(str, command), stdin=pipe, stdout=pipe)
    said, _ = await child.communicate(token.encode())
    require(child.returncode == 0, f"{script} failed")
    return json.loads(said)


async def measure(sandbox: Sandbox, size: int) -> dict[str, Any]:
    async with simulate(sandbox.api, Behaviour(resources=RESOURCES)) as simulator:
        bench, api = Bench(sandbox, simulator, size), sandbox.api
        await fill(bench)
        await bench.idle()
        await bench.one_wave()
        await bench.restart()
        started = time.perf_counter()
        await settle(bench)
        bench.note(
            "live_after_restart_s", bench.figures["restart_s"] + time.perf_counter() - started
        )
        await unsettle(bench)
        await bench.rest()
        found = await from_outside("pages_searches.py", api.server, token=api.token)
        [kubeconfig] = await asyncio.to_thread(sandbox.start_clusters, 1, bare=True)
        sandbox.join("real", kubeconfig, {"is": bench.names[0], "region": "eu"})
        found |= await from_outside("pages_visits.py", api.server, kubeconfig, token=api.token)
        for name, value in found.items():
            bench.note(name, value)
        bench.note("rss_mb", bench.peak_memory())
        require("Traceback" not in sandbox.processes.log("server").read_text(), "the server's log")
        return bench.figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=10_000)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--only-designer", action="store_true", help="it needs no fleet")
    options = parser.parse_args()
    open_files.raise_limit()
    logging.disable(logging.WARNING)
    gc.disable()
    setup = "postgresql" if options.postgresql else "sqlite"
    # On a server of its own, so that the schemas which it loads do not count in `rss_mb`.
    with ExitStack() as stack:
        api = start(setup, stack).api
        found = uvloop.run(from_outside("pages_designer.py", api.server, token=api.token))
    if not options.only_designer:
        with ExitStack() as stack:
            found |= uvloop.run(measure(start(setup, stack), options.clusters))
    missed = [name for name in found if name in TARGETS and found[name] > TARGETS[name]]
    print(json.dumps(found | {"missed": missed}))


if __name__ == "__main__":
    main()
