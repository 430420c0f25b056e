"""Cloud accounts, and their scopes in the inventory."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "account_declarations",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.Column("connection", sa.Text(), nullable=True),
        sa.Column("is_organization", sa.Boolean(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=True),
        sa.Column("members_problem", sa.Text(), nullable=False),
        sa.Column("queue_problem", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_account_declarations")),
    )
    op.create_table(
        "accounts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("declaration", sa.Text(), nullable=False),
        sa.Column("max_age", sa.Double(), nullable=False),
        sa.Column("is_read", sa.Boolean(), nullable=False),
        sa.Column("removed_at", sa.Double(), nullable=True),
        sa.Column("event_at", sa.Double(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_accounts")),
    )
    columns: list[sa.Column[Any]] = [
        sa.Column("region", sa.Text(), nullable=False, server_default=""),
        sa.Column("revision", sa.BigInteger(), nullable=False, server_default="0"),
        sa.Column("hinted_at", sa.Double(), nullable=True),
        sa.Column("changes", sa.Double(), nullable=False, server_default="0"),
        sa.Column("exposure", sa.Double(), nullable=False, server_default="0"),
        sa.Column("cost", sa.Double(), nullable=False, server_default="1"),
    ]
    for column in columns:
        op.add_column("inventory_scopes", column)
    op.add_column("resource_changes", sa.Column("account", sa.Text(), nullable=True))
    op.add_column(
        "replicas",
        sa.Column("collects_only", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    row_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column(
        "conductor", sa.Column("change_cursor", row_id, nullable=False, server_default="0")
    )
    _index("accounts", "name")
    _index("accounts", "declaration")
    _index("inventory_scopes", "account", "region", "kind", unique=True)
    _index("resources", "service", "scope_id", "state", where="service != ''")
    _index("resource_changes", "account", "id", where="account IS NOT NULL")


def _index(table: str, *columns: str, unique: bool = False, where: str = "") -> None:
    only = sa.text(where) if where else None
    name = op.f("_".join(["ix", table, *columns]))
    op.create_index(name, table, columns, unique=unique, sqlite_where=only, postgresql_where=only)
