"""Finding the node that meets each requirement."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from tradewind.errors import Invalid
from tradewind.stacks.templates.nodes import Node, map_of
from tradewind.stacks.templates.tosca.checking import warn_of_work
from tradewind.stacks.templates.tosca.lowering import Overgrown
from tradewind.stacks.templates.tosca.offers import Need, check_use, occurrences, offer_of, requires
from tradewind.stacks.templates.tosca.topology import RELATIONSHIP, Entity, copied
from tradewind.stacks.templates.tosca.types import (
    Layer,
    Layers,
    Namespace,
    definitions,
    named_items,
    stated,
    stated_type,
)

MAX_TRIES = 1_000_000
_ASSIGNMENT = ("node", "capability", "relationship", "node_filter", "occurrences")


class Link(NamedTuple):
    # It has the requirement's name, and a target if that is met.
    relationship: Entity
    capability: Entity | None


class Matcher:
    def __init__(
        self,
        topology: Node,
        nodes: dict[str, Entity],
        names: Namespace,
        passes: Callable[[Entity, Node], bool],
    ) -> None:
        """`passes` says whether a node gets through a filter."""
        self._nodes, self._names, self._passes = nodes, names, passes
        self._written = {name for name, _ in topology["node_templates"].items()}
        self._templates = copied(topology["relationship_templates"])
        self._links: dict[Entity, list[Link] | None] = {}  # None while they are sought
        self._uses = Counter[Entity]()
        self._tries_left = MAX_TRIES
        for template in self._templates.values():
            template.only(*RELATIONSHIP)
            names.find("relationship", template["type"])

    def links(self, source: Entity, name: str | None = None) -> list[Link]:
        if source not in self._links:
            self._links[source] = None
            self._links[source] = self._matched(source)
        if (links := self._links[source]) is None:
            raise Invalid(f"this needs the requirements of {source.name}, whose filter needs this")
        return [link for link in links if name in (None, link.relationship.name)]

    def _matched(self, source: Entity) -> list[Link]:
        defined, section = definitions(source.layers, "requirements"), source.node["requirements"]
        assigned = named_items(section)
        for name, node in assigned:
            if name not in defined:
                node.fail(f"{source.type.name} has no requirement {name}{node.hint(name, defined)}")
        links = []
        for name, layers in defined.items():
            own = [node for key, node in assigned if key == name]
            least, most = occurrences(layers, 1)
            if len(own) > most:
                own[-1].fail(f"{source.type.name} takes this requirement at most {most} times")
            elif max(len(own), 1) < least:
                section[name].fail(f"{source.type.name} takes this at least {least} times")
            implied = [section[name]] * (least > 0)
            links += [self._link(source, name, node, layers) for node in own or implied]
        return links

    def _link(self, source: Entity, name: str, node: Node, layers: Layers) -> Link:
        if is_long := isinstance(node.value, dict):
            node.only(*_ASSIGNMENT)
        if node["occurrences"]:
            node["occurrences"].warn("an assignment makes one relationship, whatever this says")
        named = node["node"] if is_long else node
        wanted, capability = named.text(""), node["capability"].text("")
        its_type = None if wanted in self._written else self._names.get("node", wanted)
        its_capability = self._names.get("capability", capability)
        need = Need(
            source.type,
            tuple(filter(None, [stated_type(layers, "node", "node", short=False), its_type])),
            tuple(filter(None, [stated_type(layers, "capability", "capability"), its_capability])),
            "" if its_capability else capability,
        )
        found = None
        if wanted in self._nodes:
            found = self._named(self._nodes[wanted], need, node)
        elif its_type or not wanted:
            found = self._sought(source, need, node)
        elif wanted not in self._written:
            named.fail(f"there is no node or node type {wanted}{named.hint(wanted, self._written)}")
        relationship = self._relationship(source, name, node["relationship"], layers)
        relationship.target = self._nodes.get(wanted) or (found and found.owner)
        if found:
            self._uses[found] += 1
            check_use(relationship, found, self._uses[found], node)
        return Link(relationship, found)

    def _named(self, target: Entity, need: Need, node: Node) -> Entity | None:
        if isinstance(offer := offer_of(target, need), str):
            node.fail(f"{target.name} {offer}")
            return None
        if node["node_filter"] and not self._passes(target, node["node_filter"]):
            node["node_filter"].fail(f"{target.name} is not known to pass this filter")
        return offer

    def _sought(self, source: Entity, need: Need, node: Node) -> Entity | None:
        self._tries_left -= len(self._nodes)
        if self._tries_left < 0:
            raise Overgrown(f"{node.where}: too many requirements name no node; name their nodes")
        offers = [
            offer
            for other in self._nodes.values()
            if other is not source
            and isinstance(offer := offer_of(other, need), Entity)
            and not requires(other, source)
            and self._passes(other, node["node_filter"])
        ]
        if len(offers) == 1:
            return offers[0]
        names = ", ".join(offer.home.name for offer in offers[:5])
        say = node.warn if source.is_abstract else node.fail
        say(f"several nodes meet this, so name one: {names}" if offers else "no node meets this")
        return None

    def _relationship(self, source: Entity, name: str, node: Node, layers: Layers) -> Entity:
        if isinstance(node.value, dict):
            node.only(*RELATIONSHIP)
        elif node:
            node = node.holding(map_of({"type": node}))
        if template := self._templates.get(node["type"].text("")):
            own = {key: child for key, child in node.items() if key != "type"}
            node = template.holding(map_of(dict(template.items()) | own))
        said = [*filter(None, [stated(layers, "relationship")]), Layer(node, self._names)]
        found = stated_type(said, "relationship")
        found = found or self._names.get("relationship", "tosca.relationships.Root")
        assert found
        warn_of_work([*found.layers, *said])
        return Entity(name, found, node, found.layers, source)
