"""The simulator in a thread of its own, for tests that block."""

import asyncio
import threading
from concurrent.futures import Future
from contextlib import contextmanager

from tradewind.sandbox.simulator import Behaviour, simulate


class Crowd:
    def __init__(self, simulator, loop):
        self.simulator, self.agents, self._loop = simulator, simulator.agents, loop

    def do(self, call, *arguments):
        async def run():
            result = call(*arguments)
            return await result if asyncio.iscoroutine(result) else result

        return asyncio.run_coroutine_threadsafe(run(), self._loop).result(120)

    def add(self, *names, via=None, **labels):
        self.do(self.simulator.add, dict.fromkeys(names, labels), via and via.route)

    def stop(self, *names):
        self.do(self.simulator.stop, *names)

    def start(self, name, via=None):
        self.do(self.simulator.start, name, via and via.route)

    def versions(self, service):
        reports = {name: agent.reports.get(service.name) for name, agent in self.agents.items()}
        return {name: report and report.applied for name, report in reports.items()}


@contextmanager
def simulated(api, **behaviour):
    started, ended = Future(), Future()

    async def run():
        async with simulate(api, Behaviour(**behaviour)) as simulator:
            started.set_result(Crowd(simulator, asyncio.get_running_loop()))
            await asyncio.wrap_future(ended)

    thread = threading.Thread(target=asyncio.run, args=(run(),), daemon=True)
    thread.start()
    try:
        yield started.result(30)
    finally:
        ended.set_result(None)
        thread.join(60)
