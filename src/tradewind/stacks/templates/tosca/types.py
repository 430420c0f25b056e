"""Types of all sorts, the names that a file knows them by, and what they inherit."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tradewind.stacks.templates.nodes import Node
from tradewind.stacks.templates.tosca.primitives import KINDS

SORTS = ("node", "capability", "relationship", "data", "artifact", "interface", "group", "policy")
MAX_LINEAGE = 50


@dataclass(eq=False)
class Namespace:
    # By sort and name.
    types: dict[tuple[str, str], Type] = field(default_factory=dict)
    # Where to look next: the normative types, and what the whole template has imported.
    outer: list[Namespace] = field(default_factory=list)

    def get(self, sort: str, name: str) -> Type | None:
        spaces = (self, *self.outer)
        return next(filter(None, (space.types.get((sort, name)) for space in spaces)), None)

    def find(self, sort: str, node: Node) -> Type | None:
        if not (found := self.get(sort, name := node.text())) and name:
            known = [n for space in (self, *self.outer) for s, n in space.types if s == sort]
            hint = node.hint(name, [*known, *(KINDS if sort == "data" else ())])
            node.fail(f"there is no {sort} type {name}{hint}")
        return found


class Layer(NamedTuple):
    """A definition as one type gives it. A derived type's layer refines its parent's."""

    node: Node
    names: Namespace


Layers = list[Layer]


def stated(layers: Layers, key: str, short: bool = False) -> Layer | None:
    """The last word on a key. If it is `short`, a definition may consist of its value alone."""
    for node, names in reversed(layers):
        if said := node if short and not isinstance(node.value, dict) else node[key]:
            return Layer(said, names)
    return None


def stated_type(layers: Layers, sort: str, key: str = "type", short: bool = True) -> Type | None:
    return (said := stated(layers, key, short)) and said.names.find(sort, said.node)


def named_items(node: Node) -> list[tuple[str, Node]]:
    """Of a list whose items each have a name, as requirements do."""
    for item in node.elements():
        if not (isinstance(item.value, dict) and len(item.value) == 1):
            item.fail("expected a map with one key, the name; indent what belongs to it")
    items = node.elements() if isinstance(node.value, list) else []
    return [item.items()[0] for item in items if isinstance(item.value, dict) and item.value]


@dataclass(eq=False)
class Type:
    sort: str
    name: str
    node: Node
    names: Namespace
    is_built_in: bool

    @cached_property
    def key(self) -> str:
        """Templates often bring their own copy of the normative types."""
        is_shared = self.is_built_in or self.name.startswith("tosca.")
        return self.name if is_shared else f"{self.node.place.file} {self.name}"

    @cached_property
    def lineage(self) -> list[Type]:
        """From its first ancestor to itself."""
        line = [self]
        while parent := line[-1]._parent():
            if parent in line or len(line) == MAX_LINEAGE:
                path = " -> ".join(one.name for one in [*line, parent][:10])
                cause = (
                    "derive from each other" if parent in line else f"go over {MAX_LINEAGE} deep"
                )
                self.node["derived_from"].fail(f"types {cause}: {path}")
                break
            line.append(parent)
        return line[::-1]

    def _parent(self) -> Type | None:
        if named := self.node["derived_from"]:
            is_primitive = self.sort == "data" and named.value in KINDS
            return None if is_primitive else self.names.find(self.sort, named)
        is_rootless = self.sort == "node" and self.name != "tosca.nodes.Root"
        return self.names.get("node", "tosca.nodes.Root") if is_rootless else None

    def is_a(self, other: Type | str) -> bool:
        key = other if isinstance(other, str) else other.key
        return any(one.key == key for one in self.lineage)

    @property
    def layers(self) -> Layers:
        return [Layer(one.node, one.names) for one in self.lineage]


def definitions(layers: Layers, section: str) -> dict[str, Layers]:
    found: dict[str, Layers] = {}
    for node, names in layers:
        listed = named_items(node[section]) if section == "requirements" else node[section].items()
        for name, child in listed:
            found.setdefault(name, []).append(Layer(child, names))
    return found
