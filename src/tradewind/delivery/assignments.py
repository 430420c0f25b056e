"""What agents are sent: their placements' inputs, and the sources and secrets that those name."""

from collections.abc import Collection, Mapping

import msgspec
import sqlalchemy as sa

from tradewind.config import vault
from tradewind.config.vault import Order, Sealer
from tradewind.delivery.placements import AMONG_KEYS, rows_by_keys
from tradewind.delivery.tables import IS_HELD, inputs, placements, sources
from tradewind.fleet.clusters import IS_UNVERIFIED, clusters
from tradewind.protocol.messages import (
    MAX_SOURCES_ALONG,
    REMOVALS,
    Assignment,
    Desired,
    Inputs,
)
from tradewind.storage.id_lists import among
from tradewind.storage.keys import ServerKey

SMALL_SOURCE_BYTES = 8192
_ASSIGNED = sa.select(
    *placements.c["cluster_id", "service", "attempt", "revision", "action", "suspended"],
    *placements.c["restarted_at", "inputs"],
).where(
    placements.c.inputs.is_not(None),
    ~IS_HELD,
    placements.c.cluster_id.not_in(sa.select(clusters.c.id).where(IS_UNVERIFIED)),
)
_ASSIGNED_TO = _ASSIGNED.where(among(placements.c.cluster_id, "ids"))
_ASSIGNED_BY_KEYS = _ASSIGNED.where(AMONG_KEYS)
# A cluster that no group selects any more keeps what it has, and learns of no newer secret.
_LABELS = (
    sa.select(*placements.c["cluster_id", "service"], clusters.c.labels)
    .join_from(placements, clusters)
    .where(AMONG_KEYS, ~placements.c.orphaned)
)
_INPUTS = sa.select(inputs.c.digest, inputs.c.data).where(among(inputs.c.digest, "digests"))
_SMALL_SOURCES = sa.select(sources.c.digest, sources.c.data).where(
    among(sources.c.digest, "digests"), sa.func.length(sources.c.data) <= SMALL_SOURCE_BYTES
)
_decode_inputs = msgspec.msgpack.Decoder(Inputs).decode
_SOURCE = sa.select(sources.c.data).where(sources.c.digest == sa.bindparam("digest"))
_SOURCE_IF_ASSIGNED = _SOURCE.where(
    sa.exists().where(
        placements.c.cluster_id == sa.bindparam("cluster"),
        placements.c.inputs == inputs.c.digest,
        inputs.c.source == sa.bindparam("digest"),
    )
)


def desired(
    connection: sa.Connection, *, whole: Collection[int], changed: Collection[tuple[int, str]]
) -> Mapping[int, Desired]:
    """All of some clusters' assignments, and the changed ones of others."""
    rows = list(
        rows_by_keys(connection, _ASSIGNED_BY_KEYS, [key for key in changed if key[0] not in whole])
    )
    rows += connection.execute(_ASSIGNED_TO, {"ids": whole}).all() if whole else []
    decoded = stored_inputs(connection, {row[-1] for row in rows})
    found = {cluster_id: Desired([]) for cluster_id in whole}
    to_send_along = []
    for cluster_id, service, attempt, revision, action, suspended, restarted_at, digest in rows:
        given, message = decoded[digest], found.setdefault(cluster_id, Desired([]))
        message.assignments.append(
            Assignment(service, attempt, revision, action, given, suspended, restarted_at)
        )
        if cluster_id not in whole and action not in REMOVALS:
            to_send_along.append((message, given.source))
    small = _by_digest(connection, _SMALL_SOURCES, {source for _, source in to_send_along})
    for message, source in to_send_along:
        if source in small and len(message.sources) < MAX_SOURCES_ALONG:
            message.sources[source] = small[source]
    return found


def enclose_secrets(
    connection: sa.Connection,
    messages: Mapping[int, Desired],
    key: ServerKey,
    sealers: Mapping[int, Sealer],
) -> None:
    needy = {
        (cluster_id, one.service): (message.assignments, number)
        for cluster_id, message in messages.items()
        for number, one in enumerate(message.assignments)
        if one.inputs.secrets and one.action not in REMOVALS and cluster_id in sealers
    }
    orders, places = [], []
    for cluster_id, service, labels in rows_by_keys(connection, _LABELS, needy):
        listed, number = place = needy[cluster_id, service]
        orders.append(Order(service, listed[number].inputs.secrets, labels, sealers[cluster_id]))
        places.append(place)
    parcels = vault.parcels(connection, key, orders) if orders else []
    for (listed, number), parcel in zip(places, parcels, strict=True):
        listed[number] = msgspec.structs.replace(listed[number], parcel=parcel)


def stored_inputs(connection: sa.Connection, digests: set[str]) -> dict[str, Inputs]:
    stored = _by_digest(connection, _INPUTS, digests)
    return {digest: _decode_inputs(data) for digest, data in stored.items()}


def _by_digest(
    connection: sa.Connection, query: sa.Executable, digests: set[str]
) -> dict[str, bytes]:
    rows = connection.execute(query, {"digests": digests}).all() if digests else []
    return {row[0]: row[1] for row in rows}


def source_for(
    connection: sa.Connection, cluster_id: int, digest: str, *, is_previewing: bool
) -> bytes | None:
    """A cluster may read only the sources that it is assigned, or is being asked about."""
    query = _SOURCE if is_previewing else _SOURCE_IF_ASSIGNED
    data: bytes | None = connection.scalar(query, {"cluster": cluster_id, "digest": digest})
    return data
