"""Setting, listing and lifting freezes."""

from math import isfinite
from typing import Any, Literal

import sqlalchemy as sa

from tradewind.delivery import catalog, catch_up
from tradewind.delivery.freezes import Freeze, parse
from tradewind.delivery.rollouts import store
from tradewind.delivery.tables import freezes
from tradewind.errors import Conflict, NotFound, near_miss
from tradewind.events.log import append, event
from tradewind.storage.database import Transaction
from tradewind.storage.paging import Page
from tradewind.storage.views import Time, View


class FreezeView(View):
    name: str
    state: Literal["active", "scheduled", "over"]
    reason: str
    clusters: str
    services: list[str]
    # Of the time in force, or of the next.
    starts_at: Time | None
    ends_at: Time | None
    schedule: str | None
    duration: str | None
    time_zone: str
    set_by: str


def apply(transaction: Transaction, freeze: Freeze, *, actor: str, replace: bool = True) -> str:
    """Says whether it was created, changed or unchanged."""
    for service in freeze.services:  # a misspelt name would freeze nothing
        catalog.record(transaction.connection, service)
    old = transaction.connection.scalar(
        sa.select(freezes.c.spec).where(freezes.c.name == freeze.name)
    )
    if old == (spec := freeze.model_dump_json()):
        return "unchanged"
    if old and not replace:
        raise Conflict(f"a freeze named {freeze.name} exists; lift it, or choose another name")
    transaction.upsert(
        freezes, [{"name": freeze.name, "spec": spec, "set_by": actor, "set_at": transaction.now}]
    )
    change: dict[str, Any] = {"before": old and _fields(old), "after": _fields(spec)}
    append(transaction, event("freeze.set", actor=actor, name=freeze.name, **change))
    _look_again(transaction)
    return "changed" if old else "created"


def lift(transaction: Transaction, name: str, *, actor: str) -> None:
    delete = freezes.delete().where(freezes.c.name == name).returning(freezes.c.spec)
    if not (old := transaction.connection.scalar(delete)):
        hint = near_miss(name, transaction.connection.scalars(sa.select(freezes.c.name)))
        raise NotFound(f"no freeze named {name}{hint}")
    append(transaction, event("freeze.lifted", actor=actor, name=name, before=_fields(old)))
    _look_again(transaction)


def _fields(spec: str) -> dict[str, object]:
    return parse(spec).model_dump(exclude_none=True)


def _look_again(transaction: Transaction) -> None:
    store.wake_all(transaction)
    catch_up.wake_if_owed(transaction, sa.true())


def list_all(connection: sa.Connection, now: float, page: Page) -> list[FreezeView]:
    rows = page.rows(connection, sa.select(freezes), freezes.c.name)
    return [view(parse(row.spec), row.set_by, now) for row in rows]


def view(freeze: Freeze, set_by: str, now: float) -> FreezeView:
    span = freeze.window(now)
    starts_at, ends_at = (t if isfinite(t) else None for t in span) if span else (None, None)
    state = "over" if not span else "active" if span[0] <= now else "scheduled"
    times = {"state": state, "starts_at": starts_at, "ends_at": ends_at, "set_by": set_by}
    return FreezeView.model_validate(dict(freeze) | times)
