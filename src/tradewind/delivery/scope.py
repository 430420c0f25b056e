"""Which clusters a command is about."""

import sqlalchemy as sa

from tradewind.delivery import placements
from tradewind.delivery.placements import Placement
from tradewind.delivery.spec import ServiceRecord
from tradewind.documents.models import Document
from tradewind.errors import Conflict, Invalid
from tradewind.fleet import clusters
from tradewind.fleet.clusters import Cluster


class Scope(Document):
    """With neither field, the whole service."""

    groups: list[str] = []
    clusters: list[str] = []


def members(
    connection: sa.Connection, record: ServiceRecord, scope: Scope
) -> dict[str, list[Cluster]]:
    """The clusters that the selectors pick now, by group and in the groups' order."""
    record.check_groups(scope.groups)
    found: dict[str, list[Cluster]] = {g: [] for g in record.groups if g in (scope.groups or [g])}
    named = [clusters.find(connection, name) for name in sorted(set(scope.clusters))]
    selectors = (record.groups[group].clusters for group in found)
    for cluster in named or clusters.active(connection, *selectors):
        if (group := record.group_of(cluster.name, cluster.labels)) in found:
            found[str(group)].append(cluster)
        elif named:
            instead = f"it belongs to {group}" if group else "no group selects it"
            raise Invalid(
                f"the cluster {cluster.name} is not in the group {' or '.join(found)}: {instead}"
            )
    return {group: chosen for group, chosen in found.items() if chosen or not named}


def placed(
    connection: sa.Connection, record: ServiceRecord, scope: Scope
) -> list[tuple[Cluster, Placement]]:
    """The clusters that have the service, whether or not a group still selects them."""
    current = placements.of_service(connection, record.name)
    former = {placement.group_name for placement in current.values()}
    record.check_groups(name for name in scope.groups if name not in former)
    named = [clusters.find(connection, name) for name in sorted(set(scope.clusters))]
    found = []
    for cluster in named or clusters.active(connection):
        placement = current.get(cluster.id)
        if placement and placement.group_name in (scope.groups or [placement.group_name]):
            found.append((cluster, placement))
        elif named:
            within = f" in the group {' or '.join(scope.groups)}" if placement else ""
            raise Conflict(f"{record.name} is not deployed to {cluster.name}{within}")
    return found
