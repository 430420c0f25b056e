"""A base for resources that exist only in their stack's state."""

from tradewind.stacks.drivers.base import Driver, Physical, Proposal, Task
from tradewind.stacks.drivers.differences import differences


class Record(Driver):
    at_once = 20_000

    def made(self, task: Task) -> Physical:
        return Physical(f"{self.link.stack}/{task.name}")

    async def plan(self, task: Task, physical: Physical | None) -> Proposal:
        made = self.made(task)
        changes = differences(task.former, task.properties) if physical else []
        return Proposal(
            changes, attributes=made.attributes, ref=made.ref or made.id, secrets=made.secrets
        )

    async def create(self, task: Task, proposal: Proposal) -> Physical:
        return self.made(task)

    async def read(self, task: Task, physical: Physical) -> Physical | None:
        return physical

    async def update(self, task: Task, physical: Physical, proposal: Proposal) -> Physical:
        return self.made(task)

    async def delete(self, task: Task, physical: Physical) -> None:
        return None

    async def recover(self, task: Task) -> Physical | None:
        return None
