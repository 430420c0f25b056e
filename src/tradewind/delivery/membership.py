"""Keeping each cluster on its groups' default versions as clusters come, change and go."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from tradewind.delivery import catalog, catch_up, grants, impact, placements, restores, tables
from tradewind.delivery.editions import revision_of
from tradewind.delivery.placements import Placement
from tradewind.delivery.rollouts import moves, store, targets
from tradewind.delivery.rollouts.advance import advance
from tradewind.delivery.rollouts.store import MOVES
from tradewind.delivery.rollouts.targets import Engagement
from tradewind.delivery.spec import ServiceRecord
from tradewind.delivery.values import Resolver
from tradewind.errors import Invalid
from tradewind.events.log import append, event
from tradewind.fleet import attendance, clusters
from tradewind.fleet.clusters import Cluster
from tradewind.fleet.selectors import matches
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction, in_batches
from tradewind.storage.views import View


class Consequences(View):
    rollouts: list[int] = []
    warnings: list[str] = []


def join(transaction: Transaction, cluster: Cluster, *, actor: str) -> list[str]:
    """Gives a new cluster its defaults, whatever is frozen. Returns warnings."""
    connection, wanted = transaction.connection, []
    defaults = _defaults(connection)
    if restores.has_happened(connection):  # it may have been in the fleet, after the backup
        transaction.update(clusters.clusters, [{"id": cluster.id, "unverified": True}])
    for record in catalog.records(connection):
        group = record.group_of(cluster.name, cluster.labels)
        if group and (name := defaults.get((record.name, group))):
            resolver = Resolver(record, catalog.version(connection, record.name, name))
            wanted.append((resolver, group, cluster))
    warnings = catch_up.install(transaction, wanted, "join", actor=actor)
    for resolver, _, _ in wanted:
        warnings += impact.note_if_behind(
            connection, resolver.record.name, resolver.version, cluster.labels
        )
    return warnings


def _defaults(connection: sa.Connection) -> dict[tuple[str, str], str]:
    rows = connection.execute(sa.select(tables.group_defaults))
    return {(row.service, row.group_name): row.history[-1] for row in rows if row.history}


def follow_labels(
    transaction: Transaction, cluster: Cluster, before: dict[str, str], *, actor: str
) -> Consequences:
    """Starts a rollout for each service that the new labels change. It never uninstalls."""
    connection, result = transaction.connection, Consequences()
    current, defaults = placements.of_cluster(connection, cluster.id), _defaults(connection)
    engaged = targets.engagements(connection, cluster.id)
    for record in catalog.records(connection):
        service, placement = record.name, current.get(record.name)
        mine = [one for one in engaged if one.service == service]
        group = record.group_of(cluster.name, cluster.labels)
        has_moved = group != record.group_of(cluster.name, before)
        if placement and has_moved:
            _regroup_one(transaction, placement, group)
            if placement.orphaned and placement.inputs:
                orphaned = event(
                    "placement.orphaned", actor=actor, service=service, cluster=cluster.name
                )
                append(transaction, orphaned)
                result.warnings.append(
                    f"{service} no longer matches and is left in place, orphaned"
                )
        if _is_leaving(placement, mine):
            continue
        names = {one.version for one in mine} | ({placement.version} if placement else set())
        default = defaults.get((service, group or ""))
        if default and revision_of(default) is not None:
            version = catalog.version(connection, service, default)
            result.warnings += impact.note_if_behind(connection, service, version, cluster.labels)
        differ = (
            _inputs_differ(connection, record, name, group, cluster, before)
            for name in names - {""}
            if group
        )
        guards = grants.compulsory(connection, record) if mine else []
        is_newly_guarded = any(
            matches(g.clusters, cluster.labels) > matches(g.clusters, before) for g in guards
        )
        if not (has_moved or is_newly_guarded or any(differ)):
            continue
        why = "it left the group" if has_moved else "its labels changed"
        targets.take_out(transaction, [one.rollout_id for one in mine], [cluster.id], "left", why)
        if group and (name := _destination(placement, mine, default, has_moved=has_moved)):
            move, warnings = moves.create(
                transaction, record, {group: (name, [cluster])}, "relabel", actor
            )
            result.warnings += warnings
            if move:
                advance(transaction, move)
                result.rollouts.append(move.id)
    return result


def _is_leaving(placement: Placement | None, engaged: list[Engagement]) -> bool:
    if placement and (placement.action in REMOVALS or placement.owed in REMOVALS):
        return True
    return any(one.kind in REMOVALS for one in engaged)


def _destination(
    placement: Placement | None, engaged: list[Engagement], default: str | None, *, has_moved: bool
) -> str | None:
    """Taken out of a rollout, a cluster is as one that joins during it: it gets the default."""
    if not placement or not placement.inputs:
        return default
    if placement.pinned:
        return placement.version
    was_on_its_way = placement.owed == "deploy" or any(one.cause in MOVES for one in engaged)
    if has_moved:
        return default
    return (default if was_on_its_way or placement.on_trial else None) or placement.version


def _inputs_differ(
    connection: sa.Connection,
    record: ServiceRecord,
    version: str,
    group: str,
    cluster: Cluster,
    before: dict[str, str],
) -> bool:
    resolver = Resolver(record, catalog.version(connection, record.name, version))

    def digest(labels: dict[str, str]) -> str | None:
        try:
            return resolver.resolve(group, cluster.name, labels).digest
        except Invalid:
            return None

    return digest(before) != digest(cluster.labels)


def _regroup_one(transaction: Transaction, placement: Placement, group: str | None) -> None:
    _put_in(placement, group)
    placements.save(transaction, [placement])
    _forget_old_groups_version(transaction, placement.service, [placement.cluster_id])


def regroup(transaction: Transaction, former: ServiceRecord, record: ServiceRecord) -> int:
    """Notes each cluster's group under a new record, and counts the changes. It moves none."""
    connection, renamed, moved = transaction.connection, former.renamed_in(record), []
    current = placements.of_service(connection, record.name)
    for cluster in clusters.active(connection):
        was, group = (r.group_of(cluster.name, cluster.labels) for r in (former, record))
        if group != renamed.get(was or "", was):
            moved.append(cluster.id)
        if placement := current.get(cluster.id):
            placement.placed_as = renamed.get(placement.placed_as, placement.placed_as)
            _put_in(placement, group)
    placements.save(transaction, current.values())
    _forget_old_groups_version(transaction, record.name, moved)
    if moved:
        deploys = store.advancing_deploys(connection, record.name)
        targets.take_out(transaction, deploys, moved, "left", "it left the group")
    return len(current.keys() & moved)


