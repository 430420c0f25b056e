"""Forgetting old changes, and the resources that nobody observes any more."""

import sqlalchemy as sa

from tradewind.inventory import filing
from tradewind.inventory.filing import Scope
from tradewind.inventory.freshness import IS_SHOWN, SCOPES, UNWATCHED
from tradewind.inventory.history import NEWEST, OLDEST
from tradewind.inventory.tables import changes, resources, scopes
from tradewind.storage.database import Database

BATCH = 1000
MOST_CHANGES = 20_000_000


def prune(database: Database, before: float) -> dict[str, int]:
    return {
        "resources": _forget_resources(database, before),
        "inventory changes": _forget_changes(database, before),
    }


def _forget_resources(database: Database, before: float) -> int:
    """A cluster that is merely offline keeps its own, however long."""
    observed_at = sa.func.coalesce(scopes.c.observed_at, 0)
    is_abandoned = (scopes.c.problem == UNWATCHED) & (observed_at < before)
    due = sa.select(*scopes.c[Scope.__struct_fields__]).select_from(SCOPES)
    due = due.where(~IS_SHOWN | is_abandoned, scopes.c.size > 0)
    with database.read() as connection:
        ids = list(connection.scalars(due))
    count = 0
    while ids:
        with database.write() as transaction:
            if not (row := transaction.execute(due.where(scopes.c.id == ids[-1])).first()):
                ids.pop()
                continue
            scope, some = Scope(*row), sa.select(*resources.c["namespace", "name"]).limit(BATCH)
            names = transaction.execute(some.filter_by(scope_id=scope.id)).all()
            filing.file(transaction, [(scope, dict.fromkeys(names))], absence="forgotten")
            transaction.update(scopes, [scope], ("id", "digest", "size"))
        count += len(names)
        if len(names) < BATCH:
            ids.pop()
    return count


def _forget_changes(database: Database, before: float) -> int:
    """The newest always stays, so that a cursor can be told from one that has expired."""
    count = 0
    while True:
        with database.read() as connection:
            oldest, newest = (connection.scalar(edge) or 0 for edge in (OLDEST, NEWEST))
            first = sa.select(*changes.c["id", "at"]).order_by(changes.c.id).limit(BATCH).subquery()
            is_due = (first.c.at < before) | (first.c.id <= newest - MOST_CHANGES)
            last = connection.scalar(
                sa.select(sa.func.max(first.c.id)).where(is_due, first.c.id < newest)
            )
        if not last:
            return count
        with database.write() as transaction:
            count += transaction.execute(
                changes.delete().where(changes.c.id.between(oldest, last))
            ).rowcount
