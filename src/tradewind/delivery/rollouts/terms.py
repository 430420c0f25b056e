"""The rights and compulsory approvals that a plan was made under, and whether they still hold."""

import sqlalchemy as sa

from tradewind.delivery import catalog, grants
from tradewind.delivery.rollouts import endings, store
from tradewind.delivery.rollouts.store import Rollout
from tradewind.storage.database import Transaction


def lapse(connection: sa.Connection, rollout: Rollout) -> str | None:
    """Why it must not go on as it was planned, if it must not."""
    record, plan = catalog.record(connection, str(rollout.service)), rollout.plan
    if rollout.is_deploy and (cause := grants.why_ungranted(connection, record.name)):
        return cause
    if rollout.is_deploy and not record.has(plan.rights):
        return f"the record of {record.name} has less to give than when this was planned"
    compulsory = grants.compulsory(connection, record)
    for name in rollout.open_stages:
        planned = plan.stages[name].guards
        if planned is not None and any(
            not any(one.meets(g) for one in planned)
            for g in grants.guards(compulsory, record, name)
        ):
            return f"approval has become compulsory for the group {name} since this was planned"
    return None


def abort_lapsed(transaction: Transaction, service: str, *, actor: str) -> list[str]:
    """Returns warnings."""
    connection, warnings = transaction.connection, []
    for rollout_id in [one.id for one in store.open_for(connection, service)]:
        rollout = store.load(connection, rollout_id)  # afresh, since ending one can end another
        if rollout.is_open and rollout.phase != "undoing" and (cause := lapse(connection, rollout)):
            endings.hand_over_move(transaction, rollout)
            endings.end(transaction, rollout, "aborted", cause, actor=actor)
            warnings.append(f"rollout {rollout.id} ({rollout.subject}) is aborted: {cause}")
    return warnings
