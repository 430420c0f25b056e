"""Filing clusters' surveys, in the gaps that delivery leaves."""

import asyncio
import logging
import random
import time
from collections.abc import Callable
from math import inf

from tradewind.errors import Invalid
from tradewind.fleet import attendance
from tradewind.inventory import kinds, surveys
from tradewind.inventory.filing import Scope
from tradewind.protocol.messages import Filed, Survey
from tradewind.protocol.surveys import MAX_UNPACKED_BYTES
from tradewind.server import metrics
from tradewind.server.agents.session import Session
from tradewind.storage.database import Database, Transaction
from tradewind.storage.retrying import persistently_read, persistently_write

log = logging.getLogger(__name__)
# Few enough that a deploy hardly waits for its turn to write. A survey itself counts as some.
CHANGES_IN_A_COMMIT, COST_OF_A_SURVEY = 600, 4
MAX_WAITING_BYTES = 64 * 2**20
# Delivery comes first, for so long at a time.
YIELD_SECONDS = 1
# An agent that is sent many digests, or is out of step again and again, waits for its receipt.
DIGESTS_A_SECOND, FREE_RESYNCS, RESYNC_SECONDS = 50_000, 5, 30


class Filer:
    def __init__(
        self, database: Database, replica: str, is_delivering: Callable[[], object]
    ) -> None:
        self._database = database
        self._replica = replica
        self._is_delivering = is_delivering
        self._waiting: dict[Session, tuple[Survey, float]] = {}
        self._oldest_arrival = inf
        self._waiting_bytes = 0
        self._has_news = asyncio.Event()

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    @property
    def lag(self) -> float:
        """A change may have waited as long in its agent, for the survey before, as it has here."""
        return 2 * max(time.time() - self._oldest_arrival, 0)

    def hear(self, session: Session, survey: Survey) -> None:
        if session.awaits_filing or len(survey.packed) > MAX_UNPACKED_BYTES:
            return
        session.awaits_filing = session.has_surveyed = True
        if self._waiting_bytes > MAX_WAITING_BYTES:
            metrics.pushed_back.labels("survey").inc()
            _answer(session, Filed(was_dropped=True), random.uniform(5, 20))
        else:
            self._waiting[session] = survey, time.time()
            self._oldest_arrival = min(self._oldest_arrival, time.time())
            self._waiting_bytes += len(survey.packed)
            self._has_news.set()

    async def run(self) -> None:
        while await self._has_news.wait():
            await self.give_way()
            batch = self._take_some()
            if not self._waiting:
                self._has_news.clear()
            await self._try_to_file(batch)
            self._oldest_arrival = next((at for _, at in self._waiting.values()), inf)

    async def give_way(self) -> None:
        deadline = time.monotonic() + YIELD_SECONDS
        while (self._database.is_writing or self._is_delivering()) and time.monotonic() < deadline:
            await asyncio.sleep(0.02)

    def _take_some(self) -> dict[Session, Survey]:
        batch, cost = {}, 0
        while self._waiting and cost < CHANGES_IN_A_COMMIT:
            survey, _ = self._waiting.pop(session := next(iter(self._waiting)))
            self._waiting_bytes -= len(survey.packed)
            if session.is_open:
                batch[session] = survey
                cost += max(survey.changes, 0) + COST_OF_A_SURVEY
        return batch

    async def _try_to_file(self, batch: dict[Session, Survey]) -> None:
        try:
            await self._file(batch)
        except Exception as error:  # one survey's trouble must reach no other, and no deploy
            if len(batch) > 1:
                for session, survey in batch.items():
                    await self._try_to_file({session: survey})
                return
            report = log.warning if isinstance(error, Invalid) else log.exception
            for session in batch:
                report("cannot file the survey of cluster %s: %s", session.cluster_id, error)
                await persistently_write(self._database, surveys.refuse, session.cluster_id)
                _answer(session, Filed(), RESYNC_SECONDS)

    async def _file(self, batch: dict[Session, Survey]) -> None:
        said = await asyncio.to_thread(
            lambda: {session.cluster_id: surveys.opened(one) for session, one in batch.items()}
        )
        differing, extra = await persistently_write(self._database, self._write, said)
        for session in batch:
            scopes = differing.get(session.cluster_id, {})
            held = {scope.id: dict[str, int]() for scope in scopes.values()}
            if any(scope.size for scope in scopes.values()):
                held = await persistently_read(self._database, surveys.held, scopes.values())
            session.resyncs = session.resyncs + 1 if scopes else 0
            delay = sum(map(len, held.values())) / DIGESTS_A_SECOND
            delay += RESYNC_SECONDS * (session.resyncs > FREE_RESYNCS)
            receipt = Filed({kind: held[scope.id] for kind, scope in scopes.items()}, extra)
            _answer(session, receipt, delay)

    def _write(
        self, transaction: Transaction, said: dict[int, surveys.Opened]
    ) -> tuple[dict[int, dict[str, Scope]], tuple[tuple[str, str], ...]]:
        """Only of clusters that are still this replica's, so no old news overwrites newer."""
        places = attendance.places(transaction.connection, said)
        mine = {key: said[key] for key, replica in places.items() if replica == self._replica}
        return surveys.file(transaction, mine), kinds.extra(transaction.connection)


def _answer(session: Session, receipt: Filed, delay: float) -> None:
    def send() -> None:
        session.awaits_filing = False
        session.send(receipt)

    asyncio.get_running_loop().call_later(delay, send)
