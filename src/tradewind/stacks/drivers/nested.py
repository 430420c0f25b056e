"""`Tradewind::Stack`. Its resources join the graph of its parent, and this holds its outputs."""

from tradewind.stacks.drivers.base import Physical, Task
from tradewind.stacks.drivers.records import Record
from tradewind.stacks.templates.schemas import Schema

_PROPERTIES = {
    "type": "object",
    "description": "The resources of another template, as part of this stack.",
    "createOnlyProperties": [],
    "properties": {
        "Template": {"type": "string", "description": "A path, relative to this file."},
        "Parameters": {"type": "object"},
    },
    "required": ["Template"],
    "additionalProperties": False,
}


class Nested(Record):
    @classmethod
    def schema(cls, type: str) -> Schema:
        return Schema(_PROPERTIES, ["Outputs"])

    def made(self, task: Task) -> Physical:
        return Physical(f"{self.link.stack}/{task.name}", {"Outputs": task.properties["Outputs"]})
