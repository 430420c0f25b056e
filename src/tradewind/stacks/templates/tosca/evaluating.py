"""Working out TOSCA's functions. What waits for an input or a resource is left as a `Later`."""

from typing import Any

from msgspec.structs import replace

from tradewind.errors import Invalid
from tradewind.stacks.templates import functions
from tradewind.stacks.templates.nodes import Node, map_of, sequence_of
from tradewind.stacks.templates.tosca import filters, paths, syntax
from tradewind.stacks.templates.tosca.catalog import Catalog, preset
from tradewind.stacks.templates.tosca.functions import PLAIN, dig
from tradewind.stacks.templates.tosca.inputs import Inputs
from tradewind.stacks.templates.tosca.lowering import Meter
from tradewind.stacks.templates.tosca.requirements import Matcher
from tradewind.stacks.templates.tosca.shapes import UNSETTLED, Later
from tradewind.stacks.templates.tosca.topology import EXISTING, Entity, nodes_of, safe_names
from tradewind.stacks.templates.tosca.types import Namespace, stated

_Slot = tuple[Entity, str, str]


class Evaluator:
    def __init__(self, topology: Node, names: Namespace, catalog: Catalog) -> None:
        self._names, self._catalog, self._meter = names, catalog, Meter()
        self.inputs = Inputs(topology["inputs"], names, catalog)
        self.nodes = nodes_of(topology["node_templates"], names)
        self.resource_names = safe_names(topology["node_templates"])
        self.matcher = Matcher(
            topology, self.nodes, names, lambda one, node: filters.passes(one, node, self._read)
        )
        self._paths = paths.Paths(self.nodes, self.resource_names, self.matcher)
        self._values: dict[_Slot, Node] = {}
        self._under_way: list[_Slot] = []

    def _read(self, entity: Entity, name: str) -> tuple[str, Any]:
        shape = self._catalog.shape(entity.defined["properties"][name])
        return shape.kind, self.value(entity, name).value

    def value(self, entity: Entity, name: str, section: str = "properties") -> Node:
        if (slot := (entity, section, name)) in self._under_way:
            path = [*self._under_way[self._under_way.index(slot) :], slot]
            shown = " -> ".join(f"{one.name}.{name}" for one, _, name in path)
            entity.node[section][name].fail(f"values depend on each other: {shown}")
            return entity.node.holding(UNSETTLED)
        if slot not in self._values:
            self._under_way.append(slot)
            try:
                self._values[slot] = self._settled(entity, name, section)
            finally:
                self._under_way.pop()
        return self._values[slot]

    def _settled(self, entity: Entity, name: str, section: str) -> Node:
        layers, node = entity.defined[section][name], entity.node[section][name]
        shape, usual = self._catalog.shape(layers), preset(layers)
        if (
            section == "attributes"
            and node["value"]
            and len(node.value) == 1 + bool(node["description"])
        ):
            node = node["value"]
        if node and (fixed := stated(layers, "value")) and fixed.node.value != node.value:
            node.fail(f"{entity.type.name} fixes this value")
        if usual and not node:
            # Of a fault in a built-in profile's default, the cause is in the user's node.
            node = node.holding(usual.value) if usual.place.file.startswith("tradewind:") else usual
        if section == "attributes" or entity.home.node["directives"]:
            shape = replace(shape, required=False)
        made = self.evaluate(node, entity)
        if usual and node.value is not usual.value and not syntax.has_function(usual):
            shape = replace(shape, default=usual.value)  # for an input that is not given
        return self._catalog.conformer.conformed(made, shape)

    def evaluate(self, node: Node, own: Entity | None) -> Node:
        """A function that gives nothing is left out of its map or list."""
        self._meter.spend(node, "")
        if name := syntax.function_of(node):
            try:
                made = self._call(name, node[name], own)
            except Invalid as error:
                node[name].fail(str(error))
                made = UNSETTLED
            self._meter.spend(node, made)
            return node.holding(made)
        if isinstance(node.value, list):
            items = ((item, self.evaluate(item, own)) for item in node.elements())
            return node.holding(sequence_of([made for item, made in items if made or not item]))
        if not isinstance(node.value, dict):
            return node
        for key, child in node.items():
            if key.startswith("Fn::") or list(node.value) == ["Ref"]:
                child.fail("CloudFormation's functions cannot be used in TOSCA")
        entries = {key: self.evaluate(child, own) for key, child in node.items()}
        return node.holding(map_of({k: made for k, made in entries.items() if made or not node[k]}))

    def _call(self, name: str, node: Node, own: Entity | None) -> Any:
        if name in syntax.REFUSED:
            raise Invalid(f"{name} is not supported, since {syntax.REFUSED[name]}")
        written = node.elements() if isinstance(node.value, list) else [node]
        least, most = syntax.FUNCTIONS[name]
        if not least <= len(written) <= most:
            raise Invalid(f"expected a list of {least}{f' to {most}' * (most > least)}")
        if name == "tradewind.each":
            links = self._paths.links(own, written[0].text())
            return [self.evaluate(written[1], link.relationship).value for link in links] or None
        given = [self.evaluate(one, own).value for one in written]
        match name:
            case "get_input":
                return self.inputs.get(node, functions.text(given[0]), given[1:])
            case "get_property" | "get_attribute":
                return self._get(name == "get_attribute", node, given, own)
            case "get_nodes_of_type":
                wanted = self._names.find("node", written[0])
                return [n for n, one in self.nodes.items() if wanted and one.type.is_a(wanted)]
            case "concat" | "join":
                items, between = (given, "") if name == "concat" else [*given, ""][:2]
                return _applied("Fn::Join", [between, items])
        return _applied(f"Fn::Tosca::{name.removeprefix('tradewind.').title()}", given)

    def _get(self, is_attribute: bool, node: Node, given: list[Any], own: Entity | None) -> Any:
        found = self._paths.find(node, given, own, is_attribute)
        if not isinstance(found, paths.Found):
            return found
        entity, name, steps = found
        if is_attribute and own:
            own.home.reads.add(entity.home)
        for section in ("attributes", "properties") if is_attribute else ("properties",):
            if name in entity.defined[section] and (value := self.value(entity, name, section)):
                self._catalog.check_path(
                    self._catalog.shape(entity.defined[section][name]), steps, node
                )
                return dig(value.value, *steps)
        return self._live(entity, name, steps) if is_attribute else None

    def _live(self, entity: Entity, name: str, steps: list[Any]) -> Any:
        if name == "tosca_name":
            return entity.name
        if entity.type.is_a(EXISTING):
            return None
        if entity.owner and not entity.is_abstract:
            raise Invalid(f"nothing gives the attribute {name} of {entity.name} a value")
        # An empty path gives what `Ref` does, but cannot be taken for an input of the same name.
        path = [] if name == "tosca_id" else [*[entity.name] * bool(entity.owner), name, *steps]
        attribute = _applied("Fn::Join", [".", path]) or Later("Fn::Join", ["", []])
        return Later("Fn::GetAtt", [self.resource_names.get(entity.home.name), attribute])


def _applied(function: str, arguments: list[Any]) -> Any:
    """Now, unless that needs a value that comes later."""
    needed = arguments
    if function == "Fn::Join" and isinstance(arguments[1], list):
        needed = [arguments[0], *arguments[1]]
    if function != "Fn::Tosca::Merge" and any(type(one) is Later for one in needed):
        return Later(function, arguments)
    return (PLAIN.get(function) or functions.FUNCTIONS[function])(*arguments)
