"""After a restore, nothing acts until an administrator has decided."""

import sqlalchemy as sa

from tradewind.engine.ticks import Tick, queue, ticks
from tradewind.errors import Conflict
from tradewind.storage.database import Transaction, metadata
from tradewind.storage.signals import Signal

# It has a row for as long as the pause lasts.
pause = sa.Table("pause", metadata, sa.Column("backup_made_at", sa.Double, primary_key=True))
_BACKUP_MADE_AT = sa.select(pause)


class Unpaused(Signal, frozen=True):
    pass


def begin(transaction: Transaction, backup_made_at: float) -> None:
    transaction.execute(pause.delete())
    transaction.insert(pause, [{"backup_made_at": backup_made_at}])


def backup_made_at(connection: sa.Connection) -> float | None:
    made_at: float | None = connection.scalar(_BACKUP_MADE_AT)
    return made_at


def is_on(connection: sa.Connection) -> bool:
    return backup_made_at(connection) is not None


def refuse_if_on(connection: sa.Connection) -> None:
    if is_on(connection):
        raise Conflict(
            "the server was restored from a backup, and is paused; see `tradewind recovery show`"
        )


def end(transaction: Transaction) -> None:
    transaction.execute(pause.delete())
    waiting = transaction.execute(sa.select(ticks.c.kind, ticks.c.entity))
    queue(transaction, [Tick(*row) for row in waiting])
    transaction.signals.add(Unpaused())
