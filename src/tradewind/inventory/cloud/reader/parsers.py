"""botocore's parsers, with a shortcut for plain structures.

Its own go through every member that a structure may have, and work out its name each time.
"""

from functools import lru_cache
from typing import Any

from aiobotocore import parsers

_UNUSUAL = {"location", "eventheader", "xmlAttribute", "flattened", "jsonvalue"}


@lru_cache(10_000)
def _members(shape: Any) -> dict[str, tuple[str, Any]]:
    """By their names on the wire, with no shape for text. Empty unless the structure is plain."""
    if shape.metadata.get("exception") or shape.is_tagged_union:
        return {}
    if any(_UNUSUAL & one.serialization.keys() for one in shape.members.values()):
        return {}
    return {
        one.serialization.get("name", name): (name, None if one.type_name == "string" else one)
        for name, one in shape.members.items()
    }


class _Xml:
    def _handle_structure(self: Any, shape: Any, node: Any) -> Any:
        if isinstance(node, list) or not (members := _members(shape)):
            return super()._handle_structure(shape, node)  # type: ignore[misc]
        parsed = {}
        for child in node:
            if member := members.get(child.tag.rpartition("}")[2]):
                name, inner = member
                parsed[name] = self._parse_shape(inner, child) if inner else child.text or ""
        return parsed


class _Json:
    def _handle_structure(self: Any, shape: Any, given: Any) -> Any:
        if given is None or not (members := _members(shape)):
            return super()._handle_structure(shape, given)  # type: ignore[misc]
        parsed = {}
        for key, value in given.items():
            if value is not None and (member := members.get(key)):
                name, inner = member
                parsed[name] = self._parse_shape(inner, value) if inner else value
        return parsed


_QUICKER = {
    protocol: type(f"Quick{shortcut.__name__}", (shortcut, parsers.PROTOCOL_PARSERS[protocol]), {})
    for protocol, shortcut in [("ec2", _Xml), ("query", _Xml), ("json", _Json)]
}


class Parsers:
    """A session's `response_parser_factory`."""

    def __init__(self, **defaults: Any) -> None:
        self._defaults = defaults

    def create_parser(self, protocol: str) -> Any:
        return (_QUICKER.get(protocol) or parsers.PROTOCOL_PARSERS[protocol])(**self._defaults)
