"""The resource types that a caller can choose from."""

import asyncio
from pathlib import Path

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.connections import registry as stored
from tradewind.connections.spec import Connection
from tradewind.errors import NotFound
from tradewind.stacks.designing.fields import ResourceType, described
from tradewind.stacks.drivers import registry
from tradewind.storage.keys import ServerKey
from tradewind.storage.views import View


class Palette(View):
    types: list[str]
    # Each has further types. To list them, the server may have to start a provider.
    connections: list[str] = []


def sources_of_types(connection: sa.Connection, key: ServerKey, caller: Caller) -> list[Connection]:
    """The caller's connections that bring types of their own."""
    return [
        stored.unseal(connection, one.name, key)
        for one in stored.list_all(connection)
        if caller.admin or not caller.principals.isdisjoint(one.users)
        if registry.takes(one.type) and registry.driver_for(one.type).asks_for_types
    ]


def built_in(sources: list[Connection]) -> Palette:
    """Connections of one provider and version have the same types, so one is named for each."""
    kinds = {
        (one.provider.name, one.provider.version) if one.provider else one.name: one.name
        for one in sources
    }
    return Palette(types=registry.types(), connections=sorted(kinds.values()))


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
