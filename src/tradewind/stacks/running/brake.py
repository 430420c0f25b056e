"""Stopping an operation: nothing new starts, and waits end. Calls that change things finish."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tradewind.stacks.running.ledger import Suspended


class Stopped(Exception):
    pass


class Brake:
    def __init__(self) -> None:
        # Why it is on, if it is.
        self.cause = ""
        self.is_suspended = False
        self._waits: set[asyncio.Timeout] = set()

    def pull(self, cause: str) -> None:
        self.cause = self.cause or cause
        for wait in self._waits:
            if not wait.expired():
                wait.reschedule(0)

    def release(self) -> str:
        """For the next phase. Returns why it was on."""
        if self.is_suspended:
            raise Suspended
        cause, self.cause = self.cause, ""
        return cause

    def suspend(self) -> None:
        self.is_suspended = True
        self.pull("the server is stopping")

    def check(self) -> None:
        if self.cause:
            raise Stopped

    @asynccontextmanager
    async def waiting(self) -> AsyncIterator[None]:
        self.check()
        try:
            async with asyncio.timeout(None) as wait:
                self._waits.add(wait)
                yield
        except TimeoutError:
            if wait.expired():
                raise Stopped from None
            raise
        finally:
            self._waits.discard(wait)
