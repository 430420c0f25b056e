"""`Tradewind::Deployment`: one version of a service, on groups or on clusters."""

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from tradewind.documents.scalars import as_text
from tradewind.errors import Invalid
from tradewind.stacks.drivers.base import Change, Driver, Physical, Proposal, Task
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.templates.schemas import Schema
from tradewind.stacks.templates.values import UNKNOWN, is_known

if TYPE_CHECKING:
    from tradewind.stacks.drivers.fleet.shipper import Shipper

_FIELDS = {
    "Service": {"type": "string", "description": "A service that has been published."},
    "Version": {"type": "string", "description": "One of its versions."},
    "Group": {"type": "string", "description": "The group to deploy to."},
    "Groups": {"type": "array", "items": {"type": "string"}},
    "Cluster": {
        "type": "string",
        "description": "Only this cluster.",
        "format": "Tradewind::Cluster.Name",
    },
    "Clusters": {"type": "array", "items": {"type": "string"}},
}
_ABOUT = {
    "description": "A version of a service, rolled out to groups or clusters.",
    "createOnlyProperties": ["/properties/Service"],
    "additionalProperties": False,
}


class Deployment(Driver):
    """`create` and `update` only note who lacks the service. Then `progress` deploys it."""

    # Waves may bake for hours, or wait for an approval.
    timeout_seconds = 86400

    @classmethod
    def schema(cls, type: str) -> Schema:
        shape = {"properties": _FIELDS, "required": ["Service", "Version"]}
        return Schema(shape | _ABOUT, ["Service", "Version", "Rollout"])

    async def plan(self, task: Task, physical: Physical | None) -> Proposal:
        service, version, scope = _read(task.properties)
        changes = differences(task.former or {}, task.properties) if physical else []
        if physical and service != physical.id:
            return Proposal(changes, ["Service"])
        identity = ""
        if is_known([service, scope]):
            shipper, identity = self._shipper(task), _identity(task)
            if changes or not physical:
                await shipper.check(None if version is UNKNOWN else version)
            if physical and not changes and (others := await _others(shipper, version)):
                changes = [Change("Version", others, version)]
        certain = {"Service": service, "Version": version}
        return Proposal(changes, attributes=certain, ref=service, identity=identity)

    async def create(self, task: Task, proposal: Proposal) -> Physical:
        shipper = self._shipper(task)
        found = (await shipper.survey()).versions - {None}
        former = found.pop() if len(found) == 1 else None
        return _physical(task, {"held": await shipper.extend(None), "former_version": former})

    async def read(self, task: Task, physical: Physical) -> Physical | None:
        return physical if await self._shipper(task).exists() else None

    async def update(self, task: Task, physical: Physical, proposal: Proposal) -> Physical:
        held = await self._shipper(task).extend(physical.private["held"])
        return _physical(task, {"held": held, "former_version": None})

    async def progress(self, task: Task, physical: Physical) -> Physical:
        shipper = self._shipper(task)
        rollout = await shipper.deploy(physical.attributes["Version"])
        held = await shipper.trim(physical.private["held"])
        return replace(
            physical,
            attributes=physical.attributes | {"Rollout": rollout},
            private=physical.private | {"held": held},
        )

    async def delete(self, task: Task, physical: Physical) -> None:
        if await (shipper := self._shipper(task)).exists():
            await shipper.remove(**physical.private)

    async def recover(self, task: Task) -> Physical | None:
        return None

    def _shipper(self, task: Task) -> Shipper:
        from tradewind.stacks.drivers.fleet.shipper import Shipper  # `validate` needs no database

        service, _, scope = _read(task.properties)
        return Shipper(self.link, task, service, scope)


async def _others(shipper: Shipper, version: str) -> str:
    versions = (await shipper.survey()).versions - {version}
    return ", ".join(sorted(one or "(none)" for one in versions))


def _read(properties: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    """Its service, its version and its scope."""
    scope = {}
    for one, several in [("Group", "Groups"), ("Cluster", "Clusters")]:
        listed = properties.get(several, [])
        listed = [UNKNOWN] if listed is UNKNOWN else listed
        if not isinstance(listed, list) or (several in properties and not listed):
            raise Invalid(f"{several} must be a list of at least one name")
        names = listed + ([properties[one]] if one in properties else [])
        scope[several.lower()] = [_text(name, one) for name in names]
    service, version = (_text(properties.get(name), name) for name in ("Service", "Version"))
    return service, version, scope


def _text(value: Any, field: str) -> Any:
    if value in (None, "") or isinstance(value, dict | list):
        raise Invalid(f"{field} must be a name")
    return value if value is UNKNOWN else as_text(value)


def _identity(task: Task) -> str:
    service, _, scope = _read(task.properties)
    return "/".join(["deployment", service, *(",".join(sorted(one)) for one in scope.values())])


def _physical(task: Task, private: dict[str, Any]) -> Physical:
    service, version, _ = _read(task.properties)
    attributes = {"Service": service, "Version": version}
    return Physical(service, attributes, identity=_identity(task), private=private)
