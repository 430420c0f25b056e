"""TOSCA's primitive types. No error quotes a value, since it may be secret."""

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from yaml import ScalarNode
from yaml.constructor import SafeConstructor

from tradewind.documents.scalars import resolve
from tradewind.errors import Invalid
from tradewind.stacks.templates.functions import text

_NUMBER = r"[-+]?(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:[eE][-+]?[0-9]{1,2})?"
_VERSION = r"(\d{1,18})(?:\.(\d{1,18})(?:\.(\d{1,18})(?:\.(\w+)(?:-(\d{1,18}))?)?)?)?"
_PREFIXES = {"": 1, "k": 10**3, "M": 10**6, "G": 10**9, "T": 10**12} | {
    f"{letter}i": 1024**power for power, letter in enumerate("KMGT", 1)
}
_UNITS: dict[str, dict[str, int]] = {
    "scalar-unit.size": {f"{prefix}B": factor for prefix, factor in _PREFIXES.items()},
    "scalar-unit.frequency": {f"{prefix}Hz": _PREFIXES[prefix] for prefix in ("", "k", "M", "G")},
    "scalar-unit.time": {"ns": 1, "us": 10**3, "ms": 10**6}
    | {unit: n * 10**9 for unit, n in {"s": 1, "m": 60, "h": 3600, "d": 86400}.items()},
    "scalar-unit.bitrate": {
        prefix.replace("k", "K") + unit: factor * bits
        for prefix, factor in _PREFIXES.items()
        for unit, bits in (("bps", 1), ("Bps", 8))
    },
}


def _integer(value: Any) -> int:
    # YAML's versions disagree on what `012` is.
    if not re.fullmatch(r"[-+]?(0|[1-9]\d{0,30}|0x[\da-fA-F]{1,30}|0o[0-7]{1,30})", text(value)):
        raise Invalid("expected an integer" + ", without leading zeros" * text(value).isdecimal())
    if abs(number := int(text(value), 0)) >= 2**63:
        raise Invalid("expected an integer of at most 64 bits")
    return number


def _float(value: Any) -> float:
    if not re.fullmatch(_NUMBER, text(value)):
        raise Invalid("expected a number")
    return value if isinstance(value, int) else float(value)


def _boolean(value: Any) -> bool:
    if not isinstance(truth := resolve(text(value)), bool):
        raise Invalid("expected true or false")
    return truth


def _range(value: Any) -> list[Any]:
    if not (isinstance(value, list) and len(value) == 2):
        raise Invalid("expected a range, like [1, 5] or [1, UNBOUNDED]")
    least, most = _integer(value[0]), value[1] if value[1] == "UNBOUNDED" else _integer(value[1])
    if least > (math.inf if isinstance(most, str) else most):
        raise Invalid("the range ends before it starts")
    return [least, most]


def _null(value: Any) -> None:
    raise Invalid("expected null")


def _version(spelled: str) -> tuple[Any, ...]:
    if not (found := re.fullmatch(_VERSION, spelled, re.ASCII)):
        raise Invalid("expected a version, like 2.0 or 2.0.1.beta-3")
    major, minor, fix, qualifier, build = found.groups("")
    return int(major), int(minor or 0), int(fix or 0), not qualifier, qualifier, int(build or 0)


def _moment(spelled: str) -> datetime:
    try:
        found: date = SafeConstructor().construct_yaml_timestamp(ScalarNode("", spelled))
    except AttributeError, ValueError:
        raise Invalid("expected a timestamp, like 2030-01-31T12:00:00Z") from None
    moment = found if isinstance(found, datetime) else datetime.combine(found, time())
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def amount(kind: str, spelled: str) -> Decimal:
    """In the smallest unit. Case matters only where it tells bits from bytes."""
    units = _UNITS[kind]
    if found := re.fullmatch(rf"({_NUMBER})\s*([A-Za-z]+)", spelled):
        fitting = [factor for unit, factor in units.items() if unit.lower() == found[2].lower()]
        if factor := units.get(found[2], fitting[0] if len(fitting) == 1 else 0):
            return Decimal(found[1]) * factor
    raise Invalid(f"expected a number and one of the units {', '.join(units)}")


_TYPED: dict[str, Callable[[Any], Any]] = {
    "string": text,
    "integer": _integer,
    "float": _float,
    "boolean": _boolean,
    "range": _range,
    "null": _null,
}
_SPELLED = ("version", "timestamp", *_UNITS)
SCALARS = (*_TYPED, *_SPELLED)
KINDS = (*SCALARS, "list", "map", "any")
ORDERED = ("string", "integer", "float", *_SPELLED)


def typed(kind: str, value: Any) -> Any:
    """Versions, times and amounts stay as they were written."""
    if kind in _SPELLED:
        comparable(kind, value)
        return text(value)
    return _TYPED[kind](value) if kind in _TYPED else value


def comparable(kind: str, value: Any) -> Any:
    if kind in _UNITS:
        return amount(kind, text(value))
    if kind in _SPELLED:
        return (_version if kind == "version" else _moment)(text(value))
    return typed(kind, value)
