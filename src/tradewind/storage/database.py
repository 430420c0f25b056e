"""Transactions on SQLite or PostgreSQL.

Writers take turns, on both. So a transaction can decide on what it has read, and ids are given
out in commit order: a reader's cursor never skips a row that commits late.
"""

import sqlite3
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from tradewind.errors import Invalid
from tradewind.storage import bulk
from tradewind.storage.bulk import Rows

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)
# SQLite only counts up by itself in a column of type INTEGER, which has 64 bits there.
Id = sa.BigInteger().with_variant(sa.Integer, "sqlite")

_WRITER_LOCK = int.from_bytes(b"tradewnd")
_Item = TypeVar("_Item")


class Transaction:
    def __init__(self, connection: sa.Connection, up_since: float, address: str | None) -> None:
        self.connection = connection
        # Where the request that it serves came from.
        self.address = address
        self.up_since = up_since
        self.execute = connection.execute
        self.now = time.time()
        # What changed, for those who listen. They hear of it only after the commit.
        # Beware that named tuples of different classes are equal if their fields are.
        self.signals: set[Hashable] = set()

    def insert(self, table: sa.Table, rows: Rows) -> None:
        if rows:
            bulk.insert(self.connection, table, rows, overwrite=False)

    def upsert(self, table: sa.Table, rows: Rows) -> None:
        """Inserts rows, or overwrites the given columns of those whose primary key exists."""
        if rows:
            bulk.insert(self.connection, table, rows, overwrite=True)

    def update(self, table: sa.Table, rows: Rows) -> None:
        """Each row holds a primary key, and the columns to change."""
        if rows:
            bulk.update(self.connection, table, rows)


def in_batches(items: Iterable[_Item], size: int = 5000) -> Iterator[list[_Item]]:
    """Both databases limit the number of parameters in a statement."""
    listed = list(items)
    return (listed[start : start + size] for start in range(0, len(listed), size))


def sqlite_url(path: Path) -> sa.URL:
    return sa.URL.create("sqlite", database=str(path))


def postgresql_url(text: str) -> sa.URL:
    if not text.startswith(("postgresql://", "postgres://")):
        raise Invalid("--database must be a postgresql:// address; leave it out for SQLite")
    return sa.make_url(text).set(drivername="postgresql+psycopg")


def create_engine(url: sa.URL, *, durable: bool = True) -> sa.Engine:
    options: dict[str, Any] = {"pool_size": 8, "max_overflow": 40, "hide_parameters": True}
    options |= {"json_serializer": bulk.to_json, "json_deserializer": msgspec.json.decode}
    if url.drivername != "sqlite":
        # A frozen process must not hold the writers' lock for ever.
        settings = {"options": "-c idle_in_transaction_session_timeout=30s"}
        return sa.create_engine(url, pool_pre_ping=True, connect_args=settings, **options)
    engine = sa.create_engine(url, connect_args={"timeout": 30}, **options)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.isolation_level = "IMMEDIATE"
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'NORMAL'}")
        connection.execute("PRAGMA foreign_keys=ON")

    return engine


class Database:
    def __init__(self, url: sa.URL) -> None:
        self.engine = create_engine(url)
        # Before this, nobody could reach us, which must not count against them.
        self.up_since = time.time()
        self.before_commit: list[Callable[[Transaction], None]] = []
        self.after_commit: list[Callable[[set[Hashable]], None]] = []
        self._turn = threading.Lock()  # spares this process's own writers the database's polling

    def read(self) -> sa.Connection:
        return self.engine.connect()

    @contextmanager
    def write(self, address: str | None = None) -> Iterator[Transaction]:
        with self._turn, self.engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_WRITER_LOCK)))
            transaction = Transaction(connection, self.up_since, address)
            yield transaction
            for finish in self.before_commit:
                finish(transaction)
        if transaction.signals:
            for listener in self.after_commit:
                listener(transaction.signals)
