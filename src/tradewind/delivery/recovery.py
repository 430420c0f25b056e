"""After a restore: where the clusters differ from the backup, and what is decided about that."""

from typing import Literal

import sqlalchemy as sa

from tradewind.delivery import catch_up, placements, tables
from tradewind.delivery.editions import name_of
from tradewind.delivery.placements import Reassigned
from tradewind.delivery.rollouts import endings, release_steps, store, targets
from tradewind.delivery.tables import IS_HELD, IS_NOTABLE, IS_OPEN, rollouts, unplaced
from tradewind.engine import pause
from tradewind.errors import Conflict
from tradewind.events.log import append, event
from tradewind.fleet.clusters import IS_ACTIVE, clusters
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction
from tradewind.storage.paging import Page
from tradewind.storage.views import Time, View

Choice = Literal["keep", "overwrite"]
_table = tables.placements
_IS_HELD = IS_NOTABLE & IS_HELD
# An agent reports on all that it has, so silence on a service means that it lacks it.
_DIFFERS = _IS_HELD & ((_table.c.held == "differs") | clusters.c.online)
_HELD = (
    sa.select(
        _table.c.service,
        _table.c.cluster_id,
        clusters.c.name.label("cluster"),
        sa.func.coalesce(_table.c.owed, _table.c.action).label("action"),
        sa.case((_table.c.owed == "deploy", _table.c.owed_version), else_=_table.c.version).label(
            "wanted"
        ),
        sa.case((_table.c.held == "differs", sa.func.coalesce(_table.c.applied, ""))).label("has"),
    )
    .join_from(_table, clusters)
    .where(_DIFFERS)
)
_UNPLACED = sa.select(
    *unplaced.c["service", "cluster_id"], clusters.c.name, sa.null(), sa.null(), unplaced.c.applied
).join_from(unplaced, clusters)
_ALL = sa.union_all(_HELD, _UNPLACED).subquery()


class Difference(View):
    service: str
    cluster: str
    in_backup: str | None
    in_cluster: str | None
    overwrite_would: str


class Recovery(View):
    paused: bool
    backup_made_at: Time | None
    differences: int
    # Offline, with services that have not been compared yet.
    unheard_clusters: int
    open_rollouts: list[int]


def begin(transaction: Transaction, backup_made_at: float) -> None:
    pause.begin(transaction, backup_made_at)
    transaction.execute(unplaced.delete())
    transaction.execute(_table.update().values(held="unheard"))
    away = {"online": False, "replica": "(restored)", "online_changed_at": transaction.now}
    transaction.execute(clusters.update().where(clusters.c.online), away)


def show(connection: sa.Connection) -> Recovery:
    is_unheard = clusters.c.id.in_(
        sa.select(_table.c.cluster_id).where(_IS_HELD, _table.c.held == "unheard")
    )
    unheard = sa.select(sa.func.count()).where(~clusters.c.online, is_unheard)
    made_at = pause.backup_made_at(connection)
    waiting = sa.select(rollouts.c.id).where(IS_OPEN).order_by(rollouts.c.id)
    return Recovery.model_validate(
        {
            "paused": made_at is not None,
            "backup_made_at": made_at,
            "differences": connection.scalar(sa.select(sa.func.count()).select_from(_ALL)),
            "unheard_clusters": connection.scalar(unheard),
            "open_rollouts": list(connection.scalars(waiting)) if made_at else [],
        }
    )


def differences(connection: sa.Connection, page: Page) -> list[Difference]:
    found = []
    for service, _, cluster, action, wanted, has in page.rows(
        connection, sa.select(_ALL), _ALL.c.service, _ALL.c.cluster
    ):
        wanted = None if not action or action in REMOVALS else name_of(wanted)
        if not action:
            would = "leave it"
        elif not wanted:
            would = "remove it"
        else:
            would = f"install {wanted}" + " again, as the backup has it" * (wanted == has)
        found.append(
            Difference(
                service=service,
                cluster=cluster,
                in_backup=wanted,
                in_cluster=has or None,
                overwrite_would=would,
            )
        )
    return found


def decide(transaction: Transaction, choice: Choice, seen: int, *, actor: str) -> Recovery:
    """`seen` is how many differences were looked at. It can be called again for late clusters."""
    connection, before = transaction.connection, show(transaction.connection)
    if not (before.paused or before.differences):
        raise Conflict("nothing is paused or held")
    if seen != before.differences:
        raise Conflict(f"there are {before.differences:,} differences now; look at them again")
    if before.paused:
        _pick_up_rollouts(transaction, before.open_rollouts, choice, actor)
        pause.end(transaction)
    if choice == "overwrite":
        keys = connection.execute(_HELD.with_only_columns(*_table.c["cluster_id", "service"])).all()
        found = placements.by_keys(connection, [(row[0], row[1]) for row in keys]).values()
        for placement in found:
            placement.held, placement.state, placement.message = None, "pending", ""
            placement.revision = placement.awaited_revision = placement.revision + 1
            transaction.signals.add(Reassigned(placement.cluster_id, placement.service))
        placements.save(transaction, found)
    transaction.execute(unplaced.delete())
    catch_up.wake_if_owed(transaction, sa.true())
    append(transaction, event("recovery.decided", actor=actor, choice=choice, differences=seen))
    return show(connection)


def _pick_up_rollouts(transaction: Transaction, ids: list[int], choice: Choice, actor: str) -> None:
    """None may bring the backup's version to a cluster that has, or may have, a newer one."""
    connection, table = transaction.connection, tables.targets
    unheard = connection.scalars(sa.select(clusters.c.id).where(IS_ACTIVE, ~clusters.c.online))
    targets.take_out(transaction, ids, list(unheard), "skipped", "not heard from since the restore")
    # The pause does not count against a cluster.
    waited_for = table.c.rollout_id.in_(ids) & table.c.state.in_(targets.UNDER_WAY)
    transaction.execute(table.update().where(waited_for).values(since=transaction.now))
    differing = set(connection.scalars(sa.select(_ALL.c.service).distinct()))
    for rollout_id in ids if choice == "keep" else ():
        if (rollout := store.load(connection, rollout_id)).is_open and rollout.service in differing:
            cause = "its clusters have changed since the backup"
            if rollout.release_id:
                release = store.load(connection, rollout.release_id)
                release_steps.stop(transaction, release, "aborted", cause, actor=actor)
            if (rollout := store.load(connection, rollout_id)).is_open:
                endings.end(transaction, rollout, "aborted", cause, actor=actor)
    store.wake_all(transaction)
