"""Taking turns, so that a hundred deploys at once need no more memory than a few."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Turns:
    """A semaphore whose turns run out, so that work which is stuck holds nobody up for long."""

    def __init__(self, at_once: int, seconds: float) -> None:
        self._free = asyncio.Semaphore(at_once)
        self._seconds = seconds

    @property
    def is_busy(self) -> bool:
        return self._free.locked()

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        await self._free.acquire()
        over = asyncio.get_running_loop().create_future()
        over.add_done_callback(lambda _: self._free.release())
        timer = asyncio.get_running_loop().call_later(self._seconds, over.cancel)
        try:
            yield
        finally:
            timer.cancel()
            over.cancel()
