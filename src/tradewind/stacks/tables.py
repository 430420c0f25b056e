"""Stacks' rows. All that a template, a parameter or a driver has given is in `sealed` columns."""

import sqlalchemy as sa

from tradewind.storage.database import Id, metadata
from tradewind.storage.keys import ENCRYPTED


def _of_stack(*, primary_key: bool = False) -> sa.Column[str]:
    owner = sa.ForeignKey("stacks.name", ondelete="CASCADE")
    return sa.Column(
        "stack", sa.Text, owner, nullable=False, primary_key=primary_key, index=not primary_key
    )


stacks = sa.Table(
    "stacks",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("owners", sa.JSON, nullable=False),
    # The last that set out to change it, whose state and message these are.
    sa.Column("operation_id", Id, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("updated_at", sa.Double, nullable=False),
    # Masked.
    sa.Column("outputs", sa.JSON, nullable=False),
    # Its id and its signal addresses are made from this.
    sa.Column("seed", sa.LargeBinary, nullable=False, info=ENCRYPTED),
    sa.Column("sealed", sa.LargeBinary, nullable=False, info=ENCRYPTED),
)
resources = sa.Table(
    "stack_resources",
    metadata,
    sa.Column("mark", sa.Text, primary_key=True),
    sa.Column("stack", sa.Text, sa.ForeignKey("stacks.name"), nullable=False, index=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("connection", sa.Text, nullable=False),
    # A digest of its handle, by which two stacks are kept from holding one thing.
    sa.Column("identity", sa.Text, index=True),
    sa.Column("sealed", sa.LargeBinary, nullable=False, info=ENCRYPTED),
)
operations = sa.Table(
    "stack_operations",
    metadata,
    sa.Column("id", Id, primary_key=True),
    # It may not exist yet, or any more.
    sa.Column("stack", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("owners", sa.JSON, nullable=False),
    # A pipeline's name for it, by which it is found again.
    sa.Column("token", sa.Text, index=True),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    # Counts up when a server takes it on. One that holds an older number can write nothing.
    sa.Column("epoch", sa.Integer, nullable=False),
    sa.Column("cancelled_by", sa.Text),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("ended_at", sa.Double, index=True),
    sa.Column("outputs", sa.JSON),
    sa.Column("fingerprint", sa.Text),
    # These two go when it ends, but a plan keeps its request.
    sa.Column("request", sa.LargeBinary, info=ENCRYPTED),
    sa.Column("plan", sa.LargeBinary, info=ENCRYPTED),
    # The plan as users see it.
    sa.Column("shown", sa.LargeBinary, info=ENCRYPTED),
    sa.Index(None, "stack", "id"),
    sqlite_autoincrement=True,
)
IS_OPEN = operations.c.ended_at.is_(None)
progress = sa.Table(
    "stack_progress",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column(
        "operation_id", Id, sa.ForeignKey(operations.c.id, ondelete="CASCADE"), nullable=False
    ),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("resource", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Index(None, "operation_id", "id"),
    sqlite_autoincrement=True,
)
signals = sa.Table(
    "stack_signals",
    metadata,
    _of_stack(primary_key=True),
    sa.Column("resource", sa.Text, primary_key=True),
    sa.Column("sender", sa.Text, primary_key=True),
    sa.Column("sealed", sa.LargeBinary, nullable=False, info=ENCRYPTED),
)
exports = sa.Table(
    "stack_exports",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    _of_stack(),
    sa.Column("value", sa.JSON, nullable=False),
)
imports = sa.Table(
    "stack_imports",
    metadata,
    _of_stack(primary_key=True),
    sa.Column("name", sa.Text, sa.ForeignKey(exports.c.name), primary_key=True, index=True),
)
