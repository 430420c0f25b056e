"""The functions whose result depends only on their arguments."""

import base64
import ipaddress
import json
from collections.abc import Callable
from itertools import islice
from typing import Any

from tradewind.documents.scalars import as_text
from tradewind.errors import Invalid
from tradewind.stacks.templates import parameters
from tradewind.stacks.templates.values import NO_VALUE

MAX_TEXT = 16 * 2**20


def text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise Invalid(f"expected text, not {kind_of(value)}")
    return as_text(value)


def kind_of(value: Any) -> str:
    kinds: dict[Any, str] = {
        dict: "a map",
        list: "a list",
        str: "text",
        bool: "true or false",
        int | float: "a number",
    }
    return next((name for kind, name in kinds.items() if isinstance(value, kind)), "nothing")


def truth(value: Any) -> bool:
    if (spelled := text(value).lower()) not in ("true", "false"):
        raise Invalid("expected true or false")
    return spelled == "true"


def whole(value: Any) -> int:
    if not ((digits := text(value)).isascii() and digits.isdecimal() and len(digits) < 19):
        raise Invalid("expected a whole number that is not negative")
    return int(digits)


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise Invalid(f"expected a list, not {kind_of(value)}")
    return value


def _texts(value: Any) -> list[str]:
    return [text(item) for item in _list(value)]


def _join(delimiter: Any, items: Any) -> str:
    between, parts = text(delimiter), _texts(items)
    if len(between) * len(parts) + sum(map(len, parts)) > MAX_TEXT:
        raise Invalid(f"the text would be longer than {MAX_TEXT >> 20} MiB")
    return between.join(parts)


def _split(delimiter: Any, source: Any) -> list[str]:
    if not text(delimiter):
        raise Invalid("the delimiter is empty")
    return text(source).split(text(delimiter))


def _select(index: Any, items: Any) -> Any:
    if whole(index) >= len(_list(items)):
        raise Invalid(f"there is no item {index} in a list of {len(items)}")
    return items[whole(index)]


def _cidr(block: Any, count: Any, bits: Any) -> list[str]:
    try:
        network = ipaddress.ip_network(text(block), strict=False)
    except ValueError:
        raise Invalid("expected a block like 10.0.0.0/16") from None
    if not 1 <= whole(count) <= 256:
        raise Invalid("the count must be from 1 to 256")
    prefix = network.max_prefixlen - whole(bits)
    if prefix < network.prefixlen or whole(count) > 2 ** (prefix - network.prefixlen):
        raise Invalid(f"a /{network.prefixlen} has no room for {count} blocks of /{prefix}")
    return [str(subnet) for subnet in islice(network.subnets(new_prefix=prefix), whole(count))]


def _equals(left: Any, right: Any) -> bool:
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_equals, left, right, strict=True))
    if isinstance(left, str | int | float) and isinstance(right, str | int | float):
        return as_text(left) == as_text(right)
    return bool(left == right)


def _find(mapping: Any, top: Any, second: Any, *default: Any) -> Any:
    row = mapping.get(text(top)) if isinstance(mapping, dict) else None
    if isinstance(row, dict) and text(second) in row:
        return row[text(second)]
    if not default:
        raise Invalid(f"the mapping has nothing for {text(top)!r} and {text(second)!r}")
    return NO_VALUE if default[0] is None else default[0]


def _not_empty(value: Any) -> bool:
    if value == "":
        raise Invalid("it was not known at first, was taken not to be empty, and is empty")
    return True


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "Fn::Base64": lambda value: base64.b64encode(text(value).encode()).decode(),
    "Fn::Cidr": _cidr,
    "Fn::FindInMap": _find,
    "Fn::Join": _join,
    "Fn::Length": lambda items: len(_list(items)),
    "Fn::Select": _select,
    "Fn::Split": _split,
    "Fn::ToJsonString": lambda value: json.dumps(value, separators=(",", ":"), ensure_ascii=False),
    "Fn::And": lambda *conditions: all(list(map(truth, conditions))),
    "Fn::Or": lambda *conditions: any(list(map(truth, conditions))),
    "Fn::Not": lambda condition: not truth(condition),
    "Fn::Equals": _equals,
    "Fn::Contains": lambda items, item: text(item) in _texts(items),
    "Fn::EachMemberEquals": lambda items, item: set(_texts(items)) <= {text(item)},
    "Fn::EachMemberIn": lambda items, allowed: set(_texts(items)) <= set(_texts(allowed)),
    # No template can write these two. They judge a nested stack's parameters once they are known.
    "parameter": lambda value, rules: parameters.checked(parameters.Parameter(**rules), value),
    "not empty": _not_empty,
}
# These need only the list itself, though some of its items are secret or not known yet.
SHALLOW = ("Fn::Length", "Fn::Select")
