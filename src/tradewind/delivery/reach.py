"""Whether a service record stays within what has been granted. Pure."""

from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase

from tradewind.agent import HOME
from tradewind.delivery.grants import Grant
from tradewind.delivery.rules import Rule
from tradewind.delivery.spec import ServiceRecord
from tradewind.fleet.selectors import implies


def excess(
    record: ServiceRecord,
    *,
    records: Sequence[ServiceRecord],
    grants: Sequence[Grant],
    connections: Collection[str],
) -> str | None:
    """What goes beyond, if anything. `records` are ones that were allowed before.

    Selectors are compared as written, so the answer holds for clusters that are yet to join.
    """
    alike = [earlier for earlier in records if earlier.has(record.rights)]
    fitting, cause = _fitting(record, grants)
    for name, group in record.groups.items():
        if any(_was_reached(group, record, earlier) for earlier in alike):
            continue
        if not fitting:
            return (
                cause if not alike else f"the group {name} reaches further than before, and {cause}"
            )
        if not any(implies(group.clusters, str(grant.clusters)) for grant in fitting):
            allowed = " or ".join(f"`{grant.clusters}`" for grant in fitting)
            return f"the group {name} selects `{group.clusters}`, which is not within {allowed}"
    known = [check for earlier in records for check in _checks(earlier).items()]
    for check in _checks(record).items():
        if check[1] not in connections and check not in known:
            return f"the team is not among the `users` of a connection named {check[1]}"
    return None


def _fitting(record: ServiceRecord, grants: Sequence[Grant]) -> tuple[list[Grant], str]:
    """The grants that allow all but perhaps its clusters or, with none, why."""
    if record.cluster_wide:
        return [], "only an administrator grants `clusterWide`"
    if record.adopt and record.cluster_kinds:
        return [], "only an administrator grants `adopt` together with `clusterKinds`"
    if not (found := [grant for grant in grants if has_namespace(grant, record.namespace)]):
        return [], f"no grant of the team has the namespace {record.namespace}"
    found = [grant for grant in found if any(fnmatchcase(record.name, p) for p in grant.services)]
    if not found:
        return [], f"no grant of the team has both that namespace and the name {record.name}"
    found = [grant for grant in found if set(record.cluster_kinds) <= set(grant.cluster_kinds)]
    kinds = ", ".join(record.cluster_kinds)
    return found, f"no grant of the team has both that namespace and the kinds {kinds}"


def has_namespace(grant: Grant, namespace: str) -> bool:
    if namespace.startswith("kube-") or namespace == HOME:  # no pattern is meant for these
        return namespace in grant.namespaces
    return any(fnmatchcase(namespace, pattern) for pattern in grant.namespaces)


def _was_reached(group: Rule, record: ServiceRecord, earlier: ServiceRecord) -> bool:
    if group.percent is not None and _has_no_larger_shares(record, earlier):
        return True
    return any(old.percent is None and _is_within(group, old) for old in earlier.groups.values())


def _has_no_larger_shares(record: ServiceRecord, earlier: ServiceRecord) -> bool:
    """Shares lie side by side and add up, so each of the old ones answers for one of the new."""
    left = [group for group in earlier.groups.values() if group.percent is not None]
    for new in (group for group in record.groups.values() if group.percent is not None):
        fits = (
            old for old in left if (new.percent or 0) <= (old.percent or 0) and _is_within(new, old)
        )
        if not (old := next(fits, None)):
            return False
        left.remove(old)
    return True


def _is_within(new: Rule, old: Rule) -> bool:
    return old.where in (None, new.where) and implies(new.clusters, old.clusters)


def _checks(record: ServiceRecord) -> Mapping[str, str]:
    """The connection of each check that has one, by all that the check would send there."""
    checks = (check for group in record.groups.values() for check in group.rollout.checks)
    return {f"{c.type} {c.settings}": c.connection for c in checks if c.connection}
