"""`Tradewind::Cluster`: a member of the fleet, with its agent installed."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tradewind import __version__
from tradewind.documents.scalars import as_text
from tradewind.errors import Conflict, Invalid, NotFound, Unavailable, Unreached
from tradewind.stacks.drivers.base import Change, Driver, Physical, Proposal, Task
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.drivers.fleet.kubeconfigs import secrets_in
from tradewind.stacks.drivers.fleet.polling import NotYet, until_ready
from tradewind.stacks.templates.masking import HIDDEN
from tradewind.stacks.templates.schemas import Schema
from tradewind.stacks.templates.values import UNKNOWN, is_known, mapped

if TYPE_CHECKING:
    from tradewind.fleet.clusters import Cluster
    from tradewind.stacks.drivers.fleet.registrar import Member, Registrar
    from tradewind.stacks.drivers.links import Link

_FIELDS = {
    "Name": {"type": "string", "description": "Its name in the fleet."},
    "Labels": {"type": "object", "description": "They decide which services it gets."},
    "Kubeconfig": {
        "type": ["string", "object"],
        "description": "How to reach it.",
        "writeOnly": True,
    },
    "Image": {"type": "string", "description": "The agent's image."},
    "Agentless": {"type": "boolean", "description": "The server connects, and installs no agent."},
}
_ABOUT = {
    "description": "A new member of the fleet, with its agent. Only for administrators' stacks.",
    "createOnlyProperties": ["/properties/Name"],
    "additionalProperties": False,
}


class FleetMember(Driver):
    """Its `private` has the cluster's id, and whether `progress` has something to wait for."""

    timeout_seconds = 900

    def __init__(self, link: Link) -> None:
        from tradewind.stacks.drivers.fleet.registrar import (
            Registrar,  # `validate` needs no database
        )

        super().__init__(link)
        self._lent = Registrar(link)

    @property
    def _registrar(self) -> Registrar:
        self.link.caller.require("administrator", "own a stack that has a Tradewind::Cluster")
        return self._lent

    @classmethod
    def schema(cls, type: str) -> Schema:
        shape = {"properties": _FIELDS, "required": ["Name", "Kubeconfig"]}
        return Schema(shape | _ABOUT, ["Name"])

    async def plan(self, task: Task, physical: Physical | None) -> Proposal:
        registrar, wanted = self._registrar, _settings(task.properties)
        name, secrets = wanted["Name"], secrets_in(task.properties["Kubeconfig"])
        if not physical:
            exists = name is not UNKNOWN and bool(await registrar.find(name=name))
            if not exists and (twin := await registrar.find(uid=await self._uid(task) or "")):
                raise Conflict(f"that cluster is in the fleet already, as {twin.cluster.name}")
            if wanted["Agentless"] is False:
                registrar.route()
            # No Ref yet, since nothing can be planned on a cluster that is not there.
            identity = "" if name is UNKNOWN else f"cluster/{name}"
            return Proposal(identity=identity, exists=exists, secrets=secrets)
        member, former = await self._member(physical), task.former or task.properties
        had = _settings(former) | {"Name": member.cluster.name}
        had |= {} if task.former else {"Agentless": member.is_agentless}
        ours = {*had["Labels"], *([] if wanted["Labels"] is UNKNOWN else wanted["Labels"])}
        had["Labels"] = {k: v for k, v in member.cluster.labels.items() if k in ours}
        changes, replaced_by = differences(had, wanted), ["Name"] * (had["Name"] != name)
        if had["Agentless"] != wanted["Agentless"] and not replaced_by:
            raise Invalid("Agentless cannot change; remove the resource, and then add it again")
        if not task.former or task.former["Kubeconfig"] != task.properties["Kubeconfig"]:
            changes += [Change("Kubeconfig", HIDDEN, HIDDEN)] if task.former else []
            uid = await self._uid(task)
            replaced_by += ["Kubeconfig"] if uid and member.uid not in (None, uid) else []
        return Proposal(changes, replaced_by, physical.attributes, secrets=secrets)

    async def create(self, task: Task, proposal: Proposal) -> Physical:
        wanted = _settings(task.properties)
        try:
            reached = await self._registrar.reach(task)
        except Unavailable as error:
            raise Unreached(str(error)) from None
        cluster = await self._registrar.add(
            task, wanted["Name"], wanted["Labels"], reached, is_agentless=wanted["Agentless"]
        )
        return _physical(cluster, is_pending=True)

    async def read(self, task: Task, physical: Physical) -> Physical | None:
        return physical if await self._registrar.find(id=physical.private["id"]) else None

    async def update(self, task: Task, physical: Physical, proposal: Proposal) -> Physical:
        member, paths = await self._member(physical), {change.path for change in proposal.changes}
        labels = {
            change.path.removeprefix("Labels."): change.after
            for change in proposal.changes
            if change.path.startswith("Labels.")
        }
        renews = member.is_agentless and "Kubeconfig" in paths
        reached = await self._registrar.reach(task, member) if renews else None
        await self._registrar.change(member.cluster.id, labels, reached)
        is_pending = physical.private["is_pending"] or renews or "Image" in paths
        return _physical(member.cluster, is_pending=is_pending)

    async def progress(self, task: Task, physical: Physical) -> Physical:
        if not physical.private["is_pending"]:
            return physical
        if not (member := await self._member(physical)).is_agentless:
            await self._registrar.install(task, member, _settings(task.properties)["Image"])
        cause = "" if member.is_agentless else f"; its agent must reach {self.link.host.url}"

        async def probe() -> Physical:
            if not (cluster := (await self._member(physical)).cluster).online:
                raise NotYet(f"it is not online yet{cause}")
            return _physical(cluster, is_pending=False)

        return await until_ready(task, probe)

    async def delete(self, task: Task, physical: Physical) -> None:
        await self._registrar.remove(physical.private["id"])

    async def recover(self, task: Task) -> Physical | None:
        member = await self._registrar.find_marked(_settings(task.properties)["Name"], task.mark)
        return _physical(member.cluster, is_pending=True) if member else None

    async def adopt(self, task: Task, id: str) -> Physical:
        if not (member := await self._registrar.find(name=id)):
            raise NotFound(f"no cluster named {id}")
        return _physical(member.cluster, is_pending=not (member.has_joined or member.is_agentless))

    async def _member(self, physical: Physical) -> Member:
        if not (member := await self._registrar.find(id=physical.private["id"])):
            raise Conflict(f"the cluster {physical.id} has been removed from outside")
        return member

    async def _uid(self, task: Task) -> str | None:
        """For a plan, when the cluster may not be up yet."""
        with suppress(Unavailable):
            if is_known(task.properties["Kubeconfig"]):
                return (await self._registrar.reach(task)).uid
        return None


def _settings(properties: dict[str, Any]) -> dict[str, Any]:
    """All but the kubeconfig, as text and with the defaults."""
    given = {"Labels": {}, "Image": f"tradewind:{__version__}", "Agentless": False} | properties
    given.pop("Kubeconfig", None)
    found: dict[str, Any] = mapped(given, lambda one: one if one is UNKNOWN else as_text(one))
    labels = {} if found["Labels"] is UNKNOWN else found["Labels"]
    if not isinstance(labels, dict):
        raise Invalid("Labels must be a map")
    for value in [found.get("Name"), found["Image"], *labels.values()]:
        if value is not UNKNOWN and not isinstance(value, str):
            raise Invalid("Name, Image and each label must be text")
    if (choice := found["Agentless"]) not in ("true", "false", UNKNOWN):
        raise Invalid("Agentless must be true or false")
    return found | {"Agentless": choice if choice is UNKNOWN else choice == "true"}


def _physical(cluster: Cluster, *, is_pending: bool) -> Physical:
    return Physical(
        cluster.name,
        {"Name": cluster.name},
        identity=f"cluster/{cluster.name}",
        private={"id": cluster.id, "is_pending": is_pending},
    )
