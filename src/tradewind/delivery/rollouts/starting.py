"""Putting a new rollout on record, past the freezes and ahead of older rollouts."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Self

from pydantic import model_validator

from tradewind.access.tokens import Caller
from tradewind.delivery import freezes
from tradewind.delivery.rollouts import endings, store, targets
from tradewind.delivery.rollouts.store import MOVES, Rollout
from tradewind.delivery.rollouts.targets import Target
from tradewind.documents.fields import Reason
from tradewind.documents.models import Document
from tradewind.errors import Conflict
from tradewind.storage.database import Transaction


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
    older = store.open_for(transaction.connection, str(rollout.service))
    store.insert(transaction, rollout, clusters=len(planned))
    targets.insert(transaction, rollout.id, planned)
    ids = {target.cluster.id for target in planned if target.state == "queued"}
    for other in older:
        # Afresh, since making way for one can end another.
        if (other := store.load(transaction.connection, other.id)).is_open:
            _make_way(transaction, other, rollout, ids, covers)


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
        for stage in contested:
            endings.close(transaction, old, stage)
    else:
        endings.supersede(transaction, old, new)


def refuse_if_frozen(transaction: Transaction, rollout: Rollout, planned: list[Target]) -> None:
    in_force = freezes.in_force(
        transaction.connection, transaction.now, besides=rollout.overridden_freezes
    )
    if holds := in_force.covering(str(rollout.service), labels_of(planned)):
        raise Conflict(
            f"{rollout.service} is held by {' and by '.join(map(str, holds))}\n"
            "An administrator can give --override-freeze with --reason."
        )


def labels_of(planned: list[Target]) -> list[Mapping[str, str]]:
    return [target.cluster.labels for target in planned if target.state == "queued"]


def make_exceptions(
    transaction: Transaction,
    rollout: Rollout,
    labels: Iterable[Mapping[str, str]],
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
        caller.require_admin("override a freeze")
        in_force = freezes.in_force(transaction.connection, transaction.now)
        if names := [hold.freeze.name for hold in in_force.covering(str(rollout.service), labels)]:
            rollout.overridden_freezes = sorted({*rollout.overridden_freezes, *names})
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
    make_exceptions(transaction, rollout, labels_of(planned), asked, caller)
    refuse_if_frozen(transaction, rollout, planned)
