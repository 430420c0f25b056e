"""Secrets on their way to one cluster.

Each connection gets a key, sealed once with age for the cluster. A parcel holds that, a nonce,
and the values under ChaCha20-Poly1305, which takes a thirtieth of the time of an age file.
"""

import msgspec

NONCE_BYTES = 12


class Parcel(msgspec.Struct, array_like=True):
    sealed_key: bytes
    nonce: bytes
    values: bytes
