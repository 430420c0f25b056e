"""TOSCA Simple Profile in YAML, translated to CloudFormation's syntax."""

from tradewind.errors import Invalid
from tradewind.stacks.templates.files import Files
from tradewind.stacks.templates.nodes import Node


def translate(root: Node, files: Files) -> Node:
    raise Invalid(f"{root.where}: TOSCA is not supported yet")
