"""What a transaction tells those who listen, in every replica, once it has committed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import msgspec


class Signal(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """Replicas of neighbouring releases exchange these, so a new field goes last, as optional."""


def encode(signals: Iterable[Hashable]) -> bytes | None:
    by_kind = defaultdict(list)
    for signal in signals:
        if isinstance(signal, Signal):
            by_kind[type(signal).__name__].append(signal)
    return msgspec.msgpack.encode(by_kind) if by_kind else None


def decode(data: bytes) -> set[Hashable]:
    """Without the kinds that this release does not know."""
    by_kind, found = msgspec.msgpack.decode(data, type=dict[str, msgspec.Raw]), set[Hashable]()
    for kind in Signal.__subclasses__():
        if listed := by_kind.get(kind.__name__):
            found.update(msgspec.msgpack.decode(listed, type=list[kind]))  # type: ignore[valid-type]
    return found
