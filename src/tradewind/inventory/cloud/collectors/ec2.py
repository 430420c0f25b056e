"""EC2."""

from collections.abc import AsyncIterator

from tradewind.inventory.cloud.collector import Collector, Item, Region
from tradewind.protocol.surveys import Summary


async def _instances(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
    only = {"Filters": [{"Name": "instance-id", "Values": list(names)}]} if names else {}
    async for page in region.pages(
        "ec2", "describe_instances", "Reservations", MaxResults=1000, **only
    ):
        for reservation in page:
            for instance in reservation["Instances"]:
                yield instance


INSTANCE = Collector(
    kind="Instance",
    service="ec2",
    actions=("ec2:DescribeInstances",),
    items=_instances,
    name=lambda item: item["InstanceId"],
    summary=lambda item: Summary(details={"status": item["State"]["Name"]}),
    events=r"ec2:(\w+Instances|EC2 Instance State-change Notification)",
    names=r"\bi-[0-9a-f]{8,17}\b",
)
