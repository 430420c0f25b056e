"""Finding the driver of a type."""

from functools import cache, lru_cache
from importlib.metadata import EntryPoint, entry_points

from tradewind.errors import Invalid, near_miss
from tradewind.stacks.drivers.base import Driver
from tradewind.stacks.templates.schemas import Schema

GROUP = "tradewind.stack_drivers"
_loaded: set[type[Driver]] = set()


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name.replace(".", "::"): point for point in entry_points(group=GROUP)}


@lru_cache(maxsize=4096)
def driver_of(type_name: str) -> type[Driver]:
    name = type_name
    while name and name not in _installed():
        name = name.rpartition("::")[0]
    if not name or ("::" in name and name != type_name):
        raise Invalid(f"there is no type {type_name[:200]}{near_miss(type_name, _installed())}")
    found: type[Driver] = _installed()[name].load()
    _loaded.add(found)
    return found


def takes(connection_type: str) -> bool:
    return any(name.lower() == connection_type for name in _installed())


def driver_for(connection_type: str) -> type[Driver]:
    return next(driver_of(name) for name in _installed() if name.lower() == connection_type)


@cache
def types() -> list[str]:
    """Those that need no connection to be known."""
    single = (name for name in _installed() if "::" in name and not schema_of(name).objection)
    return sorted({*single, *(one for name in _installed() for one in driver_of(name).types())})


@lru_cache(maxsize=512)
def schema_of(type_name: str) -> Schema:
    return driver_of(type_name).schema(type_name)


async def shut_down() -> None:
    for driver in _loaded:
        await driver.shut_down()
