"""Writing out `Fn::ForEach`."""

import re
from collections.abc import Callable
from typing import Any

from tradewind.documents.scalars import as_text
from tradewind.errors import Invalid
from tradewind.stacks.templates.nodes import Node, map_of, sequence_of

PREFIX = "Fn::ForEach::"
MAX_NODES = 1_000_000
_VARIABLE = re.compile(r"([$&])\{(\w+)\}")
_SHAPE = "expected a list of an identifier, a list of texts, and a map to repeat"


class Loops:
    def __init__(self, constant: Callable[[Node], Any]) -> None:
        """`constant` gives a collection's value, or None if that cannot be known yet."""
        self._constant = constant
        self._nodes_left = MAX_NODES

    def expanded(self, node: Node, given: dict[str, str]) -> Node:
        self._nodes_left -= 1
        self._require_room(node, 0)
        match node.value:
            case {"Ref": str(name)} if name in given:
                return node.holding(given[name])
            case dict():
                return node.holding(map_of(self._entries(node, given)))
            case list():
                return node.holding(sequence_of([self.expanded(n, given) for n in node.elements()]))
            case str(text) if node.path[-1] == "Fn::Sub" or node.path[-2:] == ("Fn::Sub", 0):
                return node.holding(
                    _filled(text, {k: v.replace("${", "${!") for k, v in given.items()})
                )
        return node

    def _entries(self, node: Node, given: dict[str, str]) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        for key, child in node.items():
            if key.startswith(PREFIX):
                made = self._repeated(child, given)
            else:
                made = [{_filled(key, given): self.expanded(child, given)}]
            for name, entry in (pair for some in made for pair in some.items()):
                if entries.setdefault(name, entry) is not entry:
                    child.fail(f"the key {name!r} is made twice")
        return entries

    def _repeated(self, loop: Node, given: dict[str, str]) -> list[dict[str, Node]]:
        """The first turn tells whether it is hopeless, which spares the others."""
        turns, before = self._turns(loop, given), self._nodes_left
        first = [self._entries(loop[2], given | turn) for turn in turns[:1]]
        self._require_room(loop, (before - self._nodes_left) * (len(turns) - 1) // 2)
        return first + [self._entries(loop[2], given | turn) for turn in turns[1:]]

    def _require_room(self, node: Node, count: int) -> None:
        if self._nodes_left < count:
            raise Invalid(f"{node.where}: its loops make more than {MAX_NODES:,} values")

    def _turns(self, loop: Node, given: dict[str, str]) -> list[dict[str, str]]:
        match loop.value:
            case [str(identifier), _, dict()]:
                items = self._constant(self.expanded(loop[1], given))
                if isinstance(items, list) and all(isinstance(i, str | int | float) for i in items):
                    return [{identifier: as_text(item)} for item in items]
                if items is None:
                    return []
        loop.fail(_SHAPE)
        return []


def _filled(text: str, given: dict[str, str]) -> str:
    def fill(found: re.Match[str]) -> str:
        if found[2] not in given:
            return found[0]
        return given[found[2]] if found[1] == "$" else re.sub("[^A-Za-z0-9]", "", given[found[2]])

    return _VARIABLE.sub(fill, text) if given else text
