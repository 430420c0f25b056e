"""How fast the server goes from wave to wave, and back. See docs/performance.md."""

import argparse
import asyncio
import gc
import json
import math
import socket
import sys
import time
from collections.abc import Awaitable, Iterable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

import uvloop

from tradewind import open_files
from tradewind.cli.publishing import upload
from tradewind.delivery import service_file
from tradewind.protocol.messages import Assignment
from tradewind.sandbox.fleet import Sandbox
from tradewind.sandbox.postgres import postgres
from tradewind.sandbox.processes import free_ports
from tradewind.sandbox.simulated import SimulatedAgent
from tradewind.transport import Route

SERVICE, WAVES, TARGET_MS = "app", 3, 250


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"wrong result: {what}")


class Crowd:
    """Simulated agents, and who among them has been told something since we last looked."""

    def __init__(self, tasks: asyncio.TaskGroup) -> None:
        self._tasks = tasks
        self._running: list[asyncio.Task[None]] = []
        self._told: list[tuple[SimulatedAgent, float]] = []
        self._expected = math.inf
        self._all_told = asyncio.Event()

    async def connect(self, route: Route, tokens: dict[str, str]) -> None:
        for name, token in tokens.items():
            agent = SimulatedAgent(name, self._hear)
            self._running.append(self._tasks.create_task(agent.run(route, token)))
            await asyncio.sleep(0.002)

    def stop(self) -> None:
        for task in self._running:
            task.cancel()

    def _hear(self, agent: SimulatedAgent, _: Assignment) -> None:
        self._told.append((agent, time.perf_counter()))
        if len(self._told) >= self._expected:
            self._all_told.set()

    async def told(self, count: int) -> tuple[list[SimulatedAgent], float]:
        """The next agents to be told, and when the last of them was."""
        self._expected = count
        self._all_told.clear()
        if len(self._told) < count:
            await asyncio.wait_for(self._all_told.wait(), 60)
        told, self._told, self._expected = self._told, [], math.inf
        require(len({agent for agent, _ in told}) == len(told) == count, f"{len(told)} were told")
        return [agent for agent, _ in told], told[-1][1]


async def all_healthy(agents: Iterable[SimulatedAgent]) -> float:
    """They all report at once. Returns when the last report had left."""
    for agent in agents:
        agent.report(SERVICE, "healthy")
        await asyncio.sleep(0)  # in which it is sent
    return time.perf_counter()


class Bench:
    def __init__(self, sandbox: Sandbox, crowd: Crowd, wave: int) -> None:
        self.api, self.crowd, self.wave = sandbox.api, crowd, wave
        self.version = self.good = 0
        policy = {"waves": [{"count": wave}] * (WAVES - 1), "maxFailures": 0}
        spec = {"kind": "Service", "name": SERVICE, "source": {"manifests": "object.json"}}
        item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}}
        groups = {"all": {"clusters": "*", "rollout": policy}}
        (sandbox.folder / "tradewind.yaml").write_text(json.dumps(spec | {"groups": groups}))
        (sandbox.folder / "object.json").write_text(json.dumps(item))
        self.drafts = upload(self.api, [service_file.load(sandbox.folder)])

    def call(self, method: str, *path: object, **fields: Any) -> Awaitable[Any]:
        return asyncio.to_thread(getattr(self.api, method), *path, **fields)

    async def deploy(self) -> int:
        self.version += 1
        await self.call("post", "publications", version=str(self.version), drafts=self.drafts)
        started = await self.call("post", "services", SERVICE, "deploy", version=str(self.version))
        return int(started["id"])

    async def await_rollout(self, rollout_id: int, **wanted: object) -> None:
        revision = None
        while True:
            found = await self.call("get", "rollouts", rollout_id, after=revision, limit=0)
            if wanted.items() <= (found | found["counts"]).items():
                return
            require(not found["ended_at"], f"the rollout is {found['state']}: {found['message']}")
            revision = found["revision"]

    async def next_wave(
        self, version: int, action: str, count: int
    ) -> tuple[list[SimulatedAgent], float]:
        agents, at = await self.crowd.told(count)
        got = {
            (a.assignments[SERVICE].inputs.version, a.assignments[SERVICE].action) for a in agents
        }
        require(got == {(str(version), action)}, f"they were told {got}")
        return agents, at

    async def good_rollout(self) -> list[float]:
        rollout_id, gaps, reported = await self.deploy(), [], 0.0
        for number in range(WAVES):
            agents, told = await self.next_wave(self.version, "install", self.wave)
            gaps += [told - reported] * (number > 0)
            reported = await all_healthy(agents)
        await self.await_rollout(rollout_id, state="succeeded", healthy=WAVES * self.wave)
        self.good = self.version
        return gaps

    async def bad_rollout(self, failing_wave: int) -> float:
        """The last cluster of that wave fails, after all the others have taken the version."""
        rollout_id, touched = await self.deploy(), list[SimulatedAgent]()
        for number in range(1, failing_wave + 1):
            agents, _ = await self.next_wave(self.version, "install", self.wave)
            touched += agents
            await all_healthy(agents[:-1] if number == failing_wave else agents)
        await self.await_rollout(rollout_id, healthy=len(touched) - 1)
        touched[-1].report(SERVICE, "failed", "it crashed")
        reported = time.perf_counter()
        returning, told = await self.next_wave(self.good, "rollback", len(touched))
        require(set(returning) == set(touched), "other clusters were rolled back")
        await all_healthy(returning)
        await self.await_rollout(rollout_id, state="rolled_back", rolled_back=len(touched))
        return told - reported


