"""Whether a caller may publish or preview a record. The stored one says who may, never the new."""

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.config import vault
from tradewind.config.references import Key
from tradewind.connections import registry
from tradewind.delivery import catalog, grants, reach
from tradewind.delivery.spec import ServiceRecord
from tradewind.delivery.tables import placements, services
from tradewind.errors import Conflict, Forbidden
from tradewind.fleet.selectors import overlap


def require_owner(connection: sa.Connection, record: ServiceRecord, caller: Caller) -> list[str]:
    """Returns the teams that they act for."""
    stored, name = catalog.record_if_any(connection, record.name), record.name
    action = f"publish {name}" if stored else f"create {name}, unless `owners` has their team"
    caller.require("owner", action, among=(stored or record).owners, service=name)
    return [team for team in (stored or record).owners if team in caller.principals]


def require_publisher(connection: sa.Connection, caller: Caller) -> None:
    """Whoever could publish nothing has no reason to fill the database with sources."""
    if caller.admin:
        return
    teams = {owner for record in catalog.records(connection) for owner in record.owners}
    teams |= {team for grant in grants.load_all(connection) for team in grant.teams}
    if teams.isdisjoint(caller.principals):
        raise Forbidden(f"{caller.name} owns no service and has no grant, so may upload no source")


def check_record(connection: sa.Connection, record: ServiceRecord, caller: Caller) -> bool:
    """Whether the record differs from the stored one. Refuses a change that is not allowed."""
    stored = catalog.record_if_any(connection, record.name)
    if stored and stored.model_dump_json() == record.model_dump_json():
        return False
    if not caller.admin:
        _check_grants(connection, record, stored, require_owner(connection, record, caller))
        if not stored or stored.namespace != record.namespace:
            check_neighbours(connection, record.namespace, caller, "a service")
        if stored:
            _check_groups(connection, record, stored, caller)
        else:
            _check_secrets(connection, record.name, caller)
    installed = sa.select(placements.c.cluster_id).where(placements.c.service == record.name)
    if stored and stored.namespace != record.namespace and connection.execute(installed).first():
        raise Conflict(
            f"{record.name} is installed in the namespace {stored.namespace}; to move it to "
            f"{record.namespace}, first run `tradewind remove {record.name}`"
        )
    return True


def _check_grants(
    connection: sa.Connection, record: ServiceRecord, stored: ServiceRecord | None, teams: list[str]
) -> None:
    row = connection.execute(sa.select(services).where(services.c.name == record.name)).first()
    granted = [catalog.parse_record(row.granted)] if row and row.granted else []
    # What a withdrawn grant had allowed gives no right to anything.
    still_allowed = [stored] if stored and row and not row.ungranted else []
    cause = reach.excess(
        record,
        records=granted + still_allowed,
        grants=grants.of_teams(grants.load_all(connection), teams),
        connections=registry.usable_by(registry.list_all(connection), teams),
    )
    if cause:
        advice = "; --version-only leaves the record alone" if stored else ""
        raise Forbidden(
            f"{record.name} is beyond the grants of {', '.join(teams)}: {cause}{advice}",
            record.name,
        )


def check_neighbours(connection: sa.Connection, namespace: str, caller: Caller, what: str) -> None:
    """Those who share a namespace can read each other's Secrets."""
    for other in catalog.records(connection):
        if other.namespace == namespace:
            action = f"put {what} beside {other.name}, in the namespace {other.namespace}"
            caller.require("owner", action, among=other.owners, service=other.name)


def _check_secrets(connection: sa.Connection, service: str, caller: Caller) -> None:
    """Or one could take a name before its team does, and get the secrets that wait for it."""
    found = grants.load_all(connection)
    action = f"create {service}, since {{}} is sealed for that name"
    for name in vault.names_sealed_for(connection, service):
        grants.require_key(found, caller, Key("secrets", name), action=action, service=service)


def _check_groups(
    connection: sa.Connection, record: ServiceRecord, stored: ServiceRecord, caller: Caller
) -> None:
    was_auto = [group.rule for group in stored.groups.values() if group.auto]
    turned_on = [
        group for group in record.groups.values() if group.auto and group.rule not in was_auto
    ]
    compulsory, renamed = grants.compulsory(connection, stored), stored.renamed_in(record)
    for name, old in stored.groups.items():
        # This very publish would deploy there.
        if not old.auto and any(overlap(old.clusters, new.clusters) for new in turned_on):
            action = f"turn `auto` on for clusters of {record.name}'s group {name}"
            caller.require("deployer", action, among=stored.may_deploy(name), service=record.name)
        if not (new := record.groups.get(renamed.get(name, name))):
            continue
        for approval in compulsory:  # its earlier defaults were never approved
            if overlap(new.clusters, approval.clusters) > overlap(old.clusters, approval.clusters):
                raise Forbidden(
                    f"approval is compulsory on `{approval.clusters}`, which the group {name} "
                    "did not reach before; add a new group for those clusters"
                )
