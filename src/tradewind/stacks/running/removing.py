"""Deleting things, each after all that depend on it."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from tradewind.errors import Conflict, TradewindError
from tradewind.stacks.instances import Instance
from tradewind.stacks.plans import Fate
from tradewind.stacks.running.brake import Stopped
from tradewind.stacks.running.crew import Crew
from tradewind.stacks.running.faults import listed
from tradewind.stacks.running.walking import walk
from tradewind.stacks.templates import graph


async def remove(crew: Crew, fates: Mapping[str, Fate]) -> list[str]:
    """Returns the faults. What a thing that stays depends on stays too."""
    ledger, faults = crew.ledger, list[str]()
    held = dict(ledger.instances)
    staying = {one.handle: one for mark, one in held.items() if mark not in fates and one.handle}
    dependents = defaultdict[str, set[str]](set)
    for instance in held.values():
        for mark in instance.depends_on:
            dependents[mark].add(instance.mark)
    needs = graph.without_cycles({mark: dependents[mark] for mark in fates if mark in held})

    async def visit(mark: str) -> bool:
        instance = held[mark]
        try:
            twin = staying.get(instance.handle)
            if twin and instance.identity:  # its replacement has turned out to be the same thing
                ledger.tell(instance.name, "deleted", "its place has been taken")
            else:
                if twin and fates[mark] != "retained":
                    _refuse_if_alike(instance, twin, ledger.operation)
                await _remove(crew, instance, fates[mark])
        except Stopped:
            return False
        except TradewindError as error:
            ledger.put(instance, "failed", f"cannot be deleted: {error}")
            ledger.tell(instance.name, "failed", instance.message)
            faults.append(f"{instance.name}: {instance.message}")
            return False
        ledger.drop(instance)
        return True

    done = await walk(needs, visit)
    for mark in needs.keys() - done if not crew.brake.cause else ():
        if users := sorted(held[user].name for user in needs[mark] - done):
            ledger.tell(held[mark].name, "kept", f"{listed(users, ', ')} may still need it")
    return faults


async def _remove(crew: Crew, instance: Instance, fate: Fate) -> None:
    ledger, hand, about = crew.ledger, crew.hand(instance), instance.shown_id
    async with hand.turn():
        if fate == "retained":
            await hand.call(hand.driver.release, instance.physical)
            return ledger.tell(instance.name, "retained", about)
        ledger.put(instance, "deleting")
        ledger.tell(instance.name, "deleting", about)
        await ledger.before_acting()
        if fate == "snapshot":
            snapshot = await hand.call(hand.driver.snapshot_and_delete, instance.physical)
            about += hand.clean(f", after the snapshot {snapshot}")
        else:
            await hand.call(hand.driver.delete, instance.physical)
    return ledger.tell(instance.name, "deleted", about)


def _refuse_if_alike(leaving: Instance, twin: Instance, operation: int) -> None:
    """Some creates take over what is there, and answer with its id."""
    is_new = any(one.operation == operation and not one.before for one in (leaving, twin))
    if is_new or leaving.state == "failed":
        raise Conflict(
            f"{twin.name} has its id too, so they may be one thing; if so, apply with "
            f"--forget {leaving.name}, and else delete it by hand"
        )


async def let_go(crew: Crew, forgotten: list[Instance]) -> None:
    """So that another stack can import them, unless they are out of reach."""
    in_use = {one.handle for one in crew.ledger.instances.values()}
    free = {one.mark: one for one in forgotten if one.handle not in in_use}

    async def visit(mark: str) -> bool:
        with suppress(TradewindError, Stopped):
            async with (hand := crew.hand(free[mark])).turn():
                await hand.finish(hand.driver.release, free[mark].physical, again_after=())
        return True

    await walk(dict.fromkeys(free, ()), visit)
