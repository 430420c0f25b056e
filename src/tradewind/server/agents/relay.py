"""Putting a question to a cluster whose connection another replica has."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from tradewind.engine.replicas import Retired
from tradewind.errors import TradewindError
from tradewind.fleet import attendance
from tradewind.protocol.messages import Answer, Question, encode
from tradewind.server.batcher import Batcher
from tradewind.storage.database import DATABASE_IS_AWAY, Database
from tradewind.storage.keys import ServerKey
from tradewind.storage.signals import Signal

# Nothing, if the cluster is not there or does not answer.
Ask = Callable[[int, Question], Awaitable[Answer | None]]


# Both are encrypted, since a pod's log passes through the database in this way.
class Asked(Signal, frozen=True):
    ticket: str
    replica: str
    cluster_id: int
    question: bytes


class Answered(Signal, frozen=True):
    ticket: str
    answer: bytes


class _Letter(NamedTuple):
    ticket: str
    content: Question | Answer | None
    cluster_id: int = 0


class Relay:
    def __init__(self, database: Database, key: ServerKey, replica: str, ask_here: Ask) -> None:
        self._database = database
        self._key = key
        self._replica = replica
        self._ask_here = ask_here
        self._post = Batcher(self._post_all)
        self._waiting: dict[str, asyncio.Future[bytes | None]] = {}
        self._sent_to: dict[str, str] = {}
        self._answering: set[asyncio.Task[None]] = set()

    async def ask(self, cluster_id: int, question: Question, seconds: float) -> Answer | None:
        ticket = secrets.token_hex(8)
        waiting = self._waiting[ticket] = asyncio.get_running_loop().create_future()
        try:
            if replica := await self._post(_Letter(ticket, question, cluster_id)):
                self._sent_to[ticket] = replica
                await asyncio.wait([waiting], timeout=seconds)
        finally:
            self._waiting.pop(ticket, None)
            self._sent_to.pop(ticket, None)
        if not (sealed := waiting.done() and waiting.result()):
            return None
        answer: Answer | None = msgspec.msgpack.decode(
            self._key.decrypt(sealed), type=Answer | None
        )
        return answer

    def hear(self, signal: Hashable) -> None:
        match signal:
            case Asked() if signal.replica == self._replica:
                self._answering.add(task := asyncio.create_task(self._answer(signal)))
                task.add_done_callback(self._answering.discard)
            case Answered() if waiting := self._waiting.pop(signal.ticket, None):
                waiting.set_result(signal.answer)
            case Retired():
                for ticket, replica in self._sent_to.items():
                    if replica == signal.replica and (waiting := self._waiting.pop(ticket, None)):
                        waiting.set_result(None)

    async def _answer(self, asked: Asked) -> None:
        with suppress(TradewindError, *DATABASE_IS_AWAY):  # the one who asked stops waiting
            question = msgspec.msgpack.decode(self._key.decrypt(asked.question), type=Question)
            await self._post(
                _Letter(asked.ticket, await self._ask_here(asked.cluster_id, question))
            )

    def _post_all(self, letters: list[_Letter]) -> list[str | None]:
        """For each question, the replica that it went to."""
        with self._database.write() as transaction:
            encrypt = self._key.encrypter(transaction.connection)
            places = attendance.places(transaction.connection, [one.cluster_id for one in letters])
            for ticket, content, cluster_id in letters:
                if not isinstance(content, Question):
                    transaction.signals.add(Answered(ticket, encrypt(encode(content))))
                elif replica := places.get(cluster_id):
                    sealed = encrypt(encode(content))
                    transaction.signals.add(Asked(ticket, replica, cluster_id, sealed))
        return [places.get(letter.cluster_id) for letter in letters]
