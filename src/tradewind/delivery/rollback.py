"""Going back to the last good version."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import cache
from math import inf
from operator import itemgetter

import sqlalchemy as sa
from msgspec.structs import replace

from tradewind.access.callers import Caller
from tradewind.delivery import assignments, catalog, catch_up, commands, grants, placements, tables
from tradewind.delivery.commands import Deploy
from tradewind.delivery.editions import edition, last_named, name_of, revision_of
from tradewind.delivery.placements import Placement
from tradewind.delivery.rollouts import starting
from tradewind.delivery.rollouts.advance import advance
from tradewind.delivery.rollouts.plan import Plan, Stage, Wave
from tradewind.delivery.rollouts.store import Rollout
from tradewind.delivery.rollouts.targets import Target
from tradewind.delivery.scope import Scope
from tradewind.delivery.spec import ServiceRecord
from tradewind.delivery.values import Resolved, Resolver, digested
from tradewind.errors import Conflict, Invalid
from tradewind.fleet.clusters import Cluster
from tradewind.protocol.messages import ADOPTED
from tradewind.storage.database import Transaction

Histories = Mapping[str, list[str]]
# For a group and an edition, the last rollout that deployed it there.
Deployed = Mapping[tuple[str, str], float]


def plan(
    found: list[Placement], scope: Scope, defaults: Histories, deployed: Deployed
) -> dict[int, str]:
    """The version that each cluster returns to. Clusters that stay are left out."""
    if not scope.clusters:
        found = _on_newest_version(found, deployed)
    previous = {p.cluster_id: _previous(p, _groups_past(p, defaults)) for p in found}
    return {cluster_id: version for cluster_id, version in previous.items() if version}


def _changed_last(found: list[Placement]) -> list[Placement]:
    latest = max((placement.chosen_by for placement in found), default=0)
    groups = {placement.group_name for placement in found if placement.chosen_by == latest}
    return [placement for placement in found if placement.group_name in groups]


def _just_undone(found: list[Placement]) -> dict[str, int]:
    """The groups whose last change was an automatic rollback, each with that rollout."""
    undone = {}
    for name, group in _by_group(found).items():
        last = max(group, key=lambda placement: (placement.chosen_by, placement.why == "undo"))
        is_undo = last.why == "undo" and last.placed_by == last.chosen_by
        if is_undo and not any(placement.on_trial for placement in group):
            undone[name] = last.chosen_by
    return undone


def _on_newest_version(found: list[Placement], deployed: Deployed) -> list[Placement]:
    """Only they go back: one bad canary must not take the rest of its group with it."""

    def recency(placement: Placement) -> float:
        group, never = placement.group_name, -inf if placement.version == ADOPTED else inf
        if (group, placement.version) in deployed:
            return deployed[group, placement.version]
        # Such as one that went back to a version, but not to its config.
        alike = (
            (at, one)
            for at, one in deployed
            if (at, name_of(one)) == (group, name_of(placement.version))
        )
        return max((deployed[key] for key in alike), default=never)

    newest = []
    for group in _by_group(found).values():
        ranks = [(recency(placement), name_of(placement.version)) for placement in group]
        top = max(ranks, key=itemgetter(0))
        newest += [placement for placement, rank in zip(group, ranks, strict=True) if rank == top]
    return newest


def _groups_past(placement: Placement, defaults: Histories) -> list[str]:
    """What its group has had since it was orphaned was never meant, or approved, for it."""
    return [] if placement.orphaned else defaults.get(placement.group_name, [])


def _previous(placement: Placement, defaults: list[str]) -> str | None:
    version, is_back = placement.version, placement.action == "rollback"
    if is_back and version not in defaults:
        version = last_named(defaults, name_of(version)) or version
    earlier = defaults[: defaults.index(version)] if version in defaults else None
    # It may have been away for its group's config before this one.
    if earlier and name_of(earlier[-1]) == name_of(version):
        return earlier[-1]
    if own := [one for one in placement.good_versions if one != placement.version]:
        return own[-1]
    # A cluster that joined late has no past of its own, and takes its group's.
    if earlier is None and not is_back:
        earlier = defaults
    return earlier[-1] if earlier else None


def rollback(
    transaction: Transaction, service: str, scope: Scope, caller: Caller, *, to: str | None
) -> int:
    """All at once, whatever is frozen, and with no approval or check.

    Where a rollout has just rolled back by itself, there is nothing to do, and this is its id.
    """
    connection = transaction.connection
    record, found = commands.installed(transaction, service, scope, caller)
    if scope.clusters:
        commands.refuse_pinned(found)
    candidates = [p for _, p in found if scope.clusters or not (p.orphaned or p.pinned)]
    held = {p.cluster_id for p in candidates if p.held}
    if held and not to:
        name = next(cluster.name for cluster, _ in found if cluster.id in held)
        raise Conflict(
            f"{service} has changed on {name} since the backup; name a version with --to"
        )
    defaults = catalog.defaults(connection, service)
    if to and to != ADOPTED and not all(_as_it_worked(to, p, defaults) for p in candidates):
        # Or a rollback would be the way round every safeguard.
        groups = scope.groups or ([] if scope.clusters else list(_by_group(candidates)))
        asked = Deploy(version=to, groups=groups, clusters=scope.clusters)
        return commands.deploy(transaction, service, asked, caller)
    if to:
        chosen = {p.cluster_id: one for p in candidates if (one := _as_it_worked(to, p, defaults))}
    else:
        candidates = candidates if scope.groups or scope.clusters else _changed_last(candidates)
        undone = _just_undone(candidates)
        if undone and not (candidates := [p for p in candidates if p.group_name not in undone]):
            return max(undone.values())
        chosen = plan(candidates, scope, defaults, _deployed(connection, service))
    if not chosen:
        raise Conflict(f"{service} has no earlier good version to roll back to")

    moving = [(cluster, placement) for cluster, placement in found if cluster.id in chosen]
    planned = _targets(transaction, record, moving, chosen, way := Plan())
    way.stages[""] = Stage(timeout=max(record.timeout(t.group) for t in planned))
    way.waves.append(Wave(stage="", label="all", size=len(planned)))
    versions = {name_of(target.version) for target in planned}
    rollout = Rollout(
        plan=way,
        service=service,
        kind="rollback",
        version=versions.pop() if len(versions) == 1 else None,
        actor=caller.name,
    )
    chosen = {target.cluster.id: target.version for target in planned}
    starting.create(
        transaction, rollout, planned, () if scope.clusters else {t.group for t in planned}
    )
    going = _forget(transaction, service, chosen, is_named=bool(to))
    whole = {} if scope.clusters else _by_group(going)
    defaults = catalog.defaults(connection, service)  # the rollout that gave way may have set some
    compulsory = grants.compulsory(connection, record)
    for group, here in whole.items():
        history = defaults.get(group, [])
        if to or history[-1:] == [here[0].version]:
            [(name, _)] = Counter(chosen[placement.cluster_id] for placement in here).most_common(1)
            # At once, so that no cluster joins to the bad version meanwhile.
            after = _default_after(history, name, is_named=bool(to))
            if grants.guards(compulsory, record, group) and not set(after) <= set(history):
                after = history if to else history[:-1]  # nobody has approved it as a default
            history = after
            catalog.set_defaults(transaction, service, group, history)
            catch_up.redirect(
                transaction, service, group, next(reversed(history), None), by=rollout.id
            )
    advance(transaction, rollout)
    return rollout.id


def _as_it_worked(version: str, placement: Placement, defaults: Histories) -> str | None:
    """The last edition of it that worked there, or else in the group."""
    on_trial = placement.version if placement.on_trial else None
    own = last_named([one for one in placement.good_versions if one != on_trial], version)
    return own or last_named(_groups_past(placement, defaults), version)


def _targets(
    transaction: Transaction,
    record: ServiceRecord,
    moving: list[tuple[Cluster, Placement]],
    chosen: dict[int, str],
    way: Plan,
) -> list[Target]:
    """One cluster whose values fail must not keep the others from going back."""
    connection, failures = transaction.connection, []
    resolver = cache(lambda name: Resolver(record, catalog.version(connection, record.name, name)))
    is_ungranted = grants.why_ungranted(connection, record.name)
    planned, stored = [], []
    for cluster, placement in moving:
        try:
            name, resolved = _resolve(resolver, chosen[cluster.id], cluster, placement)
        except Invalid as error:
            failures.append(str(error))
            continue
        if is_ungranted or placement.orphaned:  # it keeps the rights that it has
            [had] = assignments.stored_inputs(connection, {str(placement.inputs)}).values()
            resolved = digested(replace(resolved.inputs, policy=had.policy))
        stored.append(resolved)
        planned.append(Target(cluster, 0, placement.group_name, name, resolved.digest))
    if not planned:
        raise Invalid(f"{record.name} cannot go back: {failures[0]}")
    for name in sorted({target.version for target in planned}):
        way.note_config(resolver(name).version)
    way.notes += [f"{len(failures)} cannot go back, as {failures[0]}."] if failures else []
    placements.store_inputs(transaction, stored)
    return planned


def _resolve(
    resolver: Callable[[str], Resolver], wanted: str, cluster: Cluster, placement: Placement
) -> tuple[str, Resolved]:
    """A cluster that joined later may have had no config then, and keeps the one that it has."""
    where = (placement.group_name, cluster.name, cluster.labels)
    try:
        return wanted, resolver(wanted).resolve(*where)
    except Invalid:
        other = edition(name_of(wanted), own := revision_of(placement.version))
        if own is None or other == placement.version:
            raise
        return other, resolver(other).resolve(*where)


def _forget(
    transaction: Transaction, service: str, chosen: dict[int, str], *, is_named: bool
) -> list[Placement]:
    """At once, so that even if this rollback fails, the next goes further back."""
    found = placements.by_keys(transaction.connection, [(one, service) for one in chosen]).values()
    for placement in found:
        good, target = placement.good_versions, chosen[placement.cluster_id]
        placement.owed = None
        if not is_named:
            placement.good_versions = catalog.rewound(good, target) if target in good else []
    placements.save(transaction, found)
    return list(found)


def _default_after(history: list[str], name: str, *, is_named: bool) -> list[str]:
    if name == ADOPTED:  # it exists only in the clusters that had it
        return []
    if name in history:
        return catalog.rewound(history, name)
    # What only some clusters ran was never the whole group's.
    return [*history[:-1], name] if is_named or len(history) < 2 else history[:-1]


def _by_group(found: list[Placement]) -> dict[str, list[Placement]]:
    groups = defaultdict(list)
    for placement in found:
        groups[placement.group_name].append(placement)
    return groups


def _deployed(connection: sa.Connection, service: str) -> Deployed:
    rows = connection.execute(sa.select(tables.deployments).filter_by(service=service))
    return {(row.group_name, row.version): row.rollout for row in rows}
