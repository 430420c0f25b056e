"""Secrets at rest, and sealing them again for the one cluster that needs them."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

import pyrage
import sqlalchemy as sa

from tradewind.config import revisions, sealing
from tradewind.config.files import Sealed
from tradewind.config.references import Key
from tradewind.errors import Invalid
from tradewind.protocol.messages import encode
from tradewind.storage.database import Transaction, in_batches, metadata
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
_VALUE = sa.select(secrets.c.value).where(secrets.c.id == sa.bindparam("id"))


class Known(NamedTuple):
    name: str
    services: list[str]
    # Only if it is not stored yet.
    value: bytes | None = None


def examine(
    connection: sa.Connection, key: ServerKey, sealed: Mapping[str, Sealed]
) -> dict[str, Known]:
    found = dict[str, Known]()
    for ids in in_batches(sealed):
        query = sa.select(*secrets.c["id", "name", "services"]).where(secrets.c.id.in_(ids))
        found |= {row.id: Known(row.name, row.services) for row in connection.execute(query)}
    for secret_id, (name, data, place) in sealed.items():
        if secret_id not in found:
            try:
                found[secret_id] = Known(name, *sealing.unseal(data, key.decrypt))
            except Invalid as error:
                raise Invalid(f"{place}{error}; seal it again") from None
    return found


def store(transaction: Transaction, key: ServerKey, found: Mapping[str, Known]) -> None:
    rows = [
        {"id": secret_id, "name": name, "services": services, "value": key.encrypt(value)}
        for secret_id, (name, services, value) in found.items()
        if value
    ]
    if rows:
        transaction.execute(secrets.insert(), rows)


def names_sealed_for(connection: sa.Connection, service: str) -> list[str]:
    """In any revision, since anyone can read the earlier ones."""
    rows = connection.execute(sa.select(*secrets.c["name", "services"]))
    return sorted({name for name, services in rows if service in services})


class Courier:
    """It always takes the present value, so that no rollback brings back a revoked password."""

    def __init__(self, connection: sa.Connection, key: ServerKey) -> None:
        self._connection = connection
        self._key = key
        self._present = cache(partial(revisions.load, connection, None))
        self._opened: dict[str, str] = {}

    def parcel(
        self, service: str, names: Collection[str], labels: Mapping[str, str], public_key: str
    ) -> bytes:
        """What the service may not have there is left out, and the agent says that it lacks it."""
        present, values = self._present(frozenset(Key("secrets", name) for name in names)), {}
        for name in names:
            with suppress(Invalid):
                values[name] = self._open(present.secret(name, labels, service)[0])
        try:
            recipient = pyrage.x25519.Recipient.from_str(public_key)
        except pyrage.RecipientError:
            return b""
        return bytes(pyrage.encrypt(encode(values), [recipient]))

    def _open(self, secret_id: str) -> str:
        if secret_id not in self._opened:
            stored = self._connection.execute(_VALUE, {"id": secret_id}).scalar_one()
            try:
                self._opened[secret_id] = self._key.decrypt(stored).decode()
            except Invalid as error:
                log.error("the stored secret %s: %s", secret_id[:8], error)
                raise
        return self._opened[secret_id]
