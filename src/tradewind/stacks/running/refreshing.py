"""Finding out how a stack's things stand now."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from tradewind.errors import TradewindError
from tradewind.stacks.instances import Instance
from tradewind.stacks.plans import ResourceChange, ShownPlan
from tradewind.stacks.running import showing
from tradewind.stacks.running.crew import Crew
from tradewind.stacks.running.faults import MAX_SHOWN, raise_all
from tradewind.stacks.running.walking import walk

MAX_QUEUED = 64


async def _for_each(
    crew: Crew, held: Iterable[Instance], visit: Callable[[Instance], Awaitable[None]]
) -> None:
    by_mark, faults = {instance.mark: instance for instance in held}, list[str]()
    # Few wait for a turn at once, so that a plan that runs beside this gets turns too.
    queue = asyncio.Semaphore(max(crew.parallelism or 0, MAX_QUEUED))

    async def guarded(mark: str) -> bool:
        instance = by_mark[mark]
        try:
            async with queue, crew.hand(instance).turn():
                if len(faults) <= MAX_SHOWN:  # each may have taken all the patience
                    await visit(instance)
        except TradewindError as error:
            faults.append(f"{instance.name}: cannot be read: {error}")
        return True

    await walk(dict.fromkeys(by_mark, ()), guarded)
    raise_all(faults)


async def refresh(
    crew: Crew, held: Iterable[Instance], then: Callable[[Instance], None] = lambda _: None
) -> list[Instance]:
    """Returns those that are gone, which it drops."""
    ledger, gone = crew.ledger, list[Instance]()

    async def read(instance: Instance) -> None:
        hand = crew.hand(instance)
        if not instance.physical:
            earlier = instance.message
            await hand.settle_doubt("its create gave no answer")
            instance.message = instance.message and (earlier or instance.message)
        elif not (found := await hand.call(hand.driver.read, instance.physical)):
            ledger.drop(instance)
            gone.append(instance)
        elif found != instance.physical:
            instance.physical = found
            ledger.put(instance)
        then(instance)

    await _for_each(crew, held, read)
    return sorted(gone, key=lambda instance: instance.name)


async def drift(crew: Crew) -> ShownPlan:
    """How they differ from what was last applied."""
    found: list[ResourceChange] = [
        showing.entry(one, "missing")
        for one in await refresh(crew, crew.ledger.instances.values())
        if not one.is_former
    ]
    held = [one for one in crew.ledger.instances.values() if not (one.is_former and one.physical)]

    async def compare(instance: Instance) -> None:
        if not instance.physical:
            found.append(showing.entry(instance, "blocked", message=instance.message))
        elif instance.state != "imported":
            proposal = await crew.hand(instance).plan(instance.physical)
            # From what was applied to what is there, which is the reverse of a repair.
            drifted = [type(one)(one.path, one.after, one.before) for one in proposal.changes]
            if changes := showing.changes(drifted, [*instance.secrets, *proposal.secrets]):
                found.append(showing.entry(instance, "drifted", changes=changes))

    missing = len(found)
    await _for_each(crew, held, compare)
    return ShownPlan(
        changes=sorted(found, key=lambda one: one.name), unchanged=len(held) + missing - len(found)
    )
