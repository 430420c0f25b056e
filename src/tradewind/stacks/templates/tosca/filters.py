"""Whether a node passes a `node_filter`."""

from collections.abc import Callable
from typing import Any

from tradewind.errors import Invalid
from tradewind.stacks.templates.nodes import Node
from tradewind.stacks.templates.tosca import constraints
from tradewind.stacks.templates.tosca.shapes import Later
from tradewind.stacks.templates.tosca.topology import Entity
from tradewind.stacks.templates.tosca.types import named_items
from tradewind.stacks.templates.values import leaves

# Gives the kind and the value of a property.
Read = Callable[[Entity, str], tuple[str, Any]]


def passes(entity: Entity, node_filter: Node, read: Read) -> bool:
    """A value that waits for an input passes none."""
    node_filter.only("properties", "capabilities")
    for name, clauses in _entries(node_filter["properties"]):
        if name not in entity.defined["properties"] or not _meets(*read(entity, name), clauses):
            return False
    return all(
        any(
            passes(one, inner, read)
            for one in entity.capabilities.values()
            if name == one.name or one.type.is_a(entity.type.names.get("capability", name) or "")
        )
        for name, inner in _entries(node_filter["capabilities"])
    )


def _entries(node: Node) -> list[tuple[str, Node]]:
    return node.items() if isinstance(node.value, dict) else named_items(node)


def _meets(kind: str, value: Any, clauses: Node) -> bool:
    if not isinstance(clauses.value, dict | list):
        clauses = clauses.holding({"equal": clauses.value})
    tests = constraints.read(
        [clauses] if clauses.value and isinstance(clauses.value, dict) else clauses.elements(), kind
    )
    if value is None or any(type(leaf) is Later for leaf in leaves(value)):
        return False
    try:
        return not any(constraints.breach(name, operand, kind, value) for name, operand in tests)
    except Invalid, TypeError:  # the value is not of its type, which has been reported
        return False
