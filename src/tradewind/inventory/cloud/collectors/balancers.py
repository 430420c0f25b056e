"""Load balancers and target groups. Tags and health change with no sign in a listing."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from itertools import batched
from operator import itemgetter
from typing import Any

from tradewind.inventory.cloud.collector import Collector, Item, Region
from tradewind.inventory.cloud.collectors.listings import every, found_by, unless_gone
from tradewind.inventory.cloud.collectors.summaries import balancer_name, each, summary_of
from tradewind.protocol.surveys import Summary

_TAGS_AT_ONCE = 20


@dataclass(frozen=True)
class _Listing:
    """AWS refuses a name that is gone, so all are listed, and only the rest is done by name."""

    service: str
    action: str
    key: str
    name: str
    id: str

    async def __call__(self, region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
        listing = every(region, self.service, self.action, self.key, PageSize=400)
        items = {one[self.id]: one async for one in listing if not names or one[self.name] in names}
        for some in batched(items, _TAGS_AT_ONCE, strict=False):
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


_balancers = _Listing(
    "elbv2", "describe_load_balancers", "LoadBalancers", "LoadBalancerName", "LoadBalancerArn"
)
_groups = _Listing(
    "elbv2", "describe_target_groups", "TargetGroups", "TargetGroupName", "TargetGroupArn"
)
_classics = _Listing(
    "elb",
    "describe_load_balancers",
    "LoadBalancerDescriptions",
    "LoadBalancerName",
    "LoadBalancerName",
)


async def _groups_with_health(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
    async for item in _groups(region, names):
        with unless_gone():
            arn = item["TargetGroupArn"]
            said = await region.call("elbv2", "describe_target_health", TargetGroupArn=arn)
            targets = said["TargetHealthDescriptions"]
            yield item | {
                "Health": [(one["Target"]["Id"], one["TargetHealth"]["State"]) for one in targets]
            }


async def _classics_with_health(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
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


def _with_targets(item: Item, **fields: Any) -> Summary:
    targets = item["Health"]
    healths = [health for _, health in targets]
    unhealthy = [id for id, health in targets if health == "unhealthy"]
    # Targets that are unused or unchecked say nothing of its state.
    state = "healthy" if "healthy" in healths else ""
    if any(health == "initial" or health.endswith("draining") for health in healths):
        state = "progressing"
    elif unhealthy:
        state = "failed"
    ready = f"{healths.count('healthy')}/{len(healths)}"
    return summary_of(item, state=state, ready=ready, unhealthy=unhealthy, **fields)


def _changed_group(content: Item) -> list[str]:
    """A listener's event names its new groups, but not those that it has left."""
    return [balancer_name(content["requestParameters"]["targetGroupArn"])]


LOAD_BALANCER = Collector(
    kind="LoadBalancer",
    service="elasticloadbalancing",
    actions=("elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTags"),
    items=_balancers,
    name=itemgetter("LoadBalancerName"),
    summary=lambda item: summary_of(
        item,
        created=item.get("CreatedTime"),
        status=item.get("State", {}).get("Code", ""),
        dns=item.get("DNSName"),
        type=item.get("Type"),
        scheme=item.get("Scheme"),
        vpc=item.get("VpcId"),
        zones=each("ZoneName", item.get("AvailabilityZones")),
        security_groups=item.get("SecurityGroups"),
    ),
    events="elasticloadbalancing:((Create|Delete)LoadBalancer|Set(Subnets|SecurityGroups)"
    "|tags:loadbalancer)",
    names=found_by(r":loadbalancer/\w+/([\w-]+)/"),
)
TARGET_GROUP = Collector(
    kind="TargetGroup",
    service="elasticloadbalancing",
    actions=(
        "elasticloadbalancing:DescribeTargetGroups",
        "elasticloadbalancing:DescribeTags",
        "elasticloadbalancing:DescribeTargetHealth",
    ),
    items=_groups_with_health,
    name=itemgetter("TargetGroupName"),
    summary=lambda item: _with_targets(
        item,
        load_balancers=[balancer_name(arn) for arn in item.get("LoadBalancerArns", ())],
        type=item.get("TargetType"),
        protocol=item.get("Protocol"),
        port=item.get("Port"),
        vpc=item.get("VpcId"),
        health_check=item.get("HealthCheckPath"),
    ),
    events="elasticloadbalancing:((Create|Modify|Delete)(TargetGroup|Listener|Rule)"
    "|(Register|Deregister)Targets|DeleteLoadBalancer|tags:targetgroup)",
    names=_changed_group,
)
CLASSIC_LOAD_BALANCER = Collector(
    kind="ClassicLoadBalancer",
    service="elasticloadbalancing",
    actions=(*LOAD_BALANCER.actions, "elasticloadbalancing:DescribeInstanceHealth"),
    items=_classics_with_health,
    name=itemgetter("LoadBalancerName"),
    summary=lambda item: _with_targets(
        item,
        created=item.get("CreatedTime"),
        dns=item.get("DNSName"),
        scheme=item.get("Scheme"),
        vpc=item.get("VPCId"),
        zones=item.get("AvailabilityZones"),
        security_groups=item.get("SecurityGroups"),
        ports=[one["Listener"]["LoadBalancerPort"] for one in item.get("ListenerDescriptions", ())],
    ),
    events=r"elasticloadbalancing:(\w+LoadBalancer(Listeners|(To|From)Subnets)?"
    "|ConfigureHealthCheck|(Add|Remove)Tags)",
    names=found_by(r"'loadBalancerName': '([\w-]+)'"),
)
