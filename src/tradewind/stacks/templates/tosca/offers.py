"""Whether a node can meet a requirement."""

import math
from typing import NamedTuple

from tradewind.errors import Invalid
from tradewind.stacks.templates.nodes import Node
from tradewind.stacks.templates.tosca.primitives import typed
from tradewind.stacks.templates.tosca.topology import Entity
from tradewind.stacks.templates.tosca.types import Layers, Type, named_items, stated


class Need(NamedTuple):
    source: Type
    node_types: tuple[Type, ...]
    capability_types: tuple[Type, ...]
    capability_name: str


def offer_of(target: Entity, need: Need) -> Entity | str:
    """The capability that meets the need, or why there is none."""
    for wanted in need.node_types:
        if not target.type.is_a(wanted):
            return f"is not a {wanted.name}"
    cause = need.capability_name or " and ".join(one.name for one in need.capability_types)
    cause = f"has no fitting capability {cause}"
    for name, one in target.capabilities.items():
        if need.capability_name in ("", name) and all(map(one.type.is_a, need.capability_types)):
            said = stated(one.layers, "valid_source_types")
            valid = [said.names.find("node", n) for n in said.node.elements()] if said else []
            if not valid or any(map(need.source.is_a, filter(None, valid))):
                return one
            cause = f"does not take a {need.source.name} at its capability {name}"
    return cause


def occurrences(layers: Layers, usual_most: float) -> tuple[int, float]:
    if said := stated(layers, "occurrences"):
        try:
            least, most = typed("range", said.node.value)
            return least, math.inf if most == "UNBOUNDED" else most
        except Invalid as error:
            said.node.fail(str(error))
    return 1, usual_most


def requires(one: Entity, other: Entity) -> bool:
    assigned = named_items(one.node["requirements"])
    return any(other.name in (node.value, node["node"].value) for _, node in assigned)


def check_use(relationship: Entity, capability: Entity, uses: int, node: Node) -> None:
    target = capability.home
    if uses > (most := occurrences(capability.layers, math.inf)[1]):
        node.fail(f"{target.name} takes at most {most} at its capability {capability.name}")
    if said := stated(relationship.layers, "valid_target_types"):
        names = [one.text() for one in said.node.elements()]
        valid = [said.names.get(sort, name) for name in names for sort in ("capability", "node")]
        offered = [target, *target.capabilities.values()]
        if not any(
            one.type.is_a(it) for one in offered for it in valid if it and it.sort == one.type.sort
        ):
            node.fail(f"{relationship.type.name} needs a target with {' or '.join(names)}")
