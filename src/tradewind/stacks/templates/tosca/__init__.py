"""TOSCA Simple Profile in YAML, translated to CloudFormation's syntax."""

from tradewind.stacks.templates.files import Files
from tradewind.stacks.templates.nodes import Node


def translate(root: Node, files: Files) -> Node:
    # Every template loads this package for its functions, and few need the rest of it.
    from tradewind.stacks.templates.tosca.translating import translated

    return translated(root, files)
