"""Telling TOSCA's functions from data."""

from tradewind.stacks.templates.nodes import Node

# The least and the most arguments.
FUNCTIONS = {
    "get_input": (1, 100),
    "get_property": (2, 100),
    "get_attribute": (2, 100),
    "get_nodes_of_type": (1, 1),
    "concat": (1, 10_000),
    "join": (1, 2),
    "token": (3, 3),
    "tradewind.merge": (1, 100),
    "tradewind.pairs": (3, 3),
    "tradewind.bytes": (1, 1),
    "tradewind.each": (2, 2),
}
REFUSED = {
    "get_operation_output": "operations are not run",
    "get_artifact": "artifacts are not deployed",
}


def function_of(node: Node) -> str | None:
    match list(node.value) if isinstance(node.value, dict) else []:
        case [str(name)] if name in FUNCTIONS or name in REFUSED:
            return name
    return None


def has_function(node: Node) -> bool:
    if isinstance(node.value, dict):
        return bool(function_of(node)) or any(has_function(child) for _, child in node.items())
    return isinstance(node.value, list) and any(map(has_function, node.elements()))
