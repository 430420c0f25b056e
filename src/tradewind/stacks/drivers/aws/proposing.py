"""What a plan says of one resource."""

from tradewind.connections.aws import Refused
from tradewind.stacks.drivers.aws import changing, naming, snapshots
from tradewind.stacks.drivers.aws.catalog import kind_of
from tradewind.stacks.drivers.aws.requests import document
from tradewind.stacks.drivers.aws.sensitive import secrets_in
from tradewind.stacks.drivers.aws.things import Thing, Tracker
from tradewind.stacks.drivers.aws.wishes import Wish
from tradewind.stacks.drivers.base import Proposal
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.templates.masking import holds
from tradewind.stacks.templates.values import UNKNOWN, is_known


def _identifier(wish: Wish) -> str:
    return naming.identifier(kind_of(wish.task.type), wish.properties)


async def exists(tracker: Tracker, wish: Wish) -> bool | None:
    """None if the properties do not name it, or AWS does not say, as of another's bucket."""
    id = _identifier(wish)
    try:
        return bool(await tracker.requests.get(id)) if id else None
    except Refused:
        return None


async def to_create(tracker: Tracker, wish: Wish) -> Proposal:
    kind, id = tracker.kind, _identifier(wish)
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
    changes, secrets = differences(before, after), wish.secrets
    # What stands where a secret is to go is likely an earlier one.
    displaced = [c.before for c in changes if holds(c.after, secrets) and isinstance(c.before, str)]
    is_revised = changes and kind.name == "Batch::JobDefinition"  # its Ref ends in its revision
    return Proposal(
        changes,
        changing.replaced_by(kind, before, after),
        attributes=naming.lasting(kind, thing.model, after),
        ref=None if thing.identifier and not is_revised else UNKNOWN,
        secrets=sorted({*secrets, *displaced, *secrets_in(before)} - {""}),
        usual_policy=snapshots.usual_policy(wish.task),
    )
