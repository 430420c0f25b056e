"""What a driver implements. Drivers are found by entry point, in `tradewind.stack_drivers`.

Raise `Unavailable` for what may work later, and the call is repeated. Any other `TradewindError`
fails the resource with its message. Only `create` is never repeated blindly; see there.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import Struct

from tradewind.errors import Conflict, Invalid, TradewindError
from tradewind.stacks.templates.schemas import Schema

if TYPE_CHECKING:
    from tradewind.connections.spec import Connection
    from tradewind.stacks.drivers.links import Link


class Physical(Struct, frozen=True, omit_defaults=True):
    """A thing that exists, as last seen. It is stored encrypted, as MessagePack."""

    # What `--import` takes.
    id: str
    # For `Fn::GetAtt`, which follows dots into maps and lists.
    attributes: dict[str, Any] = {}
    # For `Ref`, where that is not the id.
    ref: Any = None
    # Equal for two things, of any stack, only if they cannot both exist. Empty if not known.
    identity: str = ""
    # Texts to hide wherever they appear.
    secrets: list[str] = []
    private: Any = None


class Change(Struct, frozen=True, array_like=True):
    # Like `Tags.0.Value`, within the properties.
    path: str
    before: Any
    after: Any


class Proposal(Struct, frozen=True):
    """What applying the properties would do."""

    # From the thing as it is. A proposal to create needs none.
    changes: list[Change] = []
    # The paths whose change needs a new thing.
    replaced_by: list[str] = []
    # Those that are certain. What is left out, or is UNKNOWN, is known after the apply.
    attributes: dict[str, Any] = {}
    ref: Any = None
    # As in `Physical`, if the properties settle it.
    identity: str = ""
    # For a create: something of that name is there already.
    exists: bool = False
    secrets: list[str] = []
    # Where the template gives no DeletionPolicy or UpdateReplacePolicy.
    usual_policy: str = "Delete"
    private: Any = None


@dataclass(frozen=True, kw_only=True)
class Task:
    # The resource's name in the template.
    name: str
    type: str
    # 32 hex digits that stand for this one thing, from before its create to its deletion.
    mark: str
    # Plain JSON. Only `plan` and `adopt` may find UNKNOWN in it, in place of any part.
    properties: dict[str, Any]
    # Those with which the thing was last applied, if it was.
    former: dict[str, Any] | None = None
    # When the present change began, in seconds since the epoch. A restart keeps it.
    since: float = 0
    # Tells users what it is doing, or waiting for.
    say: Callable[[str], None] = lambda _: None


class Failed(TradewindError):
    """The call failed, but has left a thing that must be kept track of."""

    def __init__(self, message: str, physical: Physical) -> None:
        super().__init__(message)
        self.physical = physical


class Uncertain(TradewindError):
    """The message says where to look, and what its id would be like."""


def taken(task: Task, id: str = "ID") -> Conflict:
    return Conflict(f"it exists already; to take it over, apply with --import {task.name}={id}")


class Driver(ABC):
    """One is made for each operation and connection."""

    # The type of connection that it needs, if any: its entry point's name in lower case.
    connection_type: ClassVar[str | None] = None
    # Calls under way in one operation, unless that says otherwise. `progress` does not count.
    at_once: ClassVar[int] = 32
    # For each call, unless the resource has a `Timeout`.
    timeout_seconds: ClassVar[int] = 3600
    # Its types are known only to its connections, which `types_through` and `schema_through` ask.
    asks_for_types: ClassVar[bool] = False

    def __init__(self, link: Link) -> None:
        self.link = link

    @classmethod
    def schema(cls, type: str) -> Schema:
        """Without a server or a network. Raises `Invalid` for a type that does not exist."""
        return Schema()

    @classmethod
    def types(cls) -> list[str]:
        """For the designer's palette. An entry point that names one type needs none."""
        return []

    @classmethod
    async def types_through(cls, connection: Connection, folder: Path) -> list[str]:
        raise NotImplementedError

    @classmethod
    async def schema_through(cls, type: str, connection: Connection, folder: Path) -> Schema:
        raise NotImplementedError

    @classmethod
    def suits(cls, type: str, connection: Connection) -> bool:
        return connection.type == cls.connection_type

    @classmethod
    def knows(cls, fact: str, connection: Connection) -> bool:
        """Whether `fact` would answer, for one such as `AWS::Region`."""
        return False

    @classmethod
    def takes_snapshots(cls, type: str) -> bool:
        return False

    @classmethod  # noqa: B027
    async def shut_down(cls) -> None:
        """When the server stops, for what the class keeps between operations."""

    @abstractmethod
    async def plan(self, task: Task, physical: Physical | None) -> Proposal:
        """Changes nothing. What is UNKNOWN counts as changed."""

    @abstractmethod
    async def create(self, task: Task, proposal: Proposal) -> Physical:
        """Never takes over what exists. It is called again only after `Unreached`.

        After `Unavailable`, a timeout or a crash, `recover` is asked. Any other `TradewindError`
        but `Failed` means that nothing was made.
        """

    @abstractmethod
    async def read(self, task: Task, physical: Physical) -> Physical | None:
        """None only if it is certainly gone."""

    @abstractmethod
    async def update(self, task: Task, physical: Physical, proposal: Proposal) -> Physical:
        """Safe to repeat. After `adopt`, or an update that failed, it may have no changes."""

    @abstractmethod
    async def delete(self, task: Task, physical: Physical) -> None:
        """Returns once it is gone, which it may already be. It can be cancelled."""

    async def progress(self, task: Task, physical: Physical) -> Physical:
        """After a create or an update has been recorded, waits until the thing is ready.

        It can be cancelled, so any other call may get what `create` or `update` returned.
        """
        return physical

    async def recover(self, task: Task) -> Physical | None:
        """What a `create` with this mark has made, or None if certainly nothing."""
        raise Uncertain("look for it where it would have been made")

    async def adopt(self, task: Task, id: str) -> Physical:
        """Reads an existing thing for an import. Changes nothing."""
        raise Invalid(f"{task.type} cannot be imported")

    async def release(self, task: Task, physical: Physical) -> None:  # noqa: B027
        """The stack lets go of it, and it stays."""

    async def snapshot_and_delete(self, task: Task, physical: Physical) -> str:
        """Returns the snapshot's name. Safe to repeat, and deletes nothing without one."""
        raise Invalid(f"{task.type} takes no snapshots")

    async def fact(self, name: str, arguments: list[Any]) -> Any:
        raise NotImplementedError
