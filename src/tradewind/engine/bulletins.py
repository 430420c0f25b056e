"""Passing a transaction's signals to the other replicas.

They go in a row, since a notification is small and is lost with its connection.
"""

from collections.abc import Hashable

import sqlalchemy as sa

from tradewind.storage import signals
from tradewind.storage.database import Id, Transaction, metadata

CHANNEL = "tradewind"
bulletins = sa.Table(
    "bulletins",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("replica", sa.Text, nullable=False),
    sa.Column("signals", sa.LargeBinary, nullable=False),
)
_POST = bulletins.insert().returning(sa.func.pg_notify(CHANNEL, bulletins.c.replica))
_AFTER = (
    sa.select(
        bulletins.c.id,
        sa.case((bulletins.c.replica != sa.bindparam("reader"), bulletins.c.signals)),
    )
    .where(bulletins.c.id > sa.bindparam("cursor"))
    .order_by(bulletins.c.id)
)


def post(transaction: Transaction, replica: str) -> None:
    if data := signals.encode(transaction.signals):
        transaction.execute(_POST, {"replica": replica, "signals": data})


def read(connection: sa.Connection, reader: str, cursor: int) -> tuple[list[set[Hashable]], int]:
    """The others' signals after the cursor, in commit order, and the new cursor."""
    rows = connection.execute(_AFTER, {"reader": reader, "cursor": cursor}).all()
    return [signals.decode(data) for _, data in rows if data], rows[-1].id if rows else cursor


def last(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(bulletins.c.id))) or 0


def forget(connection: sa.Connection, *, up_to: int) -> None:
    connection.execute(bulletins.delete().where(bulletins.c.id <= up_to))
