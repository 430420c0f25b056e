"""Load balancers and target groups."""

from operator import itemgetter
from typing import Any

from tradewind.inventory.cloud.collector import Collector, Item
from tradewind.inventory.cloud.collectors import balancer_listings
from tradewind.inventory.cloud.collectors.listings import found_by
from tradewind.inventory.cloud.collectors.summaries import balancer_name, each, summary_of
from tradewind.protocol.surveys import Summary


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
    asked = content["requestParameters"]
    return list(map(balancer_name, asked.get("resourceArns") or [asked["targetGroupArn"]]))


def _changed_classics(content: Item) -> list[str] | None:
    """Both generations have calls of the same names, with other arguments."""
    asked = content["requestParameters"]
    if "resourceArns" in asked or "loadBalancerArn" in asked or "name" in asked:
        return None
    return list(asked.get("loadBalancerNames") or [asked["loadBalancerName"]])


LOAD_BALANCER = Collector(
    kind="LoadBalancer",
    service="elasticloadbalancing",
    actions=("elasticloadbalancing:DescribeLoadBalancers", "elasticloadbalancing:DescribeTags"),
    items=balancer_listings.balancers,
    name=lambda item: balancer_name(item["LoadBalancerArn"]),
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
    names=found_by(r":loadbalancer/(?:app/)?([\w/-]+)/\w+'"),
)
TARGET_GROUP = Collector(
    kind="TargetGroup",
    service="elasticloadbalancing",
    actions=(
        "elasticloadbalancing:DescribeTargetGroups",
        "elasticloadbalancing:DescribeTags",
        "elasticloadbalancing:DescribeTargetHealth",
    ),
    items=balancer_listings.groups_with_health,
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
    items=balancer_listings.classics_with_health,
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
    names=_changed_classics,
)
