"""This process among the replicas: it shows that it lives, hears its peers and retires the dead."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from typing import Any

import sqlalchemy as sa

from tradewind.engine import bulletins, replicas, runner
from tradewind.engine.replicas import EXPIRY_SECONDS
from tradewind.storage.database import Database, Transaction, cause_of, create_engine

log = logging.getLogger(__name__)
BEAT_SECONDS = 1


@dataclass(frozen=True)
class Rejoined:
    """This replica had been retired, by a peer or by a restore, and has missed signals."""


class Presence:
    def __init__(
        self,
        database: Database,
        replica: str,
        cut_off: Callable[[Transaction, str], None],
        *,
        collects_only: bool = False,
    ) -> None:
        """`cut_off` gives up what a replica had, as it is retired."""
        self._database = database
        self._replica = replica
        self._cut_off = cut_off
        # Then it runs no ticks, and so cannot take over from a peer.
        self._collects_only = collects_only
        self._cursor = 0
        # Until it has said so, even if a commit whose answer was lost has enlisted it.
        self._is_rejoining = False
        self._stopping = threading.Event()
        # Of its own, so that no load on the other connections can delay a beat.
        self._engine = create_engine(database.engine.url, durable=False, size=2, user=replica)

    @contextmanager
    def kept(self) -> Iterator[None]:
        database, jobs = self._database, [self._look_after_file]
        if database.is_shared:
            jobs = [self._beat_and_listen] + [self._watch_peers] * (not self._collects_only)
            database.before_commit.append(bulletins.post)
        with database.read() as connection:  # on SQLite, the folder's lock shows that none lives
            dead = [
                other
                for other in replicas.others(connection, self._replica)
                if not (database.is_shared and replicas.has_sessions(connection, other))
            ]
        for other in [] if self._collects_only else dead:
            self._retire(other)
        self._enlist()
        threads = [threading.Thread(target=self._keep_at, args=(job,), daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            for thread in threads:
                thread.join(2 * BEAT_SECONDS)
            self._engine.dispose()

    def leave(self) -> None:
        """The others need not wait for it to expire."""
        with self._database.write() as transaction:
            self._cut_off(transaction, self._replica)
            replicas.retire(transaction, self._replica)

    def _enlist(self) -> None:
        with self._database.write() as transaction:
            cursor = replicas.enlist(transaction, self._replica, collects_only=self._collects_only)
        self._cursor = cursor

    def _rejoin(self) -> None:
        log.warning(
            "a restore or a peer has retired this server; it joins again, as will its agents"
        )
        self._is_rejoining = True
        self._enlist()
        self._database.announce({Rejoined()})
        self._is_rejoining = False

    def _retire(self, replica: str, *, if_expired: bool = False) -> None:
        with self._database.write() as transaction:
            if if_expired and replica not in replicas.expired(transaction.connection):
                return
            self._cut_off(transaction, replica)
            replicas.retire(transaction, replica)
        log.info("taking over from the replica %s", replica)
        runner.take_over(replica)

    def _keep_at(self, job: Callable[[sa.Connection], None]) -> None:
        while not self._stopping.is_set():
            try:
                with self._engine.connect() as connection:
                    job(connection.execution_options(isolation_level="AUTOCOMMIT"))
            except Exception as error:  # the driver's own too, while it waits for a notification
                log.error("out of touch with the database: %s", cause_of(error))
                self._stopping.wait(BEAT_SECONDS / 2)

    def _look_after_file(self, connection: sa.Connection) -> None:
        while not self._stopping.wait(BEAT_SECONDS):
            if self._is_rejoining or not replicas.is_enlisted(connection, self._replica):
                self._rejoin()
            connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()

    def _beat_and_listen(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"LISTEN {bulletins.CHANNEL}")
        driver: Any = connection.connection.driver_connection
        next_beat = -inf
        while not self._stopping.is_set():
            if (now := time.monotonic()) >= next_beat:
                up_since = replicas.beat(connection, self._replica, self._cursor)
                if self._is_rejoining or not up_since:
                    self._rejoin()
                    continue
                self._database.up_since = up_since
                self._database.in_touch_until, next_beat = now + EXPIRY_SECONDS, now + BEAT_SECONDS
            news, self._cursor = bulletins.read(connection, self._cursor)
            for signals in news:
                self._database.announce(signals)
            list(driver.notifies(timeout=max(next_beat - time.monotonic(), 0), stop_after=1))

    def _watch_peers(self, connection: sa.Connection) -> None:
        watching_since = looked_at = time.monotonic()
        while not self._stopping.wait(BEAT_SECONDS):
            expired = replicas.expired(connection)
            # When the database was away, or we were, the others get the time to come back too.
            if (now := time.monotonic()) > looked_at + EXPIRY_SECONDS:
                watching_since = now
            if now > watching_since + EXPIRY_SECONDS:
                dead = [replica for replica in expired if replica != self._replica]
                for replica in dead:
                    replicas.end_sessions(connection, replica)
                for replica in dead:
                    self._retire(replica, if_expired=True)
            bulletins.forget(connection, up_to=replicas.read_by_all(connection))
            looked_at = time.monotonic()
