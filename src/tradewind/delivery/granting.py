"""Setting and withdrawing grants, and stopping the services that a change leaves without one."""

from typing import Any

import sqlalchemy as sa

from tradewind.connections import registry
from tradewind.delivery import catalog, reach
from tradewind.delivery.grants import Grant, load_all, of_teams, parse, why_ungranted
from tradewind.delivery.rollouts import terms
from tradewind.delivery.tables import IS_OPEN, grants, rollouts, services
from tradewind.errors import NotFound, near_miss
from tradewind.events.log import append, event
from tradewind.storage.database import Transaction


def apply(transaction: Transaction, grant: Grant, *, actor: str) -> str:
    """Says whether it was created, changed or unchanged."""
    old = transaction.connection.scalar(sa.select(grants.c.spec).where(grants.c.name == grant.name))
    if old == (spec := grant.model_dump_json()):
        return "unchanged"
    transaction.upsert(grants, [{"name": grant.name, "spec": spec}])
    change: dict[str, Any] = {
        "before": old and parse(old).model_dump(),
        "after": grant.model_dump(),
    }
    append(transaction, event("grant.applied", actor=actor, name=grant.name, **change))
    return "changed" if old else "created"


def remove(transaction: Transaction, name: str, *, actor: str) -> None:
    connection = transaction.connection
    if not (
        old := connection.scalar(
            grants.delete().where(grants.c.name == name).returning(grants.c.spec)
        )
    ):
        hint = near_miss(name, connection.scalars(sa.select(grants.c.name)))
        raise NotFound(f"no grant named {name}{hint}")
    append(
        transaction, event("grant.removed", actor=actor, name=name, before=parse(old).model_dump())
    )


def recheck(transaction: Transaction, *, actor: str) -> list[str]:
    """After a change to grants or connections. It uninstalls nothing. Returns warnings."""
    connection, warnings = transaction.connection, []
    found, connections = load_all(connection), registry.list_all(connection)
    query = sa.select(services).where(services.c.record.is_distinct_from(services.c.granted))
    for row in connection.execute(query).all():
        cause = reach.excess(
            catalog.parse_record(row.record),
            records=[catalog.parse_record(row.granted)] if row.granted else [],
            grants=of_teams(found, row.grantees),
            connections=registry.usable_by(connections, row.grantees),
        )
        if (cause or "") != row.ungranted:
            transaction.update(services, [{"name": row.name, "ungranted": cause or ""}])
        if cause and not row.ungranted:
            warnings.append(str(why_ungranted(connection, row.name)))
            append(
                transaction,
                event("service.ungranted", actor=actor, service=row.name, message=cause),
            )
    busy = sa.select(rollouts.c.service).where(IS_OPEN, rollouts.c.service.is_not(None)).distinct()
    for service in connection.scalars(busy).all():
        warnings += terms.abort_lapsed(transaction, service, actor=actor)
    return warnings
