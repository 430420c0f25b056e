"""TOSCA nodes whose type stands for no resource. They are valid, but cannot be applied."""

from tradewind.stacks.drivers.records import Record
from tradewind.stacks.templates.schemas import Schema


class Abstract(Record):
    @classmethod
    def schema(cls, type: str) -> Schema:
        name = type.partition("::")[2]
        return Schema(
            objection=f"no driver makes a {name}; use a type that stands for a resource,"
            " such as those of tradewind:kubernetes"
        )
