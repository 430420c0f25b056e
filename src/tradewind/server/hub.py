"""The connected clusters: telling them what changed, and recording what they say."""

import asyncio
import itertools
import logging
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import sqlalchemy as sa

from tradewind.config.vault import Courier
from tradewind.delivery import assignments, membership, placements, reports
from tradewind.errors import Invalid, Unavailable
from tradewind.fleet import clusters
from tradewind.protocol import messages
from tradewind.protocol.messages import (
    Answer,
    Desired,
    Fetch,
    Fetched,
    Inputs,
    Question,
    Report,
    Reports,
    ToAgent,
    ToServer,
)
from tradewind.server.retrying import persistently, persistently_read
from tradewind.storage.database import Database
from tradewind.storage.keys import ServerKey

log = logging.getLogger(__name__)
ANSWER_SECONDS, PING_SECONDS = 150, 10


class Peer(Protocol):
    """A connection to a cluster's reconciler. Iteration ends when it closes."""

    def __aiter__(self) -> AsyncIterator[ToServer]: ...
    async def send(self, message: ToAgent) -> None: ...
    async def close(self, code: int, reason: str) -> None: ...


@dataclass
class _Session:
    public_key: str | None
    # A Fetch waits here in place of its source, so a slow reader costs no memory.
    outbox: asyncio.Queue[ToAgent | Fetch | tuple[int, str]] = field(default_factory=asyncio.Queue)
    has_reported: bool = False
    fetching: set[str] = field(default_factory=set)
    previewing: Counter[str] = field(default_factory=Counter)
    questions: dict[int, asyncio.Future[Answer | None]] = field(default_factory=dict)


