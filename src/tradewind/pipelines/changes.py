"""The inventory's changes as events, on the channels `tradewind.inventory.KIND.ACTION`."""

from collections.abc import Mapping

import sqlalchemy as sa

from tradewind.errors import Invalid, near_miss
from tradewind.fleet.clusters import clusters
from tradewind.inventory import kinds
from tradewind.inventory.cloud.collector import installed
from tradewind.inventory.freshness import LOCATION, SCOPES
from tradewind.inventory.history import NEWEST, OLDEST
from tradewind.inventory.tables import changes, scopes
from tradewind.pipelines.channels import OF_INVENTORY, OWN
from tradewind.pipelines.inbox import Message

# Not `found` or `forgotten`, which say only that watching began or ended.
ACTIONS = ("added", "changed", "removed")
# What one round posts, which other events may have to wait behind, and how many it looks through.
MOST_POSTED, MOST_PASSED = 50, 50_000
_DATA = (
    *scopes.c["kind", "api_group", "account"],
    *changes.c["name", "namespace", "action", "fields"],
    LOCATION,
    clusters.c.name.label("cluster"),
)
_CHANGES = sa.select(*changes.c["id", "at", "lower_kind"], *_DATA).select_from(changes.join(SCOPES))


def check_spelling(connection: sa.Connection, channel: str) -> None:
    kind, action = _parts(channel)
    known = {one.lower() for one in [*installed(), *(one for _, one in kinds.watched(connection))]}
    if kind not in known:
        hint = near_miss(kind.lower(), known) or "; have it watched first"
        raise Invalid(f"the inventory has no kind {kind!r}{hint}")
    if action not in ACTIONS:
        hint = near_miss(action, ACTIONS) or f"; there are {', '.join(ACTIONS)}"
        raise Invalid(f"{OF_INVENTORY}{kind} has no action {action!r}{hint}")


def kind_of(channel: str) -> str | None:
    return _parts(channel)[0] if channel.startswith(OF_INVENTORY) else None


def newest(connection: sa.Connection) -> int:
    return connection.scalar(NEWEST) or 0


def read(
    connection: sa.Connection, since: Mapping[str, float], after: int, up_to: int
) -> tuple[list[Message], int]:
    """The next few on these channels, from each one's time on, and the cursor after them."""

    def is_on(channel: str) -> sa.ColumnElement[bool]:
        kind, action = _parts(channel)
        is_like = (changes.c.lower_kind == kind) & (changes.c.action == action)
        return is_like & (changes.c.at >= since[channel])

    last = min(up_to, max(after, connection.scalar(OLDEST) or 0) + MOST_PASSED)
    query = _CHANGES.where(changes.c.id.between(after + 1, last), sa.or_(*map(is_on, since)))
    rows = connection.execute(query.order_by(changes.c.id).limit(MOST_POSTED)).all()
    messages = [
        Message(
            channel=f"{OF_INVENTORY}{row.lower_kind}.{row.action}",
            sender=OWN,
            at=row.at,
            data={column.name: getattr(row, column.name) for column in _DATA},
        )
        for row in rows
    ]
    return messages, rows[-1].id if len(rows) == MOST_POSTED else last


def _parts(channel: str) -> tuple[str, str]:
    kind, _, action = channel.removeprefix(OF_INVENTORY).partition(".")
    return kind, action
