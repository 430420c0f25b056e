"""The functions that a translated template may hold besides CloudFormation's."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any

from tradewind.errors import Invalid
from tradewind.stacks.templates.functions import kind_of, text, whole
from tradewind.stacks.templates.tosca.conforming import conform
from tradewind.stacks.templates.tosca.primitives import amount
from tradewind.stacks.templates.tosca.shapes import Later
from tradewind.stacks.templates.values import NO_VALUE


def dig(value: Any, *steps: Any) -> Any:
    """A key that is missing gives nothing, as a field that is not required does."""
    for index, step in enumerate(steps):
        if type(value) is Later or type(step) is Later:
            return Later("Fn::Tosca::Dig", [value, *steps[index:]])
        if isinstance(value, list):
            if whole(step) >= len(value):
                raise Invalid(f"there is no item {step} in a list of {len(value)}")
            value = value[whole(step)]
        elif isinstance(value, dict):
            value = value.get(text(step))
        elif value is not None:
            raise Invalid(f"there is no {text(step)} in {kind_of(value)}")
    return value


def _token(source: Any, separators: Any, index: Any) -> str:
    if not text(separators):
        raise Invalid("there are no characters to split by")
    parts = re.split(f"[{re.escape(text(separators))}]", text(source))
    if whole(index) >= len(parts):
        raise Invalid(f"there is no token {index} among {len(parts)}")
    return parts[whole(index)]


def _merge(base: Any, other: Any) -> Any:
    if other is None:
        return base
    if base is not None and Later in (type(base), type(other)):
        return Later("Fn::Tosca::Merge", [base, other])
    if isinstance(base, dict) and isinstance(other, dict):
        return base | {key: _merge(base.get(key), item) for key, item in other.items()}
    return other


def _pairs(entries: Any, key: Any, value: Any) -> list[dict[str, Any]] | None:
    if not isinstance(entries, dict | None):
        raise Invalid(f"expected a map, not {kind_of(entries)}")
    return [{text(key): name, text(value): item} for name, item in (entries or {}).items()] or None


# Each takes `Later` inside a map or a list, and gives None for no value.
PLAIN: dict[str, Callable[..., Any]] = {
    "Fn::Tosca::Conform": conform,
    "Fn::Tosca::Dig": dig,
    "Fn::Tosca::Token": _token,
    "Fn::Tosca::Merge": lambda *maps: reduce(_merge, maps),
    "Fn::Tosca::Pairs": _pairs,
    "Fn::Tosca::Bytes": lambda size: str(int(amount("scalar-unit.size", text(size)))),
}
# The least and the most arguments.
ARITIES = {
    "Fn::Tosca::Conform": (2, 2),
    "Fn::Tosca::Dig": (1, 100),
    "Fn::Tosca::Token": (3, 3),
    "Fn::Tosca::Merge": (1, 100),
    "Fn::Tosca::Pairs": (3, 3),
    "Fn::Tosca::Bytes": (1, 1),
}


def _or_no_value(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: NO_VALUE if (made := function(*arguments)) is None else made


FUNCTIONS = {name: _or_no_value(function) for name, function in PLAIN.items()}
