"""How expressions refer to config and to secrets."""

import hashlib
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from tradewind.documents.expressions import code_of
from tradewind.errors import Invalid

SECRET_NAME = r"\w[\w-]{0,99}"
STAND_IN = re.compile(r"sealed[0-9a-f]{18}")
_SECRET = re.compile(rf"secrets\.({SECRET_NAME})")
_KEY = re.compile(r"""(?<![.\w])config\b(?:\.\??(\w+)\b(?!\s*\()|\[\??["']([^"'\\]+)["']\])?""")


class Key(NamedTuple):
    """A top-level name in the tree, which is what a team owns."""

    section: str
    name: str

    def __str__(self) -> str:
        return f"{self.section}.{self.name}"


# What an expression reads when its text does not show which key it wants.
ALL_CONFIG = Key("config", "")


def secret_named(expression: str) -> str | None:
    return found[1] if (found := _SECRET.fullmatch(expression)) else None


def keys_read(expressions: Iterable[str]) -> frozenset[Key]:
    keys = set()
    for text in expressions:
        if name := secret_named(text):
            keys.add(Key("secrets", name))
        elif "config" in text:
            code = code_of(text)
            found = (one for one in _KEY.finditer(text) if code[one.start()] != " ")
            keys |= {Key("config", one[1] or one[2] or "") for one in found}
    return frozenset(keys)


def is_read(key: Key, read: Collection[Key]) -> bool:
    return key in read or (key.section == "config" and ALL_CONFIG in read)


def stand_in(name: str, occasion: str) -> str:
    """What takes a secret's place outside its cluster. It is valid as a name and as base64."""
    return "sealed" + hashlib.sha256(f"{name}/{occasion}".encode()).hexdigest()[:18]


def refuse_sealed(data: bytes, where: object) -> None:
    """Anywhere but under `secrets:`, its ciphertext would be deployed as the password."""
    if b"sealed:YWdlLWVuY3J5cHRpb24u" in data:  # how the base64 of every age file starts
        raise Invalid(
            f"{where}: a sealed value belongs under `secrets:` in the config tree; "
            "refer to it as ${{ secrets.NAME }}"
        )
