"""The form of a sealed secret: `sealed:` and the base64 of an age file.

Inside, a first line names the services that it is for, so that the two cannot be parted.
"""

import base64
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyrage

from tradewind.errors import Invalid

PREFIX = "sealed:"
MAX_BYTES = 256 * 2**10
_HEADING = re.compile(rb"services: *([a-z0-9-]+(?:, *[a-z0-9-]+)*) *\r?\n")


class Opened(NamedTuple):
    services: list[str]
    value: bytes


def seal(public_key: str, services: Sequence[str], value: bytes) -> str:
    if not all(re.fullmatch(r"[a-z0-9-]+", name) for name in services):
        raise Invalid("a service's name has only lower-case letters, digits and '-'")
    _parse(content := f"services: {','.join(services)}\n".encode() + value)
    try:
        recipient = pyrage.x25519.Recipient.from_str(public_key)
    except pyrage.RecipientError:
        raise Invalid("the key must be a public age key, which starts with age1") from None
    return PREFIX + base64.b64encode(pyrage.encrypt(content, [recipient])).decode()


def ciphertext(text: str) -> bytes:
    """No error quotes it, since it may be a password that nobody has sealed."""
    try:
        data = base64.b64decode("".join(text.removeprefix(PREFIX).split()), validate=True)
    except ValueError:
        data = b""
    if not (text.startswith(PREFIX) and data.startswith(b"age-encryption.org/")):
        raise Invalid("it is not a sealed value; make one with `tradewind secret seal`")
    return data


def unseal(data: bytes, decrypt: Callable[[bytes], bytes]) -> Opened:
    return _parse(decrypt(data))


def _parse(content: bytes) -> Opened:
    if not (heading := _HEADING.match(content)):
        raise Invalid("its first line must name its services, like `services: billing,ledger`")
    if not 0 < len(value := content[heading.end() :]) <= MAX_BYTES:
        raise Invalid(f"a secret must have from 1 byte to {MAX_BYTES >> 10} KiB")
    try:
        value.decode()
    except UnicodeDecodeError:
        raise Invalid("a secret must be UTF-8 text; seal the base64 of anything else") from None
    return Opened(heading[1].decode().replace(",", " ").split(), value)
