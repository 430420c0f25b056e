"""Reading a provider's plan. All values here are plain."""

from collections.abc import Iterable
from typing import Any

from tradewind.stacks.drivers.base import Change
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.drivers.terraform.shapes import Shape
from tradewind.stacks.templates.values import UNKNOWN, is_known

Values = dict[str, Any]


def changes(prior: Values, planned: Values, config: Values) -> list[Change]:
    """That the provider will compute something anew is shown only if nothing else changes."""
    found = differences(prior, planned)
    asked = [
        one
        for one in found
        if one.after is not UNKNOWN or _at(config, one.path.split(".")) is not None
    ]
    return asked or found


def replaced_by(
    shape: Shape, paths: Iterable[list[str]], prior: Values, planned: Values
) -> list[str]:
    """Providers also name attributes that have not changed, and the id along with any other."""
    found = {
        ".".join(steps)
        for steps in paths
        if _at(prior, steps) != _at(planned, steps) or (steps and shape.fields[steps[0]].write_only)
    }
    return sorted(found - {"id"} or found)


def certain(shape: Shape, planned: Values, expected: list[Values] | None) -> Values:
    """The older SDK need not keep to its plan, so with it only what was `expected` counts."""
    return {
        name: _settled(part, value)
        for name, part, value in shape.parts(planned)
        if value is not None and (expected is None or any(value == one[name] for one in expected))
    }


def _settled(shape: Shape, value: Any) -> Any:
    """An unknown element may sort anywhere in its set."""
    if is_known(value):
        return value
    if value is UNKNOWN or shape.kind in ("set", "dynamic"):
        return UNKNOWN
    parts = {key: _settled(part, item) for key, part, item in shape.parts(value)}
    return parts if isinstance(value, dict) else list(parts.values())


def _at(value: Any, steps: list[str]) -> Any:
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
    return value
