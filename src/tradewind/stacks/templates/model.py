"""A template as both syntaxes compile to it. Its values are JSON with `Call`s in it."""

from typing import Any, NamedTuple

from msgspec import Struct

from tradewind.stacks.templates.nodes import Node
from tradewind.stacks.templates.parameters import Parameter

POLICIES = ("Delete", "Snapshot", "RetainExceptOnCreate", "Retain")
# `${Tradewind::SignalUrl::Web}` is where a machine signals the resource Web.
SIGNAL_URL = "Tradewind::SignalUrl::"


class Reference(NamedTuple):
    resource: str
    # Empty for a `Ref`, and where it is worked out.
    attribute: str
    node: Node


class Resource(Struct, kw_only=True):
    type: str
    node: Node
    condition: str = ""
    properties: Any = {}
    metadata: Any = {}
    # Its attributes that must be known before anything is made, such as DeletionPolicy.
    settings: dict[str, Any] = {}
    depends_on: list[str] = []
    # In every branch of every condition, with those of `depends_on`.
    references: list[Reference]
    # The file of a nested stack.
    nested: str | None = None


class Output(Struct):
    node: Node
    condition: str
    value: Any
    export: Any


class Rule(Struct):
    condition: Any
    # Each is what must hold, and what to say if it does not.
    assertions: list[tuple[Node, Any, str]]


class Template(Struct, kw_only=True):
    node: Node
    parameters: dict[str, Parameter]
    mappings: dict[str, Any]
    connections: Any = []
    conditions: dict[str, Any] = {}
    rules: list[Rule] = []
    resources: dict[str, Resource] = {}
    outputs: dict[str, Output] = {}
    output_references: list[Reference] = []
    # The resources whose signal addresses are used, which does not make them dependencies.
    signalled: list[Reference] = []

    @property
    def references(self) -> list[Reference]:
        return [
            one for r in self.resources.values() for one in r.references
        ] + self.output_references
