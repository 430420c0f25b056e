"""A template's nodes, with their capabilities and relationships."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from tradewind.stacks.templates.nodes import Node, map_of
from tradewind.stacks.templates.tosca.checking import capability_layers, warn_of_work
from tradewind.stacks.templates.tosca.syntax import function_of
from tradewind.stacks.templates.tosca.types import (
    Layer,
    Layers,
    Namespace,
    Type,
    definitions,
    stated_type,
)

RESOURCE, EXISTING = "tradewind.nodes.Resource", "tradewind.nodes.Existing"
RELATIONSHIP = ("type", "description", "metadata", "properties", "attributes", "interfaces")
_NODE = (*RELATIONSHIP, "directives", "requirements", "capabilities", "artifacts", "node_filter")
_MAX_COPIES = 20


@dataclass(eq=False)
class Entity:
    """A node, or a capability or a relationship of its `owner`."""

    name: str
    type: Type
    node: Node
    layers: Layers
    owner: Entity | None = None
    # Where a relationship leads.
    target: Entity | None = None
    # The nodes whose attributes it reads.
    reads: set[Entity] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.defined = {key: definitions(self.layers, key) for key in ("properties", "attributes")}
        for section, known in self.defined.items():
            for name, value in self.node[section].items():
                if name not in known:
                    what = "property" if section == "properties" else "attribute"
                    value.fail(f"{self.type.name} has no {what} {name}{value.hint(name, known)}")

    @property
    def home(self) -> Entity:
        return self.owner or self

    @cached_property
    def is_abstract(self) -> bool:
        return not (self.home.type.is_a(RESOURCE) or self.home.type.is_a(EXISTING))

    @cached_property
    def capabilities(self) -> dict[str, Entity]:
        defined, assigned = definitions(self.layers, "capabilities"), self.node["capabilities"]
        assigned.only(*defined)
        made = {}
        for name, own in defined.items():
            assigned[name].only("properties", "attributes", "occurrences")
            if found := stated_type(own, "capability"):
                layers = capability_layers(found, own)
                made[name] = Entity(name, found, assigned[name], layers, self)
        return made


def nodes_of(section: Node, names: Namespace) -> dict[str, Entity]:
    """Those whose type is known."""
    made = {}
    for name, node in copied(section).items():
        node.only(*_NODE)
        if found := names.find("node", node["type"]):
            made[name] = Entity(name, found, node, found.layers)
            warn_of_work([*found.layers, Layer(node, names)])
            for key in filter(node.value.get, ("directives", "node_filter")):
                # To make what was meant to be selected would be wrong.
                say = node[key].warn if made[name].is_abstract else node[key].fail
                say("nodes are not selected or substituted, so this is not supported")
    return made


def copied(section: Node) -> dict[str, Node]:
    """Its templates, each laid over the one that it copies."""
    templates, made = dict(section.items()), {}
    for name, node in templates.items():
        chain = [name]
        while source := templates[chain[-1]]["copy"]:
            if (other := source.text()) not in templates:
                source.fail(f"there is no template {other}{source.hint(other, templates)}")
            elif other in chain or len(chain) > _MAX_COPIES:
                source.fail(f"templates copy each other without end: {' -> '.join(chain)}")
            else:
                chain.append(other)
                node = _over(templates[other], node)
                continue
            break
        made[name] = node.holding(map_of({k: n for k, n in node.items() if k != "copy"}))
    return made


def _over(base: Node, node: Node) -> Node:
    if not all(isinstance(n.value, dict) and not function_of(n) for n in (base, node)):
        return node
    own = {key: _over(base[key], child) for key, child in node.items()}
    return node.holding(map_of(dict(base.items()) | own))


def safe_names(section: Node) -> dict[str, str]:
    """The model's names have only letters, digits, `_` and `-`."""
    taken: dict[str, str] = {}
    for name, node in section.items():
        safe = re.sub(r"[^A-Za-z0-9_-]", "_", name)
        if taken.setdefault(safe, name) != name:
            node.fail(f"this and {taken[safe]} would both be called {safe}; rename one")
        elif safe != name:
            node.warn(f"in the stack, this is called {safe}")
    return {name: safe for safe, name in taken.items()}
