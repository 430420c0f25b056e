"""Deploying a new version to the groups that have `auto`."""

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.delivery import commands
from tradewind.delivery.commands import Deploy
from tradewind.delivery.rollouts.targets import OF_ITS_ROLLOUT
from tradewind.delivery.spec import ServiceRecord
from tradewind.delivery.tables import rollouts, targets, versions
from tradewind.errors import Forbidden, Invalid, NotFound
from tradewind.events.log import append, event
from tradewind.storage.database import Transaction


def offer(
    transaction: Transaction,
    record: ServiceRecord,
    version: str,
    caller: Caller,
    warnings: list[str],
) -> int | None:
    """Once only, so that publishing again cannot bring back what was rolled back. Gives the id."""
    service, groups = record.name, [name for name, group in record.groups.items() if group.auto]
    mark = versions.update().where(versions.c.service == service, versions.c.name == version)
    if not transaction.execute(
        mark.where(~versions.c.offered_to_auto), {"offered_to_auto": True}
    ).rowcount:
        return None
    has_been_there = sa.exists().where(OF_ITS_ROLLOUT, targets.c.group_name.in_(groups))
    tried = sa.select(rollouts.c.id).where(
        rollouts.c.service == service,
        rollouts.c.version == version,
        (rollouts.c.failure != "") | has_been_there,
    )
    if not groups or transaction.execute(tried).first():
        return None
    asked = Deploy(version=version, groups=groups)
    try:
        return commands.deploy(transaction, service, asked, caller, cause="auto")
    except (Forbidden, Invalid, NotFound) as error:  # raised by planning, which writes nothing
        warnings.append(f"`auto` cannot deploy {service} {version}: {error}")
        about = {"service": service, "version": version, "message": str(error)}
        append(transaction, event("version.not_deployed", actor=caller.name, **about))
        return None
