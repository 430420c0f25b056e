"""The servers that share a database: who is alive, and who does the work that only one may do."""

from collections.abc import Collection
from hashlib import sha256

import sqlalchemy as sa

from tradewind import __version__
from tradewind.engine import bulletins
from tradewind.storage.database import Id, Transaction, clock, metadata, session_name
from tradewind.storage.paging import EVERYTHING, Page
from tradewind.storage.signals import Signal
from tradewind.storage.views import Time, View

# A replica that has been silent for so long is taken for dead.
EXPIRY_SECONDS = 5
replicas = sa.Table(
    "replicas",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("up_since", sa.Double, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
    # The last bulletin that it has read.
    sa.Column("cursor", Id, nullable=False),
    # It reads cloud accounts, and does nothing else.
    sa.Column("collects_only", sa.Boolean, nullable=False, server_default=sa.false()),
)
leases = sa.Table(
    "leases",
    metadata,
    sa.Column("duty", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("replica", sa.Text, sa.ForeignKey(replicas.c.id, ondelete="CASCADE"), nullable=False),
)
_IS_ENLISTED = sa.select(sa.exists().where(replicas.c.id == sa.bindparam("id")))
_OTHERS = sa.select(replicas.c.id).where(replicas.c.id != sa.bindparam("id"))
_LEASES = sa.select(*leases.c["subject", "replica"]).where(leases.c.duty == sa.bindparam("duty"))


class Retired(Signal, frozen=True):
    replica: str


class ReplicaView(View):
    id: str
    version: str
    seen_at: Time
    collects_only: bool


def enlist(transaction: Transaction, replica: str, *, collects_only: bool = False) -> int:
    """Returns the last bulletin so far."""
    connection, cursor = transaction.connection, bulletins.last(transaction.connection)
    row = {"id": replica, "version": __version__, "cursor": cursor, "seen_at": transaction.now}
    row |= {"collects_only": collects_only}
    transaction.execute(replicas.insert().values(**row, up_since=_up_since(connection)))
    return cursor


def beat(connection: sa.Connection, replica: str, cursor: int) -> float | None:
    """Returns since when some replica has always been up, or nothing if this one was retired."""
    up_since = sa.case((_has_expired(connection), _up_since(connection)), else_=replicas.c.up_since)
    change = replicas.update().values(seen_at=clock(connection), cursor=cursor, up_since=up_since)
    found: float | None = connection.scalar(
        change.filter_by(id=replica).returning(replicas.c.up_since)
    )
    return found


def is_enlisted(connection: sa.Connection, replica: str) -> bool:
    return bool(connection.scalar(_IS_ENLISTED, {"id": replica}))


def others(connection: sa.Connection, replica: str) -> list[str]:
    return list(connection.scalars(_OTHERS, {"id": replica}))


def list_all(connection: sa.Connection, page: Page = EVERYTHING) -> list[ReplicaView]:
    rows = page.rows(connection, sa.select(replicas), replicas.c.id)
    return list(map(ReplicaView.model_validate, rows))


def expired(connection: sa.Connection) -> list[str]:
    return list(connection.scalars(sa.select(replicas.c.id).where(_has_expired(connection))))


def collectors(connection: sa.Connection) -> list[str]:
    """The living that do nothing else or, if there are none, all of the living."""
    query = sa.select(*replicas.c["id", "collects_only"]).order_by(replicas.c.id)
    if connection.dialect.name != "sqlite":  # alone, it does not beat
        query = query.where(~_has_expired(connection))
    living = connection.execute(query).all()
    return [one.id for one in living if one.collects_only] or [one.id for one in living]


def sharer(subject: str, among: Collection[str]) -> str | None:
    """Whose share it is. When a replica comes or goes, only its own share moves."""
    return max(among, key=lambda one: sha256(f"{one} {subject}".encode()).digest(), default=None)


def has_sessions(connection: sa.Connection, replica: str) -> bool:
    query = "SELECT 1 FROM pg_stat_activity WHERE application_name = %s"
    return connection.exec_driver_sql(query, (session_name(replica),)).first() is not None


def end_sessions(connection: sa.Connection, replica: str) -> None:
    """A frozen replica may hold the writers' lock."""
    query = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s"
    connection.exec_driver_sql(query, (session_name(replica),))


def retire(transaction: Transaction, replica: str) -> None:
    transaction.execute(replicas.delete().where(replicas.c.id == replica))
    transaction.signals.add(Retired(replica))


def read_by_all(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.min(replicas.c.cursor))) or 0


def holders(connection: sa.Connection, duty: str) -> dict[str, str]:
    return {row.subject: row.replica for row in connection.execute(_LEASES, {"duty": duty})}


def claim(transaction: Transaction, replica: str, duty: str, subjects: Collection[str]) -> set[str]:
    """Takes those that nobody holds, and ends the leases of any others. Returns the replica's."""
    if not is_enlisted(transaction.connection, replica):
        return set()
    held = holders(transaction.connection, duty)
    for subject in held.keys() - subjects:
        transaction.execute(leases.delete().filter_by(duty=duty, subject=subject))
    free = [{"duty": duty, "subject": s, "replica": replica} for s in subjects if s not in held]
    transaction.insert(leases, free)
    return {subject for subject in subjects if held.get(subject, replica) == replica}


def _up_since(connection: sa.Connection) -> sa.ColumnElement[float]:
    peers = replicas.alias()
    earliest = sa.select(sa.func.min(peers.c.up_since)).where(~_has_expired(connection, peers))
    earliest = earliest.where(~peers.c.collects_only)  # no cluster could reach one of those
    return sa.func.coalesce(earliest.scalar_subquery(), clock(connection))


def _has_expired(
    connection: sa.Connection, table: sa.FromClause = replicas
) -> sa.ColumnElement[bool]:
    return table.c.seen_at < clock(connection) - EXPIRY_SECONDS
