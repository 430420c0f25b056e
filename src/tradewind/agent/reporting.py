"""Sending reports no faster than the server records them. A newer one replaces one that waits."""

import asyncio
from collections.abc import Iterable

from tradewind.protocol.messages import (
    REPORT_WINDOW,
    Assignment,
    Holding,
    Recorded,
    Report,
    Reports,
)


class Reporter:
    def __init__(self) -> None:
        self._unsent: dict[str, Report] = {}
        self._sent = self._recorded = 0
        self._holdings: list[Holding] = []
        self._is_due = asyncio.Event()

    def begin(self, reports: Iterable[Report], assignments: Iterable[Assignment]) -> None:
        """A connection starts with all of them, or with none: its first word makes it online."""
        self._unsent |= {report.service: report for report in reports}
        self._holdings = list(map(Holding.of, assignments))
        self._sent = self._recorded = 0
        self._is_due.set()

    def publish(self, report: Report) -> None:
        self._unsent[report.service] = report
        self._wake()

    def hear(self, receipt: Recorded) -> None:
        self._recorded = receipt.number
        self._wake()

    async def next_batch(self) -> Reports:
        await self._is_due.wait()
        self._is_due.clear()
        reports, self._unsent, self._sent = self._unsent, {}, self._sent + 1
        holdings, self._holdings = self._holdings, []
        return Reports(list(reports.values()), self._sent, holdings)

    def _wake(self) -> None:
        if self._unsent and self._sent - self._recorded < REPORT_WINDOW:
            self._is_due.set()
