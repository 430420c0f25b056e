"""The resource types that a caller can choose from."""

import asyncio
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.connections import registry as stored
from tradewind.connections.spec import Connection
from tradewind.errors import Invalid, NotFound, TradewindError, near_miss
from tradewind.stacks.designing.fields import ResourceType, described
from tradewind.stacks.drivers import registry
from tradewind.stacks.templates.files import Bundle
from tradewind.stacks.templates.schemas import Schema, Schemas
from tradewind.storage.keys import ServerKey
from tradewind.storage.views import View

# A provider that is starting holds up no check.
PATIENCE_SECONDS = 1
MAX_NAMED = 500
_TYPE = re.compile(r"\b\w{1,50}::[\w-]{1,150}")


class Palette(View):
    types: list[str]
    # Each has further types. To list them, the server may have to start a provider.
    connections: list[str] = []


def sources_of_types(connection: sa.Connection, key: ServerKey, caller: Caller) -> list[Connection]:
    """The caller's connections that bring types of their own."""
    return [
        stored.unseal(connection, one.name, key)
        for one in stored.list_all(connection)
        if caller.is_among(one.users)
        if registry.takes(one.type) and registry.driver_for(one.type).asks_for_types
    ]


def built_in(sources: list[Connection]) -> Palette:
    return Palette(types=registry.types(), connections=[one.name for one in _distinct(sources)])


async def through(name: str, sources: list[Connection], folder: Path) -> Palette:
    if not (found := next((one for one in sources if one.name == name), None)):
        raise NotFound(f"you may use no connection named {name} that has types of its own")
    return Palette(types=await registry.driver_for(found.type).types_through(found, folder))


async def describe(name: str, sources: list[Connection], folder: Path) -> ResourceType:
    driver = await asyncio.to_thread(registry.driver_of, name)
    schema = await asyncio.to_thread(registry.schema_of, name)
    if driver.asks_for_types:
        if not (found := next((one for one in sources if driver.suits(name, one)), None)):
            raise NotFound(f"you may use no connection that is good for {name}")
        schema = await driver.schema_through(name, found, folder)
    return await asyncio.to_thread(described, name, schema)


async def schemas_for(bundle: Bundle, sources: list[Connection], folder: Path) -> Schemas:
    """With what connections say of the types that it names, as far as they answer in time."""
    named = await asyncio.to_thread(_named_in, bundle) if sources else []
    schemas: dict[str, Schema] = {}
    # For a type that its connection lacks, those that it has.
    lacking: dict[str, list[str]] = {}

    async def ask(source: Connection) -> None:
        driver, prefix = registry.driver_for(source.type), f"{source.type}::"
        its = [n for n in named if n.lower().startswith(prefix) and driver.suits(n, source)]
        known = await driver.types_through(source, folder) if its else []
        lacking.update(dict.fromkeys(set(its).difference(known), known))
        for name in set(its).intersection(known):
            schemas[name] = await driver.schema_through(name, source, folder)

    with suppress(TimeoutError):
        async with asyncio.timeout(PATIENCE_SECONDS):
            for source in _distinct(sources):
                with suppress(TradewindError):  # the palette says why a provider does not start
                    await ask(source)

    @cache
    def schema_of(name: str) -> Schema:
        if name in lacking and name not in schemas:
            raise Invalid(f"there is no type {name}{near_miss(name, lacking[name])}")
        return schemas.get(name) or registry.schema_of(name)

    return schema_of


def _named_in(bundle: Bundle) -> list[str]:
    found = (name for text in bundle.files.values() for name in _TYPE.findall(text))
    return list(dict.fromkeys(found))[:MAX_NAMED]


def _distinct(sources: list[Connection]) -> list[Connection]:
    """Connections of one provider and version have the same types."""
    by_kind = {
        (one.provider.name, one.provider.version) if one.provider else one.name: one
        for one in reversed(sources)
    }
    return sorted(by_kind.values(), key=lambda one: one.name)
