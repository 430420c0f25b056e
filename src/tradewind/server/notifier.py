"""Sending each notified connection its events, in order and at least once."""

import asyncio
import logging
import time
from collections.abc import Hashable

from tradewind.connections import notifications, registry
from tradewind.connections.registry import ConnectionChanged
from tradewind.connections.spec import EVENTS, NOTIFIED, Connection
from tradewind.errors import TradewindError
from tradewind.events.log import Appended, Event
from tradewind.server.context import Server
from tradewind.server.retrying import persistently_read, persistently_write

log = logging.getLogger(__name__)
LONGEST_PAUSE_SECONDS = 300
GIVE_UP_SECONDS = 24 * 3600
# The receiver refuses this message, and would only keep the later ones from it.
_REFUSALS = (400, 413, 422)


class Notifier:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._changed: asyncio.Queue[str] = asyncio.Queue()
        self._senders: dict[str, tuple[asyncio.Task[None], asyncio.Event]] = {}

    def hear(self, signals: set[Hashable]) -> None:
        for signal in signals:
            if isinstance(signal, ConnectionChanged):
                self._changed.put_nowait(signal.name)
            elif isinstance(signal, Appended) and signal.event_type in EVENTS:
                for _, has_news in self._senders.values():
                    has_news.set()

    async def run(self) -> None:
        for found in await persistently_read(self._server.database, registry.list_all):
            self._changed.put_nowait(found.name)
        async with asyncio.TaskGroup() as tasks:
            while name := await self._changed.get():
                if old := self._senders.pop(name, None):
                    old[0].cancel()
                has_news = asyncio.Event()
                self._senders[name] = tasks.create_task(self._serve(name, has_news)), has_news

    async def _serve(self, name: str, has_news: asyncio.Event) -> None:
        database = self._server.database
        try:
            to = await persistently_read(database, registry.unseal, name, self._server.key)
        except TradewindError as error:
            log.info("no notifications: %s", error)
            return
        while to.type in NOTIFIED:
            has_news.clear()
            events, seen = await persistently_read(database, notifications.due, to)
            for event in events:
                await self._deliver(to, event)
                await self._note(to, cursor=event.id, error="")
            if seen:
                await self._note(to, cursor=seen)
            else:
                await has_news.wait()

    async def _deliver(self, to: Connection, event: Event) -> None:
        pause = 1
        while True:
            try:
                status = (await notifications.send(to, event)).status
                cause = f"it answered {status}"
            except TradewindError as error:
                status, cause = 0, str(error)
            except Exception as error:  # one receiver must not stop the server
                status, cause = 0, f"cannot notify {to.name}: {type(error).__name__}"
            if 200 <= status < 300:
                return
            if status in _REFUSALS or time.time() > event.at.timestamp() + GIVE_UP_SECONDS:
                await persistently_write(
                    self._server.database, notifications.give_up, to, event, cause
                )
                return
            await self._note(to, error=cause)
            await asyncio.sleep(pause)
            pause = min(pause * 2, LONGEST_PAUSE_SECONDS)

    async def _note(self, to: Connection, **progress: int | str) -> None:
        await persistently_write(self._server.database, notifications.note, to, progress)
