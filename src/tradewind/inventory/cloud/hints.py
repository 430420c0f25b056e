"""Which scopes an EventBridge event makes stale. Nothing else of it is believed, or kept."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import msgspec

from tradewind.errors import Invalid
from tradewind.inventory.cloud.collector import installed


class Hint(NamedTuple):
    account: str
    region: str
    kind: str
    # With none, anything of that kind may have changed.
    names: tuple[str, ...]


class _Event(msgspec.Struct, rename="kebab"):
    account: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{12}\Z")]
    region: str
    source: str
    detail_type: str
    detail: dict[str, Any] = {}


def hints_in(body: bytes | str) -> Iterator[Hint]:
    try:
        event = msgspec.json.decode(body, type=_Event)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Invalid(f"it is not an EventBridge event: {error}") from None
    name = f"{event.source.removeprefix('aws.')}:{event.detail.get('eventName', event.detail_type)}"
    for one in installed().values():
        if re.fullmatch(one.events, name):
            names = re.findall(one.names, str(event.detail)) if one.names else []
            yield Hint(event.account, event.region, one.kind, tuple(dict.fromkeys(names)))
