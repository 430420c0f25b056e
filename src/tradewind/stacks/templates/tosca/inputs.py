"""A template's inputs, as parameters."""

from typing import Any

from msgspec.structs import replace

from tradewind.errors import Invalid
from tradewind.stacks.templates.nodes import Node, map_of
from tradewind.stacks.templates.tosca.catalog import Catalog
from tradewind.stacks.templates.tosca.functions import dig
from tradewind.stacks.templates.tosca.shapes import UNSETTLED, Later, Shape, packed
from tradewind.stacks.templates.tosca.syntax import has_function
from tradewind.stacks.templates.tosca.topology import safe_names
from tradewind.stacks.templates.tosca.types import Layer, Namespace

_TYPES = {"integer": "Number", "float": "Number", "boolean": "Boolean"} | dict.fromkeys(
    ["list", "map", "record", "range"], "Json"
)


class Inputs:
    def __init__(self, section: Node, names: Namespace, catalog: Catalog) -> None:
        self._catalog, self._safe = catalog, safe_names(section)
        self._shapes: dict[str, Shape] = {}
        self.parameters: dict[str, Node] = {}
        for name, node in section.items():
            self._shapes[name] = shape = catalog.shape([Layer(node, names)])
            if name in self._safe:
                self.parameters[self._safe[name]] = self._parameter(node, shape)

    def get(self, node: Node, name: str, steps: list[Any]) -> Any:
        if name not in self._shapes:
            raise Invalid(f"there is no input {name}{node.hint(name, self._shapes)}")
        self._catalog.check_path(shape := self._shapes[name], steps, node)
        value = Later("Ref", self._safe[name]) if name in self._safe else UNSETTLED
        # One that was not given must vanish from its map, which `Ref` alone does not do.
        return dig(value, *steps) if steps or shape.required else Later("Fn::Tosca::Dig", [value])

    def _parameter(self, node: Node, shape: Shape) -> Node:
        if node["value"]:
            node["value"].fail("an input takes a default, not a value")
        if has_function(default := node["default"]):
            default.fail("an input's default cannot use a function")
            default = default.holding(None)
        elif default:
            faults = len(node.report.errors)
            default = self._catalog.conformer.conformed(default, shape)
            default = default if len(node.report.errors) == faults else default.holding(None)
        # Only a shape without a default takes the empty text for no value.
        text = packed(replace(shape, default=default.value), self._catalog.records)
        sensitive = self._catalog.conformer.conformed(
            node["metadata"]["sensitive"], Shape("boolean", default=False)
        )
        fields = {
            "Type": node.holding(_TYPES.get(shape.kind, "String")),
            "Default": default if default or shape.required else default.holding(""),
            "Description": node["description"],
            "NoEcho": sensitive.holding(bool(sensitive.value)),
            "ToscaShape": node.holding(text),
        }
        return node.holding(map_of(fields))
