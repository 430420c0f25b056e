"""CloudFormation's custom resources, which are valid in a template but cannot be applied."""

from tradewind.stacks.drivers.records import Record
from tradewind.stacks.templates.schemas import Schema


class Custom(Record):
    @classmethod
    def schema(cls, type: str) -> Schema:
        return Schema(objection=f"custom resources are not supported, and {type} is one")
