"""Checking what no resource is made from: types as such, and the parts that have no effect."""

from collections.abc import Collection

from tradewind.stacks.templates.nodes import Node
from tradewind.stacks.templates.tosca.catalog import Catalog, preset
from tradewind.stacks.templates.tosca.syntax import has_function
from tradewind.stacks.templates.tosca.types import (
    Layer,
    Layers,
    Namespace,
    Type,
    definitions,
    named_items,
    stated,
    stated_type,
)

_COMMON = ("derived_from", "version", "metadata", "description", "properties")
_KEYS = {
    "node": ("attributes", "requirements", "capabilities", "interfaces", "artifacts"),
    "capability": ("attributes", "valid_source_types"),
    "relationship": ("attributes", "interfaces", "valid_target_types"),
    "data": ("constraints", "key_schema", "entry_schema"),
    "artifact": ("mime_type", "file_ext"),
    "group": ("attributes", "members", "requirements", "capabilities", "interfaces"),
    "policy": ("targets", "triggers"),
}
_CAPABILITY = ("type", "description", "properties", "attributes", "valid_source_types")
_REQUIREMENT = ("capability", "node", "relationship", "description")
_GROUP = ("type", "description", "metadata", "properties", "attributes", "members", "interfaces")
_POLICY = ("type", "description", "metadata", "properties", "targets", "triggers")
_NOT_OPERATIONS = ("type", "description", "inputs", "derived_from", "metadata", "version")


def check_type(one: Type, catalog: Catalog) -> None:
    layers = one.layers
    if one.node["short_name"]:
        one.node["short_name"].warn("this is not part of TOSCA 1.3, and has no effect")
    if one.sort not in _KEYS:  # before 1.3, an interface's operations were its keys
        one.node.items()
        return
    one.node.only(*_COMMON, *_KEYS[one.sort], "short_name")
    if one.sort == "data":
        catalog.data_shape(one)
    _check_values(layers, catalog, takes_functions=one.sort != "data")
    for key, sort in [("valid_source_types", "node"), ("valid_target_types", "capability")]:
        for name in one.node[key].elements():
            # Many templates name node types as targets.
            _ = one.names.get("node", name.text()) or one.names.find(sort, name)
    for own in definitions(layers, "capabilities").values():
        _check_definition(own, "type", _CAPABILITY)
        if found := stated_type(own, "capability"):
            _check_values(capability_layers(found, own), catalog)
    for own in definitions(layers, "requirements").values():
        _check_definition(own, "capability", _REQUIREMENT)
        stated_type(own, "node", "node", short=False)
        if relationship := stated(own, "relationship"):
            stated_type([relationship], "relationship")


def capability_layers(its_type: Type, own: Layers) -> Layers:
    return [*its_type.layers, *(layer for layer in own if isinstance(layer.node.value, dict))]


def _check_definition(layers: Layers, key: str, keys: Collection[str]) -> None:
    if isinstance((node := layers[-1].node).value, dict):
        node.only(*keys, "occurrences")
    if not stated(layers, key, short=True):
        node[key].fail("this field is required")
    stated_type(layers, "capability", key)


def _check_values(layers: Layers, catalog: Catalog, takes_functions: bool = True) -> None:
    for section in ("properties", "attributes"):
        for own in definitions(layers, section).values():
            shape, value = catalog.shape(own), preset(own)
            if not own[0].node["type"]:
                own[0].node["type"].fail("this field is required")
            if value and not has_function(value):
                catalog.conformer.conformed(value, shape)
            elif value and not takes_functions:
                value.fail("a data type's default cannot use a function")


def warn_of_work(layers: Layers) -> None:
    """For a node or a relationship that is used, with its type's layers before its own."""
    for node, _ in layers:
        for _, artifact in node["artifacts"].items():
            artifact.warn("artifacts are not deployed, so this has no effect")
        for _, interface in node["interfaces"].items():
            for name, part in interface.items():
                listed = part.items() if name in ("operations", "notifications") else [(name, part)]
                for _, operation in listed if name not in _NOT_OPERATIONS else []:
                    if isinstance(operation.value, str) or operation["implementation"]:
                        operation.warn("operations are not run, so this has no effect")


def warn_of_sections(topology: Node, names: Namespace) -> None:
    nodes = [name for name, _ in topology["node_templates"].items()]
    groups = topology["groups"].items()
    for _, group in groups:
        group.only(*_GROUP)
        _check_gathering(Layer(group, names), "group", group["members"], nodes)
    for _, policy in named_items(topology["policies"]):
        policy.only(*_POLICY)
        _check_gathering(Layer(policy, names), "policy", policy["targets"], [*nodes, *dict(groups)])
    for _, workflow in topology["workflows"].items():
        workflow.warn("workflows are not run; the order comes from requirements")
    if topology["substitution_mappings"]:
        topology["substitution_mappings"].warn("nodes are not substituted, so this has no effect")


def _check_gathering(own: Layer, sort: str, members: Node, known: list[str]) -> None:
    own.node.warn(f"a {sort} has no effect")
    own.names.find(sort, own.node["type"])
    for member in members.elements():
        if (name := member.text()) not in known:
            member.fail(f"there is no node {name}{member.hint(name, known)}")
