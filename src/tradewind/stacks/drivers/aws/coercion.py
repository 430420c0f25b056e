"""CloudFormation takes `"80"` for 80, and a policy as text or as a map. Cloud Control does not."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tradewind.documents.scalars import as_text, resolve
from tradewind.stacks.drivers.aws.shapes import Shape
from tradewind.stacks.templates.values import UNKNOWN, is_known

_TYPES = {
    bool: {"boolean"},
    int: {"integer", "number"},
    float: {"number"},
    str: {"string"},
    list: {"array"},
    dict: {"object"},
}
_WORDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a map",
    "string": "text",
}


def coerced(value: Any, shape: Shape) -> Any:
    """What does not fit is left as it is."""
    if isinstance(value, str) and "object" in shape.types:
        value = parsed(value)
    if not _fits(value, shape):
        value = _converted(value, shape.types)
    if isinstance(value, list):
        return [coerced(item, shape.item) for item in value]
    if isinstance(value, dict):
        given = {k: item for k, item in value.items() if item is not None or not shape.has_fields}
        return {key: coerced(item, shape[key]) for key, item in given.items()}
    return value


def misfits(value: Any, shape: Shape, where: str = "") -> Iterator[str]:
    """Of coerced properties. No value is quoted, since it may be secret."""
    if len(shape.path) == 1 and shape.path in shape.kind.read_only:
        yield f"{where}: this can only be read"
    elif not _fits(value, shape):
        yield f"{where}: expected {' or '.join(_WORDS[t] for t in _WORDS if t in shape.types)}"
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from misfits(item, shape.item, f"{where}.{index}")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from misfits(item, shape[key], f"{where}.{key}".removeprefix("."))


def parsed(value: Any) -> Any:
    """The map that a text spells in JSON, or else the value itself."""
    if not (isinstance(value, str) and value.lstrip().startswith("{")):
        return value
    try:
        return json.loads(value, parse_constant=int)
    except ValueError, RecursionError:
        return value


def _fits(value: Any, shape: Shape) -> bool:
    if value is None or value is UNKNOWN or not shape.types:
        return True
    own = next(names for kind, names in _TYPES.items() if isinstance(value, kind))
    return not own.isdisjoint(shape.types)


def _converted(value: Any, types: set[str]) -> Any:
    if isinstance(value, dict) and "string" in types:
        return json.dumps(value) if is_known(value) else UNKNOWN
    if isinstance(value, dict | list):
        return value
    text = as_text(value)
    if "boolean" in types and isinstance(truth := resolve(text), bool):
        return truth
    if types & {"integer", "number"} and re.fullmatch(r"[-+]?[0-9]{1,19}(\.0*)?", text):
        return int(text.partition(".")[0])
    if "number" in types and re.fullmatch(
        r"[-+]?[0-9]{0,19}\.?[0-9]{1,40}([eE][-+]?[0-9]{1,2})?", text
    ):
        return float(text)
    return text if "string" in types else value
