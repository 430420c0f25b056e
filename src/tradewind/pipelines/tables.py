"""The pipelines' tables."""

import sqlalchemy as sa

from tradewind.storage.database import UNCHECKED, Id, metadata


def _partial(name: str, *columns: sa.ColumnElement[object], where: sa.ColumnElement[bool]) -> None:
    sa.Index(name, *columns, sqlite_where=where, postgresql_where=where)


# A version of a pipeline. It never changes.
scripts = sa.Table(
    "pipeline_scripts",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("pipeline", sa.Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("config", sa.JSON, nullable=False),
    sa.Column("owners", sa.JSON, nullable=False),
    sa.Column("graph", sa.JSON, nullable=False),
    sa.Column("most_runs", sa.Integer),
    sa.Column("queue", sa.Text, nullable=False),
    sa.Column("applied_at", sa.Double, nullable=False),
    sa.Column("applied_by", sa.Text, nullable=False),
    sa.Index(None, "pipeline", "version", unique=True),
    sqlite_autoincrement=True,
)

pipelines = sa.Table(
    "pipelines",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("script_id", Id, sa.ForeignKey(scripts.c.id), nullable=False),
    # Older events do not start it. It has none while it is disabled.
    sa.Column("enabled_at", sa.Double),
)

# Events, and what else the conductor must hear of in order: jobs' news and people's commands.
inbox = sa.Table(
    "inbox",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
    # Empty if it is no event.
    sa.Column("channel", sa.Text, nullable=False),
    sa.Column("sender", sa.Text, nullable=False),
    sa.Column("delivery", sa.Text),
    sa.Column("data", sa.JSON),
    # What it says of a build, and that build's key.
    sa.Column("report", sa.JSON),
    sa.Column("build", sa.Text),
    # For a schedule or a replay: the one pipeline that it may start.
    sa.Column("pipeline", sa.Text),
    sa.Index(None, "channel", "id"),
    sqlite_autoincrement=True,
)
_partial("ix_inbox_delivery", *inbox.c["delivery", "channel"], where=inbox.c.delivery.is_not(None))
_partial("ix_inbox_build", inbox.c.build, where=inbox.c.build.is_not(None))

# One row: how far the conductor has come.
progress = sa.Table(
    "conductor",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Column("inbox_cursor", Id, nullable=False),
    sa.Column("log_cursor", Id, nullable=False),
    sa.Column("last_run", Id, nullable=False),
    sa.Column("scheduled_until", sa.Double, nullable=False),
    # In the inventory's history.
    sa.Column("change_cursor", Id, nullable=False, server_default="0"),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", Id, primary_key=True, autoincrement=False),
    sa.Column("pipeline", sa.Text, nullable=False),
    sa.Column("script_id", Id, sa.ForeignKey(scripts.c.id, info=UNCHECKED), nullable=False),
    sa.Column("handler", sa.Integer, nullable=False),
    sa.Column("event_id", Id, nullable=False, index=True),
    sa.Column("key", sa.Text, nullable=False),
    # The run and the step that called it.
    sa.Column("caller_id", Id),
    sa.Column("caller_step", sa.Integer),
    # How many runs led to it, by a call or by their end.
    sa.Column("depth", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    # `run.state`, to its script.
    sa.Column("memory", sa.JSON, nullable=False),
    sa.Column("is_ended_by_script", sa.Boolean, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("started_at", sa.Double),
    sa.Column("ended_at", sa.Double),
    sa.Index(None, "pipeline", "id"),
    sa.Index(None, "state", "id"),
)
IS_OPEN = runs.c.ended_at.is_(None)
_partial("ix_runs_open", *runs.c["pipeline", "key"], where=IS_OPEN)

# Each attempt is a row, and so is each member of a group.
steps = sa.Table(
    "run_steps",
    metadata,
    sa.Column("run_id", Id, sa.ForeignKey(runs.c.id, info=UNCHECKED), primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("asked", sa.Text, nullable=False),
    sa.Column("group_number", sa.Integer),
    sa.Column("member", sa.Integer),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("is_latest", sa.Boolean, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("result", sa.JSON),
    sa.Column("url", sa.Text, nullable=False),
    sa.Column("connection", sa.Text, nullable=False),
    sa.Column("team", sa.Text, nullable=False),
    sa.Column("cluster", sa.Text, nullable=False),
    # Its correlation id, the job system's own name for its build, and what events find it by.
    sa.Column("token", sa.Text),
    sa.Column("ref", sa.Text, nullable=False),
    sa.Column("key", sa.Text),
    # Of a wait: its channel and the paths that it matches.
    sa.Column("shape", sa.Text),
    # How many errands it has had. That a build is absent counts only from the last.
    sa.Column("turn", sa.Integer, nullable=False),
    # Its time is up, and its build has been looked at a last time.
    sa.Column("is_overdue", sa.Boolean, nullable=False),
    # It timed out, and its build may have ended or be going on.
    sa.Column("is_in_doubt", sa.Boolean, nullable=False),
    sa.Column("must_stop", sa.Boolean, nullable=False),
    sa.Column("began_by", Id),
    sa.Column("ended_by", Id),
    sa.Column("due_at", sa.Double),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("started_at", sa.Double),
    sa.Column("ended_at", sa.Double),
)
for _name in ("token", "key", "shape", "due_at", "started_at"):
    _partial(f"ix_run_steps_{_name}", steps.c[_name], where=steps.c[_name].is_not(None))
STEP_IS_OPEN = steps.c.ended_at.is_(None)
_partial("ix_run_steps_open", steps.c.connection, where=STEP_IS_OPEN)
