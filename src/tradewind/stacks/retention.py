"""Forgetting old operations. A stack's resources are never forgotten here."""

import sqlalchemy as sa

from tradewind.stacks.tables import operations, stacks
from tradewind.storage.database import Database, in_batches

BATCH = 20


def prune(database: Database, before: float) -> dict[str, int]:
    is_old = (operations.c.ended_at < before) & operations.c.id.not_in(
        sa.select(stacks.c.operation_id)
    )
    with database.read() as connection:
        ids = connection.scalars(sa.select(operations.c.id).where(is_old)).all()
    for batch in in_batches(ids, BATCH):
        with database.write() as transaction:
            transaction.execute(operations.delete().where(operations.c.id.in_(batch)))
    return {"stack operations": len(ids)}
