"""Deciding what each resource of a blueprint needs, in the order of their dependencies."""

import asyncio
import hmac
from collections.abc import Mapping

from msgspec.structs import replace

from tradewind.errors import Conflict, TradewindError
from tradewind.stacks.drivers.base import Change, Proposal, taken
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.instances import Instance, Terms
from tradewind.stacks.plans import Action, ResourceChange, Step, unknown_paths
from tradewind.stacks.requests import Request
from tradewind.stacks.running import fates, showing
from tradewind.stacks.running.attributes import Known
from tradewind.stacks.running.crew import Crew
from tradewind.stacks.running.faults import MAX_SHOWN, raise_all
from tradewind.stacks.running.holdings import Holdings
from tradewind.stacks.running.refreshing import refresh
from tradewind.stacks.running.terms import terms_of, with_secrets
from tradewind.stacks.running.walking import walk
from tradewind.stacks.templates.blueprint import Wanted
from tradewind.stacks.templates.evaluation import Budget, Evaluator, Misworded
from tradewind.stacks.templates.values import UNKNOWN, is_known


class Planner:
    def __init__(self, crew: Crew, resources: Mapping[str, Wanted], request: Request) -> None:
        self._crew, self._resources, self._request = crew, resources, request
        self._known: dict[str, Known] = {}
        self.evaluator = Evaluator(Budget(), lambda name, path: self._known[name].get(name, path))
        self.steps: dict[str, Step] = {}
        self.shown: dict[str, ResourceChange] = {}
        # Those that hold for as long as this server carries out the plan.
        self.proposals: dict[str, Proposal] = {}
        self.holdings = Holdings(crew.ledger.instances)
        self._faults: list[str] = []

    async def run(self, unread: list[Instance]) -> list[Instance]:
        """Each of `unread` is planned as soon as it has been read. Returns those that are gone."""
        read = {one.name: asyncio.Event() for one in unread}

        async def visit(name: str) -> bool:
            if name in read:
                await read[name].wait()
            return await self._visit(name)

        needs = {name: one.depends_on for name, one in self._resources.items()}
        planning = asyncio.create_task(walk(needs, visit))
        try:
            gone = await refresh(self._crew, unread, lambda one: read[one.name].set())
            await planning
        finally:
            planning.cancel()
        raise_all(self._faults)
        return gone

    async def _visit(self, name: str) -> bool:
        try:
            if len(self._faults) <= MAX_SHOWN:
                await self._plan(name, self._resources[name])
        except TradewindError as error:
            where = "" if isinstance(error, Misworded) else f"{self._resources[name].where}: "
            self._faults.append(f"{where}{error}")
        return name in self.steps

    async def _plan(self, name: str, wanted: Wanted) -> None:
        is_imported = name in self._request.imports
        doubts = [one.message for one in self.holdings.doubted(name) if not is_imported]
        doubts += [f"it needs {n}" for n in wanted.depends_on if self.steps[n].action == "blocked"]
        if doubts:
            self._known[name] = Known(UNKNOWN, {}, (), is_whole=False)
            return self._decide(name, Step(action="blocked", wanted=wanted), message=doubts[0])
        values = self.evaluator.value([wanted.properties, wanted.metadata])
        wanted = replace(wanted, properties=values[0], metadata=values[1])
        mark = hmac.digest(self._request.seed, f"mark {name}".encode(), "sha256").hex()[:32]
        step = Step(
            action="create", wanted=wanted, mark=mark, connection=self._crew.wiring.choose(wanted)
        )
        new = Instance(
            mark=mark,
            name=name,
            type=wanted.type,
            connection=step.connection,
            state="creating",
            terms=terms_of(step, *values),
        )
        async with self._crew.hand(new).turn():
            return await (self._import if is_imported else self._bring_about)(new, step)

    async def _bring_about(self, new: Instance, step: Step) -> None:
        if not (current := self.holdings.current(new.name)):
            return await self._create(new, step)
        if moved := differences(_home(current), _home(new)):
            proposal = Proposal(moved, [change.path for change in moved])
        else:
            proposal = await self._crew.hand(current, new.terms).plan(current.physical)
        if not proposal.replaced_by:
            return self._update(new, current, step, proposal)
        fates.when_replaced(current, step)
        return await self._create(
            new, replace(step, action="replace", retires=current.mark), proposal
        )

    async def _import(self, new: Instance, step: Step) -> None:
        """One that was in doubt gives way to what is named."""
        current, doubted = self.holdings.current(new.name), self.holdings.doubted(new.name)
        hand = self._crew.hand(new)
        physical = await hand.call(hand.driver.adopt, self._request.imports[new.name])
        # Until the apply has succeeded, nothing may delete what was there before the stack.
        terms = Terms(secrets=new.terms.secrets, deletion="Retain", replacement="Retain")
        found = replace(
            new, state="imported", physical=physical, is_former=bool(current), has_served=True
        )
        found.terms = doubted[0].terms if doubted else terms
        holder = self.holdings.holder(found.handle)
        if holder and not doubted and current in (holder, None):
            return await (
                self._bring_about(new, step) if current else self._take_over(new, holder, step)
            )
        if holder:
            raise Conflict(f"what it would import is this stack's {holder.name} already")
        if current and not doubted:
            raise Conflict(f"it has a thing already, {current.shown_id}; add --forget {new.name}")
        self.holdings.claim(new.name, found.handle)
        for instance in doubted:
            self._crew.ledger.drop(instance)
        self._crew.ledger.put(found)
        proposal = await self._crew.hand(found, new.terms).plan(physical)
        if paths := ", ".join(proposal.replaced_by):
            raise Conflict(f"it differs from what would be imported, in {paths}")
        return self._update(
            new, found, replace(step, retires=current.mark if current else ""), proposal
        )

    async def _create(self, new: Instance, step: Step, why: Proposal | None = None) -> None:
        proposal = await self._crew.hand(new).plan(None)
        if holder := self.holdings.holder(proposal.identity):
            return await self._take_over(new, holder, step, why)
        if proposal.exists:
            raise taken(self._crew.hand(new).task)
        self.holdings.claim(new.name, proposal.identity)
        step, terms = self._settled(new, step, proposal)
        self._known[new.name] = Known(
            proposal.ref, proposal.attributes, terms.secrets, is_whole=False
        )
        if why:
            old = self._crew.ledger.instances[step.retires]
            changes, secrets = (
                [*why.changes, *showing.of_terms(old.terms, terms)],
                [*old.secrets, *why.secrets],
            )
            more = {
                "id": old.shown_id,
                "replaced_because": why.replaced_by,
                "fate": fates.when_replaced(old, step),
            }
        else:
            changes, secrets, more = differences({}, terms.properties), [], {}
        shown = showing.changes(changes, [*secrets, *terms.secrets])
        return self._decide(
            new.name, step, changes=shown, unknown=list(unknown_paths(terms.properties)), **more
        )

    async def _take_over(
        self, new: Instance, holder: Instance, step: Step, why: Proposal | None = None
    ) -> None:
        """A thing that would leave, and has the very name that is wanted, is used again."""
        is_free = holder.is_former or holder.name not in self._resources
        if is_free and _home(holder) == _home(new):
            proposal = await self._crew.hand(holder, new.terms).plan(holder.physical)
            if not proposal.replaced_by:
                self.holdings.claim(new.name, holder.identity or holder.mark)
                return self._update(new, holder, step, proposal)
        if holder.mark == step.retires and why:
            raise Conflict(
                f"a change of {', '.join(why.replaced_by)} needs a replacement, which is created "
                "before the old one goes, and their names would clash; give it another name"
            )
        raise Conflict(f"its name would clash with that of {holder.name}, which is still there")

    def _update(self, new: Instance, current: Instance, step: Step, proposal: Proposal) -> None:
        self.holdings.claim(new.name, current.identity)
        step, terms = self._settled(new, replace(step, mark=current.mark), proposal)
        changes = [*proposal.changes, *showing.of_terms(current.terms, terms)]
        changes += [Change("(name)", current.name, new.name)] * (current.name != new.name)
        is_calm = current.state == "ready" and not current.is_former
        action: Action = "import" if current.state == "imported" else "update"
        action = "none" if is_calm and not changes and is_known(terms.properties) else action
        known = Known.of(current)._replace(secrets=[*current.secrets, *terms.secrets])
        if proposal.changes or not is_calm:
            known = known._replace(attributes=proposal.attributes, is_whole=False)
            known = known if proposal.ref is None else known._replace(ref=proposal.ref)
        self._known[new.name] = known
        more = {}
        if step.retires:
            action, more = (
                "replace",
                {"fate": fates.when_replaced(self._crew.ledger.instances[step.retires], step)},
            )
        message = (
            ""
            if is_calm or action == "import"
            else "an earlier apply has left it; this one takes it up"
        )
        self._decide(
            new.name,
            replace(step, action=action),
            id=current.shown_id,
            changes=showing.changes(changes, known.secrets),
            unknown=list(unknown_paths(terms.properties)),
            message=message,
            **more,
        )

    def _settled(self, new: Instance, step: Step, proposal: Proposal) -> tuple[Step, Terms]:
        """With what only the driver knew."""
        asked, usual = step.wanted.policies, proposal.usual_policy
        step = replace(
            step,
            deletion=asked.deletion or usual,
            replacement=asked.replacement or usual,
            secrets=proposal.secrets,
        )
        if is_known(step.wanted.properties):
            self.proposals[new.name] = proposal
        terms = replace(new.terms, deletion=step.deletion, replacement=step.replacement)
        return step, with_secrets(terms, proposal)

    def _decide(self, name: str, step: Step, **details: object) -> None:
        self.steps[name] = step
        if step.action != "none":
            about = {"name": name, "type": step.wanted.type, "depends_on": step.wanted.depends_on}
            self.shown[name] = ResourceChange.model_validate(
                about | details | {"action": step.action}
            )


def _home(instance: Instance) -> dict[str, str]:
    return {"Type": instance.type, "Connection": instance.connection}
