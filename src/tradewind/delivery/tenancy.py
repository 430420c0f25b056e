"""Where teams may keep objects that belong to no service, and when they may change them."""

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.delivery import admission, freezes, grants, reach
from tradewind.delivery.grants import Grant
from tradewind.errors import Conflict, Forbidden
from tradewind.fleet import selectors
from tradewind.fleet.clusters import Cluster
from tradewind.kube.objects import NAMESPACE, Ref


def require_cluster(connection: sa.Connection, caller: Caller, cluster: Cluster) -> list[Grant]:
    """Returns their grants on it."""
    found = [
        grant
        for grant in _grants(connection, caller)
        if grant.clusters and selectors.matches(grant.clusters, cluster.labels)
    ]
    if not (found or caller.admin):
        raise Forbidden(f"no grant of {_teams(caller)} has the cluster {cluster.name}")
    return found


def require_place(connection: sa.Connection, caller: Caller, cluster: Cluster, ref: Ref) -> None:
    if caller.admin:
        return
    found = require_cluster(connection, caller, cluster)
    lacks = f"no grant of {_teams(caller)} on {cluster.name} has"
    if not ref.namespace and not (found := [g for g in found if ref.kind in g.cluster_kinds]):
        raise Forbidden(f"{lacks} {ref.kind} in its `clusterKinds`")
    if namespace := ref.name if ref.group_kind == NAMESPACE else ref.namespace:
        if not any(reach.has_namespace(grant, namespace) for grant in found):
            raise Forbidden(f"{lacks} the namespace {namespace}")
        admission.check_neighbours(connection, namespace, caller, "an object")


def require_open(connection: sa.Connection, caller: Caller, cluster: Cluster, now: float) -> None:
    """Only a rollout can wait for an approval. A freeze that names services is about those."""
    if holds := freezes.covering(freezes.in_force(connection, now, ""), [cluster.labels]):
        raise Conflict(f"the cluster {cluster.name} is held by {holds[0]}")
    for grant in _grants(connection, caller):
        if grant.approval and selectors.matches(grant.approval.clusters, cluster.labels):
            raise Forbidden(
                f"the grant {grant.name} makes approval compulsory on {cluster.name}, and only a "
                "rollout can be approved; put the object in a service"
            )


def _grants(connection: sa.Connection, caller: Caller) -> list[Grant]:
    return [] if caller.admin else grants.of_teams(grants.load_all(connection), caller.principals)


def _teams(caller: Caller) -> str:
    return " or ".join(sorted(caller.principals))
