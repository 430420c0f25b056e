"""Turning a template's properties into a provider's configuration. No error quotes a value."""

import re
from decimal import Decimal
from typing import Any

import msgspec

from tradewind.documents.scalars import as_text
from tradewind.errors import Invalid, near_miss
from tradewind.stacks.drivers.terraform import shapes, wire
from tradewind.stacks.drivers.terraform.shapes import Shape
from tradewind.stacks.templates.values import UNKNOWN, is_known

_NUMBER = re.compile(r"[-+]?([0-9]{1,150}(\.[0-9]{0,150})?|\.[0-9]{1,150})([eE][-+]?[0-9]{1,3})?")
_WORDS = {"string": "text", "number": "a number", "bool": "true or false"}
_WORDS |= dict.fromkeys(["object", "map"], "a map")


def conform(shape: Shape, properties: dict[str, Any]) -> dict[str, Any]:
    faults: list[str] = []
    config: dict[str, Any] = _conformed(shape, properties, "", faults)
    if faults:
        raise Invalid("; ".join(faults))
    return config


def _conformed(shape: Shape, value: Any, path: str, faults: list[str]) -> Any:
    def part(key: Any, item: Any) -> Any:
        return _conformed(shape.part(key), item, f"{path}.{key}".removeprefix("."), faults)

    if value is None and shape.required:
        return faults.append(f"{path}: this is required")
    if value is None and shape.is_never_null:
        value = {} if shape.kind in ("map", "object") else []
    if value is None:
        return None
    if shape.computed and not shape.optional:
        return faults.append(f"{path}: only the provider can set this")
    if value is UNKNOWN:
        return value
    match shape.kind, value:
        case "string", str() | int() | float():
            return as_text(value)
        case "bool", bool() | "true" | "false":
            return as_text(value) == "true"
        case "number", str() | int() | float() if _NUMBER.fullmatch(str(value)):
            return wire.number(Decimal(str(value)))
        case "dynamic", _:
            written = _type_of(value)
            return [
                msgspec.json.encode(written),
                _conformed(shapes.of_type(written), value, path, faults),
            ]
        case "object", dict():
            for key in sorted(value.keys() - shape.fields.keys()):
                where = f"{path}.{key}".removeprefix(".")
                faults.append(f"{where}: there is no such property{near_miss(key, shape.fields)}")
            return {key: part(key, value.get(key)) for key in shape.fields}
        case "map", dict():
            return {key: part(key, item) for key, item in value.items()}
        case "tuple", list() if len(value) == len(shape.fields):
            return [part(*pair) for pair in enumerate(value)]
        case "list" | "set", list() | dict() if isinstance(value, list) or shape.is_nested:
            given = [value] if isinstance(value, dict) else value
            if shape.is_nested and None in given:
                return faults.append(f"{path}: expected a list of maps")
            items = [part(*pair) for pair in enumerate(given)]
            items = _distinct(items) if shape.kind == "set" else items
            if len(items) < shape.least:
                faults.append(f"{path}: give at least {shape.least}")
            if 0 < shape.most < len(items):
                faults.append(f"{path}: give at most {shape.most}")
            return items
    expected = f"a list of {len(shape.fields)}" if shape.kind == "tuple" else "a list"
    return faults.append(f"{path}: expected {_WORDS.get(shape.kind, expected)}")


def _distinct(items: list[Any]) -> list[Any]:
    """Two unknown values may turn out to differ."""
    keyed = {repr(item) if is_known(item) else place: item for place, item in enumerate(items)}
    return list(keyed.values())


def _type_of(value: Any) -> Any:
    match value:
        case bool():
            return "bool"
        case int() | float():
            return "number"
        case str():
            return "string"
        case list():
            return ["tuple", [_type_of(item) for item in value]]
        case dict():
            return ["object", {key: _type_of(value[key]) for key in sorted(value)}]
    return "dynamic"
