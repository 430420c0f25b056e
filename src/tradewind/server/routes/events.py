from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from tradewind.events import audit, log
from tradewind.server.context import Call
from tradewind.server.rules import needs

router = APIRouter(tags=["events"])


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


@router.get("/events", **needs("viewer", "list events"))
def list_events(
    call: Call,
    after: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    service: str | None = None,
    cluster: str | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 100,
) -> Sequence[log.Event]:
    """Oldest first: those after the event with the id `after` or, without it, the latest."""
    with call.database.read() as connection:
        return log.read(connection, after=after, service=service, cluster=cluster, limit=limit)


@router.get("/audit", **needs("administrator", "read the audit log"))
def read_audit(call: Call, search: Annotated[audit.Search, Query()]) -> list[audit.Entry]:
    """Oldest first: those after the entry with the id `after` or, without it, the latest."""
    with call.database.read() as connection:
        return audit.search(connection, search)


@router.get("/news", response_class=EventStream, **needs("viewer", "hear that something changed"))
async def stream_news(call: Call) -> EventStream:
    """Server-sent events that name topics: `fleet`, `inventory`, `pipelines`, `stacks`.

    It ends in 25 s.
    """
    return EventStream(call.server.news.stream(), headers={"X-Accel-Buffering": "no"})
