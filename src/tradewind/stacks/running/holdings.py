"""What a stack holds as its plan is made, and what the plan lays claim to."""

from collections import defaultdict
from collections.abc import Mapping

import sqlalchemy as sa

from tradewind.errors import Invalid
from tradewind.stacks import instances
from tradewind.stacks.instances import Instance
from tradewind.stacks.running.faults import raise_all
from tradewind.stacks.tables import resources
from tradewind.storage.database import in_batches


class Holdings:
    def __init__(self, held: Mapping[str, Instance]) -> None:
        """One that is dropped from `held` later is no longer found."""
        self._held = held
        self._by_handle = {one.handle: one.mark for one in held.values() if one.handle}
        self._by_name = defaultdict[str, list[Instance]](list)
        for instance in held.values():
            self._by_name[instance.name].append(instance)
        # The resource that will have each handle.
        self._claims: dict[str, str] = {}

    def holder(self, handle: str) -> Instance | None:
        return self._held.get(self._by_handle.get(handle, ""))

    def current(self, name: str) -> Instance | None:
        its = (one for one in self._by_name[name] if one.mark in self._held)
        return next((one for one in its if one.physical and not one.is_former), None)

    def doubted(self, name: str) -> list[Instance]:
        return [one for one in self._by_name[name] if not one.physical]

    def claim(self, name: str, handle: str) -> None:
        if handle and (other := self._claims.setdefault(handle, name)) != name:
            raise Invalid(f"its name would clash with that of {other}")

    def check_other_stacks(self, connection: sa.Connection, stack: str) -> None:
        names = {instances.digest(handle): name for handle, name in self._claims.items()}
        others = sa.select(*resources.c["identity", "stack", "name"]).where(
            resources.c.stack != stack
        )
        raise_all(
            [
                f"{names[row.identity]}: it is {row.name} of the stack {row.stack}"
                for batch in in_batches(names)
                for row in connection.execute(others.where(resources.c.identity.in_(batch)))
            ]
        )
