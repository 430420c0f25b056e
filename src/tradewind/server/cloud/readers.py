"""The processes that call AWS. None is started until there is an account to read."""

import asyncio
import itertools
import logging
import os
import socket
import sys
from contextlib import suppress
from typing import Any

import msgspec

from tradewind.errors import Unavailable
from tradewind.inventory.cloud import jobs
from tradewind.inventory.cloud.jobs import Access, Answer, Call, Listing

log = logging.getLogger(__name__)
MOST_PROCESSES = 4
# So many accounts do not need a second process.
ACCOUNTS_FOR_ONE = 100
_decode = msgspec.msgpack.Decoder(tuple[int, Answer]).decode


class Readers:
    def __init__(self) -> None:
        count = min(os.process_cpu_count() or 1, MOST_PROCESSES)
        self._readers = [_Reader() for _ in range(count)]
        # An account keeps its process, which has its credentials and its budgets.
        self._assigned: dict[str, _Reader] = {}

    async def ask(self, job: Listing | Call) -> Answer:
        if not (reader := self._assigned.get(account := job.access.account)):
            number = len(self._assigned) * (len(self._assigned) >= ACCOUNTS_FOR_ONE)
            reader = self._assigned[account] = self._readers[number % len(self._readers)]
        return await reader.ask(job)

    async def call(
        self, access: Access, region: str, service: str, action: str, **arguments: Any
    ) -> Any:
        answer = await self.ask(Call(access, region, service, action, arguments))
        if answer.problem:
            raise Unavailable(answer.problem)
        return answer.result


class _Reader:
    def __init__(self) -> None:
        self._starting = asyncio.Lock()
        self._outgoing: asyncio.StreamWriter | None = None
        self._listening: asyncio.Task[None] | None = None
        self._tickets = itertools.count()
        self._waiting: dict[int, asyncio.Future[Answer]] = {}

    async def ask(self, job: Listing | Call) -> Answer:
        async with self._starting:
            self._outgoing = self._outgoing or await self._start()
        answer = self._waiting[ticket := next(self._tickets)] = asyncio.Future()
        try:
            jobs.send(self._outgoing, ticket, job)
            return await answer
        finally:
            del self._waiting[ticket]

    async def _start(self) -> asyncio.StreamWriter:
        ours, theirs = socket.socketpair()
        with theirs:
            command = (sys.executable, "-P", "-m", "tradewind.inventory.cloud.reader")
            process = await asyncio.create_subprocess_exec(*command, stdin=theirs.fileno())
        incoming, outgoing = await asyncio.open_connection(sock=ours)
        self._listening = asyncio.create_task(self._listen(process, incoming, outgoing))
        return outgoing

    async def _listen(
        self,
        process: asyncio.subprocess.Process,
        incoming: asyncio.StreamReader,
        outgoing: asyncio.StreamWriter,
    ) -> None:
        try:
            with suppress(EOFError, ConnectionError):
                while True:
                    self._settle(*_decode(await jobs.receive(incoming)))
        finally:
            self._outgoing = None
            outgoing.close()
            for ticket in self._waiting:
                self._settle(ticket, Answer("the process that reads AWS ended"))
        log.error("a process that reads AWS ended with the status %d", await process.wait())

    def _settle(self, ticket: int, answer: Answer) -> None:
        if (waiting := self._waiting.get(ticket)) and not waiting.done():
            waiting.set_result(answer)
