"""A driver's ways out."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tradewind.access.callers import Caller
from tradewind.connections.spec import Connection
from tradewind.engine.followers import Followers
from tradewind.stacks.signals import Signals
from tradewind.storage.database import Database
from tradewind.storage.keys import ServerKey


@dataclass(frozen=True, kw_only=True)
class Host:
    """What the server lends to all stacks."""

    database: Database
    key: ServerKey
    followers: Followers
    ask_agent: Callable[..., Awaitable[Any]]
    # Where machines and new agents reach it.
    url: str
    # Its data folder.
    folder: Path
    allowed_commands: frozenset[str] = frozenset()


@dataclass(frozen=True, kw_only=True)
class Link:
    host: Host
    stack: str
    # The stack, with its owners' rights.
    caller: Caller
    connection: Connection | None
    signals: Signals
