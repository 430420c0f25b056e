"""What a stack knows of each thing that it holds. A resource has two while it is replaced."""

import hashlib
from typing import Any, Literal

import sqlalchemy as sa
from msgspec import Struct

from tradewind.errors import Conflict
from tradewind.stacks import tables
from tradewind.stacks.drivers.base import Physical
from tradewind.stacks.templates.masking import scrubbed
from tradewind.stacks.templates.values import pack, unpack
from tradewind.storage.keys import ServerKey

# `creating`, `updating` and `deleting` are on record before the call is made.
State = Literal[
    "creating", "uncertain", "imported", "updating", "waiting", "ready", "deleting", "failed"
]


class Terms(Struct, frozen=True, omit_defaults=True):
    """What the template last asked of it. They stay in force when the template drops it."""

    properties: dict[str, Any] = {}
    metadata: Any = {}
    secrets: list[str] = []
    # Marks.
    depends_on: list[str] = []
    deletion: str = "Delete"
    replacement: str = "Delete"
    is_protected: bool = False
    timeout: int | None = None


class Before(Struct, frozen=True):
    name: str
    is_former: bool
    state: State
    terms: Terms


class Instance(Struct, kw_only=True, omit_defaults=True):
    mark: str
    name: str
    type: str
    connection: str = ""
    state: State
    message: str = ""
    # It does not serve its name: it has been replaced, or is a replacement that is not ready.
    is_former: bool = False
    terms: Terms
    # Those of an update that has not come to an end, so that either may be in effect.
    attempted: Terms | None = None
    physical: Physical | None = None
    since: float = 0
    awaits_signals: bool = False
    # It has been ready, so it may hold data.
    has_served: bool = False
    # The last operation to touch it, and what a rollback of that goes back to. None if it made it.
    operation: int = 0
    before: Before | None = None
    was_updated: bool = False

    @property
    def secrets(self) -> list[str]:
        holders = (self.terms, self.attempted, self.before and self.before.terms, self.physical)
        return [secret for holder in holders if holder for secret in holder.secrets]

    @property
    def depends_on(self) -> list[str]:
        return self.terms.depends_on + (self.attempted.depends_on if self.attempted else [])

    @property
    def identity(self) -> str:
        return self.physical.identity if self.physical else ""

    @property
    def handle(self) -> str:
        """Equal for two that may be one thing. An id alone may be unique only within a parent."""
        if self.identity or not self.physical:
            return self.identity
        return f"{self.type} {self.connection} {self.physical.id}"

    @property
    def shown_id(self) -> str:
        return scrubbed(self.physical.id, self.secrets) if self.physical else ""

    def touch(self, operation: int) -> None:
        if self.operation != operation:
            self.before = Before(self.name, self.is_former, self.state, self.terms)
            self.operation, self.was_updated = operation, False


def digest(identity: str) -> str | None:
    return hashlib.sha256(identity.encode()).hexdigest()[:32] if identity else None


def row_of(instance: Instance, stack: str) -> dict[str, Any]:
    """Its `sealed` is yet to be encrypted."""
    named = {"mark": instance.mark, "stack": stack, "name": instance.name}
    return named | {
        "connection": instance.connection,
        "identity": digest(instance.handle),
        "sealed": pack(instance),
    }


def load(
    connection: sa.Connection, key: ServerKey, stack: str, name: str | None = None
) -> list[Instance]:
    query = sa.select(tables.resources.c.sealed).filter_by(
        stack=stack, **({"name": name} if name else {})
    )
    ordered = query.order_by(*tables.resources.c["name", "mark"])
    return [unpack(key.decrypt(sealed), Instance) for sealed in connection.scalars(ordered)]


def refuse_if_using(connection: sa.Connection, name: str) -> None:
    """Without it, those things could be neither read nor deleted."""
    query = sa.select(tables.resources.c.stack).filter_by(connection=name).distinct().limit(10)
    if users := connection.scalars(query).all():
        raise Conflict(f"these stacks hold things through {name}: {', '.join(sorted(users))}")
