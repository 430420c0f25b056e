"""The state that a provider starts its plan from: what is asked, and what it has computed."""

from typing import Any

from tradewind.stacks.drivers.terraform import wire
from tradewind.stacks.drivers.terraform.shapes import Shape
from tradewind.stacks.templates.values import UNKNOWN


def proposed(shape: Shape, prior: Any, config: Any) -> Any:
    if shape.write_only:
        return None
    if config is None:
        return prior if shape.computed and not _was_configured(shape, prior) else None
    if config is UNKNOWN or not shape.is_nested:
        return config
    if isinstance(config, dict):
        prior = prior or {}
        return {
            key: proposed(part, prior.get(key), item) for key, part, item in shape.parts(config)
        }
    left, merged = list(prior or []), []
    for _, part, item in shape.parts(config):
        # A list's elements go by position, and a set's by what was asked of them.
        fitting = (one for one in left if shape.kind == "list" or _fits(part, one, item))
        if (earlier := next(fitting, None)) is not None:
            left.remove(earlier)
        merged.append(proposed(part, earlier, item))
    return merged


def _was_configured(shape: Shape, prior: Any) -> bool:
    """Whether an optional nested attribute holds something that only a template can have set."""
    return shape.optional and _holds_given(shape, prior)


def _holds_given(shape: Shape, value: Any) -> bool:
    return shape.is_nested and any(
        item is not None
        and ((shape.kind == "object" and not part.computed) or _holds_given(part, item))
        for _, part, item in shape.parts(value)
    )


def _fits(shape: Shape, prior: Any, config: Any) -> bool:
    return bool(wire.plain(shape, proposed(shape, prior, config)) == wire.plain(shape, prior))
