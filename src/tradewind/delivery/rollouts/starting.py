"""Putting a new rollout on record, past the freezes and ahead of older rollouts."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, Self

import sqlalchemy as sa
from pydantic import model_validator

from tradewind.access.callers import Caller
from tradewind.delivery import freezes, tables
from tradewind.delivery.rollouts import endings, store, targets
from tradewind.delivery.rollouts.standing import freezes_for
from tradewind.delivery.rollouts.store import MOVES, Rollout
from tradewind.delivery.rollouts.targets import Target
from tradewind.documents.fields import Reason
from tradewind.documents.models import Document
from tradewind.errors import Conflict
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction
from tradewind.storage.id_lists import among


class Exceptions(Document):
    """Safeguards that a command sets aside, on record."""

    skip_checks: bool = False
    override_freeze: bool = False
    reason: Reason | None = None

    @model_validator(mode="after")
    def _has_reason(self) -> Self:
        if (self.skip_checks or self.override_freeze) and not self.reason:
            raise ValueError("skipping checks or overriding a freeze needs a reason")
        return self


def create(
    transaction: Transaction, rollout: Rollout, planned: list[Target], covers: Collection[str] = ()
) -> None:
    """`covers` are the groups that it is about as a whole, even if they have no clusters."""
    store.insert(
        transaction, rollout, clusters=len(planned), **_change(transaction, rollout, planned)
    )
    targets.insert(transaction, rollout.id, planned)
    editions = {(target.group, target.version) for target in planned} if rollout.is_deploy else ()
    about = {"service": rollout.service, "rollout": rollout.id}
    transaction.upsert(
        tables.deployments, [about | {"group_name": g, "version": v} for g, v in editions]
    )
    ids = {target.cluster.id for target in planned if target.state == "queued"}
    seen = {rollout.id}
    # Afresh each time: making way for one can end another, or start a move.
    while older := [
        r for r in store.open_for(transaction.connection, str(rollout.service)) if r.id not in seen
    ]:
        seen.add(older[0].id)
        _make_way(transaction, older[0], rollout, ids, covers)
    _adopt(transaction, rollout, [target for target in planned if target.is_on_trial])


def _change(transaction: Transaction, rollout: Rollout, planned: list[Target]) -> dict[str, Any]:
    """For the audit log: how many of its clusters have each edition, and how many are to."""
    table, moving = tables.placements, [target for target in planned if target.state == "queued"]
    query = (
        sa.select(table.c.version, sa.func.count())
        .where(table.c.service == rollout.service, table.c.inputs.is_not(None))
        .where(among(table.c.cluster_id, "ids"))
        .group_by(table.c.version)
    )
    rows = transaction.execute(query, {"ids": [target.cluster.id for target in moving]})
    after = {} if rollout.kind in REMOVALS else dict(Counter(target.version for target in moving))
    return {"before": {row[0]: row[1] for row in rows}, "after": after}


def _adopt(transaction: Transaction, rollout: Rollout, tried: list[Target]) -> None:
    """What an earlier rollout left on trial with the same inputs, this one undoes if it fails."""
    keys = [{"cluster_id": target.cluster.id, "rollout_id": rollout.id} for target in tried]
    transaction.update(tables.targets, [key | {"on_trial": True} for key in keys])
    transaction.update(tables.placements, [key | {"service": rollout.service} for key in keys])


def _make_way(
    transaction: Transaction, old: Rollout, new: Rollout, ids: set[int], groups: Collection[str]
) -> None:
    """A deploy to dev leaves an older rollout that has passed dev to go on with prod."""

    def is_contested(stage: str) -> bool:
        if stage in groups and (old.plan.stages[stage].becomes_default or old.cause in MOVES):
            return True
        waves = old.plan.span(stage)
        return not ids.isdisjoint(targets.cluster_ids(transaction.connection, old.id, waves))

    if not (contested := list(filter(is_contested, old.open_stages))):
        return
    if new.release_id and new.release_id == old.release_id:
        raise Conflict(f"the release deploys {new.service} twice to the same clusters")
    if new.kind == "restart" and old.kind != "restart":
        raise Conflict(f"rollout {old.id} of {old.service} is {old.state}; restart after it")
    if new.kind != "rollback" and all(map(old.has_passed, contested)):
        for stage in old.open_stages[: old.open_stages.index(contested[-1]) + 1]:
            endings.close(transaction, old, stage)
    else:
        endings.supersede(transaction, old, new)


def make_exceptions(
    transaction: Transaction,
    rollout: Rollout,
    labels: Collection[Mapping[str, str]],
    asked: Exceptions,
    caller: Caller,
) -> None:
    """Only the freezes in force now are overridden, so that a later one still stops it."""
    rollout.reason = asked.reason or rollout.reason
    about: dict[str, Any] = {"actor": caller.name, "reason": asked.reason, "message": asked.reason}
    if asked.skip_checks:
        rollout.skips_checks = True
        store.record(transaction, rollout, "checks_skipped", **about)
    if asked.override_freeze:
        caller.require("administrator", "override a freeze")
        holds = freezes.covering(freezes_for(transaction, rollout), labels)
        if names := [hold.freeze.name for hold in holds]:
            rollout.overridden_freezes |= dict.fromkeys(names, transaction.now)
            store.record(transaction, rollout, "freeze_overridden", freezes=names, **about)
    store.save(transaction, rollout)


def admit(
    transaction: Transaction,
    rollout: Rollout,
    planned: list[Target],
    asked: Exceptions,
    caller: Caller,
) -> None:
    """For what a person asks for. What starts by itself waits for a freeze instead."""
    labels = [target.cluster.labels for target in planned if target.state == "queued"]
    make_exceptions(transaction, rollout, labels, asked, caller)
    if holds := freezes.covering(freezes_for(transaction, rollout), labels):
        raise Conflict(
            f"{rollout.service} is held by {' and by '.join(map(str, holds))}\n"
            "An administrator can give --override-freeze with --reason."
        )
