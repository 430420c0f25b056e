"""Secrets at rest: the server's age key, which stays outside the database, and private files."""

import os
import tempfile
from pathlib import Path

import pyrage

from tradewind.errors import Invalid


def write_private(path: Path, text: str) -> None:
    """Readable only by this user, and either whole or not there."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(path)


class ServerKey:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            write_private(path, str(pyrage.x25519.Identity.generate()))
        self._path = path
        try:
            self._identity = pyrage.x25519.Identity.from_str(path.read_text().strip())
        except pyrage.IdentityError:
            raise Invalid(f"{path}: not an age key") from None

    def encrypt(self, data: bytes) -> bytes:
        return bytes(pyrage.encrypt(data, [self._identity.to_public()]))

    def decrypt(self, data: bytes) -> bytes:
        try:
            return bytes(pyrage.decrypt(data, [self._identity]))
        except pyrage.DecryptError:
            raise Invalid(f"{self._path} is not the key that this was encrypted with") from None
