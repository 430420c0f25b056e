"""Stacks: their resources, operations, signals and exports."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "stack_operations",
        sa.Column("id", ID, nullable=False),
        sa.Column("stack", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("owners", sa.JSON(), nullable=False),
        sa.Column("token", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("cancelled_by", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("ended_at", sa.Double(), nullable=True),
        sa.Column("outputs", sa.JSON(), nullable=True),
        sa.Column("fingerprint", sa.Text(), nullable=True),
        sa.Column("request", sa.LargeBinary(), nullable=True),
        sa.Column("plan", sa.LargeBinary(), nullable=True),
        sa.Column("shown", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_stack_operations")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_stack_operations_ended_at"), "stack_operations", ["ended_at"], unique=False
    )
    op.create_index(
        op.f("ix_stack_operations_stack_id"), "stack_operations", ["stack", "id"], unique=False
    )
    op.create_index(op.f("ix_stack_operations_token"), "stack_operations", ["token"], unique=False)
    op.create_table(
        "stacks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("owners", sa.JSON(), nullable=False),
        sa.Column("operation_id", ID, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("updated_at", sa.Double(), nullable=False),
        sa.Column("outputs", sa.JSON(), nullable=False),
        sa.Column("seed", sa.LargeBinary(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_stacks")),
    )
    op.create_table(
        "stack_exports",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("stack", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["stack"], ["stacks.name"], name=op.f("fk_stack_exports_stack"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_stack_exports")),
    )
    op.create_index(op.f("ix_stack_exports_stack"), "stack_exports", ["stack"], unique=False)
    op.create_table(
        "stack_progress",
        sa.Column("id", ID, nullable=False),
        sa.Column("operation_id", ID, nullable=False),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("resource", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["operation_id"],
            ["stack_operations.id"],
            name=op.f("fk_stack_progress_operation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_stack_progress")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_stack_progress_operation_id_id"),
        "stack_progress",
        ["operation_id", "id"],
        unique=False,
    )
    op.create_table(
        "stack_resources",
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("stack", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("connection", sa.Text(), nullable=False),
        sa.Column("identity", sa.Text(), nullable=True),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["stack"], ["stacks.name"], name=op.f("fk_stack_resources_stack")),
        sa.PrimaryKeyConstraint("mark", name=op.f("pk_stack_resources")),
    )
    op.create_index(
        op.f("ix_stack_resources_identity"), "stack_resources", ["identity"], unique=False
    )
    op.create_index(op.f("ix_stack_resources_stack"), "stack_resources", ["stack"], unique=False)
    op.create_table(
        "stack_signals",
        sa.Column("stack", sa.Text(), nullable=False),
        sa.Column("resource", sa.Text(), nullable=False),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("sealed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["stack"], ["stacks.name"], name=op.f("fk_stack_signals_stack"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("stack", "resource", "sender", name=op.f("pk_stack_signals")),
    )
    op.create_table(
        "stack_imports",
        sa.Column("stack", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["name"], ["stack_exports.name"], name=op.f("fk_stack_imports_name")
        ),
        sa.ForeignKeyConstraint(
            ["stack"], ["stacks.name"], name=op.f("fk_stack_imports_stack"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("stack", "name", name=op.f("pk_stack_imports")),
    )
    op.create_index(op.f("ix_stack_imports_name"), "stack_imports", ["name"], unique=False)
