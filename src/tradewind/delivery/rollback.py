"""Going back to the last good version."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from tradewind.access.tokens import Caller
from tradewind.delivery import catalog, commands, rollouts
from tradewind.delivery.placements import Placement
from tradewind.delivery.scope import Scope
from tradewind.delivery.values import Resolver
from tradewind.errors import Conflict
from tradewind.fleet.clusters import Cluster
from tradewind.protocol.messages import ADOPTED
from tradewind.storage.database import Transaction


def plan(
    found: list[Placement], scope: Scope, defaults: Mapping[str, list[str]], to: str | None
) -> dict[int, str]:
    """The version that each cluster returns to. Clusters that stay are left out."""
    if to:
        return {p.cluster_id: to for p in found if to != ADOPTED or ADOPTED in p.good_versions}
    if not scope.clusters:
        found = _last_changed(found, named_groups=bool(scope.groups))
    previous = {p.cluster_id: _previous(p, defaults.get(p.group_name, [])) for p in found}
    return {cluster_id: version for cluster_id, version in previous.items() if version}


def _last_changed(found: list[Placement], *, named_groups: bool) -> list[Placement]:
    """Undo the latest change only: one bad canary must not take the rest of its group back."""
    latest = max(placement.chosen_by for placement in found)
    by_group = defaultdict(list)
    for placement in found:
        by_group[placement.group_name].append(placement)
    changed = []
    for group in by_group.values():
        last = max(placement.chosen_by for placement in group)
        if named_groups or last == latest:
            versions = {placement.version for placement in group if placement.chosen_by == last}
            changed += [placement for placement in group if placement.version in versions]
    return changed


def _previous(placement: Placement, defaults: list[str]) -> str | None:
    if own := [version for version in placement.good_versions if version != placement.version]:
        return own[-1]
    # A cluster that joined late has no past of its own, and takes its group's.
    if placement.version in defaults:
        defaults = defaults[: defaults.index(placement.version)]
    elif placement.action == "rollback":
        return None
    return defaults[-1] if defaults else None


def rollback(
    transaction: Transaction, service: str, scope: Scope, caller: Caller, *, to: str | None
) -> int:
    record, found = commands.installed(transaction, service, scope, caller)
    found = [(cluster, p) for cluster, p in found if scope.clusters or not p.orphaned]
    defaults = catalog.defaults(transaction.connection, service)
    chosen = plan([placement for _, placement in found], scope, defaults, to) if found else {}
    if not chosen:
        raise Conflict(f"{service} has no earlier good version to roll back to")
    moving = [(cluster, placement) for cluster, placement in found if cluster.id in chosen]
    by_version: dict[str, list[tuple[Cluster, str]]] = defaultdict(list)
    for cluster, placement in moving:
        by_version[chosen[cluster.id]].append((cluster, placement.group_name))
    moves = []
    for name, where in by_version.items():
        resolver = Resolver(record, catalog.version(transaction.connection, service, name))
        moves += commands.moves_to(transaction, resolver, where)

    whole = set() if scope.clusters else {placement.group_name for _, placement in moving}
    for group in whole:  # at once, so that no cluster joins to the bad version meanwhile
        here = [placement for _, placement in moving if placement.group_name == group]
        history = defaults.get(group, [])
        if to or (history and history[-1] in {placement.version for placement in here}):
            [(name, _)] = Counter(chosen[placement.cluster_id] for placement in here).most_common(1)
            history = catalog.rewound(history, name) if name in history else [*history[:-1], name]
            catalog.set_defaults(transaction, service, group, [v for v in history if v != ADOPTED])
    wave = rollouts.Wave(moves, max(record.timeout(move.group_name) for move in moves))
    version = next(iter(by_version)) if len(by_version) == 1 else None
    return rollouts.start(
        transaction, service, "rollback", [wave], version=version, groups=whole, actor=caller.name
    )
