"""Forgetting old history, at the start and then every hour."""

import asyncio
import logging
import time
from collections.abc import Hashable

import sqlalchemy as sa

from tradewind.delivery import retention
from tradewind.engine import pause
from tradewind.inventory import retention as inventory_retention
from tradewind.pipelines import retention as pipelines_retention
from tradewind.stacks import retention as stacks_retention
from tradewind.storage.database import Database
from tradewind.storage.retrying import persistently

log = logging.getLogger(__name__)
PAUSE_SECONDS = 3600


class Pruner:
    name = "prune"

    def __init__(self, database: Database, limits: retention.Limits) -> None:
        self._database = database
        self._limits = limits

    def subjects(self, connection: sa.Connection) -> list[str]:
        return [] if pause.is_on(connection) else ["history"]

    def hear(self, signal: Hashable) -> None:
        return None

    async def perform(self, subject: str) -> None:
        while True:
            gone = await persistently(retention.prune, self._database, self._limits, time.time())
            old = time.time() - self._limits.history
            gone |= await persistently(inventory_retention.prune, self._database, old)
            gone |= await persistently(pipelines_retention.prune, self._database, old)
            gone |= await persistently(stacks_retention.prune, self._database, old)
            if counts := [f"{count:,} {kind}" for kind, count in gone.items() if count]:
                log.info("forgot %s", ", ".join(counts))
            await asyncio.sleep(PAUSE_SECONDS)
