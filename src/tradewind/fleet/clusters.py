"""The clusters of the fleet."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from tradewind.errors import Conflict, Invalid, NotFound, near_miss
from tradewind.events.log import append, event
from tradewind.fleet import selectors
from tradewind.storage.database import Id, Transaction, in_batches, metadata
from tradewind.storage.keys import ENCRYPTED
from tradewind.storage.views import Time, View

clusters = sa.Table(
    "clusters",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("labels", sa.JSON, nullable=False),
    # The UID of its kube-system namespace, which tells one real cluster from another.
    sa.Column("uid", sa.Text, unique=True),
    sa.Column("credential_hash", sa.Text, unique=True),
    # The age key that its agent made when it joined. A stolen credential cannot replace it.
    sa.Column("public_key", sa.Text),
    sa.Column("kubeconfig", sa.LargeBinary, info=ENCRYPTED),  # only for agentless clusters
    sa.Column("online", sa.Boolean, nullable=False),
    sa.Column("online_changed_at", sa.Double),
    sa.Column("created_at", sa.Double, nullable=False),
    sa.Column("archived_at", sa.Double),
)
IS_ACTIVE = clusters.c.archived_at.is_(None)
sa.Index(None, clusters.c.name, unique=True, sqlite_where=IS_ACTIVE, postgresql_where=IS_ACTIVE)


class Cluster(NamedTuple):
    id: int
    name: str
    labels: dict[str, str]
    online: bool


class ClusterView(View):
    name: str
    labels: dict[str, str]
    online: bool
    online_changed_at: Time | None
    agentless: bool
    created_at: Time
    archived_at: Time | None


@dataclass(frozen=True)
class AccessChanged:
    """The cluster's connection, if it has one, was made with what is no longer valid."""

    cluster_id: int


_ACTIVE = sa.select(*(clusters.c[name] for name in Cluster._fields)).where(IS_ACTIVE)
_SHOWN = sa.select(
    *(clusters.c[name] for name in ClusterView.model_fields if name != "agentless"),
    clusters.c.kubeconfig.is_not(None).label("agentless"),
).order_by(clusters.c.name, clusters.c.id)


def active(connection: sa.Connection) -> list[Cluster]:
    return sorted((Cluster(*row) for row in connection.execute(_ACTIVE)), key=lambda c: c.name)


def find(connection: sa.Connection, name: str) -> Cluster:
    if row := connection.execute(_ACTIVE.where(clusters.c.name == name)).first():
        return Cluster(*row)
    known = (cluster.name for cluster in active(connection))
    raise NotFound(f"no cluster named {name}{near_miss(name, known)}")


def show(connection: sa.Connection, name: str) -> ClusterView:
    query = _SHOWN.where(clusters.c.id == find(connection, name).id)
    return ClusterView.model_validate(connection.execute(query).one())


def search(connection: sa.Connection, selector: str, *, archived: bool) -> list[ClusterView]:
    selectors.parse(selector)
    rows = connection.execute(_SHOWN.where(~IS_ACTIVE if archived else IS_ACTIVE))
    return [
        ClusterView.model_validate(row) for row in rows if selectors.matches(selector, row.labels)
    ]


def add(transaction: Transaction, name: str, labels: dict[str, str], *, actor: str) -> Cluster:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name):
        raise Invalid(
            f"the cluster name {name!r} must be 1 to 100 letters, digits, '.', '_' or '-'"
        )
    selectors.check_labels(labels)
    if transaction.execute(_ACTIVE.where(clusters.c.name == name)).first():
        raise Conflict(f"a cluster named {name} exists")
    row = {"name": name, "labels": labels, "online": False, "created_at": transaction.now}
    cluster_id = transaction.execute(clusters.insert().returning(clusters.c.id), row).scalar_one()
    append(transaction, event("cluster.added", actor=actor, cluster=name, after=labels))
    return Cluster(cluster_id, name, labels, online=False)


def relabel(
    transaction: Transaction, cluster: Cluster, changes: Mapping[str, str | None], *, actor: str
) -> Cluster:
    """A value of None removes the label."""
    labels = {
        key: value for key, value in {**cluster.labels, **changes}.items() if value is not None
    }
    selectors.check_labels(labels)
    if labels != cluster.labels:
        transaction.execute(
            clusters.update().where(clusters.c.id == cluster.id), {"labels": labels}
        )
        change = event(
            "cluster.relabelled",
            actor=actor,
            cluster=cluster.name,
            before=cluster.labels,
            after=labels,
        )
        append(transaction, change)
    return cluster._replace(labels=labels)


def archive(transaction: Transaction, cluster: Cluster, *, actor: str) -> None:
    set_access(transaction, cluster.id)
    retired = {"archived_at": transaction.now, "online": False}
    transaction.execute(clusters.update().where(clusters.c.id == cluster.id), retired)
    append(
        transaction,
        event("cluster.archived", actor=actor, cluster=cluster.name, before=cluster.labels),
    )


def set_access(
    transaction: Transaction,
    cluster_id: int,
    *,
    uid: str | None = None,
    credential_hash: str | None = None,
    public_key: str | None = None,
    kubeconfig: bytes | None = None,
) -> None:
    """A cluster is reached in one way at most, so this revokes whatever it had."""
    twin = sa.select(clusters.c.name).where(clusters.c.uid == uid, clusters.c.id != cluster_id)
    if uid and (name := transaction.connection.scalar(twin)):
        raise Conflict(
            f"that cluster is in the fleet already, as {name[:60]}; check the kubeconfig"
        )
    access = {"uid": uid, "credential_hash": credential_hash, "kubeconfig": kubeconfig}
    change = clusters.update().where(clusters.c.id == cluster_id).values(public_key=public_key)
    transaction.execute(change, access)
    transaction.signals.add(AccessChanged(cluster_id))


def set_online(transaction: Transaction, states: Mapping[int, bool]) -> None:
    for online in (True, False):
        for ids in in_batches(key for key, state in states.items() if state is online):
            changed = transaction.execute(
                clusters.update()
                .where(clusters.c.id.in_(ids), clusters.c.online != online, IS_ACTIVE)
                .values(online=online, online_changed_at=transaction.now)
                .returning(clusters.c.name)
            )
            kind = "cluster.online" if online else "cluster.offline"
            append(transaction, *(event(kind, actor="server", cluster=row.name) for row in changed))
