"""The stored revisions of the config tree. None ever changes."""

import zlib
from functools import lru_cache

import msgspec
import sqlalchemy as sa

from tradewind.config.files import Files
from tradewind.config.references import Key
from tradewind.config.tree import Layer, Revision, Tree
from tradewind.errors import NotFound
from tradewind.protocol.messages import encode
from tradewind.storage.database import Transaction, metadata
from tradewind.storage.views import Time, View

revisions = sa.Table(
    "config_revisions",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("pushed_at", sa.Double, nullable=False),
    sa.Column("pushed_by", sa.Text, nullable=False),
    # Compressed MessagePack: what the files mean, and the files as they were written.
    sa.Column("content", sa.LargeBinary, nullable=False),
    sa.Column("files", sa.LargeBinary, nullable=False),
)
_HEAD = sa.select(*revisions.c["number", "digest", "pushed_at", "pushed_by"])
_LATEST = _HEAD.order_by(revisions.c.number.desc()).limit(1)
_NUMBERED = _HEAD.where(revisions.c.number == sa.bindparam("number"))
_Content = tuple[list[Layer], dict[str, list[str]], list[tuple[Key, int]]]


class Head(View):
    number: int
    digest: str
    pushed_at: Time
    pushed_by: str


def load(connection: sa.Connection, number: int | None = None) -> Revision:
    """By default the latest."""
    if head := connection.execute(
        _LATEST if number is None else _NUMBERED, {"number": number}
    ).first():
        slot = _slot(*head)
        if not slot:
            layers, audiences, changes = msgspec.msgpack.decode(
                _unpacked(connection, "content", head.number), type=_Content
            )
            slot.append(Revision(head.number, head.digest, Tree(layers), audiences, dict(changes)))
        return slot[0]
    if number:
        raise NotFound(f"no config revision {number}")
    return Revision()


@lru_cache(maxsize=64)
def _slot(*head: object) -> list[Revision]:
    return []


def files_of(connection: sa.Connection, number: int) -> Files:
    data = _unpacked(connection, "files", number) if number else encode({})
    return msgspec.msgpack.decode(data, type=dict[str, str])


def history(connection: sa.Connection, limit: int) -> list[Head]:
    """Newest first."""
    return [Head.model_validate(row) for row in connection.execute(_LATEST.limit(limit))]


def store(transaction: Transaction, new: Revision, files: Files, *, actor: str) -> None:
    content = (new.tree.layers, new.audiences, list(new.changed_in.items()))
    row = {"number": new.number, "digest": new.digest, "pushed_by": actor}
    packed = {
        "content": zlib.compress(encode(content), 1),
        "files": zlib.compress(encode(files), 1),
    }
    transaction.execute(revisions.insert().values(pushed_at=transaction.now), row | packed)


def _unpacked(connection: sa.Connection, column: str, number: int) -> bytes:
    query = sa.select(revisions.c[column]).where(revisions.c.number == number)
    return zlib.decompress(connection.execute(query).scalar_one())
