"""Values as providers take them, and as templates see them.

On the wire an object has all its attributes, a dynamic value is a pair of its type (as bytes) and
itself, and a number that MessagePack cannot hold exactly is text.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

from tradewind.documents.scalars import as_text
from tradewind.stacks.drivers.terraform import shapes
from tradewind.stacks.drivers.terraform.shapes import Shape
from tradewind.stacks.templates.values import UNKNOWN, leaves, mapped

NULL = msgspec.msgpack.encode(None)
_UNKNOWN = msgspec.msgpack.Ext(0, b"\0")
_INTEGERS = range(-(2**63), 2**63)

# Any extension is an unknown value. Some carry refinements, such as "not null", which we drop.
unpack = msgspec.msgpack.Decoder(ext_hook=lambda *_: UNKNOWN).decode


def pack(value: Any) -> bytes:
    return msgspec.msgpack.encode(mapped(value, lambda leaf: _UNKNOWN if leaf is UNKNOWN else leaf))


def number(exact: Decimal) -> int | float | str:
    """As providers write it. 0.1 as a float would differ from the 0.1 that they read back."""
    if exact == exact.to_integral_value():
        return int(exact) if int(exact) in _INTEGERS else str(int(exact))
    return float(exact) if Decimal(float(exact)) == exact else format(exact, "f").rstrip("0")


def with_blocks(shape: Shape, value: Any) -> Any:
    """The older SDK gives null for an absent block, and plans a change if it gets that back."""
    if value is None and shape.is_never_null and shape.element:
        return {} if shape.kind == "map" else []
    if not (shape.is_nested and isinstance(value, dict | list)):
        return value
    parts = {key: with_blocks(part, item) for key, part, item in shape.parts(value)}
    return parts if isinstance(value, dict) else list(parts.values())


def plain(shape: Shape, value: Any) -> Any:
    """Sets are sorted, so that equal values compare as equal."""
    if value is None or value is UNKNOWN:
        return value
    match shape.kind:
        case "string" | "bool":
            return value
        case "number":
            is_fraction = isinstance(value, str) and "." in value
            return float(value) if is_fraction and repr(float(value)) == value else value
        case "dynamic":
            return plain(shapes.of_type(msgspec.json.decode(value[0])), value[1])
        case "object" | "map":
            return {key: plain(shape.part(key), value[key]) for key in sorted(value)}
    items = [plain(part, item) for _, part, item in shape.parts(value)]
    return sorted(items, key=repr) if shape.kind == "set" else items


def secrets(shape: Shape, value: Any) -> Iterator[str]:
    """The texts in a plain value that are sensitive."""
    if shape.sensitive or shape.write_only:
        yield from (as_text(leaf) for leaf in leaves(value) if leaf not in (None, UNKNOWN, ""))
    elif shape.is_nested:
        for _, part, item in shape.parts(value):
            if item is not None:
                yield from secrets(part, item)


def as_json(value: Any) -> Any:
    """As a state file would hold it. This needs no schema, since the old one is not at hand."""
    match value:
        case [bytes(written), inner]:
            return {"type": msgspec.Raw(written), "value": as_json(inner)}
        case list():
            return [as_json(item) for item in value]
        case dict():
            return {key: as_json(item) for key, item in value.items()}
    return value
