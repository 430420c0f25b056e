"""Carrying out a plan's steps. Each can be taken up again from wherever a crash left it."""

import time
from typing import Any

from tradewind.errors import TradewindError, Unreached
from tradewind.stacks.drivers.base import Failed, Proposal, taken
from tradewind.stacks.instances import Instance, Terms
from tradewind.stacks.plans import Plan, Step
from tradewind.stacks.running import fates
from tradewind.stacks.running.attributes import Known
from tradewind.stacks.running.brake import Stopped
from tradewind.stacks.running.crew import Crew, Overdue, Unanswered
from tradewind.stacks.running.terms import terms_of, with_secrets
from tradewind.stacks.running.updating import settle, update
from tradewind.stacks.running.walking import walk
from tradewind.stacks.templates.evaluation import Budget, Evaluator

# Of a create that gives no answer, and is then found not to have happened.
MAX_TRIES = 3
_DONE = {"create": "created", "update": "updated", "replace": "replaced", "import": "imported"}


class Advance:
    def __init__(
        self, crew: Crew, plan: Plan, proposals: dict[str, Proposal], *, stops: bool
    ) -> None:
        """If it `stops`, the first failure pulls the brake."""
        self._crew, self._ledger, self._plan = crew, crew.ledger, plan
        self._proposals, self._stops = proposals, stops
        self.evaluator = Evaluator(Budget(), self._attribute)
        self.faults: list[str] = []

    async def run(self) -> bool:
        steps = self._plan.steps
        return len(
            await walk({n: step.wanted.depends_on for n, step in steps.items()}, self._visit)
        ) == len(steps)

    def keep_careful(self) -> None:
        """After a failure that stays. Its template's policies hold for what it has not reached."""
        for instance in self._ledger.instances.values():
            if (step := self._plan.steps.get(instance.name)) and not instance.is_former:
                instance.terms = fates.tightened(instance.terms, step.wanted.policies)
            if instance.operation == self._ledger.operation:
                fates.guard_if_imported(instance)
            self._ledger.put(instance)

    def _attribute(self, name: str, path: str) -> Any:
        return Known.of(self._ledger.instances[self._plan.steps[name].mark]).get(name, path)

    async def _visit(self, name: str) -> bool:
        step = self._plan.steps[name]
        try:
            return step.action != "blocked" and await self._take(name, step)
        except Stopped:
            if not self._crew.brake.is_suspended:
                self._leave(name, step, "stopped", "it was stopped before it was ready")
        except TradewindError as error:
            self._leave(name, step, "failed", str(error))
            self.faults.append(f"{name}: {error}")
            if self._stops:
                self._crew.brake.pull(self.faults[0])
        return False

    def _leave(self, name: str, step: Step, news: str, cause: str) -> None:
        instance = self._ledger.instances.get(step.mark)
        if is_touched := instance and instance.operation == self._ledger.operation:
            self._ledger.put(instance, "failed", cause)
        if is_touched or news == "failed":
            self._ledger.tell(name, news, cause)

    async def _take(self, name: str, step: Step) -> bool:
        instance = self._ledger.instances.get(step.mark)
        is_begun = instance is not None and instance.operation == self._ledger.operation
        if instance and is_begun and instance.state in ("ready", "uncertain", "failed"):
            if instance.state == "failed":
                raise TradewindError(instance.message)
            return instance.state == "ready"
        values = self.evaluator.value([step.wanted.properties, step.wanted.metadata])
        needed = (self._plan.steps[other].mark for other in step.wanted.depends_on)
        terms = terms_of(step, values[0], values[1], needed)
        if instance and step.action == "none":
            if instance.terms != terms:
                instance.touch(self._ledger.operation)
                instance.terms = terms
                self._ledger.put(instance)
            return True
        if not instance:
            instance = await self._create(name, step, terms)
        elif not (is_begun and instance.state == "waiting"):
            await self._update(name, instance, terms)
        if instance.state == "uncertain":
            self._ledger.tell(name, "uncertain", instance.message)
            return False
        if instance.state == "waiting":
            await self._await(instance, step)
        return self._finish(name, step, instance)

    async def _create(self, name: str, step: Step, terms: Terms) -> Instance:
        ledger = self._ledger
        instance = Instance(
            mark=step.mark,
            name=name,
            type=step.wanted.type,
            connection=step.connection,
            state="creating",
            terms=terms,
            is_former=bool(step.retires),
            awaits_signals=bool(step.wanted.signals),
            operation=ledger.operation,
        )
        hand = self._crew.hand(instance)
        async with hand.turn():
            if (proposal := self._proposals.pop(name, None) or await hand.plan(None)).exists:
                raise taken(hand.task)
            instance.terms, instance.since = with_secrets(terms, proposal), time.time()
            if step.retires:  # they were for the old one
                ledger.forget_signals(name)
            ledger.tell(name, "creating")
            for _ in range(MAX_TRIES):
                ledger.put(instance, "creating")
                await ledger.before_acting()
                try:
                    instance.physical = await hand.finish(
                        hand.driver.create, proposal, again_after=Unreached
                    )
                    ledger.put(instance, "waiting")
                    return instance
                except Unanswered as error:
                    cause, may_go_on = str(error), isinstance(error, Overdue)
                    if await hand.settle_doubt(cause, may_go_on=may_go_on):
                        return instance
                except Failed as error:
                    instance.physical = error.physical
                    raise
                except TradewindError, Stopped:
                    ledger.drop(instance)
                    raise
        raise TradewindError(cause)

    async def _update(self, name: str, instance: Instance, terms: Terms) -> None:
        ledger, was_calm = self._ledger, instance.state == "ready"
        async with self._crew.hand(instance).turn():
            called = await update(self._crew, instance, terms, self._proposals.pop(name, None))
        if called or not was_calm:
            instance.since = time.time()
            ledger.put(instance, "waiting")

    async def _await(self, instance: Instance, step: Step) -> None:
        hand = self._crew.hand(instance)
        await settle(self._crew, instance)
        if instance.awaits_signals and step.wanted.signals:
            count, seconds = step.wanted.signals
            await self._ledger.write()
            async with self._crew.brake.waiting():
                try:
                    await self._crew.wiring.signals.wait(
                        instance.name, count, instance.since + seconds, hand.say
                    )
                except TradewindError as error:
                    raise TradewindError(hand.clean(str(error))) from None

    def _finish(self, name: str, step: Step, instance: Instance) -> bool:
        if old := self._ledger.instances.get(step.retires):
            old.touch(self._ledger.operation)
            fates.demote(old, fates.replacement_policy(old, step))
            self._ledger.put(old)
        instance.name, instance.is_former = name, False
        instance.awaits_signals, instance.has_served = False, True
        self._ledger.put(instance, "ready")
        self._ledger.tell(name, _DONE[step.action], instance.shown_id)
        return True
