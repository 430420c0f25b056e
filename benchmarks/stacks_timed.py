"""A driver whose creates take as long as they are told to. The server of stacks.py loads it."""

import asyncio
import time

from tradewind.errors import Invalid
from tradewind.stacks.drivers.base import Physical, Proposal, Task
from tradewind.stacks.drivers.records import Record


class Timed(Record):
    async def plan(self, task: Task, physical: Physical | None) -> Proposal:
        return Proposal()

    async def create(self, task: Task, proposal: Proposal) -> Physical:
        """Its id is the moment at which it was done."""
        if any(float(done) > time.monotonic() for done in task.properties["After"]):
            raise Invalid("it was begun too early")
        await asyncio.sleep(float(task.properties["Seconds"]))
        return Physical(str(time.monotonic()))
