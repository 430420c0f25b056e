"""Showing placements and rollouts."""

from typing import Any, Literal

import sqlalchemy as sa

from tradewind.delivery import catalog
from tradewind.delivery.tables import placements, rollouts, targets
from tradewind.errors import NotFound
from tradewind.fleet.clusters import clusters, find
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.views import Time, View

State = Literal[
    "pending", "progressing", "healthy", "failed", "drifted", "offline", "orphaned", "suspended"
]
_IS_LEAVING = placements.c.action.in_(REMOVALS)
_STATE = sa.case(
    (placements.c.orphaned & ~_IS_LEAVING, "orphaned"),
    (placements.c.suspended, "suspended"),
    (placements.c.inputs.is_not(None) & ~clusters.c.online, "offline"),
    else_=placements.c.state,
)
_STATUS = (
    sa.select(
        placements.c.service,
        clusters.c.name.label("cluster"),
        placements.c.group_name.label("group"),
        sa.case((_IS_LEAVING, None), else_=placements.c.version).label("desired"),
        *placements.c["running", "applied", "message"],
        _STATE.label("state"),
    )
    .join_from(placements, clusters)
    .order_by(placements.c.service, clusters.c.name)
)
_ROLLOUT = sa.select(rollouts).where(rollouts.c.id == sa.bindparam("id"))
_OF_ROLLOUT = targets.c.rollout_id == sa.bindparam("id")
_COUNTS = sa.select(targets.c.state, sa.func.count()).where(_OF_ROLLOUT).group_by(targets.c.state)
_URGENCY = {"failed": 0, "progressing": 1, "pending": 2, "offline": 3, "suspended": 3}
_TARGETS = (
    sa.select(
        clusters.c.name.label("cluster"),
        targets.c.group_name.label("group"),
        *targets.c["wave", "version", "state", "message"],
    )
    .join_from(targets, clusters)
    .where(_OF_ROLLOUT)
    .order_by(sa.case(_URGENCY, value=targets.c.state, else_=4), clusters.c.name)
    .limit(sa.bindparam("limit"))
)


class Status(View):
    service: str
    cluster: str
    group: str
    desired: str | None
    running: str | None
    applied: str | None
    state: State
    message: str


class Target(View):
    cluster: str
    group: str
    wave: int
    version: str
    state: str
    message: str


class RolloutSummary(View):
    id: int
    service: str
    kind: str
    version: str | None
    state: str
    message: str
    actor: str
    created_at: Time
    ended_at: Time | None


class RolloutView(RolloutSummary):
    revision: int
    wave: int
    waves: int
    counts: dict[str, int]
    clusters: list[Target]


def statuses(
    connection: sa.Connection,
    *,
    service: str | None = None,
    cluster: str | None = None,
    state: State | None = None,
) -> list[dict[str, Any]]:
    """Rows in the shape of `Status`. There can be too many to validate each one."""
    query = _STATUS
    if service:
        query = query.where(placements.c.service == catalog.record(connection, service).name)
    if cluster:
        query = query.where(placements.c.cluster_id == find(connection, cluster).id)
    if state:
        query = query.where(_STATE.in_([state]))
    result = connection.execute(query)
    names = [str(name) for name in result.keys()]  # noqa: SIM118 - a result is not a dict
    return [dict(zip(names, row, strict=True)) for row in result]


def rollout(connection: sa.Connection, rollout_id: int, *, limit: int = 100) -> RolloutView:
    """With up to `limit` of its clusters, those that need attention first."""
    this = {"id": rollout_id}
    if not (row := connection.execute(_ROLLOUT, this).first()):
        raise NotFound(f"no rollout {rollout_id}")
    details = {
        "waves": len(row.waves),
        "counts": {state: count for state, count in connection.execute(_COUNTS, this)},  # noqa: C416
        "clusters": connection.execute(_TARGETS, this | {"limit": limit}).all(),
    }
    return RolloutView.model_validate({**row._mapping, **details})


def recent_rollouts(
    connection: sa.Connection, service: str | None, limit: int
) -> list[RolloutSummary]:
    query = sa.select(rollouts).order_by(rollouts.c.id.desc()).limit(limit)
    if service:
        query = query.where(rollouts.c.service == catalog.record(connection, service).name)
    return [RolloutSummary.model_validate(row) for row in connection.execute(query)]
