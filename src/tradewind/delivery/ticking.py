"""Delivery's ticks."""

from tradewind.delivery import catch_up
from tradewind.delivery.rollouts import store
from tradewind.delivery.rollouts.advance import advance
from tradewind.delivery.rollouts.release_steps import advance_release
from tradewind.storage.database import Transaction


def carry_on(transaction: Transaction, rollout_id: int) -> None:
    rollout = store.load(transaction.connection, rollout_id)
    (advance_release if rollout.kind == "release" else advance)(transaction, rollout)


HANDLERS = {store.TICK: carry_on, catch_up.TICK: catch_up.tick}
