"""Rolling new config out, under the versions that the clusters have."""

from tradewind.access.callers import Caller
from tradewind.config import revisions
from tradewind.delivery import catalog, commands, grants, placements
from tradewind.delivery.commands import Change
from tradewind.delivery.editions import name_of
from tradewind.delivery.impact import behind
from tradewind.delivery.placements import Placement
from tradewind.delivery.rollouts import store
from tradewind.delivery.rollouts.advance import advance
from tradewind.delivery.rollouts.planning import Planner
from tradewind.delivery.rollouts.store import MOVES
from tradewind.delivery.scope import members
from tradewind.delivery.values import Resolver
from tradewind.errors import Conflict, Invalid
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction


def deploy(transaction: Transaction, service: str, asked: Change, caller: Caller) -> int:
    """Each group in turn gets its own default version again, with the present config."""
    connection = transaction.connection
    record, current = (
        catalog.record(connection, service),
        placements.of_service(connection, service),
    )
    if asked.clusters:
        raise Invalid("config goes to whole groups; for one cluster, deploy its version there")
    defaults = {g: h[-1] for g, h in catalog.defaults(connection, service).items() if h}
    changing = behind(connection, revisions.load(connection), service=service)
    wanted = asked.groups or [group for entry in changing for group in entry.groups] or defaults
    chosen = {
        g: c for g, c in members(connection, record, asked).items() if g in wanted and g in defaults
    }
    commands.authorize(caller, record, chosen)
    if not chosen:
        raise Conflict(f"{service} has no default version there; deploy one to the whole group")
    for other in store.open_for(connection, service):  # it would be replaced by an older version
        if other.cause not in (*MOVES, "config"):
            raise Conflict(
                f"rollout {other.id} of {service} is {other.state}; afterwards, "
                f"run `tradewind config deploy {service}`"
            )
    planner = Planner(record, current, compulsory=grants.compulsory(connection, record))
    for group, here in chosen.items():
        version = catalog.with_present_config(connection, service, name_of(defaults[group]))
        elsewhere = {c.id for c in here if not _follows(current.get(c.id), version.name)}
        is_default = version.edition == defaults[group]
        planner.deploy(
            group, Resolver(record, version), here, is_default=is_default, skipped=elsewhere
        )
    rollout = commands.put_on_record(
        transaction, planner, asked, caller, kind="deploy", cause="config"
    )
    advance(transaction, rollout)
    return rollout.id


def _follows(placement: Placement | None, version: str) -> bool:
    """New config installs nothing, and changes no cluster's version."""
    if not placement or (placement.owed or placement.action) in REMOVALS:
        return False
    return (
        name_of(placement.owed_version if placement.owed == "deploy" else placement.version)
        == version
    )
