"""What is stored of a scope before it is read, and filing what the read found."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from tradewind.inventory import filing
from tradewind.inventory.filing import News, Refiled, Scope
from tradewind.inventory.freshness import IS_WATCHED
from tradewind.inventory.tables import resources, scopes
from tradewind.storage.database import Transaction, now_of
from tradewind.storage.id_lists import among
from tradewind.storage.signals import Signal


class CloudScope(Scope, gc=False):
    region: str = ""
    revision: int = 0
    hinted_at: float | None = None
    changes: float = 0
    exposure: float = 0
    cost: float = 1


_SCOPES = sa.select(*scopes.c[CloudScope.__struct_fields__]).where(IS_WATCHED)
_BY_ID, _BY_ACCOUNT = (_SCOPES.where(among(by, "ids")) for by in scopes.c["id", "account"])
_DIGESTS = sa.select(*resources.c["name", "digest"]).filter_by(scope_id=sa.bindparam("scope"))
_NAMED_DIGESTS = _DIGESTS.where(among(resources.c.name, "names"))
_SAVED = (
    *("id", "digest", "size", "observed_at", "heard_at", "problem"),
    *("revision", "hinted_at", "changes", "exposure", "cost"),
)


class ReadEnded(Signal, frozen=True):
    """A read that someone may be waiting for has ended."""


class Before(NamedTuple):
    scope: CloudScope
    # By the database's clock, on which replicas agree.
    at: float
    held: dict[str, int]


class Part(Struct, kw_only=True):
    """A large read is filed in several, so that no deploy waits long for its turn to write."""

    scope_id: int
    # As the scope must still have it.
    revision: int
    began_at: float
    news: News = {}
    problem: str = ""
    is_last: bool = True
    is_whole: bool = True
    is_urgent: bool = False
    # Columns of the scope, for the scheduler that has it next.
    learnt: dict[str, Any] = {}


def of_accounts(connection: sa.Connection, ids: Collection[str]) -> list[CloudScope]:
    return [CloudScope(*row) for row in connection.execute(_BY_ACCOUNT, {"ids": ids})]


def before(
    connection: sa.Connection, asked: Sequence[tuple[int, tuple[str, ...]]]
) -> list[Before | None]:
    """For each scope's id, and the names to be read. None if it is no longer watched."""
    at, known = now_of(connection), _load(connection, [scope_id for scope_id, _ in asked])

    def held(scope: CloudScope, names: tuple[str, ...]) -> dict[str, int]:
        if not scope.size:
            return {}
        query = _NAMED_DIGESTS if names else _DIGESTS
        return dict(connection.execute(query, {"scope": scope.id, "names": names}).all())

    return [
        Before(scope, at, held(scope, names)) if (scope := known.get(scope_id)) else None
        for scope_id, names in asked
    ]


def file(transaction: Transaction, parts: Sequence[Part]) -> list[CloudScope | None]:
    """For each, its scope as it now is. None if another read has been filed since it began."""
    known = _load(transaction.connection, [part.scope_id for part in parts])
    found: list[CloudScope | None] = []
    for part in parts:
        is_current = (scope := known.get(part.scope_id)) and scope.revision == part.revision
        found.append(known.pop(part.scope_id) if is_current else None)
    current = [(scope, part) for scope, part in zip(found, parts, strict=True) if scope]
    if news := [(scope, part.news) for scope, part in current if part.news]:
        filing.file(transaction, news)
    for scope, part in current:
        scope.revision += bool(part.news or not part.problem)
        if part.is_last:
            _conclude(transaction, scope, part)
    transaction.update(scopes, [scope for scope, _ in current], _SAVED)
    return found


def _conclude(transaction: Transaction, scope: CloudScope, part: Part) -> None:
    was = scope.problem, scope.observed_at is None
    if part.problem or part.is_whole:
        scope.heard_at, scope.problem = part.began_at, part.problem
    if not part.problem:
        scope.observed_at = part.began_at if part.is_whole else scope.observed_at
        scope.hinted_at = scope.hinted_at if (scope.hinted_at or 0) > part.began_at else None
    for name, value in part.learnt.items():
        setattr(scope, name, value)
    if part.is_urgent:
        transaction.signals.add(ReadEnded())
    if was != (scope.problem, scope.observed_at is None):
        transaction.signals.add(Refiled())


def _load(connection: sa.Connection, ids: Collection[int]) -> dict[int, CloudScope]:
    return {row.id: CloudScope(*row) for row in connection.execute(_BY_ID, {"ids": ids})}
