"""Deciding what each resource of a blueprint needs, in the order of their dependencies."""

import hmac
from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from tradewind.errors import Conflict, Invalid, TradewindError
from tradewind.stacks.drivers.base import Change, Proposal
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.instances import Instance, Terms
from tradewind.stacks.plans import Action, ResourceChange, Step, unknown_paths
from tradewind.stacks.requests import Request
from tradewind.stacks.running import fates, showing
from tradewind.stacks.running.attributes import Known
from tradewind.stacks.running.crew import Crew
from tradewind.stacks.running.refreshing import MAX_SHOWN, raise_all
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
        # The resource that will have each identity.
        self.claims: dict[str, str] = {}
        self._faults: list[str] = []
        held = crew.ledger.instances.values()
        self._by_identity = {one.identity: one for one in held if one.identity}
        self._by_name = defaultdict[str, list[Instance]](list)
        for instance in held:
            self._by_name[instance.name].append(instance)

    async def run(self) -> None:
        await walk({name: one.depends_on for name, one in self._resources.items()}, self._visit)
        raise_all(self._faults)

    async def _visit(self, name: str) -> bool:
        try:
            if len(self._faults) <= MAX_SHOWN:
                await self._plan(name, self._resources[name])
        except TradewindError as error:
            where = "" if isinstance(error, Misworded) else f"{self._resources[name].where}: "
            self._faults.append(f"{where}{error}")
        return name in self.steps

    async def _plan(self, name: str, wanted: Wanted) -> None:
        doubted = [one for one in self._by_name[name] if not one.physical]
        doubts = [one.message for one in doubted if name not in self._request.imports]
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
        current = next(
            (one for one in self._by_name[name] if one.physical and not one.is_former), None
        )
        async with self._crew.hand(new).turn():
            if name in self._request.imports and (
                found := await self._import(new, current, doubted)
            ):
                proposal = await self._crew.hand(found, new.terms).plan(found.physical)
                if proposal.replaced_by:
                    paths = ", ".join(proposal.replaced_by)
                    raise Conflict(f"it differs from what would be imported, in {paths}")
                return self._update(
                    new, found, replace(step, retires=current.mark if current else ""), proposal
                )
            if not current:
                return await self._create(new, step)
            if (current.type, current.connection) != (new.type, new.connection):
                moved = differences(
                    {"Type": current.type, "Connection": current.connection},
                    {"Type": new.type, "Connection": new.connection},
                )
                proposal = Proposal(moved, [change.path for change in moved])
            else:
                proposal = await self._crew.hand(current, new.terms).plan(current.physical)
            if not proposal.replaced_by:
                return self._update(new, current, step, proposal)
            fates.allow_replacement(current, proposal)
            return await self._create(
                new, replace(step, action="replace", retires=current.mark), proposal
            )

    async def _import(
        self, new: Instance, current: Instance | None, doubted: list[Instance]
    ) -> Instance | None:
        """None if it has been imported before. One that was in doubt gives way to what is named."""
        hand = self._crew.hand(new)
        physical = await hand.call(hand.driver.adopt, self._request.imports[new.name])
        if current and current.physical and current.physical.id == physical.id and not doubted:
            return None
        if holder := self._by_identity.get(physical.identity):
            raise Conflict(f"what it would import is this stack's {holder.name} already")
        if current and not doubted:
            raise Conflict(f"it has a thing already, {current.shown_id}; add --forget {new.name}")
        for instance in doubted:
            self._crew.ledger.drop(instance)
        # Until the apply has succeeded, nothing may delete what was there before the stack.
        terms = Terms(secrets=new.terms.secrets, deletion="Retain", replacement="Retain")
        terms = doubted[0].terms if doubted else terms
        found = replace(
            new,
            state="imported",
            physical=physical,
            terms=terms,
            is_former=bool(current),
            has_served=True,
        )
        self._crew.ledger.put(found)
        return found

    async def _create(self, new: Instance, step: Step, why: Proposal | None = None) -> None:
        proposal = await self._crew.hand(new).plan(None)
        if holder := self._by_identity.get(proposal.identity):
            return await self._take_over(new, holder, step, why)
        if proposal.exists:
            raise Conflict(f"it exists already; to take it over, apply with --import {new.name}=ID")
        self._claim(new.name, proposal.identity)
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
        self, new: Instance, holder: Instance, step: Step, why: Proposal | None
    ) -> None:
        """A thing that would leave, and has the very name that is wanted, is used again."""
        is_free = holder.is_former or holder.name not in self._resources
        if is_free and (holder.type, holder.connection) == (new.type, new.connection):
            proposal = await self._crew.hand(holder, new.terms).plan(holder.physical)
            if not proposal.replaced_by:
                return self._update(new, holder, step, proposal)
        if holder.mark == step.retires and why:
            raise Conflict(
                f"a change of {', '.join(why.replaced_by)} needs a replacement, which is created "
                "before the old one goes, and their names would clash; give it another name"
            )
        raise Conflict(f"its name would clash with that of {holder.name}, which is still there")

    def _update(self, new: Instance, current: Instance, step: Step, proposal: Proposal) -> None:
        self._claim(new.name, current.identity)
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
            else "it is kept from an earlier apply, and finished"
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

    def _claim(self, name: str, identity: str) -> None:
        if identity and (other := self.claims.setdefault(identity, name)) != name:
            raise Invalid(f"its name would clash with that of {other}")

    def _decide(self, name: str, step: Step, **details: object) -> None:
        self.steps[name] = step
        if step.action != "none":
            about = {"name": name, "type": step.wanted.type, "depends_on": step.wanted.depends_on}
            self.shown[name] = ResourceChange.model_validate(
                about | details | {"action": step.action}
            )
