"""Which scopes an EventBridge event makes stale. Nothing else of it is believed, or kept."""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import msgspec

from tradewind.errors import Invalid
from tradewind.inventory.cloud.collector import Collector, Item, installed
from tradewind.inventory.cloud.policy.subject import MOST_NAMES

_NAME = re.compile(r"[ -~]{1,520}")
_READING = ("Describe", "Get", "List")
# As in CreateFunction20150331 and UpdateFunctionCode20150331v2.
_LAMBDA_VERSION = re.compile(r"[0-9]{8}(v[0-9])?\Z")
_TAGGING = re.compile(r"(Create|Delete|Add|Remove)Tags|(Tag|Untag)Resource")
# In an ARN, or in one of EC2's ids.
_TYPE = re.compile(r"'arn:(?:[\w-]*:){4}([a-z-]+)[/:]|'resourceId': '([a-z-]+)-[0-9a-f]{8,17}'")


class Hint(NamedTuple):
    account: str
    region: str
    kind: str
    # With none, anything of that kind may have changed.
    names: tuple[str, ...]


class _Event(msgspec.Struct, rename="kebab"):
    account: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{12}\Z")]
    region: Annotated[str, msgspec.Meta(pattern=r"^[a-z0-9-]{1,40}\Z")]
    source: Annotated[str, msgspec.Meta(max_length=256)]
    detail_type: Annotated[str, msgspec.Meta(max_length=128)]
    resources: list[str] = []
    detail: Item = {}


def hints_in(body: bytes | str) -> Iterator[Hint]:
    try:
        event = msgspec.json.decode(body, type=_Event)
        titles, content = _happening(event)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Invalid(f"it is not an EventBridge event: {error}") from None
    source = event.source.removeprefix("aws.")
    for one in installed().values():
        is_concerned = any(re.fullmatch(one.events, f"{source}:{title}") for title in titles)
        if is_concerned and (names := _names(one, content)) is not None:
            yield Hint(event.account, event.region, one.kind, names)


def _happening(event: _Event) -> tuple[set[str], Item]:
    """What it is called, and the part of it in which resources are named."""
    detail = event.detail
    # Some of ECS's own events have an eventName too.
    if "eventName" not in detail or event.detail_type.startswith("ECS "):
        return {event.detail_type}, detail | {"resources": event.resources}
    call = _LAMBDA_VERSION.sub("", str(detail["eventName"])[:128])
    if detail.get("errorCode") or detail.get("readOnly") is True or call.startswith(_READING):
        return set(), {}
    # The rest is about the caller, which may be an instance too.
    content = {part: detail.get(part) for part in ("requestParameters", "responseElements")}
    types = _TYPE.findall(str(content)) if _TAGGING.fullmatch(call) else []
    return {call, *(f"tags:{in_arn or in_id}" for in_arn, in_id in types[:1000])}, content


def _names(collector: Collector, content: Item) -> tuple[str, ...] | None:
    try:
        if (found := collector.names(content)) is None:
            return None
        names = tuple(dict.fromkeys(found))
        return names if len(names) <= MOST_NAMES and all(map(_NAME.fullmatch, names)) else ()
    except LookupError, TypeError, AttributeError, ValueError, RecursionError:
        return ()
