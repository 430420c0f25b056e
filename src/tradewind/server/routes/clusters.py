from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Body, Path
from pydantic import BaseModel

from tradewind.delivery import enrolment, membership
from tradewind.documents import durations
from tradewind.documents.fields import Duration
from tradewind.documents.models import Document
from tradewind.errors import Invalid, Unavailable
from tradewind.fleet import clusters, joining
from tradewind.fleet.clusters import Cluster, ClusterView
from tradewind.server.context import Call, Paged
from tradewind.server.rules import needs
from tradewind.storage.database import Transaction

router = APIRouter(prefix="/clusters", tags=["clusters"])
Name = Annotated[str, Path(alias="cluster")]


class Access(Document):
    """A kubeconfig makes the cluster agentless. Without one, it gets a join token."""

    kubeconfig: dict[str, Any] | None = None
    expires: Duration = "24h"


class NewCluster(Access):
    name: str
    labels: dict[str, str] = {}


class Enrolled(BaseModel):
    name: str
    join_token: str | None
    warnings: list[str] = []


class Relabelled(membership.Consequences, ClusterView):
    pass


@router.get("", **needs("viewer", "list clusters"))
def list_clusters(
    call: Call, page: Paged, selector: str = "*", archived: bool = False, online: bool | None = None
) -> list[ClusterView]:
    with call.database.read() as connection:
        return clusters.search(connection, selector, page, archived=archived, online=online)


@router.post("", status_code=201, **needs("administrator", "add a cluster"))
async def add_cluster(call: Call, new: NewCluster) -> Enrolled:
    enrol = await _enroller(call, new)

    def add(transaction: Transaction) -> Enrolled:
        cluster, warnings = enrolment.add(transaction, new.name, new.labels, actor=call.caller.name)
        enrolled = enrol(transaction, cluster)
        enrolled.warnings = warnings
        return enrolled

    return await call.change(add)


@router.get("/{cluster}", **needs("viewer", "show a cluster"))
def show_cluster(call: Call, name: Name) -> ClusterView:
    with call.database.read() as connection:
        return clusters.show(connection, name)


@router.post("/{cluster}/access", **needs("administrator", "change how a cluster connects"))
async def renew_access(call: Call, name: Name, access: Access) -> Enrolled:
    enrol = await _enroller(call, access)
    return await call.change(lambda db: enrol(db, clusters.find(db.connection, name)))


@router.patch("/{cluster}/labels", **needs("administrator", "set a cluster's labels"))
def label_cluster(
    call: Call, name: Name, changes: Annotated[dict[str, str | None], Body()]
) -> Relabelled:
    """Sets labels. A null value removes one."""
    with call.write() as transaction:
        cluster = clusters.find(transaction.connection, name)
        followed = enrolment.relabel(transaction, cluster, changes, actor=call.caller.name)
        return Relabelled(**dict(clusters.show(transaction.connection, name)), **dict(followed))


@router.delete("/{cluster}", status_code=204, **needs("administrator", "remove a cluster"))
def remove_cluster(call: Call, name: Name) -> None:
    """Archives the cluster. Nothing is uninstalled."""
    with call.write() as transaction:
        cluster = clusters.find(transaction.connection, name)
        enrolment.remove(transaction, cluster, actor=call.caller.name)


async def _enroller(call: Call, access: Access) -> Callable[[Transaction, Cluster], Enrolled]:
    """A kubeconfig is tried first, since no transaction may wait for a cluster."""
    actor, reached = call.caller.name, None
    if access.kubeconfig is not None:
        try:
            reached = await joining.reach(access.kubeconfig, call.server.allowed_commands)
        except Unavailable as error:  # or it would read as if this server were
            raise Invalid(str(error)) from None

    def enrol(transaction: Transaction, cluster: Cluster) -> Enrolled:
        if reached:
            joining.set_kubeconfig(transaction, cluster, reached, key=call.server.key, actor=actor)
            return Enrolled(name=cluster.name, join_token=None)
        token = joining.issue_token(
            transaction, cluster, durations.seconds(access.expires), actor=actor
        )
        return Enrolled(name=cluster.name, join_token=token)

    return enrol
