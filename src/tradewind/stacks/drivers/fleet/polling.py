"""Asking again and again, for as long as a resource's timeout allows."""

import asyncio
from collections.abc import Awaitable, Callable

from tradewind.errors import Unavailable
from tradewind.stacks.drivers.base import Task


class NotYet(Unavailable):
    """The message says what it waits for."""


async def until_ready[Result](
    task: Task, probe: Callable[[], Awaitable[Result]], bearing: type[Unavailable] = Unavailable
) -> Result:
    pause = 0.05
    while True:
        try:
            return await probe()
        except bearing as error:
            task.say(str(error))
        await asyncio.sleep(pause := min(pause * 1.5, 2))