class Hub:
    def __init__(self, database: Database, key: ServerKey) -> None:
        self._database = database
        self._key = key
        self._sessions: dict[int, _Session] = {}
        self._question_ids = itertools.count()
        # To tell: clusters that need their whole state, and single changes.
        self._newcomers: set[int] = set()
        self._changed: set[tuple[int, str]] = set()
        self._has_news = asyncio.Event()
        # To record.
        self._reports: dict[tuple[int, str], Report] = {}
        self._online: dict[int, bool] = {}
        self._has_reports = asyncio.Event()

    async def run(self) -> None:
        await asyncio.gather(self._keep_telling(), self._keep_recording())

    def hear(self, signals: set[Hashable]) -> None:
        for signal in signals:
            if isinstance(signal, placements.Reassigned) and signal.cluster_id in self._sessions:
                self._changed.add(signal)
                self._has_news.set()
            elif isinstance(signal, clusters.AccessChanged):
                self._dismiss(signal.cluster_id, messages.REFUSED, "its credential was revoked")

    async def serve(
        self, cluster_id: int, peer: Peer, public_key: str | None, is_admitted: Callable[[], bool]
    ) -> None:
        """Returns when the connection has closed."""
        self._dismiss(cluster_id, messages.REPLACED, "another agent has connected")
        session = self._sessions[cluster_id] = _Session(public_key)
        sender = asyncio.create_task(self._keep_sending(cluster_id, session, peer))
        try:
            # Again, now that a revocation would find this session.
            if not await asyncio.to_thread(is_admitted):
                self._dismiss(cluster_id, messages.REFUSED, "its credential was revoked")
            elif self._sessions.get(cluster_id) is session:
                self._newcomers.add(cluster_id)
                self._has_news.set()
            async for message in peer:
                if self._sessions.get(cluster_id) is session:
                    self._receive(cluster_id, session, message)
        finally:
            sender.cancel()
            if self._sessions.get(cluster_id) is session:
                self._dismiss(cluster_id, 1000, "")

    async def ask(
        self,
        cluster: clusters.Cluster,
        topic: messages.Topic,
        service: str,
        inputs: Inputs | None = None,
        job: dict[str, Any] | None = None,
    ) -> Any:
        if not (session := self._sessions.get(cluster.id)):
            raise Unavailable(f"the cluster {cluster.name} is offline")
        question = Question(next(self._question_ids), topic, service, inputs, job)
        if topic == "rehearse" and inputs and inputs.secrets and session.public_key:
            asked = (service, inputs.secrets, cluster.labels, session.public_key)
            question.parcel = await persistently_read(
                self._database, lambda db: Courier(db, self._key).parcel(*asked)
            )
        waiting = session.questions[question.id] = asyncio.get_running_loop().create_future()
        sources = Counter([inputs.source] if inputs else [])
        session.previewing += sources
        session.outbox.put_nowait(question)
        try:
            await asyncio.wait([waiting], timeout=ANSWER_SECONDS)
        finally:
            session.previewing -= sources
            session.questions.pop(question.id, None)
        if not (answer := waiting.result() if waiting.done() else None):
            raise Unavailable(f"the cluster {cluster.name} did not answer")
        if answer.error:
            raise Invalid(answer.error)
        return answer.result

    async def is_there(self, cluster: clusters.Cluster) -> bool:
        """One that does not answer is taken to be offline, until it connects again."""
        session = self._sessions.get(cluster.id)
        with suppress(TimeoutError, Unavailable):
            await asyncio.wait_for(self.ask(cluster, "ping", ""), PING_SECONDS)
            return True
        if self._sessions.get(cluster.id) is session:
            self._dismiss(cluster.id, 1001, "it did not answer")
        return False

    def _dismiss(self, cluster_id: int, code: int, reason: str) -> None:
        if session := self._sessions.pop(cluster_id, None):
            session.outbox.put_nowait((code, reason))
            while session.questions:
                session.questions.popitem()[1].set_result(None)
            self._online[cluster_id] = False
            self._has_reports.set()

    def _receive(self, cluster_id: int, session: _Session, message: ToServer) -> None:
        match message:
            case Reports():
                # Only now, so that no rollout trusts what it said before it went away.
                if not session.has_reported:
                    session.has_reported = self._online[cluster_id] = True
                named = (report for report in message.reports if "\0" not in report.service)
                self._reports |= {(cluster_id, report.service): report for report in named}
                self._has_reports.set()
            case Fetch() if message.digest not in session.fetching and "\0" not in message.digest:
                session.fetching.add(message.digest)
                session.outbox.put_nowait(message)
            case Answer() if waiting := session.questions.pop(message.id, None):
                waiting.set_result(message)

    async def _keep_sending(self, cluster_id: int, session: _Session, peer: Peer) -> None:
        while not isinstance(message := await session.outbox.get(), tuple):
            if isinstance(message, Fetch):
                read = partial(
                    assignments.source_for, is_previewing=message.digest in session.previewing
                )
                data = await persistently_read(self._database, read, cluster_id, message.digest)
                message = Fetched(message.digest, data)
                session.fetching.discard(message.digest)
            await peer.send(message)
        await peer.close(*message)

    async def _keep_telling(self) -> None:
        """One reader for all clusters, so that each hears of its changes in order."""

        def read(
            connection: sa.Connection,
            whole: set[int],
            changed: set[tuple[int, str]],
            keys: dict[int, str],
        ) -> Mapping[int, Desired]:
            found = assignments.desired(connection, whole=whole, changed=changed)
            assignments.enclose_secrets(connection, found, self._key, keys)
            return found

        while await self._has_news.wait():
            self._has_news.clear()
            whole, changed, self._newcomers, self._changed = (
                self._newcomers,
                self._changed,
                set(),
                set(),
            )
            listening = {
                key: self._sessions.get(key) for key in whole | {key[0] for key in changed}
            }
            keys = {key: s.public_key for key, s in listening.items() if s and s.public_key}
            found = await persistently_read(self._database, read, whole, changed, keys)
            for cluster_id, desired in found.items():
                if session := listening[cluster_id]:
                    session.outbox.put_nowait(desired)

    async def _keep_recording(self) -> None:
        """Whatever arrives during one commit goes into the next."""

        def write(online: dict[int, bool], said: dict[tuple[int, str], Report]) -> None:
            with self._database.write() as transaction:
                membership.set_online(transaction, online)
                reports.record(transaction, said)

        while await self._has_reports.wait():
            self._has_reports.clear()
            online, said, self._online, self._reports = self._online, self._reports, {}, {}
            try:
                await persistently(write, online, said)
            except Exception:  # a report that cannot be stored must not take the others with it
                log.exception("cannot record a batch of reports; trying each alone")
                await persistently(write, online, {})
                for key, report in said.items():
                    with suppress(Exception):
                        await persistently(write, {}, {key: report})
