"""Which clusters new config would change, and rolling it out under the versions that they have."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.config import revisions
from tradewind.config.references import Key, is_read
from tradewind.config.revisions import Revision
from tradewind.config.tree import is_same
from tradewind.delivery import catalog, commands, grants, placements, tables
from tradewind.delivery.commands import Change
from tradewind.delivery.editions import name_of, revision_of
from tradewind.delivery.placements import Placement
from tradewind.delivery.rollouts import store
from tradewind.delivery.rollouts.advance import advance
from tradewind.delivery.rollouts.planning import Planner
from tradewind.delivery.rollouts.store import MOVES
from tradewind.delivery.scope import members
from tradewind.delivery.values import Resolver, Version
from tradewind.errors import Conflict, Invalid
from tradewind.fleet import clusters
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction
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
    placed, found = defaultdict(list), dict[str, Behind]()
    query = _CONFIGURED.where(_table.c.service == service) if service else _CONFIGURED
    for name, edition, group, cluster_id in connection.execute(query):
        if cluster := fleet.get(cluster_id):
            placed[name, edition].append((group, cluster))
    for (name, edition), here in sorted(placed.items()):
        record, version = (
            catalog.record(connection, name),
            catalog.version(connection, name, edition),
        )
        if keys and not any(is_read(key, version.reads) for key in keys):
            continue
        if new.last_change(version.reads) <= (revision_of(edition) or 0):
            continue
        before, after = Resolver(record, version), Resolver(record, replace(version, config=new))
        for group, cluster in here:
            old, outcome = (_outcome(one, group, cluster) for one in (before, after))
            if str(old) != str(outcome):
                entry = found.setdefault(name, Behind(service=name))
                entry.clusters.append(cluster.name)
                entry.groups += [group] * (group not in entry.groups)
                entry.error = str(outcome) if isinstance(outcome, Invalid) else entry.error
    for entry in found.values():
        entry.clusters.sort()
    return list(found.values())


def _outcome(resolver: Resolver, group: str, cluster: clusters.Cluster) -> str | Invalid:
    try:
        return resolver.resolve(group, cluster.name, cluster.labels).digest
    except Invalid as error:
        return error


def may_differ(version: Version, new: Revision, labels: Mapping[str, str]) -> bool:
    """Whether a key that it reads has another value now, for a cluster with these labels."""
    if not version.config or new.last_change(version.reads) <= version.config.number:
        return False
    try:
        trees = (version.config.tree, new.tree)
        return not is_same(*(tree.values(tree.applying(labels), version.reads) for tree in trees))
    except Invalid:
        return True


def deploy(transaction: Transaction, service: str, asked: Change, caller: Caller) -> int:
    """Each group in turn gets its own default version again, with the present config."""
    connection = transaction.connection
    record, current = (
        catalog.record(connection, service),
        placements.of_service(connection, service),
    )
    if asked.clusters:
        raise Invalid("config goes to whole groups; for one cluster, deploy its version there")
    defaults = {g: h[-1] for g, h in catalog.defaults(connection, service).items() if h}
    changing = behind(connection, revisions.load(connection), service=service)
    wanted = asked.groups or [group for entry in changing for group in entry.groups] or defaults
    chosen = {
        g: c for g, c in members(connection, record, asked).items() if g in wanted and g in defaults
    }
    commands.authorize(caller, record, chosen)
    if not chosen:
        raise Conflict(f"{service} has no default version there; deploy one to the whole group")
    for other in store.open_for(connection, service):  # it would be replaced by an older version
        if other.cause not in (*MOVES, "config"):
            raise Conflict(
                f"rollout {other.id} of {service} is {other.state}; afterwards, "
                f"run `tradewind config deploy {service}`"
            )
    planner = Planner(record, current, compulsory=grants.compulsory(connection, record))
    for group, here in chosen.items():
        version = catalog.with_present_config(connection, service, name_of(defaults[group]))
        elsewhere = {c.id for c in here if not _follows(current.get(c.id), version.name)}
        is_default = version.edition == defaults[group]
        planner.deploy(
            group, Resolver(record, version), here, is_default=is_default, skipped=elsewhere
        )
    rollout = commands.put_on_record(
        transaction, planner, asked, caller, kind="deploy", cause="config"
    )
    advance(transaction, rollout)
    return rollout.id


def _follows(placement: Placement | None, version: str) -> bool:
    """New config installs nothing, and changes no cluster's version."""
    if not placement or (placement.owed or placement.action) in REMOVALS:
        return False
    return (
        name_of(placement.owed_version if placement.owed == "deploy" else placement.version)
        == version
    )
