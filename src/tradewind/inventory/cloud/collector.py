"""How a kind of cloud resource is declared. Each is an entry point in `tradewind.collectors`."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NoReturn, Protocol

from tradewind.errors import Invalid
from tradewind.protocol.surveys import Summary

GROUP = "tradewind.collectors"
# As botocore gives it.
Item = dict[str, Any]


class Region(Protocol):
    """One region of one account. Calls wait for their budget, and are tried again if throttled."""

    async def call(self, service: str, action: str, **arguments: Any) -> Item: ...

    def pages(
        self, service: str, action: str, key: str, **arguments: Any
    ) -> AsyncIterator[list[Any]]:
        """What each page has under `key`. A page without it is an error, not an empty one."""


@dataclass(frozen=True, kw_only=True)
class Collector:
    kind: str
    # Like `ec2`, as in IAM. The kind's group is `ec2.aws`.
    service: str
    # The IAM actions that it needs.
    actions: tuple[str, ...]
    # All of them, or it raises. Given names, it may leave out any that have other names.
    items: Callable[[Region, tuple[str, ...]], AsyncIterator[Item]]
    # Unique in the region.
    name: Callable[[Item], str]
    summary: Callable[[Item], Summary]
    # Adds to an item what the listing lacks. It is called only for one that is new, or whose
    # summary as listed, or `version`, has changed. If AWS says that it is not found, it is gone.
    detail: Callable[[Region, Item], Awaitable[Item]] | None = None
    version: Callable[[Item], object] = lambda _: None
    # A pattern for the events that may mean a change, as `SOURCE:NAME`: `ec2:RunInstances`.
    events: str = ""
    # The resources that such an event is about, if `items` can make use of their names.
    # With none, or if the event is not as this expects, all are read. None ignores the event.
    names: Callable[[Item], Iterable[str] | None] = lambda _: ()

    @property
    def group(self) -> str:
        return self.service and f"{self.service}.aws"


@cache
def installed() -> dict[str, Collector]:
    found = map(_loaded, entry_points(group=GROUP))
    return {one.kind: one for one in sorted(found, key=lambda one: one.kind)}


def _loaded(point: EntryPoint) -> Collector:
    """A broken plug-in fails the reads of its own kind. What is stored of that stays."""
    try:
        found: Collector = point.load()
        return replace(found)  # which refuses what is no collector
    except Exception as error:
        cause = f"the collector {point.name} cannot be loaded: {error!r}"

    def refuse(*_: object) -> NoReturn:
        raise Invalid(cause)

    return Collector(
        kind=point.name, service="", actions=(), items=refuse, name=refuse, summary=refuse
    )
