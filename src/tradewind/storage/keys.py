"""The server's age key, which stays outside the database, and what is encrypted with it."""

from pathlib import Path

import pyrage
import sqlalchemy as sa

from tradewind.documents.loader import read_text
from tradewind.errors import Conflict, Invalid
from tradewind.private_files import write_private
from tradewind.storage.database import Transaction, metadata

# The `info` of a column that a change of key has to encrypt again.
ENCRYPTED = {"encrypted": True}
# Its one row says which key the database is encrypted with.
key_in_use = sa.Table("key_in_use", metadata, sa.Column("public_key", sa.Text, primary_key=True))


class ServerKey:
    """A file as `age-keygen` writes it. The last key in it is the present one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._identities: list[pyrage.x25519.Identity] = []

    @property
    def public(self) -> str:
        return str(self._identities[-1].to_public())

    def open(self, transaction: Transaction) -> str | None:
        """Refuses a wrong key. If the file has a newer one, moves to it and returns the former."""
        in_use = transaction.connection.scalar(sa.select(key_in_use))
        if not (in_use or self._path.exists()):
            write_private(self._path, str(pyrage.x25519.Identity.generate()))
        identities = self._read() if self._path.exists() else []
        if in_use and in_use not in (str(identity.to_public()) for identity in identities):
            raise Invalid(
                f"{self._path} {'is the wrong key' if identities else 'is missing'}: "
                f"this database is encrypted for {in_use}"
            )
        self._identities = identities
        if in_use != self.public:
            self._encrypt_again(transaction)
        return in_use if in_use != self.public else None

    def rotate(self, transaction: Transaction) -> None:
        """The file is written first and keeps its old keys, which a crash or a backup may need."""
        keys = f"{read_text(self._path).rstrip()}\n{pyrage.x25519.Identity.generate()}"
        try:
            write_private(self._path.resolve(), keys)
        except OSError as error:
            raise Conflict(
                f"cannot write the key's file ({error.strerror}); add a key to its end, and restart"
            ) from None
        self.open(transaction)

    def encrypt(self, data: bytes) -> bytes:
        return bytes(pyrage.encrypt(data, [self._identities[-1].to_public()]))

    def decrypt(self, data: bytes) -> bytes:
        try:
            return bytes(pyrage.decrypt(data, self._identities[::-1]))
        except (pyrage.DecryptError, OSError):
            raise Invalid("it is damaged, or was not encrypted for this server's key") from None

    def _read(self) -> list[pyrage.x25519.Identity]:
        lines = (line.partition("#")[0].strip() for line in read_text(self._path).splitlines())
        try:
            if found := [pyrage.x25519.Identity.from_str(line) for line in lines if line]:
                return found
        except pyrage.IdentityError:
            pass
        raise Invalid(f"{self._path}: not an age key")

    def _encrypt_again(self, transaction: Transaction) -> None:
        for table in metadata.sorted_tables:
            for column in (column for column in table.c if column.info == ENCRYPTED):
                query = sa.select(*table.primary_key, column).where(column.is_not(None))
                rows = [
                    {**row, column.name: self.encrypt(self.decrypt(row[column.name]))}
                    for row in transaction.execute(query).mappings()
                ]
                transaction.update(table, rows)
        transaction.execute(key_in_use.delete())
        transaction.execute(key_in_use.insert(), {"public_key": self.public})
