"""Running the pipelines' conductor, and its errands."""

import asyncio
import logging
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import sqlalchemy as sa

from tradewind.engine import pause
from tradewind.events.log import Appended
from tradewind.inventory.filing import Refiled
from tradewind.pipelines.conducting.conductor import Conductor, Overtaken
from tradewind.pipelines.conducting.directory import Directory
from tradewind.pipelines.conducting.rounds import Errand
from tradewind.pipelines.errands import Errands
from tradewind.pipelines.inbox import Posted
from tradewind.server.context import Server
from tradewind.server.post_office import changes_rights
from tradewind.storage.database import DATABASE_IS_AWAY, cause_of

log = logging.getLogger(__name__)
LONGEST_SLEEP_SECONDS = 30


class Conducting:
    name = "conduct"

    def __init__(self, server: Server) -> None:
        self._server = server
        self._errands = Errands(server.database, server.key, server.hub.ask)
        self._conductor: Conductor | None = None
        self._has_news = asyncio.Event()
        self._thread = ThreadPoolExecutor(1)
        # They outlive a lease, since a build that has been started should be on record.
        self._under_way: set[asyncio.Task[None]] = set()

    def subjects(self, connection: sa.Connection) -> list[str]:
        return [] if pause.is_on(connection) else ["pipelines"]

    def hear(self, signal: Hashable) -> None:
        if not (conductor := self._conductor):
            return
        if isinstance(signal, Appended) and signal.event_type in conductor.listens_to:
            conductor.has_log_news = True
        elif isinstance(signal, Refiled) and conductor.follows_inventory:
            conductor.has_changes = True
        elif changes_rights(signal):
            conductor.has_new_rights = True
        elif not isinstance(signal, Posted):
            return
        self._has_news.set()

    async def perform(self, subject: str) -> None:
        while True:
            try:
                await self._conduct()
            except Overtaken:
                log.warning("another replica has been conducting the pipelines")
            except DATABASE_IS_AWAY as error:
                log.error("the database failed; trying again: %s", cause_of(error))
            await asyncio.sleep(1)

    async def _conduct(self) -> None:
        loop, server = asyncio.get_running_loop(), self._server
        in_thread = partial(loop.run_in_executor, self._thread)
        directory = partial(Directory, key=server.key)
        self._conductor = conductor = await in_thread(
            Conductor, server.database, server.sandbox, directory
        )
        conductor.has_new_rights = True  # they may have changed while it read them
        while True:
            self._has_news.clear()
            began = loop.time()
            done = await in_thread(conductor.conduct)
            for errand in done.errands:
                self._under_way.add(task := asyncio.create_task(self._run(errand, began)))
                task.add_done_callback(self._under_way.discard)
            with suppress(TimeoutError):
                async with asyncio.timeout_at(began + min(done.seconds, LONGEST_SLEEP_SECONDS)):
                    await self._has_news.wait()

    async def _run(self, errand: Errand, issued_at: float) -> None:
        if message := await self._errands.run(errand, issued_at):
            with suppress(*DATABASE_IS_AWAY):  # its step's timer will have it looked for
                await self._server.post_office.post([message])
