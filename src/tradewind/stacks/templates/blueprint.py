"""What a template asks for, once it has its parameters. Nested stacks are written out in it."""

from typing import Any

from msgspec import Struct

from tradewind.stacks.templates.model import POLICIES


class Policies(Struct, frozen=True, omit_defaults=True):
    # None leaves it to the driver.
    deletion: str | None = None
    replacement: str | None = None
    is_protected: bool = False


class Wanted(Struct, kw_only=True, omit_defaults=True):
    """Its values hold no `Call`s but those that wait for other resources."""

    type: str
    where: str
    properties: Any = {}
    metadata: Any = {}
    depends_on: list[str] = []
    policies: Policies = Policies()
    # The one that it names, and those of its stacks, of which the first that suits it is used.
    connection: str = ""
    connections: list[str] = []
    timeout: int | None = None
    # How many successes it waits for, and for how many seconds.
    signals: tuple[int, int] | None = None


class Blueprint(Struct):
    resources: dict[str, Wanted] = {}
    outputs: dict[str, Any] = {}
    exports: dict[str, Any] = {}
    parameters: dict[str, Any] = {}
    warnings: list[str] = []


def more_careful(*policies: str | None) -> str | None:
    return max(filter(None, policies), key=POLICIES.index, default=None)
