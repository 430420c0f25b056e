"""Listing ECS, which gives ARNs first, and describes them in batches."""

from collections.abc import AsyncIterator, Sequence
from itertools import batched

from tradewind.errors import Unavailable
from tradewind.inventory.cloud.collector import Item, Region
from tradewind.inventory.cloud.collectors.listings import Items, every, unless_gone
from tradewind.inventory.cloud.collectors.summaries import tail

_AT_ONCE = {"cluster": 100, "service": 10, "task": 100}


async def clusters(region: Region, _: tuple[str, ...]) -> AsyncIterator[Item]:
    async for item in _described(region, "cluster", await _arns(region, "cluster")):
        if item.get("status") != "INACTIVE":
            yield item


def in_clusters(noun: str, field: str, gone: tuple[str, ...]) -> Items:
    """What is `gone` is no longer listed, but can be described for a while."""

    async def items(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
        wanted: dict[str, list[str]] = {}
        for cluster, _, name in (one.partition("/") for one in names):
            wanted.setdefault(cluster, []).append(name)
        for cluster in wanted or map(tail, await _arns(region, "cluster")):
            with unless_gone():
                some = wanted.get(cluster) or await _arns(region, noun, cluster=cluster)
                async for item in _described(region, noun, some, cluster=cluster):
                    if item.get(field) not in gone:
                        yield item

    return items


async def definitions(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
    families = {name.partition(":")[0] for name in names}
    for only in [{"familyPrefix": family} for family in families] or [{}]:
        async for arn in every(
            region, "ecs", "list_task_definitions", "taskDefinitionArns", maxResults=100, **only
        ):
            if not names or tail(arn) in names:
                yield {"taskDefinitionArn": arn}


async def _arns(region: Region, noun: str, **where: str) -> list[str]:
    listing = every(region, "ecs", f"list_{noun}s", f"{noun}Arns", maxResults=100, **where)
    return [arn async for arn in listing]


async def _described(
    region: Region, noun: str, arns: Sequence[str], **where: str
) -> AsyncIterator[Item]:
    key = f"{noun}s"
    for some in batched(arns, _AT_ONCE[noun], strict=False):
        asked = {key: list(some), "include": ["TAGS"], **where}
        said = await region.call("ecs", f"describe_{key}", **asked)
        for failure in said.get("failures", ()):
            if (reason := failure.get("reason")) != "MISSING":
                raise Unavailable(f"ECS could not describe {failure.get('arn')}: {reason}")
        if key not in said:
            raise Unavailable(f"the answer to describe_{key} has no {key}")
        for item in said[key]:
            yield item
