"""Secrets on their way to one cluster.

Each connection gets a key, sealed once with age for the cluster. A parcel is that sealed key and
a NaCl secret box, so sealing it takes a twentieth of what an age file would.
"""

import os
from contextlib import suppress

import msgspec
import pyrage
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from tradewind.errors import Invalid


class Sealer:
    __slots__ = ("_box", "_sealed_key")

    def __init__(self, public_key: str | None) -> None:
        key = os.urandom(SecretBox.KEY_SIZE)
        self._box, self._sealed_key = SecretBox(key), b""
        with suppress(pyrage.RecipientError):
            recipient = pyrage.x25519.Recipient.from_str(public_key or "")
            self._sealed_key = pyrage.encrypt(key, [recipient])

    def seal(self, values: dict[str, str]) -> bytes:
        """Nothing, for a cluster with no valid key."""
        box = self._box.encrypt(msgspec.msgpack.encode(values))
        return self._sealed_key and msgspec.msgpack.encode([self._sealed_key, memoryview(box)])


def unseal(parcel: bytes, private_key: str) -> dict[str, str]:
    try:
        sealed_key, box = msgspec.msgpack.decode(parcel, type=tuple[bytes, bytes])
        key = pyrage.decrypt(sealed_key, [pyrage.x25519.Identity.from_str(private_key)])
        return msgspec.msgpack.decode(SecretBox(key).decrypt(box), type=dict[str, str])
    except (pyrage.DecryptError, pyrage.IdentityError, CryptoError, msgspec.DecodeError):
        raise Invalid(
            "its secrets were sealed for another key; join again with `tradewind cluster token`"
        ) from None
