"""A task's properties as Cloud Control takes them, and beside those of the thing as it is."""

from dataclasses import dataclass
from typing import Any

from tradewind.connections.aws import Account
from tradewind.errors import Invalid
from tradewind.stacks.drivers.aws import references
from tradewind.stacks.drivers.aws.catalog import kind_of
from tradewind.stacks.drivers.aws.coercion import coerced, misfits
from tradewind.stacks.drivers.aws.comparing import Comparison
from tradewind.stacks.drivers.aws.sensitive import secrets_in
from tradewind.stacks.drivers.aws.things import Thing
from tradewind.stacks.drivers.base import Task


@dataclass(frozen=True)
class Wish:
    task: Task
    resolved: references.Resolved
    properties: dict[str, Any]

    @classmethod
    async def of(cls, task: Task, account: Account, *, is_for_plan: bool = False) -> Wish:
        root, named = kind_of(task.type).root, references.references_in(task.properties)
        may_come = named - references.references_in(task.former) if is_for_plan else set()
        resolved = await references.resolve(account, named, may_come)
        properties = coerced(resolved.put_into(task.properties), root)
        if faults := list(misfits(properties, root)):
            raise Invalid("; ".join(faults[:10]))
        return cls(task, resolved, properties)

    @property
    def secrets(self) -> list[str]:
        return sorted({*self.resolved.secrets, *secrets_in(self.properties)})

    def beside(self, thing: Thing) -> tuple[dict[str, Any], dict[str, Any]]:
        """As it is, and as it should be. A request that is under way is taken to succeed."""
        root = kind_of(self.task.type).root
        written = thing.pending.written if thing.pending else thing.written
        # With today's values on both sides, a secret that was rotated replaces nothing.
        earlier = coerced(self.resolved.put_into(_united(self.task.former, written)), root)
        live = coerced(thing.model, root)
        if thing.pending:
            live = _united(live, earlier)
        comparison = Comparison(thing.spellings, thing.is_as_written or bool(thing.pending))
        return comparison.sides(self.properties, live, earlier, root)


def _united(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return under if over is None else over
    return {key: _united(under.get(key), over.get(key)) for key in under | over}
