"""The usual ways to list a kind, and to find its names in an event."""

import re
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tradewind.connections.aws import Refused
from tradewind.inventory.cloud.collector import Item, Region

type Items = Callable[[Region, tuple[str, ...]], AsyncIterator[Item]]
_TAGGED_AT_ONCE = 100


async def every(
    region: Region, service: str, action: str, key: str, **arguments: Any
) -> AsyncIterator[Any]:
    async for page in region.pages(service, action, key, **arguments):
        for one in page:
            yield one


def listed(
    service: str,
    action: str,
    key: str,
    only: Callable[[list[str]], Item] = lambda _: {},
    **arguments: Any,
) -> Items:
    """`only` gives the arguments that ask for some names. AWS must allow for missing ones."""
    return lambda region, names: every(
        region, service, action, key, **arguments, **(only(list(names)) if names else {})
    )


def filtered_by(name: str) -> Callable[[list[str]], Item]:
    """EC2 refuses an id that it does not know, unless that is in a filter."""
    return lambda names: {"Filters": [{"Name": name, "Values": names}]}


def tagged(items: Items, resource_type: str, arn: str) -> Items:
    """With `Tags` from the tagging API, for a kind whose own has them only one by one."""

    async def with_tags(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
        # Before the tags, which are not asked for if there is nothing to bear them.
        if not (found := [item async for item in items(region, names)]):
            return
        asked: Item = {"ResourceTypeFilters": [resource_type], "ResourcesPerPage": _TAGGED_AT_ONCE}
        if names and len(found) <= _TAGGED_AT_ONCE:
            asked = {"ResourceARNList": [item[arn] for item in found]}
        mappings = every(
            region, "resourcegroupstaggingapi", "get_resources", "ResourceTagMappingList", **asked
        )
        tags = {one["ResourceARN"]: one.get("Tags", []) async for one in mappings}
        for item in found:
            yield item | {"Tags": tags.get(item[arn], [])}

    return with_tags


@contextmanager
def unless_gone() -> Iterator[None]:
    """For a call about something that was listed a moment ago."""
    try:
        yield
    except Refused as error:
        if not error.is_not_found:
            raise


def found_by(pattern: str) -> Callable[[Item], list[str]]:
    return lambda content: re.findall(pattern, str(content))


def ids(prefix: str) -> Callable[[Item], list[str]]:
    return found_by(rf"(?<=['/]){prefix}-[0-9a-f]{{8,17}}(?=')")
