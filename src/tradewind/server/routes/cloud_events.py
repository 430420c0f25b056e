"""Change events that EventBridge posts."""

import hmac

from fastapi import APIRouter, Request

from tradewind.errors import Unauthenticated
from tradewind.inventory.cloud import declaring
from tradewind.inventory.cloud.hints import hints_in
from tradewind.server.context import Visit
from tradewind.server.guard import bearer
from tradewind.server.rules import needs

router = APIRouter(tags=["inventory"])


@router.post("/hooks/accounts/{name}", status_code=204, **needs("anyone", "deliver a change event"))
async def receive_change_event(visit: Visit, name: str, request: Request) -> None:
    """The account's `events.secret` must be its bearer token."""
    server = visit.server
    declared = await server.read(lambda connection: declaring.find(connection, name, server.key))
    secret = declared.events.secret if declared else None
    if not (secret and hmac.compare_digest(bearer(request.headers).encode(), secret.encode())):
        raise Unauthenticated("no account of that name vouches for this request")
    await server.cloud.note(list(hints_in(await request.body())))
