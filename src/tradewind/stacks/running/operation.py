"""One operation, from whichever phase it is in to its end."""

import logging
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.connections.spec import Connection
from tradewind.errors import Conflict, TradewindError
from tradewind.stacks import exports, instances, store
from tradewind.stacks.drivers.base import Proposal
from tradewind.stacks.drivers.links import Host
from tradewind.stacks.instances import Instance
from tradewind.stacks.plans import Plan
from tradewind.stacks.requests import Progressed, Request
from tradewind.stacks.running import drafting, refreshing
from tradewind.stacks.running.advancing import Advance
from tradewind.stacks.running.brake import Brake, Stopped
from tradewind.stacks.running.crew import Crew
from tradewind.stacks.running.faults import listed
from tradewind.stacks.running.ledger import Ledger, Suspended
from tradewind.stacks.running.milestones import Milestones
from tradewind.stacks.running.removing import let_go, remove
from tradewind.stacks.running.undoing import undo
from tradewind.stacks.running.walking import walk
from tradewind.stacks.running.wiring import Wiring, connections_for_stacks
from tradewind.stacks.signals import Signals
from tradewind.stacks.store import Settings, Stack
from tradewind.stacks.tables import IS_OPEN, operations
from tradewind.stacks.templates.values import unpack
from tradewind.storage.database import Transaction
from tradewind.storage.retrying import persistently_read, persistently_write

log = logging.getLogger(__name__)


def next_of(connection: sa.Connection, stack: str) -> int | None:
    found: int | None = connection.scalar(
        sa.select(sa.func.min(operations.c.id + 0)).where(operations.c.stack == stack, IS_OPEN)
    )
    return found


async def run(host: Host, operation_id: int, brake: Brake) -> None:
    """Returns when it has ended, or this server has had to leave it."""
    if not (row := await persistently_write(host.database, _claim, operation_id)):
        return

    def load(connection: sa.Connection) -> Operation:
        held = instances.load(connection, host.key, row.stack)
        found = store.find(connection, host.key, row.stack)
        return Operation(host, row, brake, found, held, connections_for_stacks(connection, host))

    with suppress(Suspended):
        await (await persistently_read(host.database, load)).run()


def _claim(transaction: Transaction, operation_id: int) -> Any:
    state = sa.case((operations.c.state == "queued", "planning"), else_=operations.c.state)
    claim = operations.update().filter_by(id=operation_id).where(IS_OPEN)
    transaction.signals.add(Progressed(operation_id))
    return transaction.execute(
        claim.values(epoch=operations.c.epoch + 1, state=state).returning(operations)
    ).first()


def _last_destroy(connection: sa.Connection, stack: str) -> int:
    latest = sa.select(sa.func.max(operations.c.id))
    return connection.scalar(latest.filter_by(stack=stack, kind="destroy", state="succeeded")) or 0


