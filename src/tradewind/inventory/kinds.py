"""The kinds that are read, and the extra ones that every agent watches."""

from typing import Annotated

import sqlalchemy as sa

from tradewind.agent.inventory.census import ALWAYS
from tradewind.documents.fields import shaped
from tradewind.documents.models import Document
from tradewind.errors import Conflict, NotFound, near_miss
from tradewind.events.log import append, event
from tradewind.fleet.clusters import IS_ACTIVE
from tradewind.inventory.cloud.collector import installed
from tradewind.inventory.freshness import IS_WATCHED, SCOPES
from tradewind.inventory.tables import extra_kinds, scopes
from tradewind.protocol.surveys import kind_name
from tradewind.storage.database import Transaction
from tradewind.storage.signals import Signal
from tradewind.storage.views import View

MAX_EXTRA = 50
_EXTRA = sa.select(*extra_kinds.c["api_version", "kind"]).order_by(extra_kinds.c.name)


class KindsChanged(Signal, frozen=True):
    extra: tuple[tuple[str, str], ...]


class NewKind(Document):
    api_version: Annotated[
        str, shaped(r"([a-z0-9][a-z0-9.-]{0,252}/)?v[a-z0-9]{1,30}", "like cert-manager.io/v1")
    ]
    kind: Annotated[str, shaped(r"[A-Z][A-Za-z0-9]{0,62}", "as objects spell it, like Certificate")]


class WatchedKind(View):
    name: str
    # For a cloud kind, its group.
    api_version: str
    kind: str
    extra: bool
    # How many serve it, and how many it is read in.
    clusters: int
    accounts: int = 0


def extra(connection: sa.Connection) -> tuple[tuple[str, str], ...]:
    return tuple((api_version, kind) for api_version, kind in connection.execute(_EXTRA))


def watched(connection: sa.Connection) -> list[tuple[str, str]]:
    return [*ALWAYS, *extra(connection)]


def list_all(connection: sa.Connection) -> list[WatchedKind]:
    query = sa.select(scopes.c.kind, sa.func.count(scopes.c.account.distinct()))
    read = dict(connection.execute(query.where(IS_WATCHED).group_by(scopes.c.kind)).all())
    return _of_clusters(connection) + [
        WatchedKind(
            name=f"{kind}.{one.group}",
            api_version=one.group,
            kind=kind,
            extra=False,
            clusters=0,
            accounts=read.get(kind, 0),
        )
        for kind, one in installed().items()
    ]


def _of_clusters(connection: sa.Connection) -> list[WatchedKind]:
    query = sa.select(scopes.c.kind, scopes.c.api_group, sa.func.count()).select_from(SCOPES)
    query = query.where(IS_ACTIVE, scopes.c.account.is_(None), IS_WATCHED)
    query = query.group_by(scopes.c.kind, scopes.c.api_group)
    served = {f"{kind}.{group}".rstrip("."): n for kind, group, n in connection.execute(query)}
    return [
        WatchedKind(
            name=(name := kind_name(api_version, kind)),
            api_version=api_version,
            kind=kind,
            extra=(api_version, kind) not in ALWAYS,
            clusters=served.get(name, 0),
        )
        for api_version, kind in watched(connection)
    ]


def watch(transaction: Transaction, new: NewKind, *, actor: str) -> None:
    name, known = kind_name(new.api_version, new.kind), _of_clusters(transaction.connection)
    if any(one.name == name and not one.extra for one in known):
        raise Conflict(f"{new.kind} is always watched")
    if sum(one.extra and one.name != name for one in known) >= MAX_EXTRA:
        raise Conflict(f"at most {MAX_EXTRA} extra kinds can be watched")
    transaction.upsert(extra_kinds, [{"name": name, **dict(new)}])
    _announce(transaction, "inventory.watched", name, actor)


def unwatch(transaction: Transaction, typed: str, *, actor: str) -> None:
    """By its name, or by its kind alone if that is the only one."""
    known = [one for one in _of_clusters(transaction.connection) if one.extra]
    names = [one.name for one in known if typed == one.name]
    names = names or [one.name for one in known if typed == one.kind]
    if len(names) > 1:
        raise Conflict(f"{typed} could mean {' or '.join(names)}")
    if not names:
        raise NotFound(f"{typed} is no extra kind{near_miss(typed, (one.kind for one in known))}")
    transaction.execute(extra_kinds.delete().filter_by(name=names[0]))
    _announce(transaction, "inventory.unwatched", names[0], actor)


def _announce(transaction: Transaction, what: str, name: str, actor: str) -> None:
    append(transaction, event(what, actor=actor, name=name))
    transaction.signals.add(KindsChanged(extra(transaction.connection)))
