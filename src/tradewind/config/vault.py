"""Secrets at rest, and sealing them again for the one cluster that needs them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import pyrage
import sqlalchemy as sa

from tradewind.config import revisions, sealing
from tradewind.config.files import Sealed
from tradewind.config.references import Key
from tradewind.config.sealing import Opened
from tradewind.errors import Invalid
from tradewind.protocol.messages import encode
from tradewind.storage.database import Transaction, in_batches, metadata
from tradewind.storage.keys import ENCRYPTED, ServerKey

# A copy that follows the server's key, so that the trees in users' hands outlast a rotation.
secrets = sa.Table(
    "secrets",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("services", sa.JSON, nullable=False),
    sa.Column("value", sa.LargeBinary, nullable=False, info=ENCRYPTED),
)
_VALUE = sa.select(secrets.c.value).where(secrets.c.id == sa.bindparam("id"))


def examine(
    connection: sa.Connection, key: ServerKey, sealed: Mapping[str, Sealed]
) -> tuple[dict[str, list[str]], dict[str, Opened]]:
    """The services that each is for, and those that are new, opened."""
    audiences, new = dict[str, list[str]](), {}
    for ids in in_batches(sealed):
        rows = connection.execute(
            sa.select(*secrets.c["id", "services"]).where(secrets.c.id.in_(ids))
        )
        audiences |= {row.id: row.services for row in rows}
    for secret_id, (data, place) in sealed.items():
        if secret_id not in audiences:
            try:
                new[secret_id] = sealing.unseal(data, key.decrypt)
            except Invalid as error:
                raise Invalid(f"{place}{error}") from None
            audiences[secret_id] = new[secret_id].services
    return audiences, new


def store(transaction: Transaction, key: ServerKey, new: Mapping[str, Opened]) -> None:
    rows = [
        {"id": secret_id, "services": services, "value": key.encrypt(value)}
        for secret_id, (services, value) in new.items()
    ]
    if rows:
        transaction.execute(secrets.insert(), rows)


class Courier:
    """It always takes the present value, so that no rollback brings back a revoked password."""

    def __init__(self, connection: sa.Connection, key: ServerKey) -> None:
        self._connection = connection
        self._key = key
        self._revision = revisions.load(connection)
        self._opened: dict[str, str] = {}

    def parcel(
        self, service: str, names: Iterable[str], labels: Mapping[str, str], public_key: str
    ) -> bytes:
        """What the service may not have there is left out, and the agent says that it lacks it."""
        tree, values = self._revision.tree, {}
        layers = tree.applying(labels)
        for name in names:
            with suppress(Invalid):
                for setting in tree.settings(layers, Key("secrets", name)):
                    if service in self._revision.audiences[setting.value]:
                        values[name] = self._open(setting.value)
        try:
            recipient = pyrage.x25519.Recipient.from_str(public_key)
        except pyrage.RecipientError:
            return b""
        return bytes(pyrage.encrypt(encode(values), [recipient]))

    def _open(self, secret_id: str) -> str:
        if secret_id not in self._opened:
            stored = self._connection.execute(_VALUE, {"id": secret_id}).scalar_one()
            self._opened[secret_id] = self._key.decrypt(stored).decode()
        return self._opened[secret_id]
