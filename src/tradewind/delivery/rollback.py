"""Going back to the last good version."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import inf

import sqlalchemy as sa

from tradewind.access.tokens import Caller
from tradewind.delivery import catalog, commands, placements, rollouts, tables
from tradewind.delivery.placements import Placement
from tradewind.delivery.scope import Scope
from tradewind.delivery.values import Resolver
from tradewind.errors import Conflict
from tradewind.fleet.clusters import Cluster
from tradewind.protocol.messages import ADOPTED
from tradewind.storage.database import Transaction

Histories = Mapping[str, list[str]]
# For a group and a version, the last rollout that deployed it there.
Deployed = Mapping[tuple[str, str], float]


def plan(
    found: list[Placement], scope: Scope, defaults: Histories, deployed: Deployed
) -> dict[int, str]:
    """The version that each cluster returns to. Clusters that stay are left out."""
    if not scope.clusters:
        found = _on_newest_version(found, deployed, every_group=bool(scope.groups))
    previous = {p.cluster_id: _previous(p, defaults.get(p.group_name, [])) for p in found}
    return {cluster_id: version for cluster_id, version in previous.items() if version}


def _on_newest_version(
    found: list[Placement], deployed: Deployed, *, every_group: bool
) -> list[Placement]:
    """Only they go back: one bad canary must not take the rest of its group with it."""

    def recency(placement: Placement) -> float:
        never = -inf if placement.version == ADOPTED else inf
        return deployed.get((placement.group_name, placement.version), never)

    latest = max((placement.chosen_by for placement in found), default=0)
    newest = []
    for group in _by_group(found).values():
        if every_group or any(placement.chosen_by == latest for placement in group):
            version = max(group, key=recency).version
            newest += [placement for placement in group if placement.version == version]
    return newest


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
    connection = transaction.connection
    record, found = commands.installed(transaction, service, scope, caller)
    candidates = [placement for _, placement in found if scope.clusters or not placement.orphaned]
    defaults = catalog.defaults(connection, service)
    if to:
        chosen = {
            p.cluster_id: to for p in candidates if to != ADOPTED or ADOPTED in p.good_versions
        }
    else:
        chosen = plan(candidates, scope, defaults, _deployed(connection, service, candidates))
    if not chosen:
        raise Conflict(f"{service} has no earlier good version to roll back to")

    by_version: dict[str, list[tuple[Cluster, str]]] = defaultdict(list)
    for cluster, placement in found:
        if cluster.id in chosen:
            by_version[chosen[cluster.id]].append((cluster, placement.group_name))
    moves = []
    for name, where in by_version.items():
        resolver = Resolver(record, catalog.version(connection, service, name))
        moves += commands.moves_to(transaction, resolver, where)

    moving = [placement for placement in candidates if placement.cluster_id in chosen]
    if not to:  # forgotten at once, so that even if this fails the next goes further back
        for placement in moving:
            good, target = placement.good_versions, chosen[placement.cluster_id]
            placement.good_versions = catalog.rewound(good, target) if target in good else []
        placements.save(transaction, moving)
    whole = {} if scope.clusters else _by_group(moving)
    for group, here in whole.items():
        history = defaults.get(group, [])
        if to or history[-1:] == [here[0].version]:
            [(name, _)] = Counter(chosen[placement.cluster_id] for placement in here).most_common(1)
            # At once, so that no cluster joins to the bad version meanwhile.
            catalog.set_defaults(
                transaction, service, group, _default_after(history, name, is_chosen=bool(to))
            )
    timeout = max(record.timeout(move.group_name) for move in moves)
    wave = rollouts.Wave(moves, timeout, default_for=tuple(whole) if to and to != ADOPTED else ())
    version = next(iter(by_version)) if len(by_version) == 1 else None
    return rollouts.start(
        transaction, service, "rollback", [wave], version=version, groups=whole, actor=caller.name
    )


def _default_after(history: list[str], name: str, *, is_chosen: bool) -> list[str]:
    if name == ADOPTED:  # it exists only in the clusters that had it
        return []
    # A version that the user chose becomes the default only once it has passed.
    return catalog.rewound(history, name) if name in history or is_chosen else [*history[:-1], name]


def _by_group(found: list[Placement]) -> dict[str, list[Placement]]:
    groups = defaultdict(list)
    for placement in found:
        groups[placement.group_name].append(placement)
    return groups


def _deployed(connection: sa.Connection, service: str, found: list[Placement]) -> Deployed:
    targets, past = tables.targets, tables.rollouts
    query = (
        sa.select(targets.c.group_name, past.c.version, sa.func.max(past.c.id))
        .join_from(past, targets)
        .where(past.c.service == service, past.c.kind.in_(["deploy", "redeploy"]))
        .where(past.c.version.in_({placement.version for placement in found}))
        .group_by(targets.c.group_name, past.c.version)
    )
    return {(group, version): last for group, version, last in connection.execute(query)}
