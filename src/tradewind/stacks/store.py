"""A stack's own row."""

from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from tradewind.errors import NotFound, near_miss
from tradewind.stacks.tables import stacks
from tradewind.stacks.templates.files import Bundle
from tradewind.stacks.templates.values import unpack
from tradewind.storage.keys import ServerKey


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the last apply that was not rolled back has left for the next."""

    bundle: Bundle | None = None
    # As given, and as the template has taken them, with its defaults.
    given: dict[str, Any] = {}
    parameters: dict[str, Any] = {}
    connections: list[str] = []
    # Those that were the only ones to suit. They stay its own when another is added.
    chosen: list[str] = []
    outputs: dict[str, Any] = {}


class Stack(NamedTuple):
    owners: list[str]
    operation_id: int
    seed: bytes
    settings: Settings


def find(connection: sa.Connection, key: ServerKey, name: str) -> Stack | None:
    if not (row := connection.execute(sa.select(stacks).filter_by(name=name)).first()):
        return None
    settings = unpack(key.decrypt(row.sealed), Settings)
    return Stack(row.owners, row.operation_id, key.decrypt(row.seed), settings)


def owners_of(connection: sa.Connection, name: str) -> list[str] | None:
    owners: list[str] | None = connection.scalar(sa.select(stacks.c.owners).filter_by(name=name))
    return owners


def missing(connection: sa.Connection, name: str) -> NotFound:
    return NotFound(
        f"no stack named {name}{near_miss(name, connection.scalars(sa.select(stacks.c.name)))}"
    )
