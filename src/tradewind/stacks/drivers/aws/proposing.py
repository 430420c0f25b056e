"""What a plan says of one resource."""

from tradewind.stacks.drivers.aws import changing, naming, snapshots
from tradewind.stacks.drivers.aws.account import Refused
from tradewind.stacks.drivers.aws.catalog import kind_of
from tradewind.stacks.drivers.aws.requests import document
from tradewind.stacks.drivers.aws.sensitive import secrets_in
from tradewind.stacks.drivers.aws.things import Thing, Tracker
from tradewind.stacks.drivers.aws.wishes import Wish
from tradewind.stacks.drivers.base import Proposal
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.templates.values import UNKNOWN, is_known


def identifier(wish: Wish) -> str:
    return naming.identifier(kind_of(wish.task.type), wish.properties)


async def exists(tracker: Tracker, wish: Wish) -> bool | None:
    """None if AWS does not say, as for another account's bucket. Then the create will tell."""
    try:
        return bool((id := identifier(wish)) and await tracker.requests.get(id))
    except Refused:
        return None


async def to_create(tracker: Tracker, wish: Wish) -> Proposal:
    kind, id = tracker.kind, identifier(wish)
    if is_known(wish.properties):
        document(wish.properties)
    # A name is kept as it is given, but a service may answer with an ARN for another's name.
    is_plain = id and len(kind.identifier) == 1 and kind.identifier[0][-1].endswith("Name")
    is_certain = is_plain and "arn:" not in id and kind.identifier[0] not in kind.transforms
    return Proposal(
        ref=naming.ref(kind, id, {}) if is_certain else None,
        identity=await tracker.identity(wish.properties, id),
        exists=bool(await exists(tracker, wish)),
        secrets=wish.secrets,
        usual_policy=snapshots.usual_policy(wish.task),
    )


def to_change(wish: Wish, thing: Thing) -> Proposal:
    kind = kind_of(wish.task.type)
    before, after = wish.beside(thing)
    changes = differences(before, after)
    is_revised = changes and kind.name == "Batch::JobDefinition"  # its Ref ends in its revision
    return Proposal(
        changes,
        changing.replaced_by(kind, before, after),
        attributes=naming.lasting(kind, before, after) if thing.identifier else {},
        ref=None if thing.identifier and not is_revised else UNKNOWN,
        secrets=sorted({*wish.secrets, *secrets_in(before)}),
        usual_policy=snapshots.usual_policy(wish.task),
    )
