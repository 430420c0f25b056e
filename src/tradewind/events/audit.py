"""The audit log: the events that callers caused, and the requests that were refused."""

from typing import Any

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field

from tradewind.events.log import IS_AUDITED, append, event, events, page
from tradewind.storage.database import Transaction
from tradewind.storage.views import Time, View

REFUSED = "request.refused"
MAX_TEXT = 1000


class Search(BaseModel):
    actor: str | None = None
    action: str | None = Field(None, description="A type of event, or its part before the dot.")
    service: str | None = None
    cluster: str | None = None
    address: str | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    after: int | None = Field(None, ge=0, lt=2**63, description="The id of the last one seen.")
    limit: int = Field(100, ge=1, le=10_000)


class Entry(View):
    id: int
    at: Time
    actor: str
    address: str
    action: str
    service: str | None
    cluster: str | None
    before: Any = None
    after: Any = None
    details: dict[str, Any]


def record_refusal(transaction: Transaction, actor: str, **about: str | None) -> None:
    """`about` holds whatever a stranger has sent."""
    storable = {
        key: text and text[:MAX_TEXT].replace("\0", "?").encode(errors="replace").decode()
        for key, text in about.items()
    }
    append(transaction, event(REFUSED, actor=actor, **storable))


def search(connection: sa.Connection, asked: Search) -> list[Entry]:
    query = sa.select(events).where(IS_AUDITED)
    for name in ("actor", "service", "cluster", "address"):
        if value := getattr(asked, name):
            query = query.where(events.c[name] == value)
    if action := asked.action:
        is_part = events.c.type.startswith(f"{action}.", autoescape=True)
        query = query.where((events.c.type == action) | is_part)
    if asked.since:
        query = query.where(events.c.at >= asked.since.timestamp())
    if asked.until:
        query = query.where(events.c.at < asked.until.timestamp())
    return [_entry(row) for row in page(connection, query, asked.after, asked.limit)]


def _entry(row: sa.Row[*tuple[Any, ...]]) -> Entry:
    change = {key: row.data.pop(key, None) for key in ("before", "after")}
    return Entry(**row._asdict(), **change, action=row.type, details=row.data)