def _forget_old_groups_version(transaction: Transaction, service: str, moved: list[int]) -> None:
    table = tables.placements
    for ids in in_batches(moved):
        these = (table.c.service == service) & table.c.cluster_id.in_(ids)
        catch_up.cancel(transaction, these & (table.c.owed == "deploy"))


def _put_in(placement: Placement, group: str | None) -> None:
    placement.group_name, placement.orphaned = group or placement.group_name, group is None


def connect(transaction: Transaction, replica: str, versions: Mapping[int, str | None]) -> None:
    attendance.arrive(transaction, replica, versions)
    targets.wake_for(transaction, versions)
    for ids in in_batches(versions):
        catch_up.wake_if_owed(transaction, tables.placements.c.cluster_id.in_(ids))


def disconnect(transaction: Transaction, replica: str, ids: Collection[int]) -> None:
    targets.wake_for(transaction, attendance.leave(transaction, replica, ids))


def cut_off(transaction: Transaction, replica: str, ids: Collection[int] | None = None) -> None:
    targets.wake_for(transaction, attendance.cut_off(transaction, replica, ids))


def leave(transaction: Transaction, cluster: Cluster, *, actor: str) -> None:
    """Stops tracking an archived cluster. The cluster is not told, so it keeps what it runs."""
    left = placements.of_cluster(transaction.connection, cluster.id).values()
    events = (
        event(
            "placement.archived",
            actor=actor,
            service=p.service,
            cluster=cluster.name,
            running=p.running,
        )
        for p in left
    )
    append(transaction, *events)
    transaction.execute(
        tables.placements.delete().where(tables.placements.c.cluster_id == cluster.id)
    )
    ids = [one.rollout_id for one in targets.engagements(transaction.connection, cluster.id)]
    targets.take_out(transaction, ids, [cluster.id], "left", "the cluster was removed")