async def measure_floor(sandbox: Sandbox, wave: int, samples: int) -> list[float]:
    [port], script = free_ports(1), Path(__file__).with_name("rollout_floor.py").resolve()
    sandbox.processes.start("floor", sys.executable, script, port, wave)
    sandbox.processes.wait_for(
        "the floor", lambda: not socket.create_connection(("127.0.0.1", port)).close()
    )
    async with asyncio.TaskGroup() as tasks:
        crowd, gaps = Crowd(tasks), []
        await crowd.connect(Route(f"http://127.0.0.1:{port}"), {str(n): "" for n in range(wave)})
        agents, _ = await crowd.told(wave)
        for _ in range(samples):
            reported = await all_healthy(agents)
            gaps.append((await crowd.told(wave))[1] - reported)
        crowd.stop()
    sandbox.processes.kill("floor")
    return gaps


async def measure(sandbox: Sandbox, wave: int, samples: int) -> dict[str, list[float]]:
    gaps = {"floor": await measure_floor(sandbox, wave, samples)}
    names = [f"c{number:05}" for number in range(WAVES * wave)]
    tokens = {name: sandbox.api.post("clusters", name=name)["join_token"] for name in names}
    async with asyncio.TaskGroup() as tasks:
        bench = Bench(sandbox, Crowd(tasks), wave)
        await bench.crowd.connect(sandbox.api.route, tokens)
        await asyncio.to_thread(sandbox.await_online)
        gc.disable()  # the simulator's own pauses are not the server's
        await bench.good_rollout()
        gaps["next_wave"] = []
        while len(gaps["next_wave"]) < samples:
            gaps["next_wave"] += await bench.good_rollout()
        gaps["rollback"] = [await bench.bad_rollout(1) for _ in range(samples)]
        gaps["rollback_of_two_waves"] = [await bench.bad_rollout(2) for _ in range(samples)]
        bench.crowd.stop()
    return gaps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wave", type=int, default=1000, help="clusters in each of three waves")
    parser.add_argument("--samples", type=int, default=100)
    parser.add_argument("--postgresql", action="store_true", help="in place of SQLite")
    options = parser.parse_args()
    open_files.raise_limit()
    with ExitStack() as stack:
        database = ["--database", stack.enter_context(postgres()).url] if options.postgresql else []
        sandbox = stack.enter_context(Sandbox())
        sandbox.start_server("127.0.0.1", 0, *database)
        gaps = uvloop.run(measure(sandbox, options.wave, options.samples))
    figures = {}
    for name, seconds in gaps.items():
        figures[f"{name}_p50_ms"] = round(median(seconds) * 1000)
        figures[f"{name}_p99_ms"] = round(
            sorted(seconds)[math.ceil(len(seconds) * 0.99) - 1] * 1000
        )
    missed = [name for name in figures if name.endswith("p99_ms") and figures[name] > TARGET_MS]
    print(json.dumps(figures | {"missed": missed}))


if __name__ == "__main__":
    main()
