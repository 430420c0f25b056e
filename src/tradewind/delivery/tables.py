"""Delivery's tables."""

import sqlalchemy as sa

from tradewind.fleet.clusters import clusters
from tradewind.storage.database import Id, metadata

services = sa.Table(
    "services",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("record", sa.Text, nullable=False),  # JSON whose order matters: groups are ordered
    sa.Column("updated_at", sa.Double, nullable=False),
)

sources = sa.Table(
    "sources",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("expressions", sa.JSON(none_as_null=True)),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

versions = sa.Table(
    "versions",
    metadata,
    sa.Column("service", sa.Text, sa.ForeignKey(services.c.name), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("source", sa.Text, sa.ForeignKey(sources.c.digest), nullable=False),
    sa.Column("content", sa.Text, nullable=False),
    sa.Column("groups", sa.JSON, nullable=False),
    sa.Column("published_at", sa.Double, nullable=False),
    sa.Column("published_by", sa.Text, nullable=False),
)

# The versions that a group has had as its default. The last is the default now.
group_defaults = sa.Table(
    "group_defaults",
    metadata,
    sa.Column("service", sa.Text, sa.ForeignKey(services.c.name), primary_key=True),
    sa.Column("group_name", sa.Text, primary_key=True),
    sa.Column("history", sa.JSON, nullable=False),
)

# What was sent to clusters, once for all those that got the same. Publishing cannot change it.
inputs = sa.Table(
    "inputs",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("source", sa.Text, nullable=False),
    sa.Column("data", sa.LargeBinary, nullable=False),
)

rollouts = sa.Table(
    "rollouts",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("service", sa.Text, sa.ForeignKey(services.c.name), nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("version", sa.Text),
    sa.Column("waves", sa.JSON, nullable=False),
    sa.Column("wave", sa.Integer, nullable=False),
    sa.Column("wave_started_at", sa.Double),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("ended_at", sa.Double),
    sa.Index(None, "service", "state"),
    sqlite_autoincrement=True,
)

targets = sa.Table(
    "rollout_targets",
    metadata,
    sa.Column("rollout_id", Id, sa.ForeignKey(rollouts.c.id), primary_key=True),
    sa.Column("cluster_id", Id, sa.ForeignKey(clusters.c.id), primary_key=True),
    sa.Column("wave", sa.Integer, nullable=False),
    sa.Column("group_name", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("inputs", sa.Text, sa.ForeignKey(inputs.c.digest)),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
)

placements = sa.Table(
    "placements",
    metadata,
    sa.Column("service", sa.Text, sa.ForeignKey(services.c.name), primary_key=True),
    sa.Column("cluster_id", Id, sa.ForeignKey(clusters.c.id), primary_key=True, index=True),
    sa.Column("group_name", sa.Text, nullable=False),
    sa.Column("orphaned", sa.Boolean, nullable=False),
    # What the cluster is told. It is told nothing while `inputs` could not be worked out.
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("inputs", sa.Text, sa.ForeignKey(inputs.c.digest)),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("attempt", sa.Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("suspended", sa.Boolean, nullable=False),
    sa.Column("restarted_at", sa.Text, nullable=False),
    # The rollout that follows it, and the last that chose its version.
    sa.Column("rollout_id", Id, sa.ForeignKey(rollouts.c.id)),
    sa.Column("chosen_by", Id, nullable=False),
    # What the cluster says. Reports about revisions before `awaited_revision` are out of date.
    sa.Column("awaited_revision", sa.Integer, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("applied", sa.Text),
    sa.Column("running", sa.Text),
    sa.Column("good_versions", sa.JSON, nullable=False),
    sa.Column("repaired_at", sa.Double, nullable=False),
)
