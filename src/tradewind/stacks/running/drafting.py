"""From a request to a whole plan."""

import asyncio
import hashlib
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from tradewind.errors import Conflict, Invalid, near_miss
from tradewind.stacks import exports
from tradewind.stacks.drivers import registry
from tradewind.stacks.drivers.base import Proposal
from tradewind.stacks.drivers.links import Host
from tradewind.stacks.instances import Instance
from tradewind.stacks.plans import Fate, Plan, ResourceChange, ShownPlan
from tradewind.stacks.requests import Request
from tradewind.stacks.running import fates, showing
from tradewind.stacks.running.crew import Crew
from tradewind.stacks.running.facts import Facts
from tradewind.stacks.running.faults import raise_all
from tradewind.stacks.running.planning import Planner
from tradewind.stacks.running.refreshing import refresh
from tradewind.stacks.store import Settings, Stack
from tradewind.stacks.templates.binding import bind
from tradewind.stacks.templates.blueprint import Blueprint
from tradewind.stacks.templates.values import concealed, pack, revealed
from tradewind.storage.retrying import persistently_read


class Draft(NamedTuple):
    plan: Plan
    shown: ShownPlan
    proposals: dict[str, Proposal]


async def draft(
    host: Host, crew: Crew, request: Request, known: Stack | None, owners: list[str]
) -> Draft:
    earlier = known.settings if known else Settings()
    stack, facts = crew.ledger.stack, Facts(host, crew.wiring)
    connections = earlier.connections if request.connections is None else request.connections
    bundle, blueprint = request.bundle or earlier.bundle, Blueprint()
    if not request.destroys:
        if not bundle:
            raise Invalid(f"no template has been applied to {stack} yet; name its file")
        for name in connections:
            crew.wiring.connection(name)
        blueprint = await asyncio.to_thread(
            bind,
            bundle,
            request.parameters,
            earlier=earlier.given,
            connections=connections,
            ask=facts.ask,
            schema_of=registry.schema_of,
        )
    forgotten = _forget(crew, request, blueprint)
    held = list(crew.ledger.instances.values())
    serving = {
        one.mark
        for one in held
        if one.name in blueprint.resources and one.physical and not one.is_former
    }
    gone = await refresh(crew, [one for one in held if one.mark not in serving])
    planner = Planner(crew, blueprint.resources, request)
    gone += await planner.run([one for one in held if one.mark in serving])
    removals, leaving = _removals(crew, planner)
    outputs, exported = planner.evaluator.value([blueprint.outputs, blueprint.exports])

    def check_others(connection: sa.Connection) -> tuple[dict[str, Any], list[str]]:
        blueprint.warnings += exports.check(connection, stack, exported)
        planner.holdings.check_other_stacks(connection, stack)
        return exports.made_by(connection, stack), exports.imported_by(connection, stack)

    former_exports, former_imports = await persistently_read(host.database, check_others)
    plan = Plan(
        steps={name: planner.steps[name] for name in blueprint.resources},
        removals=removals,
        forgotten=[one for one in forgotten if one.physical],
        outputs=outputs,
        owners=owners,
        exports=exported,
        imports=facts.imported,
        former_imports=sorted(former_imports),
        settings=Settings(
            bundle=bundle,
            given=_kept(earlier.given | request.parameters, blueprint),
            parameters=blueprint.parameters,
            connections=connections,
            chosen=sorted(crew.wiring.chosen),
        ),
    )
    changes = [planner.shown[name] for name in blueprint.resources if name in planner.shown]
    shown = ShownPlan(
        changes=[
            *(showing.entry(one, "forget") for one in forgotten),
            *_vanished(gone, planner),
            *changes,
            *leaving,
        ],
        unchanged=len(plan.steps) - len(changes),
        output_changes=showing.of_outputs(earlier.outputs, outputs),
        stack_changes=showing.of_outputs(
            {"Owners": known.owners if known else owners, "Exports": former_exports},
            {"Owners": owners, "Exports": exported},
        ),
        warnings=blueprint.warnings,
    )
    return Draft(plan, shown, planner.proposals)


def fingerprint(made: Draft, crew: Crew, request: Request, last_operation: int) -> str:
    """Equal for two plans only if they would do the same, through the same connections."""
    used = [connection.model_dump_json() for connection in crew.wiring.in_use]
    parts = [
        request.seed,
        last_operation,
        used,
        made.shown.model_dump(),
        msgspec.msgpack.decode(pack(made.plan)),
    ]
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="sorted")).hexdigest()


def _forget(crew: Crew, request: Request, blueprint: Blueprint) -> list[Instance]:
    """Where a resource has a sound thing and a troubled one, the troubled one is meant."""
    held, dropped = list(crew.ledger.instances.values()), []
    for name in request.imports:
        if name not in blueprint.resources:
            raise Invalid(
                f"there is no resource {name} to import{near_miss(name, blueprint.resources)}"
            )
    for name in dict.fromkeys(request.forget):
        if not (its := [one for one in held if one.name == name]):
            raise Invalid(
                f"the stack holds no {name} to forget{near_miss(name, [one.name for one in held])}"
            )
        for instance in [one for one in its if one.is_former or not one.physical] or its:
            crew.ledger.drop(instance)
            dropped.append(instance)
    return dropped


def _kept(given: dict[str, Any], blueprint: Blueprint) -> dict[str, Any]:
    """A secret stays one until it is given again, whatever a later template says."""
    return {
        name: concealed(given[name]) if revealed(value)[1] else given[name]
        for name, value in blueprint.parameters.items()
        if name in given
    }


def _vanished(gone: list[Instance], planner: Planner) -> list[ResourceChange]:
    """They also look gone when their connection has been pointed at another account."""
    message, shown, faults = "it is not there any more", [], []
    for instance in gone:
        if instance.name in planner.shown and not instance.is_former:
            planner.shown[instance.name].message = "it was deleted from outside"
        elif instance.terms.is_protected:
            faults.append(
                f"{instance.name}: it is protected, and {message}; "
                f"if that is right, give --forget {instance.name}"
            )
        else:
            shown.append(showing.entry(instance, "forget", message=message))
    raise_all(faults)
    return shown


def _removals(crew: Crew, planner: Planner) -> tuple[dict[str, Fate], list[ResourceChange]]:
    held, steps = crew.ledger.instances, planner.steps
    staying = {step.mark for step in steps.values()}
    removals = {
        s.retires: fates.when_replaced(held[s.retires], s) for s in steps.values() if s.retires
    }
    shown, faults = [], []
    for instance in held.values():
        is_blocked = instance.name in steps and steps[instance.name].action == "blocked"
        if instance.mark in staying or instance.mark in removals or is_blocked:
            continue
        if not instance.physical:
            shown.append(showing.entry(instance, "blocked", message=instance.message))
            continue
        try:
            removals[instance.mark] = fate = fates.when_removed(instance)
            shown.append(showing.entry(instance, "delete", fate=fate))
        except Conflict as error:
            faults.append(f"{instance.name}: {error}")
    raise_all(faults)
    return removals, shown
