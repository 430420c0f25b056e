"""Forgetting old history. What is due is found outside the writers' lock, and goes in batches."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from tradewind.delivery.editions import name_of
from tradewind.delivery.tables import (
    check_runs,
    group_defaults,
    inputs,
    placements,
    rollouts,
    sources,
    targets,
    versions,
)
from tradewind.events.audit import REFUSED
from tradewind.events.log import IS_AUDITED, events
from tradewind.fleet.joining import join_tokens
from tradewind.storage.database import Database, in_batches
from tradewind.storage.id_lists import among

BATCH = 2000
# So many of each service stay, however old they are.
LATEST_ROLLOUTS = 10


class Limits(NamedTuple):
    """In seconds."""

    history: int
    audit: int


def prune(database: Database, limits: Limits, now: float) -> dict[str, int]:
    """Returns how many of each kind have gone."""
    old = now - limits.history
    is_routine = ~IS_AUDITED | (events.c.type == REFUSED)
    return {
        "events": _prune_events(database, old, is_routine)
        + _prune_events(database, now - limits.audit, ~is_routine),
        "rollouts": _prune_rollouts(database, old),
        "inputs": _prune(
            database,
            inputs.c.digest,
            inputs.c.stored_at < old,
            unless_in=[*placements.c["inputs", "fallback_inputs"], targets.c.inputs],
        ),
        "sources": _prune(
            database,
            sources.c.digest,
            # Under the lock too, since a version may be published from it at any time.
            (sources.c.created_at < old) & sources.c.digest.not_in(sa.select(versions.c.source)),
            unless_in=[inputs.c.source],
        ),
        "join tokens": _prune(database, join_tokens.c.hash, join_tokens.c.expires_at < old),
    }


def _prune(
    database: Database,
    key: sa.ColumnClause[Any],
    is_old: sa.ColumnElement[bool],
    unless_in: Iterable[sa.ColumnElement[str]] = (),
) -> int:
    """A row that nothing refers to can only come into use by being stored again, as new."""
    with database.read() as connection:
        if not connection.scalar(sa.select(sa.exists().where(is_old))):
            return 0
        due = sa.except_(sa.select(key).where(is_old), *map(sa.select, unless_in))
        found = connection.scalars(due).all()
    delete, count = sa.delete(key.table).where(among(key, "keys"), is_old), 0  # type: ignore[arg-type]
    for batch in in_batches(found, BATCH):
        with database.write() as transaction:
            count += transaction.execute(delete, {"keys": batch}).rowcount
    return count


def _prune_events(database: Database, before: float, which: sa.ColumnElement[bool]) -> int:
    """From the oldest, up to the first that is young enough."""
    oldest = sa.select(events.c.id, events.c.at, which).order_by(events.c.id).limit(BATCH)
    after = count = 0
    while True:
        with database.read() as connection:
            rows = connection.execute(oldest.where(events.c.id > after)).all()
        if due := [number for number, at, is_meant in rows if is_meant and at < before]:
            with database.write() as transaction:
                transaction.execute(events.delete().where(among(events.c.id, "ids")), {"ids": due})
            count += len(due)
        if not rows or rows[-1].at >= before:
            return count
        after = rows[-1].id


def _prune_rollouts(database: Database, before: float) -> int:
    with database.read() as connection:
        due = _forgettable(connection, before)
    count = 0
    for ids in due:
        with database.write() as transaction:
            these = rollouts.c.id.in_(ids)
            still_old = sa.select(sa.func.count()).where(these, rollouts.c.ended_at < before)
            if transaction.connection.scalar(still_old) == len(ids):  # or one was retried
                for table in (check_runs, targets):
                    transaction.execute(table.delete().where(table.c.rollout_id.in_(ids)))
                count += transaction.execute(rollouts.delete().where(these)).rowcount
    return count


def _forgettable(connection: sa.Connection, before: float) -> list[list[int]]:
    """A release goes with its parts. `explain` needs those of what still runs."""
    if not connection.scalar(sa.select(sa.exists().where(rollouts.c.ended_at < before))):
        return []
    named = sa.union(
        *map(sa.select, placements.c["rollout_id", "placed_by", "chosen_by", "owed_by"])
    )
    needed = set(connection.scalars(named))
    placed = connection.execute(sa.select(*placements.c["service", "version"]).distinct()).all()
    defaults = connection.execute(sa.select(*group_defaults.c["service", "history"])).all()
    in_use = {(service, name_of(edition)) for service, edition in placed}
    in_use |= {(service, name_of(edition)) for service, past in defaults for edition in past[-1:]}
    units, kept, newer = defaultdict(list), set(), Counter[str | None]()
    query = sa.select(*rollouts.c["id", "release_id", "service", "version", "ended_at"])
    for number, release, service, version, ended_at in connection.execute(
        query.order_by(rollouts.c.id.desc())
    ):
        units[unit := release or number].append(number)
        newer[service] += 1
        is_recent = ended_at is None or ended_at >= before or newer[service] <= LATEST_ROLLOUTS
        if is_recent or number in needed or (service, version) in in_use:
            kept.add(unit)
    return [ids for unit, ids in units.items() if unit not in kept]
