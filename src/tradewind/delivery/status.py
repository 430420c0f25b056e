"""Showing placements."""

from typing import Any, Literal

import sqlalchemy as sa

from tradewind.delivery import catalog
from tradewind.delivery.editions import name_of
from tradewind.delivery.tables import IS_OWED, placements
from tradewind.fleet.clusters import clusters, find
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.views import View

State = Literal[
    "pending", "progressing", "healthy", "failed", "drifted", "offline", "orphaned", "suspended"
]
_IS_LEAVING = sa.func.coalesce(placements.c.owed, placements.c.action).in_(REMOVALS)
_STATE = sa.case(
    (placements.c.orphaned & ~_IS_LEAVING, "orphaned"),
    (placements.c.suspended, "suspended"),
    ((placements.c.inputs.is_not(None) | IS_OWED) & ~clusters.c.online, "offline"),
    (IS_OWED & ~placements.c.on_trial & (placements.c.state != "failed"), "pending"),
    else_=placements.c.state,
)
_DESIRED = sa.case(
    (_IS_LEAVING, None),
    (
        (placements.c.owed == "deploy")
        & ~(placements.c.on_trial & (placements.c.rollout_id > placements.c.owed_by)),
        placements.c.owed_version,
    ),
    else_=placements.c.version,
)
_MESSAGE = sa.case(
    (IS_OWED & (placements.c.message == ""), "it has a change to catch up on"),
    else_=placements.c.message,
)
_STATUS = (
    sa.select(
        placements.c.service,
        clusters.c.name.label("cluster"),
        placements.c.group_name.label("group"),
        _DESIRED.label("desired"),
        *placements.c["running", "applied", "pinned"],
        _STATE.label("state"),
        _MESSAGE.label("message"),
    )
    .join_from(placements, clusters)
    .order_by(placements.c.service, clusters.c.name)
)


class Status(View):
    service: str
    cluster: str
    group: str
    desired: str | None
    running: str | None
    applied: str | None
    pinned: bool
    state: State
    message: str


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
    rows = [dict(zip(names, row, strict=True)) for row in result]
    for row in rows:
        row["desired"] = row["desired"] and name_of(row["desired"])
    return rows
