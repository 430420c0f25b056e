"""Keeping track of one thing, through requests that are under way, have failed or are forgotten."""

import asyncio
import re
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tradewind.connections.aws import Account
from tradewind.stacks.drivers.aws import naming
from tradewind.stacks.drivers.aws.catalog import kind_of
from tradewind.stacks.drivers.aws.coercion import coerced
from tradewind.stacks.drivers.aws.comparing import Comparison
from tradewind.stacks.drivers.aws.requests import Event, Requests
from tradewind.stacks.drivers.aws.sensitive import secrets_in
from tradewind.stacks.drivers.base import Physical, Task, Uncertain
from tradewind.stacks.templates.values import leaves

# Some handlers say so under another code than AlreadyExists.
_TAKEN = re.compile(r"(?i)already\s*(exist|owned|in use|associated|attached)|duplicate")


class Pending(Struct, frozen=True):
    token: str
    # As the template has them, and as they were sent.
    written: dict[str, Any]
    sent: dict[str, Any]
    # For a create: the identifier that its acceptance gave, and whether that was seen to be free.
    named: str = ""
    was_free: bool = False


class Thing(Struct, frozen=True, omit_defaults=True):
    # Empty until a create is known to have made it. Nothing else is ever changed or deleted.
    identifier: str = ""
    # As Cloud Control last gave it.
    model: dict[str, Any] = {}
    pending: Pending | None = None
    # The properties of the last request that has succeeded.
    written: dict[str, Any] = {}
    # No request has failed since, and it was not imported.
    is_as_written: bool = False
    spellings: list[list[Any]] = []
    secrets: list[str] = []

    @classmethod
    def of(cls, physical: Physical) -> Thing:
        kept = {"model": physical.attributes, "secrets": physical.secrets}
        return msgspec.convert(physical.private | kept, cls)


class Tracker:
    def __init__(self, account: Account, task: Task) -> None:
        self._account, self.kind = account, kind_of(task.type)
        self.requests = Requests(account, task.type, task.say)

    async def identity(self, values: dict[str, Any], id: str) -> str:
        account = self._account
        return naming.identity(self.kind, await account.id(), account.region, values, id)

    async def physical(self, thing: Thing) -> Physical:
        private = msgspec.to_builtins(replace(thing, model={}, secrets=[]))
        secrets = sorted({*thing.secrets, *secrets_in(thing.model)})
        if not (id := thing.identifier):
            about = f"(request {thing.pending.token})" if thing.pending else "(not created)"
            return Physical(about, secrets=secrets, private=private)
        ref, identity = naming.ref(self.kind, id, thing.model), await self.identity(thing.model, id)
        return Physical(id, thing.model, ref, identity, secrets, private)

    async def look(self, thing: Thing) -> Thing | None:
        """Without waiting. None if it is gone, or was never made."""
        if thing.pending and (event := await self.requests.status(thing.pending.token)).is_over:
            return await self.concluded(thing, event)
        return thing if thing.pending else await self._read(thing)

    async def at_rest(self, thing: Thing) -> Thing | None:
        """Once its request is over. To cancel one would leave what it has made unnamed."""
        if thing.pending:
            return await self.concluded(thing, await self.requests.end_of(thing.pending.token))
        return await self._read(thing)

    async def concluded(self, thing: Thing, event: Event) -> Thing | None:
        pending = thing.pending
        assert pending
        identifier = thing.identifier or _made_by(event, pending)
        ended = replace(thing, identifier=identifier, pending=None, is_as_written=False)
        if not (found := await self._read(ended)) or event.failure:
            return found
        # Whatever differs right after a success is the service's way of putting it.
        comparison, root = Comparison(), self.kind.root
        live = coerced(found.model, root)
        await asyncio.to_thread(comparison.sides, pending.sent, live, pending.sent, root)
        return replace(
            found, written=pending.written, is_as_written=True, spellings=comparison.found
        )

    async def _read(self, thing: Thing) -> Thing | None:
        found = await self.requests.get(thing.identifier) if thing.identifier else None
        return replace(thing, model=found[1]) if found else None


def says_taken(event: Event) -> bool:
    return event.code == "AlreadyExists" or bool(_TAKEN.search(event.message))


def _made_by(event: Event, create: Pending) -> str:
    if event.status == "SUCCESS":
        return event.identifier
    if event.status == "FORGOTTEN" and not (create.named and create.was_free):
        raise Uncertain(
            f"{event.failure}, so nothing tells what it has made; "
            "apply with --forget, and then with --import if it exists"
        )
    identifier = event.identifier or create.named
    is_ours = create.was_free or not _ends_in_given_name(identifier, create.sent)
    return identifier if is_ours and not says_taken(event) else ""


def _ends_in_given_name(identifier: str, sent: dict[str, Any]) -> bool:
    """Then it might be that of a thing that was there before, unlike one that AWS has drawn."""
    endings = (f"{mark}{leaf}".lower() for leaf in leaves(sent) for mark in "|/:")
    return f"|{identifier}".lower().endswith(tuple(endings))
