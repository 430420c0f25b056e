"""Keeping each cluster on its groups' default versions as clusters come, change and go."""

import sqlalchemy as sa

from tradewind.delivery import catalog, placements, tables, targets
from tradewind.delivery.placements import Move, Placement
from tradewind.delivery.spec import ServiceRecord
from tradewind.delivery.values import Resolver
from tradewind.errors import Invalid
from tradewind.events.log import append, event
from tradewind.fleet import clusters
from tradewind.fleet.clusters import Cluster
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction

Wanted = tuple[Resolver, str, Cluster]  # a version, for this group, on this cluster


def follow_labels(
    transaction: Transaction, cluster: Cluster, before: dict[str, str] | None, *, actor: str
) -> list[str]:
    """Installs what matches a new or relabelled cluster, and never uninstalls. Returns warnings."""
    connection = transaction.connection
    current = placements.of_cluster(connection, cluster.id)
    defaults = {
        (row.service, row.group_name): row.history[-1]
        for row in connection.execute(sa.select(tables.group_defaults))
        if row.history
    }
    wanted: list[Wanted] = []
    regrouped = []
    for record in catalog.records(connection):
        group, placement = record.group_of(cluster.labels), current.get(record.name)
        has_moved = before is None or record.group_of(before) != group
        if has_moved and before is not None and not (placement and placement.action in REMOVALS):
            targets.skip(transaction, cluster.id, "it left the group", record.name)
            if placement:
                placement.rollout_id = None
        if placement and has_moved:
            regrouped.append(_put_in(placement, group))
        if group is None:
            continue
        name = defaults.get((record.name, group)) if has_moved else None
        if name:
            wanted.append(
                (Resolver(record, catalog.version(connection, record.name, name)), group, cluster)
            )
        elif placement and placement.action not in REMOVALS and before is not None:
            resolver = Resolver(record, catalog.version(connection, record.name, placement.version))
            if _inputs_differ(resolver, group, cluster, before):
                wanted.append((resolver, group, cluster))
    if before is not None:
        _skip_where_planned_for_old_labels(transaction, cluster, before)
    placements.save(transaction, regrouped)
    orphans = [placement.service for placement in regrouped if placement.orphaned]
    append(
        transaction,
        *(
            event("placement.orphaned", actor=actor, service=s, cluster=cluster.name)
            for s in orphans
        ),
    )
    notes = [f"{service} no longer matches and is left in place, orphaned" for service in orphans]
    return notes + _install(transaction, wanted, actor)


def _inputs_differ(
    resolver: Resolver, group: str, cluster: Cluster, before: dict[str, str]
) -> bool:
    def digest(labels: dict[str, str]) -> str | None:
        try:
            return resolver.resolve(group, cluster.name, labels).digest
        except Invalid:
            return None

    return digest(before) != digest(cluster.labels)


def _skip_where_planned_for_old_labels(
    transaction: Transaction, cluster: Cluster, before: dict[str, str]
) -> None:
    """Such a cluster catches up, with its new labels, once its wave has passed."""
    connection = transaction.connection
    for service, group, name in targets.queued(connection, cluster.id):
        resolver = Resolver(
            catalog.record(connection, service), catalog.version(connection, service, name)
        )
        if _inputs_differ(resolver, group, cluster, before):
            targets.skip(transaction, cluster.id, "its labels changed", service)


def catch_up(transaction: Transaction, service: str, group: str, name: str, *, since: int) -> None:
    """Gives a new default to the clusters that joined the group while rollout `since` ran."""
    connection = transaction.connection
    record, current = (
        catalog.record(connection, service),
        placements.of_service(connection, service),
    )
    late = [
        cluster
        for cluster in clusters.active(connection)
        if (cluster.id not in current or current[cluster.id].chosen_by < since)
        and record.group_of(cluster.labels) == group
    ]
    if late:
        resolver = Resolver(record, catalog.version(connection, service, name))
        _install(transaction, [(resolver, group, cluster) for cluster in late], "server")


def _install(transaction: Transaction, wanted: list[Wanted], actor: str) -> list[str]:
    keys = [(cluster.id, resolver.record.name) for resolver, _, cluster in wanted]
    current = placements.by_keys(transaction.connection, keys)
    moves, resolved, unresolved, events, warnings = [], [], [], [], []
    for resolver, group, cluster in wanted:
        service, name = resolver.record.name, resolver.version.name
        old = current.get((cluster.id, service))
        try:
            resolved.append(resolver.resolve(group, cluster.name, cluster.labels))
        except Invalid as error:
            warnings.append(f"{service} {name} cannot be deployed {error}")
            if not (old and old.inputs):  # what runs there stays as it is
                unresolved.append(
                    Placement(
                        service, cluster.id, group, version=name, state="failed", message=str(error)
                    )
                )
            continue
        if old and old.rollout_id:
            targets.skip(transaction, cluster.id, "its labels changed", service)
        moves.append(Move(service, cluster.id, group, name, resolved[-1].digest))
        events.append(
            event(
                "placement.followed",
                actor=actor,
                service=service,
                cluster=cluster.name,
                version=name,
            )
        )
    placements.store_inputs(transaction, resolved)
    placements.place(transaction, "deploy", moves)
    placements.save(transaction, unresolved)
    append(transaction, *events)
    return warnings


def regroup(transaction: Transaction, record: ServiceRecord) -> None:
    """Notes which group each placement is in under a new record. It moves none of them."""
    if current := placements.of_service(transaction.connection, record.name):
        members = (c for c in clusters.active(transaction.connection) if c.id in current)
        placements.save(
            transaction, [_put_in(current[c.id], record.group_of(c.labels)) for c in members]
        )


def _put_in(placement: Placement, group: str | None) -> Placement:
    placement.group_name, placement.orphaned = group or placement.group_name, group is None
    return placement


def leave(transaction: Transaction, cluster: Cluster, *, actor: str) -> None:
    """Stops tracking an archived cluster. The cluster is not told, so it keeps what it runs."""
    left = placements.of_cluster(transaction.connection, cluster.id).values()
    append(
        transaction,
        *(
            event(
                "placement.archived",
                actor=actor,
                service=p.service,
                cluster=cluster.name,
                running=p.running,
            )
            for p in left
        ),
    )
    transaction.execute(
        tables.placements.delete().where(tables.placements.c.cluster_id == cluster.id)
    )
    targets.skip(transaction, cluster.id, "the cluster was removed")
