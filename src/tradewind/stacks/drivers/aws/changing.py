"""How a thing gets from what it is to what it should be: by a replacement, or by a JSON Patch."""

from collections.abc import Iterator
from typing import Any

from tradewind.stacks.drivers.aws.coercion import coerced
from tradewind.stacks.drivers.aws.shapes import Kind, Path, Shape, values_at

# The schemas say only that these sometimes need a replacement. They do unless the new value is
# among those given. Any other such change is tried in place, which cannot lose data.
_IN_PLACE_ONLY_TO: dict[tuple[str, Path], list[Any]] = {
    ("DynamoDB::Table", ("KeySchema",)): [],
    ("EC2::VPC", ("InstanceTenancy",)): [[], ["default"]],
    ("Events::Rule", ("EventBusName",)): [],
}


def replaced_by(kind: Kind, before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    fixed = kind.create_only | {
        path
        for (name, path), allowed in _IN_PLACE_ONLY_TO.items()
        if name == kind.name and values_at(after, path) not in allowed
    }
    if "update" not in kind.handlers:
        fixed = {(name,) for name in before | after}
    return sorted(
        ".".join(path) for path in fixed if values_at(before, path) != values_at(after, path)
    )


def patch(live: Any, after: Any, shape: Shape, pointer: str = "") -> Iterator[dict[str, Any]]:
    """Cloud Control applies it to what it reads, so all that it cannot read is added each time."""
    if shape.path in shape.kind.create_only or shape.path in shape.kind.read_only:
        return
    is_hidden = shape.path in shape.kind.write_only
    if isinstance(live, dict) and isinstance(after, dict) and shape.has_fields and not is_hidden:
        for key in sorted(live | after):
            step = key.replace("~", "~0").replace("/", "~1")
            yield from patch(live.get(key), after.get(key), shape[key], f"{pointer}/{step}")
    elif after is None:
        if live is not None and not is_hidden:
            yield {"op": "remove", "path": pointer}
    elif is_hidden or coerced(live, shape) != after:
        operation = "add" if is_hidden or live is None else "replace"
        yield {"op": operation, "path": pointer, "value": _sendable(after, shape)}


def _sendable(value: Any, shape: Shape) -> Any:
    """To send again what can be neither read nor changed counts as an attempt to change it."""
    if isinstance(value, list):
        return [_sendable(item, shape.item) for item in value]
    if not isinstance(value, dict):
        return value
    kind, parts = shape.kind, {key: shape[key] for key in value}
    return {
        key: _sendable(value[key], part)
        for key, part in parts.items()
        if not (part.path in kind.create_only and part.is_within(kind.write_only))
    }
