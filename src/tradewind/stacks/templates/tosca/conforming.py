"""Giving a value its type and its defaults, and checking its constraints."""

from typing import Any

from tradewind.errors import Invalid
from tradewind.stacks.templates.nodes import Node, Place, Report, map_of, sequence_of
from tradewind.stacks.templates.parameters import from_json
from tradewind.stacks.templates.tosca import constraints
from tradewind.stacks.templates.tosca.lowering import Overgrown
from tradewind.stacks.templates.tosca.primitives import typed
from tradewind.stacks.templates.tosca.shapes import (
    UNSETTLED,
    Later,
    Records,
    Shape,
    packed,
    unpacked,
)
from tradewind.stacks.templates.values import leaves, mapped

# In a whole template, and in one value that comes later.
MAX_VALUES, MAX_LATER = 2_000_000, 100_000


class Conformer:
    """What is not known yet is wrapped in a function that checks it once it is."""

    def __init__(self, records: Records, limit: int = MAX_VALUES) -> None:
        self._records, self._limit, self._count = records, limit, 0

    def conformed(self, node: Node, shape: Shape) -> Node:
        self._count += 1
        if self._count > self._limit:
            raise Overgrown(f"{node.where}: with defaults, there are over {self._limit:,} values")
        if not (node := node if node else node.holding(shape.default)):
            if shape.required and shape.kind != "null":
                node.fail("a value is required")
            return node
        if node.value is UNSETTLED:
            return node
        if type(node.value) is Later or (shape.kind == "range" and _waits(node)):
            is_free = shape == Shape(required=False)
            return node if is_free else self._deferred(node, shape)
        try:
            node = node.holding(self._typed(node, shape))
            for name, operand in shape.constraints:
                if name not in constraints.LENGTHS and _waits(node):
                    return self._deferred(node, shape)
                if cause := constraints.breach(name, operand, shape.kind, node.value):
                    node.fail(cause)
        except Invalid as error:
            node.fail(str(error))
        return node

    def _deferred(self, node: Node, shape: Shape) -> Node:
        text = packed(shape, self._records)
        self._count += len(text) // 32
        return node.holding(Later("Fn::Tosca::Conform", [node.value, text]))

    def _typed(self, node: Node, shape: Shape) -> Any:
        entries = shape.entries or Shape(required=False)
        if shape.kind == "list":
            return sequence_of([self.conformed(item, entries) for item in node.elements()])
        if shape.kind == "map":
            for key, child in node.items() if shape.keys else []:
                self.conformed(child.holding(key), shape.keys or entries)
            return map_of({key: self.conformed(child, entries) for key, child in node.items()})
        if shape.kind != "record":
            return typed(shape.kind, node.value)
        if not isinstance(node.value, dict):
            raise Invalid("expected a map of keys to values")
        node.only(*(fields := self._records[shape.record]))
        made = {name: self.conformed(node[name], field) for name, field in fields.items()}
        return map_of({name: child for name, child in made.items() if child})


def _waits(node: Node) -> bool:
    return any(type(leaf) is Later for leaf in leaves(node.value))


def conform(value: Any, shape_text: str) -> Any:
    """For a value that comes after the translation. Raises with its first fault."""
    shape, records = unpacked(shape_text)
    node = Node(value, Place("", 0), Report())
    try:
        made = Conformer(records, MAX_LATER).conformed(node, shape)
    except RecursionError, Overgrown:
        raise Invalid(f"it is nested too deeply, or has over {MAX_LATER:,} values") from None
    for error in node.report.errors:
        raise Invalid(error.removeprefix(f"{node.where}: "))
    return mapped(made.value, lambda leaf: leaf)


def conform_input(value: Any, shape_text: str) -> Any:
    """An input that is not required has the empty text as its default, which means none."""
    shape = unpacked(shape_text)[0]
    if value == "" and not shape.required and shape.default is None:
        return None
    is_nested = shape.kind in ("list", "map", "record", "range")
    return conform(from_json(value) if is_nested else value, shape_text)
