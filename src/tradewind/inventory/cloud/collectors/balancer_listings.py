"""Listing load balancers and target groups, whose tags and health take calls of their own."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import batched

from tradewind.inventory.cloud.collector import Item, Region
from tradewind.inventory.cloud.collectors.listings import every, unless_gone
from tradewind.inventory.cloud.collectors.summaries import balancer_name

_TAGS_AT_ONCE = 20


@dataclass(frozen=True)
class _Listing:
    """AWS refuses a name that is gone, so all are listed, and only the rest is done by name."""

    service: str
    action: str
    key: str
    id: str

    async def __call__(self, region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
        listing = every(region, self.service, self.action, self.key, PageSize=400)
        items = {one[self.id]: one async for one in listing}
        # A classic one's id is its name.
        wanted = [id for id in items if not names or (balancer_name(id) or id) in names]
        for some in batched(wanted, _TAGS_AT_ONCE, strict=False):
            for id, tags in (await self._tags(region, some)).items():
                yield items[id] | {"Tags": tags}

    async def _tags(self, region: Region, ids: Sequence[str]) -> dict[str, list[Item]]:
        """Of those that still exist. One that does not fails the call for all."""
        key = "LoadBalancerName" if self.service == "elb" else "ResourceArn"
        with unless_gone():
            asked = {f"{key}s": list(ids)}
            said = every(region, self.service, "describe_tags", "TagDescriptions", **asked)
            tags = {one[key]: one.get("Tags", []) async for one in said}
            return {id: tags.get(id, []) for id in ids}
        singly = [await self._tags(region, [id]) for id in ids] if len(ids) > 1 else []
        return {id: tags for found in singly for id, tags in found.items()}


balancers = _Listing("elbv2", "describe_load_balancers", "LoadBalancers", "LoadBalancerArn")
_groups = _Listing("elbv2", "describe_target_groups", "TargetGroups", "TargetGroupArn")
_classics = _Listing(
    "elb", "describe_load_balancers", "LoadBalancerDescriptions", "LoadBalancerName"
)


async def groups_with_health(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
    async for item in _groups(region, names):
        with unless_gone():
            arn = item["TargetGroupArn"]
            said = await region.call("elbv2", "describe_target_health", TargetGroupArn=arn)
            targets = said["TargetHealthDescriptions"]
            yield item | {
                "Health": [(one["Target"]["Id"], one["TargetHealth"]["State"]) for one in targets]
            }


async def classics_with_health(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
    async for item in _classics(region, names):
        with unless_gone():
            name = item["LoadBalancerName"]
            said = await region.call("elb", "describe_instance_health", LoadBalancerName=name)
            yield item | {
                "Health": [(one["InstanceId"], _health(one)) for one in said["InstanceStates"]]
            }


def _health(instance: Item) -> str:
    """In a target group's words."""
    if instance["State"] == "InService":
        return "healthy"
    return "initial" if "in progress" in instance.get("Description", "") else "unhealthy"
