"""An operation's record. Changes are written in order, and many share one commit."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from tradewind.stacks import instances, tables
from tradewind.stacks.drivers.links import Host
from tradewind.stacks.instances import Instance, State
from tradewind.stacks.requests import Progressed
from tradewind.stacks.tables import operations, resources
from tradewind.storage.database import Transaction, in_batches
from tradewind.storage.retrying import persistently_write

MAX_MESSAGE = 4000
SOON_SECONDS = 0.1


class Suspended(Exception):
    """This server does no more of the operation. Whichever takes it on goes on from the record."""


class Ledger:
    def __init__(
        self, host: Host, stack: str, operation: int, epoch: int, held: list[Instance]
    ) -> None:
        self._host, self.stack, self.operation, self._epoch = host, stack, operation, epoch
        self.instances = {instance.mark: instance for instance in held}
        # Until the plan is begun, nothing that it has found out about the instances is stored.
        self.is_begun = False
        self._changed: set[str] = set()
        self._news: list[dict[str, Any]] = []
        self._unsignalled: set[str] = set()
        # The number of the write that will take what changes now, and of the last that was done.
        self._batch, self._written = 1, 0
        self._turn = asyncio.Lock()
        self._soon: asyncio.Task[None] | None = None
        self._is_overtaken = False

    def put(self, instance: Instance, state: State | None = None, message: str = "") -> None:
        if state:
            instance.state, instance.message = state, message[:MAX_MESSAGE]
        self.instances[instance.mark] = instance
        self._changed.add(instance.mark)

    def drop(self, instance: Instance) -> None:
        del self.instances[instance.mark]
        self.forget_signals(instance.name)
        self._changed.add(instance.mark)

    def forget_signals(self, name: str) -> None:
        self._unsignalled.add(name)

    def tell(self, resource: str, state: str, message: str = "") -> None:
        """For those who follow. It is written soon, and so is all that came before it."""
        entry = {
            "resource": resource,
            "state": state,
            "message": message[:MAX_MESSAGE].replace("\0", ""),
        }
        self._news.append(entry | {"operation_id": self.operation, "at": time.time()})
        if not self._soon:
            self._soon = asyncio.create_task(self._write_soon())

    async def before_acting(self) -> None:
        await self.write()
        if not self._host.database.is_in_touch:  # a peer may have taken over since
            raise Suspended

    async def write(
        self, change: Callable[[Transaction], None] | None = None, *, begins: bool = False
    ) -> None:
        """Returns when all that came before is on disk. If `change` raises, nothing is written."""
        due = self._batch
        async with self._turn:
            if self._is_overtaken:
                raise Suspended
            has_news = self._news or (self._changed and self.is_begun)
            if not change and (self._written >= due or not has_news):
                return
            self._batch += 1
            marks = set(self._changed) if self.is_begun or begins else set()
            self._changed -= marks
            names = set(self._unsignalled) if marks else set()
            self._unsignalled -= names
            news, self._news = self._news, []
            rows = [
                instances.row_of(self.instances[m], self.stack)
                for m in marks & self.instances.keys()
            ]
            gone = marks - self.instances.keys()

            def write(transaction: Transaction) -> None:
                if self._stored_epoch(transaction) != self._epoch:
                    self._is_overtaken = True
                    raise Suspended
                if change and begins:
                    change(transaction)
                self._store(transaction, rows, gone, names)
                transaction.insert(tables.progress, news)
                if change and not begins:
                    change(transaction)
                transaction.signals.add(Progressed(self.operation))

            try:
                await persistently_write(self._host.database, write)
            except BaseException:
                self._changed |= marks
                self._news[:0], self._unsignalled = news, names | self._unsignalled
                raise
            self.is_begun |= begins
            self._written = self._batch - 1

    async def _write_soon(self) -> None:
        """Mostly the intent of the next resource has taken it along by then."""
        await asyncio.sleep(SOON_SECONDS)
        self._soon = None
        try:
            await self.write()
        except Exception:  # the next write that is waited for meets it too
            return

    def _stored_epoch(self, transaction: Transaction) -> int | None:
        epoch: int | None = transaction.connection.scalar(_EPOCH, {"id": self.operation})
        return epoch

    def _store(
        self, transaction: Transaction, rows: list[dict[str, Any]], gone: set[str], names: set[str]
    ) -> None:
        if rows:
            encrypt = self._host.key.encrypter(transaction.connection)
            transaction.upsert(
                resources, [row | {"sealed": encrypt(row["sealed"])} for row in rows]
            )
        for batch in in_batches(gone):
            transaction.execute(resources.delete().where(resources.c.mark.in_(batch)))
        for batch in in_batches(names):
            its = tables.signals.delete().filter_by(stack=self.stack)
            transaction.execute(its.where(tables.signals.c.resource.in_(batch)))


_EPOCH = sa.select(operations.c.epoch).where(operations.c.id == sa.bindparam("id"), tables.IS_OPEN)
