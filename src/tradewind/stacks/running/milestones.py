"""The writes that move an operation from one phase to the next."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from msgspec.structs import replace

from tradewind.errors import Invalid
from tradewind.events.log import SERVER, append, event
from tradewind.stacks import exports
from tradewind.stacks.plans import Plan, ShownPlan
from tradewind.stacks.store import Settings
from tradewind.stacks.tables import IS_OPEN, operations, resources, signals, stacks
from tradewind.stacks.templates.masking import masked
from tradewind.stacks.templates.values import pack
from tradewind.storage.database import Transaction
from tradewind.storage.keys import ServerKey

# They go into events, and to pipelines.
MAX_OUTPUT_BYTES = 512 * 2**10


@dataclass(frozen=True)
class Milestones:
    key: ServerKey
    id: int
    stack: str
    kind: str

    def show(self, transaction: Transaction, shown: ShownPlan, **more: Any) -> None:
        self._set(
            transaction, shown=self._sealed(transaction, shown.model_dump_json().encode()), **more
        )

    def begin(self, transaction: Transaction, plan: Plan, seed: bytes | None) -> None:
        """`seed` is for a stack that is new."""
        row: dict[str, Any] = {"name": self.stack, "operation_id": self.id}
        if seed:
            row |= {
                "seed": self._sealed(transaction, seed),
                "owners": plan.owners,
                "outputs": {},
                "state": "",
                "message": "",
                "updated_at": 0,
            }
            transaction.insert(
                stacks, [row | {"sealed": self._sealed(transaction, pack(Settings()))}]
            )
        else:
            transaction.update(stacks, [row])
        exports.take(transaction, self.stack, plan.imports)
        if self.kind == "destroy":
            exports.publish(transaction, self.stack, {})
        self._set(transaction, plan=self._sealed(transaction, pack(plan)))
        self.enter(transaction, "applying")
        self._announce(transaction, "started")

    def keep(self, transaction: Transaction, plan: Plan, outputs: dict[str, Any]) -> None:
        """Makes the plan's template, parameters and owners the stack's."""
        if len(pack(outputs)) > MAX_OUTPUT_BYTES:
            raise Invalid(f"its outputs are larger than the limit of {MAX_OUTPUT_BYTES >> 10} KiB")
        if self.kind != "destroy":
            sealed = self._sealed(transaction, pack(replace(plan.settings, outputs=outputs)))
            transaction.update(
                stacks,
                [
                    {
                        "name": self.stack,
                        "sealed": sealed,
                        "outputs": masked(outputs),
                        "owners": plan.owners,
                    }
                ],
            )

    def enter(self, transaction: Transaction, state: str, message: str = "") -> None:
        """It spends a request to cancel, which was about the phase before."""
        self._set(transaction, state=state, message=message, cancelled_by=None)
        its = stacks.update().filter_by(name=self.stack, operation_id=self.id)
        transaction.execute(its.values(state=state, message=message, updated_at=transaction.now))

    def end(self, transaction: Transaction, state: str, message: str = "") -> None:
        self.enter(transaction, state, message)
        outputs = transaction.connection.scalar(
            stacks.select().with_only_columns(stacks.c.outputs).filter_by(name=self.stack)
        )
        is_gone = (self.kind, state) == ("destroy", "succeeded")
        self._set(
            transaction,
            ended_at=transaction.now,
            plan=None,
            outputs=(outputs := {} if is_gone else outputs or {}),
        )
        if (self.kind, state) != ("plan", "succeeded"):
            self._set(transaction, request=None)
        if state == "rolled_back":  # machines that are gone may have signalled what was never made
            held = sa.select(resources.c.name).filter_by(stack=self.stack)
            its = signals.delete().filter_by(stack=self.stack)
            transaction.execute(its.where(signals.c.resource.not_in(held)))
        if is_gone:
            transaction.execute(stacks.delete().filter_by(name=self.stack))
        if self.kind in ("apply", "destroy"):
            what = "destroyed" if is_gone else state
            self._announce(transaction, what, state=state, message=message[:1000], outputs=outputs)

    def _set(self, transaction: Transaction, **values: Any) -> None:
        transaction.execute(operations.update().filter_by(id=self.id).values(**values))

    def _sealed(self, transaction: Transaction, data: bytes) -> bytes:
        return self.key.encrypter(transaction.connection)(data)

    def _announce(self, transaction: Transaction, what: str, **more: Any) -> None:
        append(
            transaction,
            event(
                f"stack.{what}",
                actor=SERVER,
                stack=self.stack,
                operation=self.id,
                kind=self.kind,
                **more,
            ),
        )


def end_all(transaction: Transaction, key: ServerKey) -> None:
    """After a restore. They may have gone on since the backup, so to resume could repeat them."""
    for row in transaction.execute(
        sa.select(*operations.c["id", "stack", "kind"]).where(IS_OPEN)
    ).all():
        cause = "the server was restored from a backup; plan again before you apply"
        Milestones(key, *row).end(transaction, "failed", cause)
