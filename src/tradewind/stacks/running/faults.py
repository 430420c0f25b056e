"""Many faults, as one message."""

from collections.abc import Iterable

from tradewind.errors import Invalid

MAX_SHOWN = 20


def listed(texts: Iterable[str], between: str = "\n") -> str:
    found = list(filter(None, texts))
    more = [f"and {len(found) - MAX_SHOWN:,} more"] if len(found) > MAX_SHOWN else []
    return between.join(found[:MAX_SHOWN] + more)


def raise_all(faults: list[str]) -> None:
    if faults:
        raise Invalid(listed(sorted(faults)))
