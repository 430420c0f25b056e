"""From a TOSCA file to parameters, resources and outputs."""

from msgspec.structs import replace

from tradewind.errors import Invalid
from tradewind.stacks.templates.files import Files
from tradewind.stacks.templates.nodes import Node, map_of
from tradewind.stacks.templates.tosca import checking
from tradewind.stacks.templates.tosca.catalog import Catalog
from tradewind.stacks.templates.tosca.evaluating import Evaluator
from tradewind.stacks.templates.tosca.importing import Library
from tradewind.stacks.templates.tosca.lowering import Meter, Overgrown, lowered
from tradewind.stacks.templates.tosca.shapes import UNSETTLED
from tradewind.stacks.templates.tosca.topology import EXISTING, Entity, safe_names
from tradewind.stacks.templates.tosca.types import Layer

_TOPOLOGY = (
    *("description", "inputs", "node_templates", "relationship_templates", "outputs"),
    *("groups", "policies", "workflows", "substitution_mappings"),
)
# The properties of `tradewind.nodes.Resource`.
_SETTINGS = {
    "resource_type": "Type",
    "resource_properties": "Properties",
    "deletion_policy": "DeletionPolicy",
    "update_replace_policy": "UpdateReplacePolicy",
    "protected": "Protected",
    "connection": "Connection",
    "resource_timeout": "Timeout",
}


def translated(root: Node, files: Files) -> Node:
    try:
        made = _Translation(root, files).template()
        Meter().spend(root, made.value)
        return lowered(made)
    except RecursionError:
        raise Invalid(f"{root.where}: its values or types are nested too deeply") from None
    except Overgrown as error:
        raise Invalid(str(error)) from None


class _Translation:
    def __init__(self, root: Node, files: Files) -> None:
        library = Library(root, files)
        if not library.is_whole:
            root.report.raise_errors()
        self._root, self._topology = root, root["topology_template"]
        self._names, self._catalog = library.names, Catalog()
        for one in library.own:
            checking.check_type(one, self._catalog)
        self._topology.only(*_TOPOLOGY)
        checking.warn_of_sections(self._topology, self._names)
        self._values = Evaluator(self._topology, self._names, self._catalog)

    def template(self) -> Node:
        nodes, names = self._values.nodes, self._values.resource_names
        if not self._topology["node_templates"]:
            self._topology.warn("there are no node_templates, so this makes nothing")
        for entity in nodes.values():
            self._settle(entity)
        resources = {
            names[name]: self._resource(entity)
            for name, entity in nodes.items()
            if name in names and not entity.type.is_a(EXISTING)
        }
        section = self._topology["outputs"]
        outputs = {safe: self._output(section[name]) for name, safe in safe_names(section).items()}
        sections = {
            "Parameters": self._topology["inputs"].holding(map_of(self._values.inputs.parameters)),
            "Resources": self._topology["node_templates"].holding(map_of(resources)),
            "Outputs": section.holding(map_of(outputs)),
        }
        return self._root.holding(map_of(sections))

    def _settle(self, entity: Entity) -> None:
        """Finds the faults of its values, also of those that nothing uses."""
        relationships = [link.relationship for link in self._values.matcher.links(entity)]
        for one in [entity, *entity.capabilities.values(), *relationships]:
            if one.type.sort != "relationship" or one.target or one.node:
                for section, defined in one.defined.items():
                    for name in defined:
                        self._values.value(one, name, section)

    def _resource(self, entity: Entity) -> Node:
        node, names = entity.node, self._values.resource_names
        needed = sorted(names[one.name] for one in self._needs(entity) if one.name in names)
        fields = {"DependsOn": node["requirements"].holding(needed)}
        if entity.is_abstract:
            fields["Type"] = node["type"].holding(f"Tosca::{entity.type.name}")
            return node.holding(map_of(fields))
        own = {name: self._values.value(entity, name) for name in entity.defined["properties"]}
        settings = {key: value for name, key in _SETTINGS.items() if (value := own.pop(name))}
        passed = node["properties"].holding(map_of({k: value for k, value in own.items() if value}))
        fields |= {"Properties": passed} | settings
        if not isinstance((named := fields.get("Type", node["type"])).value, str):
            named.fail("resource_type must be plain text, known without inputs")
        if "Type" not in fields or not isinstance(named.value, str):
            fields["Type"] = named.holding(f"Tosca::{entity.type.name}")
        return node.holding(map_of(fields))

    def _needs(self, entity: Entity) -> set[Entity]:
        """A node that makes nothing hands on what it needs."""
        needed, due = set[Entity](), [entity]
        for one in due:
            targets = {link.relationship.target for link in self._values.matcher.links(one)}
            fresh = {other for other in targets | (one.reads - {one}) if other} - needed
            needed |= fresh
            due += [other for other in fresh if other.type.is_a(EXISTING)]
        return {one for one in needed if not one.type.is_a(EXISTING)}

    def _output(self, node: Node) -> Node:
        shape = replace(self._catalog.shape([Layer(node, self._names)]), required=False)
        if not (written := node["value"] or node["default"]):
            node["value"].fail("this field is required")
        value = self._catalog.conformer.conformed(self._values.evaluate(written, None), shape)
        fields = {"Value": value or value.holding(UNSETTLED), "Description": node["description"]}
        return node.holding(map_of(fields))
