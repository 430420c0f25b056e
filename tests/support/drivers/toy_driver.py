"""A driver whose things are files in the folder TOY_WORLD, which outlive a server.

The world refuses what a cloud would: a second thing of one `Name`, a thing whose `Needs` are
missing, and the deletion of one that is needed. `Name` and `Zone` cannot change. A `Toy::Blind`
cannot be found again after a crash, and a `Toy::Database` takes snapshots.
"""

import asyncio
import json
import os
import secrets
from pathlib import Path

from tradewind.errors import Conflict, Invalid, NotFound, Unavailable
from tradewind.stacks.drivers.base import Driver, Physical, Proposal
from tradewind.stacks.drivers.differences import differences


class World:
    def __init__(self, folder=None):
        self.folder = Path(folder or os.environ["TOY_WORLD"])

    def things(self):
        found = ((path.stem, self.get(path.stem)) for path in self.folder.glob("*.json"))
        return {id: thing for id, thing in found if thing}

    def by_resource(self):
        return {thing["resource"]: thing["properties"] for thing in self.things().values()}

    def get(self, id):
        try:
            return json.loads((self.folder / f"{id}.json").read_text())
        except FileNotFoundError:
            return None

    def put(self, id, properties, mark="", resource=""):
        thing = {"properties": properties, "mark": mark, "resource": resource}
        (draft := self.folder / f"{id}.draft").write_text(json.dumps(thing))
        draft.rename(self.folder / f"{id}.json")

    def remove(self, id):
        (self.folder / f"{id}.json").unlink(missing_ok=True)

    def break_(self, verb, resource, is_broken=True):
        flag = self.folder / f"{verb}-{resource}.broken"
        flag.touch() if is_broken else flag.unlink()

    def is_broken(self, verb, resource):
        return (self.folder / f"{verb}-{resource}.broken").exists()


class Toy(Driver):
    def __init__(self, link):
        super().__init__(link)
        self.world = World()

    @classmethod
    def takes_snapshots(cls, type):
        return type == "Toy::Database"

    async def plan(self, task, physical):
        asked = task.properties
        name = asked.get("Name") if isinstance(asked.get("Name"), str) else ""
        changes = differences(physical.attributes["Properties"], asked) if physical else []
        return Proposal(
            changes,
            [change.path for change in changes if change.path in ("Name", "Zone")],
            attributes={"Properties": asked},
            identity=name,
            exists=not physical and bool(name) and name in self._names(),
            secrets=[asked["Token"]] if "Token" in asked else [],
            usual_policy="Snapshot" if task.type == "Toy::Database" else "Delete",
        )

    async def create(self, task, proposal):
        await self._attempt("create", task)
        if task.properties.get("Name") in self._names():
            raise Conflict("that name is taken")
        self.world.put(id := f"toy-{secrets.token_hex(6)}", task.properties, task.mark, task.name)
        await self._linger(task)
        if self.world.is_broken("answer", task.name):
            raise Unavailable("the line went dead")
        return self._seen(id)

    async def read(self, task, physical):
        return self._seen(physical.id)

    async def update(self, task, physical, proposal):
        await self._attempt("update", task)
        self.world.put(physical.id, task.properties, task.mark, task.name)
        await self._linger(task)
        return self._seen(physical.id)

    async def progress(self, task, physical):
        while task.properties.get("Fail") == "hang":
            task.say("for ever")
            await asyncio.sleep(60)
        if task.properties.get("Fail") == "ready":
            raise Invalid("it never came up")
        return physical

    async def delete(self, task, physical):
        await self._linger(task)
        if self.world.is_broken("delete", task.name):
            raise Invalid("it cannot be deleted")
        if any(
            physical.id in t["properties"].get("Needs", []) for t in self.world.things().values()
        ):
            raise Conflict("it is in use")
        self.world.remove(physical.id)
        await self._linger(task)

    async def snapshot_and_delete(self, task, physical):
        (self.world.folder / f"{physical.id}.snapshot").touch()
        await self.delete(task, physical)
        return f"{physical.id}.snapshot"

    async def recover(self, task):
        if task.type == "Toy::Blind":
            return await super().recover(task)
        found = (id for id, thing in self.world.things().items() if thing["mark"] == task.mark)
        return self._seen(next(found, "none"))

    async def adopt(self, task, id):
        if not (found := self._seen(id)):
            raise NotFound(f"there is no {id}")
        return found

    async def _attempt(self, verb, task):
        await self._linger(task)
        if task.properties.get("Fail") == verb or self.world.is_broken(verb, task.name):
            raise Invalid(f"cannot {verb} {json.dumps(task.properties)}")
        if not all(map(self.world.get, task.properties.get("Needs", []))):
            raise Invalid("what it needs is missing")

    async def _linger(self, task):
        await asyncio.sleep(float(task.properties.get("Delay", 0)) / 2)

    def _names(self):
        return {thing["properties"].get("Name") for thing in self.world.things().values()} - {None}

    def _seen(self, id):
        if not (thing := self.world.get(id)):
            return None
        found = thing["properties"]
        return Physical(
            id, {"Properties": found, "Url": f"toy://{id}"}, identity=found.get("Name", "")
        )
