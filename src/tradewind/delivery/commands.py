"""What users ask of a service: deploy, restart, remove, suspend and resume."""

from collections.abc import Iterable

from tradewind.access.tokens import Caller
from tradewind.delivery import catalog, placements, rollouts, tables, targets
from tradewind.delivery.placements import Kind, Move, Placement, Reassigned
from tradewind.delivery.progress import UNDER_WAY
from tradewind.delivery.rollouts import Wave
from tradewind.delivery.scope import Scope, members, placed
from tradewind.delivery.spec import ServiceRecord
from tradewind.delivery.values import Resolver
from tradewind.errors import Conflict, Invalid
from tradewind.events.log import append, event
from tradewind.fleet.clusters import Cluster
from tradewind.protocol.messages import ADOPTED, REMOVALS, Removal
from tradewind.storage.database import Transaction


def authorize(caller: Caller, record: ServiceRecord, groups: Iterable[str]) -> None:
    for group in set(groups) or record.groups:
        caller.require_among(record.may_deploy(group), f"act on {record.name} in the group {group}")


def deploy(
    transaction: Transaction,
    service: str,
    version: str,
    scope: Scope,
    caller: Caller,
    *,
    all_groups: bool = False,
    again: bool = False,
) -> int:
    """One wave for each group, in the groups' order."""
    record = catalog.record(transaction.connection, service)
    if all_groups and scope.groups:
        raise Invalid("give either --group or --all-groups")
    if len(record.groups) > 1 and not (all_groups or scope.groups or scope.clusters):
        groups = ", ".join(record.groups)
        raise Invalid(
            f"{service} has the groups {groups}; choose with --group, or give --all-groups"
        )
    if version == ADOPTED:
        raise Invalid(f"{ADOPTED} can only be rolled back to")
    resolver = Resolver(record, catalog.version(transaction.connection, service, version))
    chosen = members(transaction.connection, record, scope)
    authorize(caller, record, chosen)
    whole = [] if scope.clusters else list(chosen)
    waves = [
        Wave(
            moves_to(transaction, resolver, [(cluster, group) for cluster in clusters]),
            record.timeout(group),
            default_for=(group,) if whole else (),
        )
        for group, clusters in chosen.items()
    ]
    kind: Kind = "redeploy" if again else "deploy"
    return rollouts.start(
        transaction, service, kind, waves, version=version, groups=whole, actor=caller.name
    )


def moves_to(
    transaction: Transaction, resolver: Resolver, where: list[tuple[Cluster, str]]
) -> list[Move]:
    resolved = [resolver.resolve(group, cluster.name, cluster.labels) for cluster, group in where]
    placements.store_inputs(transaction, resolved)
    service, version = resolver.record.name, resolver.version.name
    return [
        Move(service, cluster.id, group, version, inputs.digest)
        for (cluster, group), inputs in zip(where, resolved, strict=True)
    ]


def restart(transaction: Transaction, service: str, scope: Scope, caller: Caller) -> int:
    record, found = installed(transaction, service, scope, caller)
    if held := [cluster.name for cluster, placement in found if placement.suspended]:
        raise Conflict(f"{service} is suspended on {held[0]}; resume it first")
    wave = _in_place(record, [placement for _, placement in found])
    return rollouts.start(transaction, service, "restart", [wave], actor=caller.name)


def remove(
    transaction: Transaction,
    service: str,
    scope: Scope,
    caller: Caller,
    *,
    how: Removal = "remove",
) -> int:
    record = catalog.record(transaction.connection, service)
    found = [placement for _, placement in placed(transaction.connection, record, scope)]
    defaults = catalog.defaults(transaction.connection, service)
    whole = [] if scope.clusters else scope.groups or list({*record.groups, *defaults})
    authorize(caller, record, [*whole, *(placement.group_name for placement in found)])
    for group in whole:  # or the next cluster to join would get it
        catalog.set_defaults(transaction, service, group, [])
    table = tables.placements
    for never_sent in (placement for placement in found if not placement.inputs):
        gone = (table.c.service == service) & (table.c.cluster_id == never_sent.cluster_id)
        transaction.execute(table.delete().where(gone))
    wave = _in_place(record, [placement for placement in found if placement.inputs])
    return rollouts.start(transaction, service, how, [wave], groups=whole, actor=caller.name)


def set_suspended(
    transaction: Transaction, service: str, scope: Scope, caller: Caller, *, suspended: bool
) -> list[str]:
    """Returns the names of the clusters."""
    _, found = installed(transaction, service, scope, caller)
    changed = [(cluster, p) for cluster, p in found if p.suspended != suspended]
    news = []
    for cluster, placement in changed:
        placement.suspended, placement.revision = suspended, placement.revision + 1
        transaction.signals.add(Reassigned(cluster.id, service))
        if placement.state in UNDER_WAY:
            state = "suspended" if suspended else "pending" if cluster.online else "offline"
            news.append(targets.News(placement.rollout_id, cluster.id, state, ""))
    placements.save(transaction, [placement for _, placement in changed])
    targets.update(transaction, news)
    kind = "placement.suspended" if suspended else "placement.resumed"
    append(
        transaction,
        *(event(kind, actor=caller.name, service=service, cluster=c.name) for c, _ in changed),
    )
    return [cluster.name for cluster, _ in found]


def installed(
    transaction: Transaction, service: str, scope: Scope, caller: Caller
) -> tuple[ServiceRecord, list[tuple[Cluster, Placement]]]:
    record = catalog.record(transaction.connection, service)
    found = placed(transaction.connection, record, scope)
    found = [(cluster, p) for cluster, p in found if p.inputs and p.action not in REMOVALS]
    authorize(caller, record, (placement.group_name for _, placement in found))
    if not found:
        raise Conflict(f"{service} is not deployed there, or is being removed")
    return record, found


def _in_place(record: ServiceRecord, found: list[Placement]) -> Wave:
    moves = [Move(p.service, p.cluster_id, p.group_name, p.version, p.inputs) for p in found]
    return Wave(moves, max((record.timeout(move.group_name) for move in moves), default=0))
