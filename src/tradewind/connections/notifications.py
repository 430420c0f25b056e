"""Telling Slack and webhooks of rollout events: which are due, and what is sent."""

import base64
import hmac
import html
import json
import time
from collections.abc import Sequence

import sqlalchemy as sa

from tradewind.connections.calls import Response, call
from tradewind.connections.registry import connections
from tradewind.connections.spec import EVENTS, Connection, signing_key
from tradewind.events import log
from tradewind.events.log import Event
from tradewind.storage.database import Transaction


def due(connection: sa.Connection, to: Connection) -> tuple[Sequence[Event], int | None]:
    """The next events for it, and the id of the last one looked at, if there was any."""
    cursor = connection.scalar(sa.select(connections.c.cursor).where(connections.c.name == to.name))
    found = log.read(connection, after=cursor, types=EVENTS) if cursor else []
    return [event for event in found if _concerns(to, event)], found[-1].id if found else None


def _concerns(to: Connection, event: Event) -> bool:
    about = event.data.get("services") or [event.service]
    is_watched = not to.services or any(service in to.services for service in about)
    return is_watched and event.type in (to.events or EVENTS)


def note(transaction: Transaction, to: Connection, progress: dict[str, int | str]) -> None:
    transaction.execute(connections.update().where(connections.c.name == to.name), progress)


def give_up(transaction: Transaction, to: Connection, event: Event, cause: str) -> None:
    dropped = log.event(
        "notification.dropped", actor="server", connection=to.name, event=event.id, cause=cause
    )
    log.append(transaction, dropped)


async def send(to: Connection, event: Event) -> Response:
    if to.type == "slack":
        return await call(to, "POST", json={"text": html.escape(sentence(event), quote=False)})
    body = json.dumps(event.model_dump(mode="json") | {"text": sentence(event)})
    # With the time, so that a receiver does not take a new installation's events for repeats.
    message_id, now = f"evt_{event.id}_{event.at:%Y%m%d%H%M%S}", str(int(time.time()))
    signed = f"{message_id}.{now}.{body}".encode()
    signature = hmac.digest(signing_key(to.secret or ""), signed, "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    return await call(to, "POST", data=body.encode(), headers=headers)


def sentence(event: Event) -> str:
    what = event.type.removeprefix("rollout.").replace("_", " ")
    by = "" if event.actor == "server" else f" by {event.actor}"
    head = f"Rollout {event.data['rollout']} ({event.data['subject']}): {what}{by}"
    return ": ".join(filter(None, [head, event.data.get("message")]))
