"""Secrets at rest, and sealing them again for the one cluster that needs them."""

import itertools
import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import pyrage
import sqlalchemy as sa
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

from tradewind.config import revisions, sealing
from tradewind.config.files import Sealed
from tradewind.config.references import Key
from tradewind.errors import Invalid
from tradewind.protocol.messages import encode
from tradewind.protocol.parcels import NONCE_BYTES, Parcel
from tradewind.storage.database import Transaction, in_batches, metadata
from tradewind.storage.id_lists import among
from tradewind.storage.keys import ENCRYPTED, ServerKey

log = logging.getLogger(__name__)
# A copy that follows the server's key, so that the trees in users' hands outlast a rotation.
secrets = sa.Table(
    "secrets",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    # The key under which it was first pushed, whose owners alone may put it elsewhere.
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("services", sa.JSON, nullable=False),
    sa.Column("value", sa.LargeBinary, nullable=False, info=ENCRYPTED),
)
_VALUES = sa.select(*secrets.c["id", "value"]).where(among(secrets.c.id, "ids"))


class Known(NamedTuple):
    name: str
    services: list[str]
    # Only if it is not stored yet.
    value: bytes | None = None


def examine(
    connection: sa.Connection, key: ServerKey, sealed: Mapping[str, Sealed]
) -> dict[str, Known]:
    found = dict[str, Known]()
    key.public(connection)  # another replica may have added a key, which this has it read
    for ids in in_batches(sealed):
        query = sa.select(*secrets.c["id", "name", "services"]).where(secrets.c.id.in_(ids))
        found |= {row.id: Known(row.name, row.services) for row in connection.execute(query)}
    for secret_id, (name, data, place) in sealed.items():
        if secret_id not in found:
            try:
                found[secret_id] = Known(name, *sealing.unseal(data, key.unseal))
            except Invalid as error:
                raise Invalid(f"{place}{error}; seal it again") from None
    return found


def store(transaction: Transaction, key: ServerKey, found: Mapping[str, Known]) -> None:
    encrypt = key.encrypter(transaction.connection)
    rows = [
        {"id": secret_id, "name": name, "services": services, "value": encrypt(value)}
        for secret_id, (name, services, value) in found.items()
        if value
    ]
    if rows:
        transaction.execute(secrets.insert(), rows)


def names_sealed_for(connection: sa.Connection, service: str) -> list[str]:
    """In any revision, since anyone can read the earlier ones."""
    rows = connection.execute(sa.select(*secrets.c["name", "services"]))
    return sorted({name for name, services in rows if service in services})


class Sealer:
    """Makes the parcels of one connection."""

    __slots__ = ("_cipher", "_nonces", "_sealed_key")

    def __init__(self, public_key: str | None) -> None:
        key, self._sealed_key = ChaCha20Poly1305.generate_key(), b""
        self._cipher, self._nonces = ChaCha20Poly1305(key), itertools.count()
        with suppress(pyrage.RecipientError):
            recipient = pyrage.x25519.Recipient.from_str(public_key or "")
            self._sealed_key = pyrage.encrypt(key, [recipient])

    def seal(self, values: dict[str, str]) -> bytes:
        """Nothing, for a cluster with no valid key."""
        nonce = next(self._nonces).to_bytes(NONCE_BYTES)
        sealed = self._cipher.encrypt(nonce, encode(values), None)
        return self._sealed_key and encode(Parcel(self._sealed_key, nonce, sealed))


class Order(NamedTuple):
    service: str
    names: Collection[str]
    labels: Mapping[str, str]
    sealer: Sealer


def parcels(connection: sa.Connection, key: ServerKey, orders: Sequence[Order]) -> list[bytes]:
    """With the present values, so that no rollback brings back a revoked password.

    What a service may not have there is left out, and the agent says that it lacks it.
    """
    wanted = frozenset(Key("secrets", name) for order in orders for name in order.names)
    present, chosen = revisions.load(connection, None, wanted), list[dict[str, str]]()
    for service, names, labels, _ in orders:
        chosen.append(ids := {})
        for name in names:
            try:
                ids[name] = present.secret(name, labels, service)[0].value
            except Invalid:
                continue
    opened = {}
    asked = {"ids": {secret_id for ids in chosen for secret_id in ids.values()}}
    for secret_id, stored in connection.execute(_VALUES, asked).all():
        try:
            opened[secret_id] = key.decrypt(stored).decode()
        except Invalid as error:
            log.error("the stored secret %s: %s", secret_id[:8], error)
    return [
        order.sealer.seal({name: opened[one] for name, one in ids.items() if one in opened})
        for order, ids in zip(orders, chosen, strict=True)
    ]
