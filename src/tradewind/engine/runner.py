"""Running ticks as DBOS workflows, on the same database as the rows that they advance."""

import logging
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, EnqueueOptions

from tradewind.engine import pause
from tradewind.engine.ticks import Tick, queue, ticks
from tradewind.storage.database import (
    DATABASE_IS_AWAY,
    Database,
    Transaction,
    cause_of,
    clock,
    create_engine,
)

log = logging.getLogger(__name__)
Handlers = Mapping[str, Callable[[Transaction, int], None]]

QUEUE = "delivery"
# DBOS's default changes with the code, and would strand the ticks queued before an upgrade.
APPLICATION_VERSION = "1"
SWEEP_SECONDS = 1
PRUNE_SECONDS = 60
_OPTIONS: EnqueueOptions = {
    "workflow_name": "tick",
    "queue_name": QUEUE,
    "app_version": APPLICATION_VERSION,
}


@contextmanager
def running(database: Database, handlers: Handlers, replica: str) -> Iterator[None]:
    """Runs ticks until the block ends. DBOS allows one such block in a process at a time."""
    serializer = DBOSPortableJSONSerializer()
    # DBOS's own bookkeeping need not wait for the disk: a lost tick is queued again from our row.
    bookkeeping = create_engine(database.engine.url, durable=False, size=8, user=replica)
    DBOS(
        config={
            "name": "tradewind",
            "system_database_url": database.engine.url.render_as_string(),
            "system_database_engine": bookkeeping,
            "application_version": APPLICATION_VERSION,
            "executor_id": replica,
            "serializer": serializer,
            "max_executor_threads": 8,
            "log_level": "WARNING",
        }
    )

    @DBOS.step(name="advance")
    def advance(kind: str, entity: int) -> None:
        with database.write() as transaction:
            if pause.is_on(transaction.connection):  # its row stays, for when the pause ends
                return
            transaction.execute(
                ticks.delete().where(ticks.c.kind == kind, ticks.c.entity == entity)
            )
            handlers[kind](transaction, entity)

    @DBOS.workflow(name="tick")
    def tick(kind: str, entity: int) -> None:
        advance(kind, entity)

    DBOS.launch()
    DBOS.register_queue(QUEUE)
    client = DBOSClient(
        system_database_engine=bookkeeping, serializer=serializer, application_name="tradewind"
    )

    def enqueue(transaction: Transaction) -> None:
        for signal in transaction.signals:
            if isinstance(signal, Tick):
                client.enqueue_in_transaction(transaction.connection, _OPTIONS, *signal)

    def start_now(signals: set[Hashable]) -> None:
        if any(isinstance(signal, Tick) for signal in signals):
            DBOS.wake_queue(QUEUE)

    database.before_commit.append(enqueue)
    database.after_commit.append(start_now)
    stopping = threading.Event()
    sweeper = threading.Thread(target=_sweep, args=(database, stopping), daemon=True)
    sweeper.start()
    try:
        yield
    finally:
        stopping.set()
        sweeper.join()
        database.before_commit.remove(enqueue)
        database.after_commit.remove(start_now)
        DBOS.destroy(destroy_registry=True)
        bookkeeping.dispose()


def _sweep(database: Database, stopping: threading.Event) -> None:
    """Queues the ticks whose time has come, and forgets those that have finished."""
    pruned_at = time.monotonic()
    while not stopping.wait(SWEEP_SECONDS):
        try:
            with database.read() as connection:
                is_any_due = connection.execute(_due(connection)).first()
            if is_any_due:
                with database.write() as transaction:
                    due = transaction.execute(_due(transaction.connection))
                    queue(transaction, [Tick(*row) for row in due])
            if time.monotonic() - pruned_at > PRUNE_SECONDS:
                pruned_at = time.monotonic()
                prune()
        except DATABASE_IS_AWAY as error:
            log.error("cannot queue the ticks that are due: %s", cause_of(error))
        except Exception:  # nothing else keeps the deadlines
            log.exception("cannot queue the ticks that are due")


def _due(connection: sa.Connection) -> sa.Select[str, int]:
    is_due = (ticks.c.due_at <= clock(connection)) & ~sa.exists(pause.pause)
    return sa.select(ticks.c.kind, ticks.c.entity).where(is_due).limit(500)


def take_over(replica: str) -> None:
    """The ticks that a dead replica had begun."""
    DBOS.recover_workflows([replica])


def prune() -> None:
    while finished := DBOS.list_workflows(
        status=["SUCCESS", "ERROR"], limit=500, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([workflow.workflow_id for workflow in finished])
