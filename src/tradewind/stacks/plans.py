"""A plan: as it is carried out, and as it is shown."""

from collections.abc import Iterator
from typing import Any, Literal

from msgspec import Struct
from pydantic import BaseModel

from tradewind.stacks.instances import Instance
from tradewind.stacks.store import Settings
from tradewind.stacks.templates.blueprint import Wanted
from tradewind.stacks.templates.values import CONTAINERS, UNKNOWN

# `blocked` is a resource that is uncertain, or needs one. The last two are findings of drift.
Action = Literal[
    "create",
    "update",
    "replace",
    "import",
    "delete",
    "forget",
    "none",
    "blocked",
    "drifted",
    "missing",
]
Fate = Literal["deleted", "snapshot", "retained"]


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True):
    action: Action
    # With all that the plan could work out filled in, so that it is applied as shown.
    wanted: Wanted
    # The instance that is to serve, which may not exist yet, and the one that it takes over from.
    mark: str = ""
    retires: str = ""
    connection: str = ""
    deletion: str = "Delete"
    replacement: str = "Delete"
    secrets: list[str] = []


class Plan(Struct, frozen=True, kw_only=True):
    steps: dict[str, Step]
    # By mark, those that leave once all the steps are done.
    removals: dict[str, Fate]
    # They return with a rollback.
    forgotten: list[Instance]
    outputs: dict[str, Any]
    exports: dict[str, Any]
    imports: dict[str, Any]
    former_imports: list[str]
    settings: Settings
    owners: list[str]


class PropertyChange(BaseModel):
    path: str
    before: Any
    after: Any


class ResourceChange(BaseModel):
    name: str
    type: str
    action: Action
    id: str = ""
    changes: list[PropertyChange] = []
    # The properties that need a new thing.
    replaced_because: list[str] = []
    # Paths whose values are known only after the apply.
    unknown: list[str] = []
    # Of the thing that leaves.
    fate: Fate | None = None
    message: str = ""
    depends_on: list[str] = []


class ShownPlan(BaseModel):
    changes: list[ResourceChange] = []
    unchanged: int = 0
    output_changes: list[PropertyChange] = []
    # Of its owners and its exports.
    stack_changes: list[PropertyChange] = []
    warnings: list[str] = []


def unknown_paths(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, CONTAINERS):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from unknown_paths(item, f"{path}.{key}".removeprefix("."))
    elif value is UNKNOWN:
        yield path
