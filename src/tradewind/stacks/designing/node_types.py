"""The TOSCA node types that a template can use, with what it imports."""

from typing import Any

from tradewind.documents.scalars import as_text
from tradewind.stacks.designing.fields import NodeRequirement, ResourceType, described
from tradewind.stacks.templates.files import Bundle, Files
from tradewind.stacks.templates.nodes import Report
from tradewind.stacks.templates.schemas import Schema
from tradewind.stacks.templates.tosca.catalog import Catalog, preset
from tradewind.stacks.templates.tosca.importing import Library
from tradewind.stacks.templates.tosca.offers import occurrences
from tradewind.stacks.templates.tosca.shapes import Shape
from tradewind.stacks.templates.tosca.syntax import has_function
from tradewind.stacks.templates.tosca.topology import EXISTING
from tradewind.stacks.templates.tosca.types import Layers, Type, definitions, stated, stated_type

MAX_TYPES = 1000
_KINDS = {
    "integer": "integer",
    "float": "number",
    "boolean": "boolean",
    "list": "array",
    "range": "array",
    "map": "object",
    "any": [],
}
_BOUNDS = {
    "min_length": "minLength",
    "max_length": "maxLength",
    "pattern": "pattern",
    "greater_or_equal": "minimum",
    "less_or_equal": "maximum",
}


def node_types(bundle: Bundle) -> list[ResourceType]:
    files = Files.of(bundle)
    names, catalog = Library(files.read(bundle.main, Report()), files).names, Catalog()
    known: dict[Type, str] = {}
    for space in (names, *names.outer):
        for (sort, name), one in space.types.items():
            if sort == "node" and len(known) < MAX_TYPES:
                known.setdefault(one, name)
    offers = {one: _capabilities(one) for one in known}
    found = []
    for one, name in known.items():
        found.append(kind := described(name, _schema(one, catalog)))
        kind.requirements = [
            NodeRequirement(
                name=key,
                targets=[known[t] for t in known if _meets(t, offers[t], layers)],
                many=occurrences(layers, 1)[1] > 1,
            )
            for key, layers in definitions(one.layers, "requirements").items()
        ]
    return found


def _schema(one: Type, catalog: Catalog) -> Schema:
    fields, required = {}, []
    for name, layers in definitions(one.layers, "properties").items():
        if stated(layers, "value"):  # the type has settled it
            continue
        shape, default, about = catalog.shape(layers), preset(layers), stated(layers, "description")
        fields[name] = _json_schema(shape) | {"description": about.node.text("") if about else ""}
        fields[name] |= {"default": default.value} if default and not has_function(default) else {}
        required += [name] if shape.required and not default else []
    records = {
        name: _object(
            {k: _json_schema(s) for k, s in record.items()},
            [k for k, s in record.items() if s.required and s.default is None],
        )
        for name, record in catalog.records.items()
    }
    is_made = one.is_a("tradewind.nodes.Resource")
    return Schema(
        _object(fields, required)
        | {"description": one.node["description"].text(""), "definitions": records},
        None if is_made else [*definitions(one.layers, "attributes"), *fields],
        "" if is_made or one.is_a(EXISTING) else "no driver makes it, so a plan refuses it",
    )


def _object(fields: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": False,
    }


def _json_schema(shape: Shape) -> dict[str, Any]:
    if shape.record:
        return {"$ref": f"#/definitions/{shape.record}"}
    found: dict[str, Any] = {"type": _KINDS.get(shape.kind, "string")}
    if shape.entries:
        found["items" if shape.kind == "list" else "additionalProperties"] = _json_schema(
            shape.entries
        )
    for name, operand in shape.constraints:
        if name == "valid_values":
            found["enum"] = list(map(as_text, operand))
        elif name == "in_range":
            found |= {"minimum": operand[0], "maximum": operand[1]}
        elif name in _BOUNDS:
            found[_BOUNDS[name]] = operand
    return found


def _capabilities(one: Type) -> list[Type]:
    offered = definitions(one.layers, "capabilities").values()
    return list(filter(None, (stated_type(layers, "capability") for layers in offered)))


def _meets(target: Type, offered: list[Type], requirement: Layers) -> bool:
    node = stated_type(requirement, "node", "node", short=False)
    said = stated(requirement, "capability", short=True)
    wanted = said and said.names.get("capability", said.node.text(""))
    return (not node or target.is_a(node)) and (
        not wanted or any(one.is_a(wanted) for one in offered)
    )
