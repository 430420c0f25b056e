"""The parts that a replica has for cloud accounts."""

from collections.abc import Awaitable, Callable
from itertools import chain

from tradewind.engine.followers import Followers
from tradewind.inventory.cloud import staleness
from tradewind.inventory.cloud.hints import Hint
from tradewind.server.batcher import Batcher
from tradewind.server.cloud.collecting import Collecting
from tradewind.server.cloud.demand import Demand
from tradewind.storage.database import Database
from tradewind.storage.keys import ServerKey


class Cloud:
    def __init__(
        self,
        database: Database,
        key: ServerKey,
        replica: str,
        followers: Followers,
        give_way: Callable[[], Awaitable[None]],
    ) -> None:
        self._database = database
        self.collecting = Collecting(database, key, replica, give_way)
        self.demand = Demand(database, followers)
        self._note = Batcher(self._store)

    async def note(self, hints: list[Hint]) -> None:
        """Returns once they are stored."""
        if hints:
            await self._note(hints)

    def _store(self, batches: list[list[Hint]]) -> list[None]:
        with self._database.write() as transaction:
            staleness.note(transaction, set(chain.from_iterable(batches)))
        return [None] * len(batches)
