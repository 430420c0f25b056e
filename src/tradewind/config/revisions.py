"""The revisions of the config tree. Each key is stored by itself, when it changes.

So loading what one service reads costs the same, however large the tree and its history are.
"""

import zlib
from collections.abc import Collection, Iterable

import msgspec
import sqlalchemy as sa

from tradewind.config.files import Files, digest, digests
from tradewind.config.references import ALL_CONFIG, Key
from tradewind.config.tree import Entry, Folder, Offer, Revision
from tradewind.errors import NotFound
from tradewind.protocol.messages import encode
from tradewind.storage.database import Transaction, metadata
from tradewind.storage.paging import Page
from tradewind.storage.views import Time, View

revisions = sa.Table(
    "config_revisions",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("pushed_at", sa.Double, nullable=False),
    sa.Column("pushed_by", sa.Text, nullable=False),
    # As they were written, and only for the latest.
    sa.Column("files", sa.LargeBinary),
)
entries = sa.Table(
    "config_entries",
    metadata,
    sa.Column("section", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer, sa.ForeignKey(revisions.c.number), primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
CACHED_AT_MOST = 500_000  # offers
_HEADS = sa.select(*revisions.c["number", "digest", "pushed_at", "pushed_by"])
_LATEST = sa.select(sa.func.max(revisions.c.number))
_CONTENT = sa.select(entries.c.content).where(
    *(c == sa.bindparam(c.name) for c in entries.primary_key)
)
_Content = tuple[list[Offer], list[tuple[Folder, int]]]


class Head(View):
    number: int
    digest: str
    pushed_at: Time
    pushed_by: str


class _Cache:
    """Nothing stored ever changes. When it is full, it starts again."""

    def __init__(self) -> None:
        self.revisions: dict[object, Revision] = {}
        self.entries: dict[object, Entry] = {}
        self.size = 0


_cache = _Cache()


def load(
    connection: sa.Connection, number: int | None = None, read: frozenset[Key] | None = None
) -> Revision:
    """By default the latest, and every key. With `read`, its number is the last to change those."""
    global _cache
    cache = _cache = _cache if _cache.size < CACHED_AT_MOST else _Cache()
    if number is None:
        number = connection.scalar(_LATEST) or 0
    if not (found := cache.revisions.get(wanted := (connection.engine, number, read))):
        if number > (connection.scalar(_LATEST) or 0):
            raise NotFound(f"no config revision {number}")
        rows = connection.execute(_newest_entries(number, read)).all()
        loaded = (
            _entry(connection, cache, Key(section, name), last) for section, name, last in rows
        )
        found = Revision(number, {entry.key: entry for entry in loaded})
        found = cache.revisions[wanted] = found if read is None else found.only(read)
        cache.size += 1 + len(rows)
    return found


def _newest_entries(number: int, read: Collection[Key] | None) -> sa.Executable:
    key = entries.c["section", "name"]
    query = sa.select(*key, sa.func.max(entries.c.revision)).where(entries.c.revision <= number)
    if read is not None and ALL_CONFIG not in read:
        query = query.where(
            key.section.in_(["config", "secrets"]), key.name.in_([k.name for k in read])
        )
    return query.group_by(*key).order_by(*key)


def _entry(connection: sa.Connection, cache: _Cache, key: Key, revision: int) -> Entry:
    if not (found := cache.entries.get(wanted := (connection.engine, key, revision))):
        data = connection.execute(_CONTENT, key._asdict() | {"revision": revision}).scalar_one()
        offers, withdrawn = msgspec.msgpack.decode(zlib.decompress(data), type=_Content)
        found = cache.entries[wanted] = Entry(key, offers, revision, withdrawn)
        cache.size += len(offers) + len(data) // 100
    return found


def latest_files(connection: sa.Connection) -> tuple[int, Files]:
    query = sa.select(*revisions.c["number", "files"]).order_by(revisions.c.number.desc()).limit(1)
    if not (row := connection.execute(query).first()):
        return 0, {}
    return row.number, msgspec.msgpack.decode(zlib.decompress(row.files), type=dict[str, str])


def history(connection: sa.Connection, page: Page) -> list[Head]:
    """Newest first."""
    rows = page.rows(connection, _HEADS, revisions.c.number, descending=True)
    return list(map(Head.model_validate, rows))


def forget_cached() -> None:
    """After a restore, a number can come to mean another revision."""
    global _cache
    _cache = _Cache()


def has_had(connection: sa.Connection, tree_digest: str) -> bool:
    return bool(connection.scalar(sa.select(sa.exists().where(revisions.c.digest == tree_digest))))


def store(
    transaction: Transaction, number: int, changed: Iterable[Entry], files: Files, *, actor: str
) -> None:
    transaction.execute(revisions.update().where(revisions.c.number == number - 1), {"files": None})
    row = {"number": number, "digest": digest(digests(files)), "files": _packed(files)}
    transaction.execute(
        revisions.insert(), row | {"pushed_by": actor, "pushed_at": transaction.now}
    )
    rows = [
        one.key._asdict() | {"revision": number, "content": _packed((one.offers, one.withdrawn))}
        for one in changed
    ]
    if rows:
        transaction.execute(entries.insert(), rows)


def _packed(value: object) -> bytes:
    return zlib.compress(encode(value), 1)