class Operation:
    def __init__(
        self,
        host: Host,
        row: Any,
        brake: Brake,
        stack: Stack | None,
        held: list[Instance],
        known: dict[str, Connection],
    ) -> None:
        self._host, self._row, self._brake, self._stack = host, row, brake, stack
        self._request = request = unpack(host.key.decrypt(row.request), Request)
        self._settings = stack.settings if stack else Settings()
        self._ledger = Ledger(host, row.stack, row.id, row.epoch, held)
        self._milestones = Milestones(host.key, row.id, row.stack, row.kind)
        seed = stack.seed if stack else request.seed
        signals = Signals(host.database, host.key, host.followers, host.url, row.stack, seed)
        caller = Caller.owned_by(f"stack:{row.stack}", row.owners)
        wiring = Wiring(host, caller, signals, known, self._settings.chosen)
        self._crew = Crew(wiring, self._ledger, brake, request.parallelism)

    async def run(self) -> None:
        try:
            await self._go_on()
        except Suspended:
            raise
        except Exception as error:  # or it would be tried for ever, and hold up its stack
            log.exception("operation %d failed", self._row.id)
            state = "failed" if self._ledger.is_begun else "refused"
            await self._end(state, f"unexpected {type(error).__name__}; see the server's log")

    async def _go_on(self) -> None:
        row = self._row
        if row.state != "planning":
            self._ledger.is_begun = True
            await self._settle_doubts()
        if row.cancelled_by:
            self._brake.pull(f"cancelled by {row.cancelled_by}")
        if row.state == "planning":
            return await self._plan()
        plan = unpack(self._host.key.decrypt(row.plan), Plan)
        if row.state == "applying":
            return await self._apply(plan, {})
        return await (
            self._clean_up(plan)
            if row.state == "cleaning_up"
            else self._roll_back(plan, row.message)
        )

    async def _settle_doubts(self) -> None:
        async def settle(mark: str) -> bool:
            instance = self._ledger.instances[mark]
            try:
                await self._crew.hand(instance).settle_doubt("the server stopped during its create")
            except TradewindError as error:  # such as a connection that is gone
                self._ledger.put(instance, "uncertain", f"it may have been created; {error}")
            if instance.state == "uncertain":
                self._ledger.tell(instance.name, "uncertain", instance.message)
            return True

        await walk(
            {m: () for m, one in self._ledger.instances.items() if one.state == "creating"}, settle
        )

    async def _plan(self) -> None:
        try:
            made = await self._draft_and_begin()
        except Stopped:
            return await self._end("cancelled", self._brake.release())
        except TradewindError as error:
            return await self._end("refused", str(error))
        return await (self._apply(made.plan, made.proposals) if made else self._end("succeeded"))

    async def _draft_and_begin(self) -> drafting.Draft | None:
        """None if that was all that was asked."""
        row, stack, request, milestones = self._row, self._stack, self._request, self._milestones
        if stack and stack.owners not in (row.owners, request.former_owners):
            raise Conflict("the stack has had other owners since this was asked for")
        if not (stack or request.bundle):
            raise Conflict(f"there is no stack {row.stack}")
        if row.kind == "drift":
            found = await refreshing.drift(self._crew)
            await self._ledger.write(lambda turn: milestones.show(turn, found))
            return None
        made = await drafting.draft(self._host, self._crew, request, stack, row.owners)
        fingerprint = None
        if row.kind == "plan" or request.fingerprint:
            last = (
                stack.operation_id
                if stack
                else await persistently_read(self._host.database, _last_destroy, row.stack)
            )
            fingerprint = drafting.fingerprint(made, self._crew, request, last)
        if row.kind == "plan":
            await self._ledger.write(
                lambda turn: milestones.show(turn, made.shown, fingerprint=fingerprint)
            )
            return None
        if fingerprint != request.fingerprint:
            raise Conflict(
                "the plan is stale: the stack, or what it uses, has changed since; plan again"
            )
        self._brake.check()

        def begin(transaction: Transaction) -> None:
            milestones.show(transaction, made.shown)
            milestones.begin(transaction, made.plan, None if stack else request.seed)

        await self._ledger.write(begin, begins=True)
        return made

    async def _apply(self, plan: Plan, proposals: dict[str, Proposal]) -> None:
        rolls_back = self._request.rolls_back and not self._request.destroys
        advance = Advance(self._crew, plan, proposals, stops=rolls_back)
        is_done = await advance.run()
        stopped_by = self._brake.release()
        faults = advance.faults or ([stopped_by] if stopped_by else [])
        if is_done and not faults:
            try:
                await self._publish(plan, *advance.evaluator.value([plan.outputs, plan.exports]))
            except TradewindError as error:
                faults = [str(error)]
            else:
                return await self._clean_up(plan)
        if faults and rolls_back:
            for instance in (
                one for one in plan.forgotten if one.name not in self._request.imports
            ):
                self._ledger.put(instance)
            await self._ledger.write(
                lambda turn: self._milestones.enter(turn, "rolling_back", listed(faults))
            )
            return await self._roll_back(plan, listed(faults))
        advance.keep_careful()
        await self._ledger.write(
            lambda turn: self._milestones.keep(turn, plan, self._settings.outputs)
        )
        return await self._conclude("failed", faults)

    async def _publish(self, plan: Plan, outputs: dict[str, Any], exported: dict[str, Any]) -> None:
        def publish(transaction: Transaction) -> None:
            exports.publish(transaction, self._row.stack, exported)
            self._milestones.keep(transaction, plan, outputs)
            self._milestones.enter(transaction, "cleaning_up")

        await self._ledger.write(publish)

    async def _clean_up(self, plan: Plan) -> None:
        await let_go(self._crew, plan.forgotten)
        faults = await remove(self._crew, plan.removals)
        stopped_by = self._brake.release()
        if left := [
            self._ledger.instances[m].name for m in plan.removals if m in self._ledger.instances
        ]:
            return await self._conclude(
                "failed",
                [*faults, stopped_by, f"not deleted: {listed(sorted(left), ', ')}"],
            )
        await self._ledger.write(
            lambda turn: exports.keep_only(turn, self._row.stack, plan.imports)
        )
        return await self._conclude("succeeded", [])

    async def _roll_back(self, plan: Plan, cause: str) -> None:
        faults = await undo(self._crew)
        if (stopped_by := self._brake.release()) or faults:
            return await self._conclude(
                "failed", [cause, "the rollback did not finish", *faults, stopped_by]
            )
        await self._ledger.write(
            lambda turn: exports.keep_only(turn, self._row.stack, plan.former_imports)
        )
        return await self._conclude("rolled_back", [cause])

    async def _conclude(self, state: str, causes: list[str]) -> None:
        doubts = [
            f"{one.name}: {one.message}"
            for one in self._ledger.instances.values()
            if not one.physical
        ]
        await self._end("uncertain" if doubts else state, listed([*doubts, *causes]))

    async def _end(self, state: str, message: str = "") -> None:
        await self._ledger.write(
            lambda turn: self._milestones.end(turn, state, message.replace("\0", ""))
        )
