"""The clusters that are connected to this replica, and asking any cluster a question."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import Hashable
from functools import partial
from typing import Any

import sqlalchemy as sa

from tradewind.agent.turns import Turns
from tradewind.config import vault
from tradewind.delivery import assignments
from tradewind.delivery.placements import Reassigned
from tradewind.engine.presence import Rejoined
from tradewind.errors import Invalid, Unavailable
from tradewind.fleet import clusters
from tradewind.fleet.clusters import AccessChanged, Cluster
from tradewind.inventory.kinds import KindsChanged
from tradewind.protocol import messages
from tradewind.protocol.messages import (
    Answer,
    Fetch,
    Fetched,
    Inputs,
    Question,
    Recorded,
    Reports,
    Survey,
    ToServer,
    Watch,
)
from tradewind.server.agents.filer import Filer
from tradewind.server.agents.recorder import Arrived, Recorder
from tradewind.server.agents.relay import Relay
from tradewind.server.agents.session import Agent, Peer, Session
from tradewind.server.agents.teller import Teller
from tradewind.storage.database import Database
from tradewind.storage.keys import ServerKey
from tradewind.storage.retrying import persistently_read

ANSWER_SECONDS, PING_SECONDS, RELAY_SECONDS = 150, 10, 10
SOURCES_AT_ONCE = 16
ALONE_SECONDS = 2
# After an assignment, its reports and the next wave are about to come.
HUSH_SECONDS = 0.4


class Hub:
    def __init__(self, database: Database, key: ServerKey, replica: str) -> None:
        self.sessions: dict[int, Session] = {}
        self.teller = Teller(database, key)
        self.recorder = Recorder(database, replica, self.teller)
        self.filer = Filer(database, replica, self._is_delivering)
        self._assigned_at = 0.0
        # Then the clusters are cut off, and have not left.
        self.is_stopping = False
        self._database = database
        self._key = key
        self._replica = replica
        self._relay = Relay(database, key, replica, self._ask_here)
        self._question_ids = itertools.count()
        self._source_turns = Turns(at_once=SOURCES_AT_ONCE, seconds=10)
        # One may be heard of between an agent's admission and its session.
        self._new_credentials: dict[int, str | None] = {}

    async def run(self) -> None:
        await asyncio.gather(
            self.teller.run(), self.recorder.run(), self.filer.run(), self._shed_when_alone()
        )

    def _is_delivering(self) -> bool:
        is_hushed = time.monotonic() < self._assigned_at + HUSH_SECONDS
        return bool(is_hushed or self.teller.backlog or self.recorder.backlog)

    async def _shed_when_alone(self) -> None:
        """Without the database we can tell our agents nothing, and another replica might."""
        while self._database.is_shared:
            await asyncio.sleep(1)
            if time.monotonic() > self._database.in_touch_until + ALONE_SECONDS:
                self._dismiss_all("the server has lost its database")

    def hear(self, signals: set[Hashable]) -> None:
        now = time.monotonic()
        for signal in signals:
            if type(signal) is Reassigned:
                self._assigned_at = now
                if session := self.sessions.get(signal.cluster_id):
                    self.teller.note(session, signal.service)
            else:
                self._hear_other(signal)

    def _hear_other(self, signal: Hashable) -> None:
        match signal:
            case Arrived() if signal.replica != self._replica:
                if (session := self.sessions.get(signal.cluster_id)) and session.has_reported:
                    self._replace(session, signal.instance)
            case AccessChanged():
                self._new_credentials[signal.cluster_id] = signal.credential_hash
                session = self.sessions.get(signal.cluster_id)
                if session and session.agent.admitted.credential_hash != signal.credential_hash:
                    self._dismiss(session, messages.REFUSED, "its credential was revoked")
            case KindsChanged():
                for session in self.sessions.values():
                    if session.has_surveyed:
                        session.send(Watch(signal.extra))
            case Rejoined():
                self._new_credentials.clear()
                self._dismiss_all("the server has to hear it afresh")
            case _:
                self._relay.hear(signal)

    async def serve(self, agent: Agent, peer: Peer) -> None:
        """Returns when the connection has closed."""
        cluster_id, _, credential = agent.admitted
        if self._new_credentials.get(cluster_id, credential) != credential:
            return await peer.close(messages.TRY_LATER, "its credential has just changed")
        if former := self.sessions.get(cluster_id):
            self._replace(former, agent.instance)
        session = self.sessions[cluster_id] = Session(agent, peer)
        self.teller.welcome(session)
        sender = asyncio.create_task(session.keep_sending(self._send_source))
        try:
            async for message in peer:
                if session.is_open:
                    self._receive(session, message)
                del message  # or it would stay in memory while we idle
        finally:
            sender.cancel()
            self._dismiss(session, messages.RECONNECT, "")
        return None

    async def ask(
        self,
        cluster: Cluster,
        topic: messages.Topic,
        service: str,
        inputs: Inputs | None = None,
        job: dict[str, Any] | None = None,
    ) -> Any:
        question = Question(0, topic, service, inputs, job)
        if cluster.id in self.sessions:
            answer = await self._ask_here(cluster.id, question)
        elif cluster.online and self._database.is_shared:
            answer = await self._relay.ask(cluster.id, question, _patience(topic) + RELAY_SECONDS)
        else:
            raise Unavailable(f"the cluster {cluster.name} is offline")
        if not answer:
            raise Unavailable(f"the cluster {cluster.name} did not answer")
        if answer.error:
            raise Invalid(answer.error)
        return answer.result

    async def _ask_here(self, cluster_id: int, question: Question) -> Answer | None:
        if not (session := self.sessions.get(cluster_id)):
            return None
        question.id, inputs = next(self._question_ids), question.inputs
        if question.topic == "rehearse" and inputs and inputs.secrets:

            def seal(connection: sa.Connection) -> list[bytes]:
                labels = clusters.labels_of(connection, cluster_id)
                order = vault.Order(question.service, inputs.secrets, labels, session.sealer)
                return vault.parcels(connection, self._key, [order])

            [question.parcel] = await persistently_read(self._database, seal)
        waiting = session.questions[question.id] = asyncio.get_running_loop().create_future()
        sources = Counter([inputs.source] if inputs else [])
        session.previewing += sources
        session.send(question)
        try:
            await asyncio.wait([waiting], timeout=_patience(question.topic) * session.is_open)
        finally:
            session.previewing -= sources
            session.questions.pop(question.id, None)
        if question.topic == "ping" and not waiting.done():  # offline, until it connects again
            self._dismiss(session, messages.RECONNECT, "it did not answer")
        return waiting.result() if waiting.done() else None

    def _replace(self, session: Session, instance: str) -> None:
        """Only an agent that started later ends another. The news of this one may be old."""
        is_stale = instance and instance <= session.agent.instance
        code = messages.RECONNECT if is_stale else messages.REPLACED
        self._dismiss(session, code, "the cluster has another connection")

    def _dismiss_all(self, reason: str) -> None:
        for session in list(self.sessions.values()):
            self._dismiss(session, messages.RECONNECT, reason)

    def _dismiss(self, session: Session, code: int, reason: str) -> None:
        session.close(code, reason)
        if self.sessions.get(session.cluster_id) is session:
            del self.sessions[session.cluster_id]
            if session.has_reported and not self.is_stopping:
                self.recorder.note_leaving(session)

    def _receive(self, session: Session, message: ToServer) -> None:
        match message:
            case Reports():
                self.recorder.hear(session, message)
            case Survey():
                self.filer.hear(session, message)
            case Fetch(digest) if len(digest) < 100 and digest.isprintable():
                if digest not in session.fetching:
                    session.fetching.add(digest)
                    session.send(message)
            case Answer() if waiting := session.questions.pop(message.id, None):
                waiting.set_result(message)

    async def _send_source(self, session: Session, digest: str) -> None:
        """In turns, or a wave would put a copy of a large chart in memory for each cluster."""
        async with self._source_turns.take():
            read = partial(assignments.source_for, is_previewing=digest in session.previewing)
            data = await persistently_read(self._database, read, session.cluster_id, digest)
            session.fetching.discard(digest)
            await session.peer.send(Fetched(digest, data))
            if data and len(data) > 2**16:  # a further message waits for that one to leave
                await session.peer.send(Recorded(session.acknowledged))


def _patience(topic: str) -> int:
    return PING_SECONDS if topic == "ping" else ANSWER_SECONDS
