"""Stacks on a real database, in the test's own loop and without a server."""

import asyncio
import json
from pathlib import Path

from tradewind.access.callers import Caller
from tradewind.connections import registry
from tradewind.connections.spec import Connection
from tradewind.engine.followers import Followers
from tradewind.stacks import views
from tradewind.stacks.asking import Asked
from tradewind.stacks.drivers.links import Host
from tradewind.stacks.running import operation
from tradewind.stacks.running.brake import Brake
from tradewind.storage.keys import ServerKey

ADMIN = Caller("admin", admin=True)


def files_of(template, **others):
    """Each is text, or data to write as JSON."""
    texts = {"main.yaml": template} | {f"{name}.yaml": one for name, one in others.items()}
    return {
        "main": "main.yaml",
        "files": {name: t if isinstance(t, str) else json.dumps(t) for name, t in texts.items()},
    }


class Yard:
    def __init__(self, database, folder):
        self.database, self.key = database, ServerKey(Path(folder) / "key")
        with database.write() as transaction:
            self.key.open(transaction)
        followers, loop = Followers(), asyncio.get_running_loop()
        database.after_commit.append(lambda news: loop.call_soon_threadsafe(followers.hear, news))
        self.host = Host(
            database=database,
            key=self.key,
            followers=followers,
            ask_agent=None,
            url="http://127.0.0.1:1",
            folder=Path(folder),
        )

    def connect(self, name, type, **fields):
        new = Connection.model_validate({"name": name, "type": type} | fields)
        with self.database.write() as transaction:
            registry.apply(transaction, new, key=self.key, actor="admin")

    def submit(self, kind, template=None, *, stack="s", caller=ADMIN, files=None, **asked):
        asked |= {"template": files_of(template, **files or {})} if template else {}
        with self.database.write("test") as transaction:
            return Asked(kind=kind, **asked).submit(transaction, self.key, caller, stack)

    async def finish(self, number, brake=None):
        await operation.run(self.host, number, brake or Brake())
        return self.operation(number)

    async def run(self, kind, template=None, *, ends="succeeded", **asked):
        ended = await self.finish(self.submit(kind, template, **asked))
        assert ends in (None, ended.state), f"{ended.state}: {ended.message}"
        return ended

    async def apply(self, template=None, **asked):
        return await self.run("apply", template, **asked)

    async def plan(self, template=None, **asked):
        return await self.run("plan", template, **asked)

    async def destroy(self, **asked):
        return await self.run("destroy", **asked)

    async def refusal(self, template=None, kind="apply", **asked):
        return (await self.run(kind, template, ends="refused", **asked)).message

    def read(self, query, *arguments):
        with self.database.read() as connection:
            return query(connection, *arguments)

    def operation(self, number, caller=ADMIN):
        return self.read(views.operation, self.key, number, caller)

    def show(self, stack="s", caller=ADMIN):
        return self.read(views.stack, self.key, stack, caller)

    def ids(self, stack="s"):
        return {one.name: one.id for one in self.show(stack).resources if not one.is_former}

    def story(self, ended):
        return [(e.resource, e.state) for e in self.read(views.progress_of, ended.id, 0).entries]


def actions(ended):
    return {change.name: change.action for change in ended.changes}
