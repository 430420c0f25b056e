"""Taking change events from each SQS queue that an account names."""

import asyncio
import re
from collections.abc import Hashable
from functools import partial
from typing import Any

import sqlalchemy as sa

from tradewind.errors import Invalid, Unavailable
from tradewind.inventory.cloud import declaring
from tradewind.inventory.cloud.declaring import Declared
from tradewind.inventory.cloud.hints import Hint, hints_in
from tradewind.inventory.tables import declarations
from tradewind.server.context import Server
from tradewind.storage.database import DATABASE_IS_AWAY, cause_of
from tradewind.storage.retrying import persistently_read, persistently_write

# Each gets at most ten messages at a time.
RECEIVERS = 4
WAIT_SECONDS, LONGEST_PAUSE_SECONDS = 20, 60
_REGION = re.compile(r"//sqs\.([a-z0-9-]+)\.")


class Listening:
    name = "listen"

    def __init__(self, server: Server) -> None:
        self._server = server
        self._shown: dict[str, str] = {}

    def subjects(self, connection: sa.Connection) -> list[str]:
        """Of the accounts that name the same queue, the first."""
        first = sa.select(sa.func.min(declarations.c.name)).group_by(declarations.c.queue)
        return list(connection.scalars(first.where(declarations.c.queue.is_not(None))))

    def hear(self, signal: Hashable) -> str | None:
        return signal.name if isinstance(signal, Declared) else None

    async def perform(self, subject: str) -> None:
        self._shown.pop(subject, None)
        async with asyncio.TaskGroup() as tasks:
            for _ in range(RECEIVERS):
                tasks.create_task(self._follow(subject))

    async def _follow(self, subject: str) -> None:
        server, pause = self._server, 1
        while opened := await persistently_read(
            server.database, declaring.open_one, subject, server.key
        ):
            if not (queue := opened.account.events.queue):
                return
            region = found[1] if (found := _REGION.search(queue)) else ""
            call = partial(
                server.cloud.collecting.readers.call, opened.access, region, "sqs", QueueUrl=queue
            )
            try:
                said = await call(
                    "receive_message", MaxNumberOfMessages=10, WaitTimeSeconds=WAIT_SECONDS
                )
                problem, pause = "", 1
                if messages := said.get("Messages"):
                    problem = await self._note(messages)
                    entries = [
                        {"Id": str(number), "ReceiptHandle": one["ReceiptHandle"]}
                        for number, one in enumerate(messages)
                    ]
                    await call("delete_message_batch", Entries=entries)
                await self._show(subject, problem)
            except (Unavailable, *DATABASE_IS_AWAY) as error:  # SQS gives the messages again
                await self._show(subject, cause_of(error))
                await asyncio.sleep(pause := min(2 * pause, LONGEST_PAUSE_SECONDS))

    async def _note(self, messages: list[Any]) -> str:
        hints, problem = list[Hint](), ""
        for message in messages:
            try:
                hints += hints_in(message["Body"])
            except Invalid as error:
                problem = f"a message was dropped: {error}"
        await self._server.cloud.note(hints)
        return problem

    async def _show(self, subject: str, problem: str) -> None:
        if self._shown.get(subject) != problem:
            self._shown[subject] = problem
            await persistently_write(
                self._server.database, declaring.note, subject, "queue_problem", problem
            )
