"""Passing a transaction's signals to every replica.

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
    sa.Column("signals", sa.LargeBinary, nullable=False),
)
_POST = bulletins.insert().returning(sa.func.pg_notify(CHANNEL, ""))
_AFTER = (
    sa.select(bulletins).where(bulletins.c.id > sa.bindparam("cursor")).order_by(bulletins.c.id)
)


def post(transaction: Transaction) -> None:
    """This replica too hears them from the row, in case the commit's answer is lost."""
    if data := signals.encode(transaction.signals):
        transaction.execute(_POST, {"signals": data})
        transaction.signals = {
            one for one in transaction.signals if not isinstance(one, signals.Signal)
        }


def read(connection: sa.Connection, cursor: int) -> tuple[list[set[Hashable]], int]:
    """The signals after the cursor, in commit order, and the new cursor."""
    rows = connection.execute(_AFTER, {"cursor": cursor}).all()
    return [signals.decode(data) for _, data in rows], rows[-1].id if rows else cursor


def last(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.max(bulletins.c.id))) or 0


def forget(connection: sa.Connection, *, up_to: int) -> None:
    connection.execute(bulletins.delete().where(bulletins.c.id <= up_to))
