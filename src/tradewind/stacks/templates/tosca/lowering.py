"""Writing out values in CloudFormation's syntax, within limits."""

from typing import Any

from tradewind.errors import TradewindError
from tradewind.stacks.templates.nodes import Node, map_of, sequence_of
from tradewind.stacks.templates.reading import MAX_DEPTH
from tradewind.stacks.templates.tosca.shapes import Later

# In characters, with each value counted as a short text. A few lines can double a value many times.
MAX_SIZE, _PER_VALUE = 64 * 2**20, 32


class Overgrown(TradewindError):
    """It ends the translation, where other faults are gathered."""


class Meter:
    def __init__(self) -> None:
        self._left = MAX_SIZE

    def spend(self, node: Node, value: Any, depth: int = 0) -> None:
        self._left -= _PER_VALUE + (len(value) if isinstance(value, str) else 0)
        if self._left < 0:
            raise Overgrown(f"{node.where}: the values grow past {MAX_SIZE >> 20} MiB")
        if depth > MAX_DEPTH:
            raise Overgrown(f"{node.where}: the value is nested more than {MAX_DEPTH} levels deep")
        if type(value) is Later:
            self.spend(node, value.argument, depth + 1)
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                self.spend(node, item, depth + 1)


def lowered(node: Node) -> Node:
    if type(node.value) is Later:
        call = {node.value.function: lowered(node.holding(node.value.argument))}
        return node.holding(map_of(call))
    if isinstance(node.value, dict):
        return node.holding(map_of({key: lowered(child) for key, child in node.items()}))
    if isinstance(node.value, list):
        return node.holding(sequence_of([lowered(item) for item in node.elements()]))
    return node
