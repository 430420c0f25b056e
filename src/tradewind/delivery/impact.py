"""Which services and clusters a config revision would change."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cache

import sqlalchemy as sa

from tradewind.config.references import Key, is_read
from tradewind.config.tree import Revision, is_same
from tradewind.delivery import catalog, tables
from tradewind.delivery.values import Resolver, Version
from tradewind.documents.expressions import uses
from tradewind.errors import Invalid
from tradewind.fleet import clusters
from tradewind.fleet.clusters import Cluster
from tradewind.protocol.messages import REMOVALS, encode
from tradewind.storage.views import View

_table = tables.placements
_CONFIGURED = sa.select(*_table.c["service", "version", "group_name", "cluster_id"]).where(
    _table.c.version.contains("@"),
    _table.c.action.not_in(REMOVALS),
    ~_table.c.pinned,
    ~_table.c.orphaned,
)


class Behind(View):
    """A service whose values the new config changes, and where."""

    service: str
    groups: list[str] = []
    clusters: list[str] = []
    # Why its values would fail, on one of them.
    error: str | None = None


def behind(
    connection: sa.Connection,
    new: Revision,
    *,
    keys: Collection[Key] = (),
    service: str | None = None,
) -> list[Behind]:
    """With `keys`, only the services that read one of those."""
    fleet = {cluster.id: cluster for cluster in clusters.active(connection)}

    @cache
    def difference(old: Revision, read: frozenset[Key], cluster_id: int) -> bytes | None:
        return _difference(old, new, read, fleet[cluster_id].labels)

    placed, found = defaultdict(list), dict[str, Behind]()
    query = _CONFIGURED.where(_table.c.service == service) if service else _CONFIGURED
    for name, edition, group, cluster_id in connection.execute(query).all():
        if cluster_id in fleet:
            placed[name, edition].append((group, fleet[cluster_id]))
    for (name, edition), here in sorted(placed.items()):
        version = catalog.version(connection, name, edition)
        if not _is_outdated(version, new) or not any(
            is_read(k, version.reads) for k in keys or version.reads
        ):
            continue
        is_individual = any(uses(text, "cluster") for text in version.all_expressions)
        cohorts = defaultdict(list)
        for group, cluster in here:
            if change := difference(version.config, version.reads, cluster.id):
                is_alone = is_individual or group not in version.groups
                cohorts[group, change, is_alone and cluster.id].append(cluster)
        record = catalog.record(connection, name)
        resolvers = Resolver(record, version), Resolver(record, replace(version, config=new))
        for (group, _, _), alike in cohorts.items():
            before, after = (_outcome(resolver, group, alike[0]) for resolver in resolvers)
            if str(before) != str(after):
                entry = found.setdefault(name, Behind(service=name))
                entry.clusters += [cluster.name for cluster in alike]
                entry.groups += [group] * (group not in entry.groups)
                entry.error = str(after) if isinstance(after, Invalid) else entry.error
    for entry in found.values():
        entry.clusters.sort()
    return list(found.values())


def may_differ(version: Version, new: Revision, labels: Mapping[str, str]) -> bool:
    """Whether a key that it reads has another value now, for a cluster with these labels."""
    old = version.config
    return bool(old and _is_outdated(version, new) and _difference(old, new, version.reads, labels))


def _is_outdated(version: Version, new: Revision) -> bool:
    return bool(version.config and new.last_change(version.reads) > version.config.number)


def _difference(
    old: Revision, new: Revision, read: Collection[Key], labels: Mapping[str, str]
) -> bytes | None:
    """None if there is none. Clusters with the same one fare alike, whatever their secrets are."""
    try:
        before, after = (
            one.tree.values(one.tree.relevant(labels, read), read) for one in (old, new)
        )
    except Invalid:
        return encode(labels)
    if is_same(before, after):
        return None
    secrets = {
        name: (secret_id == before["secrets"].get(name), new.audiences[secret_id])
        for name, secret_id in after["secrets"].items()
    }
    return encode([before["config"], after["config"], secrets])


def _outcome(resolver: Resolver, group: str, cluster: Cluster) -> str | Invalid:
    try:
        return resolver.resolve(group, cluster.name, cluster.labels).digest
    except Invalid as error:
        return error
