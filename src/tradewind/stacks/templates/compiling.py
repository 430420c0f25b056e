"""From a loaded template to its model. Faults go to the report, so that all are seen at once."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tradewind.errors import Invalid
from tradewind.stacks.templates import graph, loops, parameters, sources
from tradewind.stacks.templates.expressions import PSEUDO, Parser
from tradewind.stacks.templates.files import beside
from tradewind.stacks.templates.model import POLICIES, Output, Reference, Resource, Rule, Template
from tradewind.stacks.templates.nodes import Node
from tradewind.stacks.templates.values import Call, leaves

MAX_RESOURCES, MAX_OTHERS = 20_000, 2000
_SECTIONS = (
    *("AWSTemplateFormatVersion", "Description", "Metadata", "Transform", "Connections"),
    *("Parameters", "Mappings", "Conditions", "Rules", "Resources", "Outputs"),
)
_POLICIES = ("DeletionPolicy", "UpdateReplacePolicy")
_SETTINGS = (*_POLICIES, "Protected", "Connection", "Timeout", "CreationPolicy")
_ATTRIBUTES = (
    "Type",
    "Properties",
    "Metadata",
    "Condition",
    "DependsOn",
    "UpdatePolicy",
    "Version",
)


def outline(root: Node) -> Template:
    """What the rest is read by: its parameters and mappings."""
    root.only(*_SECTIONS)
    for _, mapping in root["Mappings"].items():
        for _, row in mapping.items():
            row.items()
    declared = {name: parameters.declared(node) for name, node in _named(root["Parameters"])}
    mappings = {name: node.value for name, node in root["Mappings"].items()}
    template = Template(node=root, parameters=declared, mappings=mappings)
    parser = Parser(template, (), lambda _: None, no_resources="a connection")
    template.connections = [parser.parse(node) for node in root["Connections"].elements()]
    return template


def complete(template: Template, evaluate: Callable[[Any], Any]) -> None:
    """`evaluate` works out what loops and computed names need, or gives None if it cannot."""
    root, gaps = template.node, []

    def constant(node: Node) -> Any:
        faults = len(root.report.errors)
        expression = Parser(template, (), constant, no_resources="a loop or a name").parse(node)
        try:
            value = evaluate(expression) if len(root.report.errors) == faults else None
        except Invalid as error:
            node.fail(str(error).removeprefix(f"{node.where}").lstrip(".: "))
            value = None
        if value is None:
            gaps.append(node)
        return value

    repeat = loops.Loops(constant)
    conditions, resources, outputs = (
        repeat.expanded(root[name], {}) if _has_loop(root[name].value) else root[name]
        for name in ("Conditions", "Resources", "Outputs")
    )
    parser = Parser(template, {name for name, _ in _named(conditions)}, constant)
    tests = replace(parser, no_resources="a condition", in_condition=True)
    template.conditions = {name: tests.parse(node) for name, node in conditions.items()}
    template.rules = [_rule(node, tests) for _, node in _named(root["Rules"])]
    template.resources = {
        name: _resource(node, replace(parser, references=[]))
        for name, node in _named(resources, MAX_RESOURCES)
    }
    template.outputs = {name: _output(node, parser) for name, node in _named(outputs)}
    template.output_references = parser.references
    if "Resources" not in root.value:
        resources.fail("this field is required")
    for node in gaps:
        node.warn("this has no value yet, so what depends on it is not checked")
    _check_conditions(template, conditions)
    _check_references(template, is_whole=not gaps)


def dependencies(template: Template) -> dict[str, list[str]]:
    return {
        name: sorted({one.resource for one in resource.references} & template.resources.keys())
        for name, resource in template.resources.items()
    }


def _has_loop(value: Any) -> bool:
    if isinstance(value, dict):
        return any(key.startswith(loops.PREFIX) or _has_loop(item) for key, item in value.items())
    return isinstance(value, list) and any(map(_has_loop, value))


def _named(section: Node, limit: int = MAX_OTHERS) -> list[tuple[str, Node]]:
    if len(found := section.items()) > limit:
        raise Invalid(f"{section.where}: there may be at most {limit:,}")
    for name, node in found:
        if not re.fullmatch(
            r"[A-Za-z0-9_&-]{1,255}"
            if section.path == ("Conditions",)
            else r"[A-Za-z0-9_-]{1,255}",
            name,
        ):
            node.fail("a name may have only letters, digits, '_' and '-'")
    return found


def _resource(node: Node, parser: Parser) -> Resource:
    node.only(*_ATTRIBUTES, *_SETTINGS)
    node["Properties"].items()
    needed = node["DependsOn"]
    named = needed.elements() if isinstance(needed.value, list) else [needed] if needed else []
    parser.references += [Reference(one.text(), "", one) for one in named]
    for policy in (node[name] for name in _POLICIES):
        if isinstance(policy.value, str) and policy.value not in POLICIES:
            policy.fail(f"expected one of {', '.join(POLICIES)}")
    if node["UpdatePolicy"]:
        parser.parse(node["UpdatePolicy"])
        node["UpdatePolicy"].warn("this is not supported, and has no effect")
    if node["CreationPolicy"]:
        node["CreationPolicy"].only("ResourceSignal", "AutoScalingCreationPolicy", "Fn::If")
    return Resource(
        type=_type(node["Type"]),
        node=node,
        condition=parser.condition(node["Condition"]) if node["Condition"] else "",
        properties=parser.parse(node["Properties"]) or {},
        metadata=parser.parse(node["Metadata"]) or {},
        settings={
            key: parser.before_resources(key).parse(node[key]) for key in _SETTINGS if node[key]
        },
        depends_on=[one.text() for one in named],
        references=parser.references,
        nested=_nested_file(node),
    )


def _type(node: Node) -> str:
    if isinstance(node.value, dict) and node.value:
        node.fail(f"{next(iter(node.value)).removeprefix('Fn::')} is not supported as a type")
        return ""
    return node.text()


def _nested_file(resource: Node) -> str | None:
    if (path := sources.nested_path(resource)) is None:
        return None
    try:
        return beside(path)
    except Invalid as error:
        path.fail(str(error))
        return None


def _output(node: Node, parser: Parser) -> Output:
    node.only("Value", "Description", "Condition", "Export")
    node["Export"].only("Name")
    for required in [node["Value"], *([node["Export"]["Name"]] if node["Export"] else [])]:
        if not required:
            required.fail("this field is required")
    condition = parser.condition(node["Condition"]) if node["Condition"] else ""
    export = parser.before_resources("an export's name").parse(node["Export"]["Name"])
    return Output(node, condition, parser.parse(node["Value"]), export)


def _rule(node: Node, parser: Parser) -> Rule:
    node.only("RuleCondition", "Assertions")
    assertions = node["Assertions"].elements()
    for one in assertions:
        if not one["Assert"]:
            one["Assert"].fail("this field is required")
        for key, child in one.items():
            if key not in ("Assert", "AssertDescription"):  # CloudFormation passes over it
                child.warn("unknown field" + one.hint(key, ["AssertDescription"]))
    return Rule(
        parser.parse(node["RuleCondition"]) if node["RuleCondition"] else True,
        [(n, parser.parse(n["Assert"]), n["AssertDescription"].text("")) for n in assertions],
    )


def _check_conditions(template: Template, section: Node) -> None:
    def used(expression: Any) -> set[str]:
        calls = [leaf for leaf in leaves(expression) if type(leaf) is Call]
        named = {call.arguments[0] for call in calls if call.function == "Condition"}
        return named.union(*(used(call.arguments) for call in calls))

    for path in graph.cycles({name: used(test) for name, test in template.conditions.items()}):
        section[path[0]].fail(f"conditions depend on each other: {' -> '.join(path)}")


def _check_references(template: Template, *, is_whole: bool) -> None:
    names = [*template.resources, *template.parameters, *PSEUDO]
    for name, _, node in template.references + template.signalled:
        if name and name not in template.resources and is_whole:
            node.fail(f"there is no resource or parameter {name}{node.hint(name, names)}")
    for name in template.resources.keys() & template.parameters.keys():
        if not template.parameters[name].shape:  # TOSCA keeps the two apart
            template.resources[name].node.fail("a parameter has this name too")
    for path in graph.cycles(dependencies(template)):
        template.resources[path[0]].node.fail(f"a cycle of dependencies: {' -> '.join(path)}")
