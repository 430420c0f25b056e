"""What the arguments of `get_property` and `get_attribute` point to."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from tradewind.errors import Invalid
from tradewind.stacks.templates.functions import text
from tradewind.stacks.templates.nodes import Node
from tradewind.stacks.templates.tosca.requirements import Link, Matcher
from tradewind.stacks.templates.tosca.shapes import UNSETTLED, Later
from tradewind.stacks.templates.tosca.topology import RESOURCE, Entity
from tradewind.stacks.templates.tosca.types import definitions


class Found(NamedTuple):
    entity: Entity
    name: str
    # Into the value.
    steps: list[Any]


class Paths:
    def __init__(
        self, nodes: dict[str, Entity], written: Collection[str], matcher: Matcher
    ) -> None:
        self._nodes, self._written, self._matcher = nodes, written, matcher

    def links(self, own: Entity | None, name: str) -> list[Link]:
        if not own or name not in definitions(own.home.layers, "requirements"):
            raise Invalid(f"there is no requirement {name} here")
        return self._matcher.links(own.home, name)

    def find(
        self, node: Node, given: list[Any], own: Entity | None, is_attribute: bool
    ) -> Found | Later | None:
        """UNSETTLED where a node is missing, which has been reported."""
        if Later in map(type, given[:2]):
            raise Invalid("the node and the name cannot depend on an input or an attribute")
        start, name, steps = text(given[0]), text(given[1]), given[2:]
        tried: list[Entity] = []
        for entity in self._starts(start, own, node):
            if entity is None:
                return UNSETTLED
            tried.append(entity)
            has_steps = steps and isinstance(steps[0], str)
            inner = self._through(entity, name) if has_steps else None
            for one in inner or []:
                if one and steps[0] in _names(one, is_attribute):
                    return Found(one, steps[0], steps[1:])
            if name in _names(entity, is_attribute):
                return Found(entity, name, steps)
            if inner == []:
                return None
            if inner and None in inner:
                return UNSETTLED
            if inner:
                name, steps, tried = steps[0], steps[1:], [*filter(None, inner)]
                break
        # A driver knows more attributes than a type declares.
        if is_attribute and (live := next((e for e in tried if e.type.is_a(RESOURCE)), None)):
            return Found(live, name, steps)
        known = [key for one in tried for key in _names(one, is_attribute)]
        what = "attribute" if is_attribute else "property"
        where = " or ".join(dict.fromkeys(one.name for one in tried))
        raise Invalid(f"{where} has no {what} {name}{node.hint(name, known)}")

    def _starts(self, start: str, own: Entity | None, node: Node) -> Iterator[Entity | None]:
        if start not in ("SELF", "HOST", "SOURCE", "TARGET"):
            if start not in self._written:
                raise Invalid(f"there is no node {start}{node.hint(start, self._written)}")
            yield self._nodes.get(start)
        elif not own:
            raise Invalid(f"{start} means nothing outside a node or a relationship")
        elif start == "SELF":
            yield own if own.type.sort == "relationship" else own.home
            yield from [own] * (own.type.sort == "capability")
        elif start == "HOST":
            yield from self._hosts(own.home)
        elif own.type.sort != "relationship":
            raise Invalid(f"{start} means nothing outside a relationship")
        else:
            yield own.owner if start == "SOURCE" else own.target

    def _hosts(self, guest: Entity) -> Iterator[Entity | None]:
        chain = [guest]
        while hosting := [one for one, _ in self._matcher.links(chain[-1]) if _is_hosting(one)]:
            if (host := hosting[0].target) in chain:
                raise Invalid(f"{chain[-1].name} is among its own hosts")
            yield host
            if host is None:
                return
            chain.append(host)
        if len(chain) == 1:
            raise Invalid(f"{guest.name} has no host")

    def _through(self, entity: Entity, name: str) -> list[Entity | None] | None:
        """What the name of a capability or a requirement leads to. None if it is neither."""
        if entity.owner:
            return None
        found: list[Entity | None] = [*filter(None, [entity.capabilities.get(name)])]
        if name not in definitions(entity.layers, "requirements"):
            return found or None
        for relationship, capability in self._matcher.links(entity, name)[:1]:
            found += [capability, relationship.target, relationship]
        return found


def _is_hosting(relationship: Entity) -> bool:
    return relationship.name == "host" or relationship.type.is_a("tosca.relationships.HostedOn")


def _names(entity: Entity, is_attribute: bool) -> list[str]:
    return [*entity.defined["properties"], *(entity.defined["attributes"] if is_attribute else [])]
