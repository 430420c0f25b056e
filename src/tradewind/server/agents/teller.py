"""Telling clusters what has changed. One reader serves all, so that each hears it in order."""

import asyncio
from collections.abc import Mapping
from itertools import islice

import sqlalchemy as sa

from tradewind.delivery import assignments
from tradewind.protocol.messages import Desired
from tradewind.server import metrics
from tradewind.server.agents.session import Session
from tradewind.server.retrying import persistently_read
from tradewind.storage.database import Database
from tradewind.storage.keys import ServerKey

# Changes go before whole states, so a fleet that is reconnecting does not delay a rollback.
CLUSTERS_WITH_CHANGES, NEWCOMERS = 1000, 100


class Teller:
    def __init__(self, database: Database, key: ServerKey) -> None:
        self._database = database
        self._key = key
        self._newcomers: dict[Session, None] = {}
        self._changed: dict[Session, set[str]] = {}
        self._has_news = asyncio.Event()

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

    async def run(self) -> None:
        while await self._has_news.wait():
            self._has_news.clear()
            while self.backlog:
                await self._tell_some()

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

        found = await persistently_read(self._database, read)
        for cluster_id, desired in found.items():
            sessions[cluster_id].send(desired)
        metrics.assignments.inc(sum(len(desired.assignments) for desired in found.values()))
