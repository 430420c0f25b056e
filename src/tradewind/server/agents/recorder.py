"""Recording what clusters say. What arrives during one commit goes into the next, in turn."""

import asyncio
import logging
from dataclasses import dataclass, field
from typing import Literal

from tradewind.delivery import holdings, membership, reports
from tradewind.engine import replicas
from tradewind.fleet import attendance
from tradewind.protocol.messages import (
    MAX_REPORTS,
    RECONNECT,
    REPORT_WINDOW,
    Holding,
    Recorded,
    Report,
    Reports,
)
from tradewind.server import metrics
from tradewind.server.agents.session import Session
from tradewind.server.agents.teller import Teller
from tradewind.storage.database import Database, Transaction
from tradewind.storage.retrying import persistently_write
from tradewind.storage.signals import Signal

log = logging.getLogger(__name__)
# So that a request never waits long for its turn to write.
REPORTS_IN_A_COMMIT = 4000
# A receipt waits so long to cover more batches, unless its agent would soon have to stop.
RECEIPT_SECONDS = 1
# A wave that is going out comes first, for so long at most.
YIELD_SECONDS = 1


class Arrived(Signal, frozen=True):
    """A connection that another replica has for the cluster is out of date."""

    cluster_id: int
    replica: str
    instance: str


@dataclass
class _News:
    session: Session
    has_arrived: bool = False
    departure: Literal["left", "cut off"] | None = None
    number: int = 0
    holdings: list[Holding] = field(default_factory=list)
    reports: dict[str, Report] = field(default_factory=dict)


class Recorder:
    def __init__(self, database: Database, replica: str, teller: Teller) -> None:
        self._database = database
        self._teller = teller
        self._replica = replica
        self._waiting: dict[int, _News] = {}
        self._has_news = asyncio.Event()
        self._is_done = asyncio.Event()
        self._owed_receipts: set[Session] = set()

    @property
    def backlog(self) -> int:
        return len(self._waiting)

    def hear(self, session: Session, message: Reports) -> None:
        news = self._news_of(session)
        # Only now, so that no rollout trusts what it said before it went away.
        if not session.has_reported:
            session.has_reported, news.has_arrived, news.departure = True, True, None
            news.session, news.holdings = session, message.holdings
        news.number = message.number
        news.reports |= {one.service: one for one in message.reports if one.service.isprintable()}
        if len(news.reports) > MAX_REPORTS:
            news.reports.clear()
            session.close(1008, f"it reports on more than {MAX_REPORTS:,} services")

    def note_leaving(self, session: Session) -> None:
        self._news_of(session).departure = "left" if self._database.is_in_touch else "cut off"

    async def finish(self) -> None:
        await self._is_done.wait()

    async def run(self) -> None:
        while True:
            self._is_done.set()
            await self._has_news.wait()
            while self._waiting:
                await self._teller.let_finish(YIELD_SECONDS)
                await self._record(self._take_some())
            self._has_news.clear()

    def _news_of(self, session: Session) -> _News:
        self._has_news.set()
        self._is_done.clear()
        if not (news := self._waiting.get(session.cluster_id)):
            news = self._waiting[session.cluster_id] = _News(session)
        return news

    def _take_some(self) -> dict[int, _News]:
        taken, size = [], 0
        for cluster_id, news in self._waiting.items():
            taken.append(cluster_id)
            if (
                size := size + (max(len(news.reports), len(news.holdings)) or 1)
            ) >= REPORTS_IN_A_COMMIT:
                break
        return {cluster_id: self._waiting.pop(cluster_id) for cluster_id in taken}

    async def _record(self, batch: dict[int, _News]) -> None:
        try:
            recorded = await persistently_write(self._database, self._write, batch)
        except Exception:  # a report that cannot be stored must not take the others with it
            log.exception("cannot record the reports of %d clusters", len(batch))
            return await self._salvage(batch)
        metrics.reports.inc(sum(len(batch[cluster_id].reports) for cluster_id in recorded))
        for cluster_id, news in batch.items():
            if cluster_id in recorded:
                self._owe_receipt(news.session, news.number)
            else:
                news.session.close(RECONNECT, "it has connected elsewhere meanwhile")
        return None

    async def _salvage(self, batch: dict[int, _News]) -> None:
        if len(entries := list(batch.items())) > 1:
            await self._record(dict(entries[::2]))
            return await self._record(dict(entries[1::2]))
        [(cluster_id, news)] = entries
        news.session.close(1011, "its reports could not be recorded")
        if news.reports or news.has_arrived:
            self._waiting.setdefault(cluster_id, _News(news.session, departure="left"))
        return None

    def _write(self, transaction: Transaction, batch: dict[int, _News]) -> set[int]:
        """Only of clusters that are still this replica's: it may have been frozen for a while."""
        arrivals = {
            key: news.session.agent
            for key, news in batch.items()
            if news.has_arrived and news.session.is_open
        }
        if arrivals and replicas.is_enlisted(transaction.connection, self._replica):
            holdings.compare(transaction, {key: batch[key].holdings for key in arrivals})
            versions = {key: agent.version for key, agent in arrivals.items()}
            membership.connect(transaction, self._replica, versions)
            transaction.signals.update(
                Arrived(key, self._replica, agent.instance) for key, agent in arrivals.items()
            )
        places = attendance.places(transaction.connection, batch)
        mine = {key for key, replica in places.items() if replica == self._replica}
        said = {(key, name): one for key in mine for name, one in batch[key].reports.items()}
        if said:
            reports.record(transaction, said)
        for how, part in [("left", membership.disconnect), ("cut off", membership.cut_off)]:
            if gone := [key for key in mine if batch[key].departure == how]:
                part(transaction, self._replica, gone)
        return mine

    def _owe_receipt(self, session: Session, number: int) -> None:
        session.recorded = max(session.recorded, number)
        if session.recorded - session.acknowledged >= REPORT_WINDOW // 2:
            _acknowledge(session)
        elif number:
            if not self._owed_receipts:
                asyncio.get_running_loop().call_later(RECEIPT_SECONDS, self._send_receipts)
            self._owed_receipts.add(session)

    def _send_receipts(self) -> None:
        """A few at a time, so that they hold up nothing urgent."""
        for _ in range(min(len(self._owed_receipts), 200)):
            _acknowledge(self._owed_receipts.pop())
        if self._owed_receipts:
            asyncio.get_running_loop().call_later(0.1, self._send_receipts)


def _acknowledge(session: Session) -> None:
    if session.acknowledged < session.recorded:
        session.acknowledged = session.recorded
        session.send(Recorded(session.recorded))
