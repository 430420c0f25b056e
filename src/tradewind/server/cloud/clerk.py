"""Filing accounts' reads, several to a commit, in the gaps that delivery leaves."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable

from tradewind.inventory.cloud import readings
from tradewind.inventory.cloud.readings import CloudScope, Part
from tradewind.server.agents.filer import CHANGES_IN_A_COMMIT
from tradewind.storage.database import Database
from tradewind.storage.retrying import persistently_write

# What is not urgent waits so long for others to share its commit.
GATHER_SECONDS = 0.1
MOST_WAITING = 5 * CHANGES_IN_A_COMMIT
_Waiting = tuple[Part, asyncio.Future[CloudScope | None]]


class Clerk:
    def __init__(self, database: Database, give_way: Callable[[], Awaitable[None]]) -> None:
        self._database, self._give_way = database, give_way
        self._urgent, self._others = deque[_Waiting](), deque[_Waiting]()
        self._weight = 0
        self._has_news = asyncio.Event()

    @property
    def is_behind(self) -> bool:
        return self._weight > MOST_WAITING

    async def file(self, part: Part) -> CloudScope | None:
        filed = asyncio.Future[CloudScope | None]()
        (self._urgent if part.is_urgent else self._others).append((part, filed))
        self._weight += _weight_of(part)
        self._has_news.set()
        return await filed

    async def run(self) -> None:
        while await self._has_news.wait():
            if not self._urgent and self._weight < CHANGES_IN_A_COMMIT:
                await asyncio.sleep(GATHER_SECONDS)
            await self._give_way()
            batch, limit = [], self._weight - CHANGES_IN_A_COMMIT
            while (waiting := self._urgent or self._others) and self._weight > limit:
                batch.append(waiting.popleft())
                self._weight -= _weight_of(batch[-1][0])
            if not self._weight:
                self._has_news.clear()
            await self._file(batch)

    async def _file(self, batch: list[_Waiting]) -> None:
        if not (batch := [one for one in batch if not one[1].done()]):
            return
        try:
            found = await persistently_write(self._database, readings.file, [p for p, _ in batch])
        except Exception as error:  # one read's trouble must reach no other
            if len(batch) > 1:
                for one in batch:
                    await self._file([one])
            elif not batch[0][1].done():
                batch[0][1].set_exception(error)
        else:
            for (_, filed), scope in zip(batch, found, strict=True):
                if not filed.done():
                    filed.set_result(scope)


def _weight_of(part: Part) -> int:
    return len(part.news) + 1
