"""How a cluster comes to be connected: by an agent with a join token, or by a kubeconfig."""

import re
from collections.abc import Collection
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from tradewind.access.tokens import hashed, new_secret
from tradewind.errors import Forbidden, Invalid, TradewindError, Unauthenticated
from tradewind.events.log import append, event
from tradewind.fleet.clusters import IS_ACTIVE, Cluster, clusters, set_access
from tradewind.kube import client, config
from tradewind.kube.objects import Json
from tradewind.storage.database import Database, Id, Transaction, metadata
from tradewind.storage.keys import ServerKey

join_tokens = sa.Table(
    "join_tokens",
    metadata,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("cluster_id", Id, sa.ForeignKey("clusters.id"), nullable=False, index=True),
    sa.Column("expires_at", sa.Double, nullable=False),
)
_BY_CREDENTIAL = sa.select(*clusters.c["id", "public_key"]).where(
    clusters.c.credential_hash == sa.bindparam("hash")
)


def issue_token(transaction: Transaction, cluster: Cluster, seconds: int, *, actor: str) -> str:
    token = new_secret("twj")
    row = {"hash": hashed(token), "cluster_id": cluster.id, "expires_at": transaction.now + seconds}
    transaction.execute(join_tokens.insert(), row)
    append(transaction, event("cluster.token_issued", actor=actor, cluster=cluster.name))
    return token


class Applicant(NamedTuple):
    """What an agent presents."""

    credential: str
    join_token: str
    uid: str | None
    public_key: str | None
    address: str


def admit(database: Database, agent: Applicant) -> tuple[int, str | None]:
    """Its cluster's id and public key. A first call trades the join token for the credential."""
    credential = agent.credential
    if not re.fullmatch(r"twa_[0-9a-f]{64}", credential):
        raise Unauthenticated("it presented no agent's credential")
    lookup = (
        sa.select(clusters.c.id, clusters.c.name, join_tokens.c.expires_at)
        .join_from(join_tokens, clusters)
        .where(join_tokens.c.hash == hashed(agent.join_token), IS_ACTIVE)
    )
    spent = Unauthenticated("its join token is unknown or was used, or its cluster was removed")
    with database.read() as connection:
        if known := connection.execute(_BY_CREDENTIAL, {"hash": hashed(credential)}).first():
            return known.id, known.public_key
        if not connection.execute(lookup).first():  # strangers do not get to take the write lock
            raise spent
    with database.write(agent.address) as transaction:
        if not (row := transaction.execute(lookup).first()):
            raise spent
        if row.expires_at < transaction.now:
            raise Unauthenticated(
                "its join token has expired; `tradewind cluster token` makes another"
            )
        transaction.execute(join_tokens.delete().where(join_tokens.c.cluster_id == row.id))
        set_access(
            transaction,
            row.id,
            uid=agent.uid,
            credential_hash=hashed(credential),
            public_key=agent.public_key,
        )
        append(
            transaction,
            event("cluster.joined", actor="agent", cluster=row.name, key=agent.public_key),
        )
        return row.id, agent.public_key


def is_admitted(connection: sa.Connection, credential: str) -> bool:
    return connection.scalar(_BY_CREDENTIAL, {"hash": hashed(credential)}) is not None


class Reached(NamedTuple):
    access: config.Access
    uid: str


async def try_kubeconfig(kubeconfig: Json, allowed_commands: Collection[str]) -> Reached:
    access = config.parse(kubeconfig, "the kubeconfig")
    if (plugin := access.user.get("exec")) and plugin["command"] not in allowed_commands:
        raise Forbidden(
            f"the kubeconfig would run {plugin['command']} on the server; to allow that, start "
            f"the server with --allow-command {plugin['command']}"
        )
    try:
        async with client.connect(lambda: access) as api:
            return Reached(access, await api.cluster_uid())
    except TradewindError as error:
        raise Invalid(f"the server cannot use this kubeconfig: {error}") from None


def set_kubeconfig(
    transaction: Transaction, cluster: Cluster, reached: Reached, *, key: ServerKey, actor: str
) -> None:
    sealed = key.encrypt(msgspec.json.encode(reached.access))
    set_access(transaction, cluster.id, uid=reached.uid, kubeconfig=sealed)
    append(transaction, event("cluster.kubeconfig_set", actor=actor, cluster=cluster.name))


def kubeconfigs(
    connection: sa.Connection, ids: Collection[int] | None
) -> dict[int, tuple[str, bytes]]:
    """The names and encrypted kubeconfigs of agentless clusters."""
    query = sa.select(clusters.c.id, clusters.c.name, clusters.c.kubeconfig)
    rows = connection.execute(query.where(clusters.c.kubeconfig.is_not(None)))
    return {row.id: (row.name, row.kubeconfig) for row in rows if ids is None or row.id in ids}
