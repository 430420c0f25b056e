"""Adding, relabelling and removing a cluster, with all that follows for its services."""

from collections.abc import Mapping

from tradewind.delivery import membership
from tradewind.fleet import clusters
from tradewind.fleet.clusters import Cluster
from tradewind.storage.database import Transaction


def add(
    transaction: Transaction, name: str, labels: dict[str, str], *, actor: str, **about: str
) -> tuple[Cluster, list[str]]:
    """Also returns warnings. `about` goes on record."""
    cluster = clusters.add(transaction, name, labels, actor=actor, **about)
    return cluster, membership.join(transaction, cluster, actor=actor)


def relabel(
    transaction: Transaction, cluster: Cluster, changes: Mapping[str, str | None], *, actor: str
) -> membership.Consequences:
    after = clusters.relabel(transaction, cluster, changes, actor=actor)
    return membership.follow_labels(transaction, after, cluster.labels, actor=actor)


def remove(transaction: Transaction, cluster: Cluster, *, actor: str) -> None:
    membership.leave(transaction, cluster, actor=actor)
    clusters.archive(transaction, cluster, actor=actor)
