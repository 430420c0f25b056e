"""What TOSCA's values are checked against, and what stands for one that is not known yet."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from tradewind.errors import Invalid


@dataclass(frozen=True, eq=False)
class Later:
    """A function of the model, which has its value once there are inputs or resources."""

    function: str
    argument: Any


# In place of a value that has none, or whose fault has been reported.
UNSETTLED = Later("Ref", "AWS::NoValue")


class Shape(Struct, omit_defaults=True):
    # A primitive type, `record` or `any`.
    kind: str = "any"
    # A record's fields are found by this name, since a data type may hold itself.
    record: str = ""
    keys: Shape | None = None
    entries: Shape | None = None
    constraints: list[tuple[str, Any]] = []
    required: bool = True
    default: Any = None


Records = dict[str, dict[str, Shape]]


def packed(shape: Shape, records: Records) -> str:
    """With the records that it needs. As text, so that no key in it is taken for a function."""
    needed: Records = {}
    due = [shape]
    for one in due:
        due += filter(None, [one.keys, one.entries])
        if one.record and one.record not in needed:
            needed[one.record] = records[one.record]
            due += records[one.record].values()
    return msgspec.json.encode([shape, needed]).decode()


@lru_cache(maxsize=256)
def unpacked(text: str) -> tuple[Shape, Records]:
    try:
        return msgspec.json.decode(text, type=tuple[Shape, Records])
    except msgspec.DecodeError, TypeError:
        raise Invalid("this is only for TOSCA's own use") from None
