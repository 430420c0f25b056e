"""Telling clusters what has changed. One reader serves all, so that each hears it in order."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

import sqlalchemy as sa

from tradewind.delivery import assignments
from tradewind.protocol.messages import TRY_LATER, Desired
from tradewind.server import metrics
from tradewind.server.agents.session import Session
from tradewind.storage.database import Database
from tradewind.storage.keys import ServerKey
from tradewind.storage.retrying import persistently_read

log = logging.getLogger(__name__)
# In one read. There is room for both, so a fleet that is reconnecting delays no rollback.
CLUSTERS_WITH_CHANGES, NEWCOMERS = 2500, 200
# So many clusters wait for the writers to pause, so that several changes share a message.
WAVE, GATHER_SECONDS = 500, 1
# Requests get a turn in between.
SENDS_IN_A_ROW = 100


class Teller:
    def __init__(self, database: Database, key: ServerKey) -> None:
        self._database = database
        self._key = key
        self._newcomers: dict[Session, None] = {}
        self._changed: dict[Session, set[str]] = {}
        self._has_news = asyncio.Event()
        self._is_between_waves = asyncio.Event()
        self._is_between_waves.set()

    @property
    def backlog(self) -> int:
        return len(self._newcomers) + len(self._changed)

    @property
    def newcomers(self) -> int:
        return len(self._newcomers)

    def welcome(self, session: Session) -> None:
        self._newcomers[session] = None
        self._has_news.set()

    def note(self, session: Session, service: str) -> None:
        if session not in self._newcomers:
            self._changed.setdefault(session, set()).add(service)
            self._has_news.set()

    async def let_finish(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._is_between_waves.wait()

    async def run(self) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            while self.backlog:
                if len(self._changed) > WAVE:
                    await self._gather()
                    self._is_between_waves.clear()
                for _ in range(0, len(self._changed) or 1, CLUSTERS_WITH_CHANGES):
                    await self._tell_some()
                self._is_between_waves.set()

    async def _gather(self) -> None:
        deadline = time.monotonic() + GATHER_SECONDS
        while self._database.is_writing and time.monotonic() < deadline:
            await asyncio.sleep(0.005)

    async def _tell_some(self) -> None:
        whole = list(islice(self._newcomers, NEWCOMERS))
        for session in whole:
            del self._newcomers[session]
        changed = {
            session: self._changed.pop(session)
            for session in list(islice(self._changed, CLUSTERS_WITH_CHANGES))
        }
        sessions = {one.cluster_id: one for one in (*whole, *changed) if one.is_open}

        def read(connection: sa.Connection) -> Mapping[int, Desired]:
            keys = [(s.cluster_id, name) for s in sessions.values() for name in changed.get(s, ())]
            ids = {session.cluster_id for session in whole if session.cluster_id in sessions}
            found = assignments.desired(connection, whole=ids, changed=keys)
            sealers = {cluster_id: session.sealer for cluster_id, session in sessions.items()}
            assignments.enclose_secrets(connection, found, self._key, sealers)
            return found

        try:
            found = await persistently_read(self._database, read)
        except Exception:  # they come back at random times, so one's trouble is soon its own
            log.exception("cannot tell %d clusters", len(sessions))
            for session in sessions.values():
                session.close(TRY_LATER, "the server failed to read its assignments")
            return
        for number, (cluster_id, desired) in enumerate(found.items(), 1):
            sessions[cluster_id].send(desired)
            if number % SENDS_IN_A_ROW == 0:
                await asyncio.sleep(0)
        metrics.assignments.inc(sum(len(desired.assignments) for desired in found.values()))
