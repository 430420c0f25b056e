"""Running each stack's operations, one after another."""

import asyncio
from collections.abc import Hashable

import sqlalchemy as sa

from tradewind.engine import pause
from tradewind.stacks.drivers import registry
from tradewind.stacks.drivers.links import Host
from tradewind.stacks.requests import Cancelled, Submitted
from tradewind.stacks.running import operation
from tradewind.stacks.running.brake import Brake
from tradewind.stacks.tables import IS_OPEN, operations
from tradewind.storage.retrying import persistently_read

# When the server stops, for the calls that are under way. A create that is cut short may be lost.
FINISH_SECONDS = 12


class Stacking:
    name = "stack"

    def __init__(self, host: Host) -> None:
        self._host = host
        # For each stack that is being worked on, whether more may have been asked for.
        self._has_more: dict[str, bool] = {}
        self._brakes: dict[int, Brake] = {}
        # They outlive a lease, since the result of a call that has been made should be on record.
        self._under_way: dict[str, asyncio.Task[None]] = {}

    def subjects(self, connection: sa.Connection) -> list[str]:
        waiting = sa.select(operations.c.stack).where(IS_OPEN).distinct()
        return [] if pause.is_on(connection) else list(connection.scalars(waiting))

    def hear(self, signal: Hashable) -> str | None:
        if isinstance(signal, Cancelled) and (brake := self._brakes.get(signal.operation_id)):
            brake.pull(f"cancelled by {signal.by}")
        elif isinstance(signal, Submitted):
            if signal.stack not in self._has_more:
                return signal.stack
            self._has_more[signal.stack] = True
        return None

    async def perform(self, subject: str) -> None:
        self._has_more[subject] = True
        try:
            if earlier := self._under_way.get(subject):
                await asyncio.wait([earlier])
            while self._has_more[subject]:
                self._has_more[subject] = False
                while found := await persistently_read(
                    self._host.database, operation.next_of, subject
                ):
                    await self._run(subject, found)
        finally:
            del self._has_more[subject]

    async def finish(self) -> None:
        if tasks := list(self._under_way.values()):
            await asyncio.wait(tasks, timeout=FINISH_SECONDS)
        for task in tasks:
            task.cancel()
        await registry.shut_down()

    async def _run(self, stack: str, operation_id: int) -> None:
        brake = self._brakes[operation_id] = Brake()
        task = self._under_way[stack] = asyncio.create_task(
            operation.run(self._host, operation_id, brake)
        )
        task.add_done_callback(lambda _: self._under_way.pop(stack))
        try:
            await asyncio.shield(task)
        finally:
            brake.suspend()
            del self._brakes[operation_id]
