"""Backing up, restoring and moving an installation. A backup is a SQLite file with our tables."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

import tradewind.server.app  # noqa: F401 - it imports every table
from tradewind import __version__
from tradewind.access import tokens
from tradewind.delivery import recovery
from tradewind.delivery.tables import services
from tradewind.engine.bulletins import bulletins
from tradewind.engine.replicas import leases, replicas
from tradewind.errors import Conflict, Invalid, NotFound, Unauthenticated, Unavailable
from tradewind.events.log import append, event
from tradewind.fleet.clusters import IS_ACTIVE, clusters
from tradewind.private_files import put_in_place
from tradewind.server.installation import Installation
from tradewind.stacks.running import milestones
from tradewind.storage import checksums
from tradewind.storage.copying import replace_all, snapshot
from tradewind.storage.database import Database, Transaction, cause_of, sqlite_url
from tradewind.storage.keys import key_in_use
from tradewind.storage.migrate import is_current, migrate
from tradewind.storage.views import Time, View

_OF_RUNNING_SERVERS = (replicas, leases, bulletins)
_ADDED = sa.select(*clusters.c["name", "created_at"])
_label = sa.Table(
    "backup",
    sa.MetaData(),
    sa.Column("made_at", sa.Double, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("key", sa.Text),
)


class Contents(View):
    clusters: int
    services: int
    public_key: str | None


class Backup(Contents):
    made_at: Time
    version: str
    holds_key: bool


def back_up(installation: Installation, file: Path, *, with_key: bool) -> Backup:
    if file.exists():
        raise Conflict(f"{file} exists; choose another name")
    with _explained(), _source(installation) as source, _scratch(file.parent) as (path, copy):
        made_at, contents, key = time.time(), _contents(source), installation.key()
        if with_key:
            key.require(str(contents.public_key))
        label = {
            "made_at": made_at,
            "version": __version__,
            "key": key.text() if with_key else None,
        }
        migrate(copy)
        with copy.write() as transaction:
            replace_all(source, transaction, empty=_OF_RUNNING_SERVERS)
            _label.create(transaction.connection)
            transaction.execute(_label.insert(), label)
        _make_one_file(copy)
        checksums.append(path)
        put_in_place(path, file)
    return Backup.model_validate(label | dict(contents) | {"holds_key": with_key})


def restore(
    installation: Installation, file: Path, confirm: Callable[[Backup, Contents], None]
) -> Backup:
    """In one transaction. Servers that are running notice it, and hear every agent afresh."""
    with _explained(), _opened(file) as source:
        label, key = source.execute(sa.select(_label)).one(), installation.key()
        about = label._asdict() | dict(_contents(source)) | {"holds_key": bool(label.key)}
        backup = Backup.model_validate(about)
        if not label.key:
            try:
                key.require(str(backup.public_key))
            except Invalid as error:
                raise Invalid(f"the backup does not hold its key, and {error}") from None
        try:
            database = installation.open()
        except (Unavailable, Conflict) as error:
            raise Conflict(
                f"{error}; to start afresh, restore to a new --data or --database"
            ) from None
        with database.read() as connection:
            present, joined = _contents(connection), set(connection.execute(_ADDED))
        if joined and joined.isdisjoint(source.execute(_ADDED)):
            raise Conflict(
                "this backup has none of these clusters, and would shut out all their agents; it "
                "may be of another installation. Restore it to a new --data or --database"
            )
        if present.clusters or present.services:
            confirm(backup, present)
        installation.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        key.take_in(label.key or "")
        with database.write("(restore)") as transaction:
            replace_all(source, transaction, empty=_OF_RUNNING_SERVERS)
            recovery.begin(transaction, label.made_at)
            installation.prepare(transaction, key)
            milestones.end_all(transaction, key)
            _let_operator_in(installation, transaction)
            made_at = backup.made_at.isoformat()
            append(transaction, event("recovery.restored", actor="(restore)", made_at=made_at))
    return backup


def move_to_postgresql(installation: Installation) -> Contents:
    """With the server stopped, nothing can be lost in between, so nothing is paused."""
    old = replace(installation, database_url=None)
    if not old.sqlite_file.exists():
        why = "was moved already" if old.moved_file.exists() else "holds no SQLite database"
        raise NotFound(f"{old.data} {why}")
    with _explained(), old.claim():
        sqlite, postgresql = old.open(), installation.open()
        with snapshot(sqlite) as source, postgresql.write() as transaction:
            if _contents(transaction.connection).public_key:
                raise Conflict("that PostgreSQL database has been used; give an empty one")
            replace_all(source, transaction, empty=_OF_RUNNING_SERVERS)
            transaction.execute(clusters.update().values(online=False))
            contents = _contents(source)
        _make_one_file(sqlite)
        old.sqlite_file.replace(old.moved_file)
    return contents


def _contents(connection: sa.Connection) -> Contents:
    count = sa.select(sa.func.count())
    return Contents(
        clusters=connection.execute(count.where(IS_ACTIVE)).scalar_one(),
        services=connection.execute(count.select_from(services)).scalar_one(),
        public_key=connection.scalar(sa.select(key_in_use)),
    )


def _let_operator_in(installation: Installation, transaction: Transaction) -> None:
    with suppress(OSError, Unauthenticated):
        token = installation.token_file.read_text().strip()
        if tokens.authenticate(transaction.connection, tokens.hashed(token)).admin:
            return
    installation.issue_admin_token(transaction, f"restored-{transaction.now:.0f}")


@contextmanager
def _source(installation: Installation) -> Iterator[sa.Connection]:
    installation.refuse_if_moved()
    if not (installation.database_url or installation.sqlite_file.exists()):
        raise NotFound(
            f"{installation.data} holds no database; give the server's --data or --database"
        )
    with snapshot(installation.connect()) as connection:
        if not is_current(connection):
            raise Conflict("that database is empty or from another release; use its server's own")
        yield connection


@contextmanager
def _opened(file: Path) -> Iterator[sa.Connection]:
    """A copy, since a backup from an earlier release is migrated."""
    if not file.is_file():
        raise NotFound(f"{file} is not a file")
    with _scratch(None) as (path, copy):
        shutil.copyfile(file, path)
        if not checksums.strip_and_verify(path):
            raise Invalid(f"{file} is damaged, or is no backup: its checksum does not match")
        migrate(copy)
        with snapshot(copy) as connection:
            yield connection


@contextmanager
def _scratch(beside: Path | None) -> Iterator[tuple[Path, Database]]:
    if beside and not beside.is_dir():
        raise NotFound(f"there is no folder {beside}")
    with tempfile.TemporaryDirectory(prefix=".tradewind-", dir=beside) as folder:
        (path := Path(folder) / "backup").touch(mode=0o600)
        database = Database(sqlite_url(path))
        try:
            yield path, database
        finally:
            database.engine.dispose()


def _make_one_file(database: Database) -> None:
    database.engine.dispose()
    with database.read() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=DELETE")
    database.engine.dispose()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise Unavailable(f"the database failed: {cause_of(error)}") from None
