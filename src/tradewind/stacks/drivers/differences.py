"""Comparing properties, for drivers' plans."""

from typing import Any

from tradewind.stacks.drivers.base import Change


def differences(before: Any, after: Any, path: str = "") -> list[Change]:
    """Maps are compared by key, and lists of one length by position. None stands for absent."""
    if before is None:
        return [] if after is None else [Change(path, before, after)]
    if isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        before, after = dict(enumerate(before)), dict(enumerate(after))
    if not (isinstance(before, dict) and isinstance(after, dict)):
        is_same = before == after and isinstance(before, bool) == isinstance(after, bool)
        return [] if is_same else [Change(path, before, after)]
    return [
        change
        for key in sorted(before.keys() | after.keys())
        for change in differences(
            before.get(key), after.get(key), f"{path}.{key}".removeprefix(".")
        )
    ]
