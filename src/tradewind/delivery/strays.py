"""Versions on trial whose rollout was superseded before its successor reached their cluster."""

from collections.abc import Iterable

from tradewind.delivery import placements
from tradewind.delivery.editions import name_of
from tradewind.delivery.placements import Move, Origin, Placement
from tradewind.delivery.rollouts import store
from tradewind.engine import pause
from tradewind.events.log import append, event
from tradewind.storage.database import Transaction


def undo_failed(transaction: Transaction, failed: Iterable[tuple[str, Placement]]) -> None:
    """No rollout watches them, so each goes back by itself. `failed` pairs with clusters' names."""
    rollouts: dict[int, store.Rollout] = {}
    for cluster, placement in failed:
        if not (placement.on_trial and placement.fallback_version and placement.rollout_id):
            continue
        if placement.held or pause.is_on(transaction.connection):
            continue
        if placement.rollout_id not in rollouts:
            rollouts[placement.rollout_id] = store.load(
                transaction.connection, placement.rollout_id
            )
        rollout = rollouts[placement.rollout_id]
        stage = rollout.plan.stages.get(placement.placed_as)
        if rollout.state == "superseded" and stage and stage.rolls_back and not placement.pinned:
            about = {
                "service": placement.service,
                "cluster": cluster,
                "version": name_of(placement.version),
            }
            append(transaction, event("placement.rolled_back", actor="server", **about))
            move = Move(placement.group_name, placement.fallback_version, placement.fallback_inputs)
            placements.place(
                transaction, "rollback", [(placement, move)], Origin("stray", rollout.id)
            )
