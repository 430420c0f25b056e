"""From the definitions of properties and data types to the shapes of their values."""

from typing import Any

from msgspec.structs import replace

from tradewind.errors import Invalid
from tradewind.stacks.templates.functions import text
from tradewind.stacks.templates.nodes import Node
from tradewind.stacks.templates.tosca import constraints
from tradewind.stacks.templates.tosca.conforming import Conformer
from tradewind.stacks.templates.tosca.primitives import KINDS
from tradewind.stacks.templates.tosca.shapes import Later, Records, Shape
from tradewind.stacks.templates.tosca.syntax import function_of
from tradewind.stacks.templates.tosca.types import Layer, Layers, Type, definitions, stated

_KEYS = (
    *("type", "description", "required", "default", "value", "status", "constraints"),
    *("key_schema", "entry_schema", "external_schema", "external-schema", "metadata"),
)


def is_bare(node: Node) -> bool:
    """Whether a refinement is only a value."""
    return not isinstance(node.value, dict) or bool(function_of(node))


def preset(layers: Layers) -> Node | None:
    """The value that a definition gives, by default or for good."""
    for index, (node, _) in reversed(list(enumerate(layers))):
        if said := node if index and is_bare(node) else node["value"] or node["default"]:
            return said
    return None


class Catalog:
    def __init__(self) -> None:
        self.records: Records = {}
        self.conformer = Conformer(self.records)
        self._shapes: dict[tuple[int, ...], Shape] = {}
        self._data: dict[Type, Shape] = {}
        self._unfilled: list[Type] = []

    def shape(self, layers: Layers) -> Shape:
        """Of a property, an attribute or a parameter. It has no default."""
        if (key := tuple(id(layer.node.value) for layer in layers)) not in self._shapes:
            self._shapes[key] = self._defined(layers)
            self._fill()
        return self._shapes[key]

    def data_shape(self, data_type: Type) -> Shape:
        shape = self._of_type(data_type)
        self._fill()
        return shape

    def check_path(self, shape: Shape | None, steps: list[Any], node: Node) -> None:
        for step in steps:
            if shape is None or shape.kind in ("any", "range") or type(step) is Later:
                return
            if shape.kind in ("list", "map"):
                shape = shape.entries
            elif (name := text(step)) in (fields := self.records.get(shape.record, {})):
                shape = fields[name]
            else:
                raise Invalid(f"its value has no field {name}{node.hint(name, fields)}")

    def _fill(self) -> None:
        """Not by recursion, since data types may refer to each other in long chains."""
        while self._unfilled:
            one = self._unfilled.pop()
            self.records[self._data[one].record] = {
                name: replace(
                    self._defined(layers), default=(said := preset(layers)) and said.value
                )
                for name, layers in definitions(one.layers, "properties").items()
            }

    def _defined(self, layers: Layers) -> Shape:
        layers = [layers[0], *(layer for layer in layers[1:] if not is_bare(layer.node))]
        for node, _ in layers:
            node.only(*_KEYS)
            if external := node["external_schema"] or node["external-schema"]:
                external.warn("values are not checked against a schema")
        named = self._named(stated(layers, "type"))
        shape = self._refined(named, layers) if named else Shape()
        if said := stated(layers, "required"):
            is_required = self.conformer.conformed(said.node, Shape("boolean")).value
            return replace(shape, required=bool(is_required))
        return shape

    def _named(self, said: Layer | None) -> Shape | None:
        if not said or said.node.value in KINDS:
            return Shape(said.node.value if said else "any")
        found = said.names.find("data", said.node)
        return self._of_type(found) if found else None

    def _of_type(self, one: Type) -> Shape:
        if one not in self._data:
            base = one.lineage[0].node["derived_from"].value
            if base in KINDS:
                self._data[one] = Shape(base)
            else:
                self._data[one] = Shape("record", f"{one.name} {len(self._data)}")
                self._unfilled.append(one)
            self._data[one] = self._refined(self._data[one], one.layers)
        return self._data[one]

    def _refined(self, shape: Shape, layers: Layers) -> Shape:
        clauses = [clause for node, _ in layers for clause in node["constraints"].elements()]
        return replace(
            shape,
            keys=self._schema(stated(layers, "key_schema")) or shape.keys,
            entries=self._schema(stated(layers, "entry_schema")) or shape.entries,
            constraints=shape.constraints + constraints.read(clauses, shape.kind),
        )

    def _schema(self, said: Layer | None) -> Shape | None:
        if said and isinstance(said.node.value, dict):
            return self._defined([said])
        return said and self._named(said)
