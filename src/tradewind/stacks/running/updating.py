"""Giving a thing other terms, on the way forward or back."""

from tradewind.errors import Conflict
from tradewind.stacks.drivers.base import Driver, Failed, Proposal
from tradewind.stacks.instances import Instance, Terms
from tradewind.stacks.running.crew import Crew
from tradewind.stacks.running.terms import with_secrets


async def update(
    crew: Crew, instance: Instance, terms: Terms, proposal: Proposal | None = None
) -> bool:
    """Whether the driver had anything to do. Its terms change only once that has worked."""
    ledger, hand = crew.ledger, crew.hand(instance, terms)
    if instance.attempted and not proposal:  # that call may have got anywhere
        if not (found := await hand.call(hand.driver.read, instance.physical)):
            raise Conflict("it has been deleted from outside")
        instance.physical = found
    proposal = proposal or await hand.plan(instance.physical)
    if proposal.replaced_by:
        raise Conflict(
            f"a change of {', '.join(proposal.replaced_by)} would need a replacement, "
            "which no plan has shown"
        )
    terms = with_secrets(terms, proposal)
    instance.touch(ledger.operation)
    if has_work := bool(proposal.changes or instance.attempted or instance.state == "imported"):
        instance.attempted, instance.was_updated = terms, True
        ledger.put(instance, "updating")
        ledger.tell(instance.name, "updating")
        await ledger.before_acting()
        try:
            instance.physical = await hand.finish(hand.driver.update, instance.physical, proposal)
        except Failed as error:
            instance.physical = error.physical
            raise
    instance.terms, instance.attempted = terms, None
    ledger.put(instance)
    return has_work


async def settle(crew: Crew, instance: Instance) -> None:
    """Waits until it is ready."""
    hand = crew.hand(instance)
    if type(hand.driver).progress is Driver.progress:
        return
    await crew.ledger.write()
    try:
        instance.physical = await hand.call(hand.driver.progress, instance.physical)
    except Failed as error:
        instance.physical = error.physical
        raise
