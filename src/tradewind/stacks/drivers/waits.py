"""Wait conditions, and the handles through which machines signal them."""

import json

from msgspec.structs import replace

from tradewind.stacks.drivers.base import Physical, Proposal, Task
from tradewind.stacks.drivers.records import Record
from tradewind.stacks.templates import settings
from tradewind.stacks.templates.functions import text, whole
from tradewind.stacks.templates.schemas import Schema
from tradewind.stacks.templates.values import is_known

_PROPERTIES = {
    "type": "object",
    "description": "Waits until machines have signalled that they are ready.",
    "createOnlyProperties": [],
    "properties": {
        "Handle": {"type": "string", "description": "By default, its own signal address."},
        "Count": {"type": "integer", "description": "How many successes it waits for."},
        "Timeout": {"type": "string", "description": "Like 300 or 5m. By default an hour."},
    },
    "additionalProperties": False,
}


class Handle(Record):
    @classmethod
    def schema(cls, type: str) -> Schema:
        return Schema({"type": "object", "additionalProperties": False}, [])

    def made(self, task: Task) -> Physical:
        url = self.link.signals.url(task.name)
        return Physical(f"{self.link.stack}/{task.name}", ref=url, secrets=[url])


class Wait(Record):
    timeout_seconds = 12 * 3600

    @classmethod
    def schema(cls, type: str) -> Schema:
        return Schema(_PROPERTIES, ["Data"])

    async def plan(self, task: Task, physical: Physical | None) -> Proposal:
        """It waits once. What it has heard stays, whatever changes later."""
        if is_known(given := task.properties):
            settings.seconds(given.get("Timeout", "1h"))
            whole(given.get("Count", 1))
        return replace(
            await super().plan(task, physical), attributes=physical.attributes if physical else {}
        )

    async def update(self, task: Task, physical: Physical, proposal: Proposal) -> Physical:
        return physical

    async def progress(self, task: Task, physical: Physical) -> Physical:
        given, signals = task.properties, self.link.signals
        if physical.attributes or (
            not given and task.type.startswith("AWS::")
        ):  # by CreationPolicy
            return physical
        name = signals.resource_at(text(given["Handle"])) if "Handle" in given else task.name
        deadline = task.since + settings.seconds(given.get("Timeout", "1h"))
        heard = await signals.wait(name, whole(given.get("Count", 1)), deadline, task.say)
        return replace(physical, attributes={"Data": json.dumps(heard)})
