"""What a template's values are made of, besides JSON."""

from collections.abc import Callable, Collection
from enum import Enum
from typing import Any, Final

import msgspec

from tradewind.documents.scalars import as_text


class Marker(Enum):
    UNKNOWN = "(known after apply)"
    NO_VALUE = "(no value)"


# For `isinstance` on hot paths, where `dict | list` would make a union at each call.
CONTAINERS, SCALARS = (dict, list), (str, int, float)
UNKNOWN: Final = Marker.UNKNOWN
NO_VALUE: Final = Marker.NO_VALUE


class Call:
    """A function that has not been worked out yet. `where` starts any error about it."""

    __slots__ = ("arguments", "function", "where")

    def __init__(self, function: str, arguments: list[Any], where: str) -> None:
        self.function, self.arguments, self.where = function, arguments, where


class Secret:
    """A scalar that must not be shown, and the secrets that it was made from."""

    __slots__ = ("sources", "value")

    def __init__(self, value: Any, sources: Collection[str] = ()) -> None:
        self.value, self.sources = value, sources


def leaves(value: Any) -> list[Any]:
    found, due = [], [value]
    for item in due:
        if isinstance(item, dict):
            due += item.values()
        elif isinstance(item, list):
            due += item
        else:
            found.append(item)
    return found


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: mapped(item, change) for key, item in value.items()}
    return [mapped(item, change) for item in value] if isinstance(value, list) else change(value)


def is_known(value: Any) -> bool:
    found = leaves(value)
    return UNKNOWN not in found and Call not in map(type, found)


def concealed(value: Any, sources: Collection[str] = ()) -> Any:
    def conceal(leaf: Any) -> Any:
        is_plain = isinstance(leaf, SCALARS) and leaf != ""
        return Secret(leaf, sources) if is_plain else leaf

    return mapped(value, conceal)


def revealed(value: Any) -> tuple[Any, list[str]]:
    """As a driver gets it, and the texts in it that are secret."""
    secrets: set[str] = set()

    def reveal(leaf: Any) -> Any:
        if type(leaf) is Secret:
            secrets.update(leaf.sources, [as_text(leaf.value)])
            return leaf.value
        return UNKNOWN if type(leaf) is Call else leaf

    return mapped(value, reveal), sorted(secrets)


def references(value: Any) -> set[str]:
    """The resources that it waits for."""
    found, due = set[str](), leaves(value)
    for call in due:
        if type(call) is Call:
            due += leaves(call.arguments)
            if call.function == "resource":
                found.add(call.arguments[0])
    return found


def _extension(value: Any) -> msgspec.msgpack.Ext:
    if type(value) is Call:
        return msgspec.msgpack.Ext(1, pack([value.function, value.arguments, value.where]))
    return msgspec.msgpack.Ext(2, pack([value.value, value.sources]))


def _extended(code: int, data: memoryview) -> Call | Secret:
    return (Call if code == 1 else Secret)(*unpack(data, list))


pack = msgspec.msgpack.Encoder(enc_hook=_extension).encode


def unpack[Kind](data: bytes | memoryview, kind: type[Kind]) -> Kind:
    return msgspec.msgpack.decode(data, type=kind, ext_hook=_extended)
