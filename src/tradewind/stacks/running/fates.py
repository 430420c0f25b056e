"""What becomes of a thing that leaves its stack. Only the policies in its state count."""

from tradewind.errors import Conflict
from tradewind.stacks.drivers import registry
from tradewind.stacks.drivers.base import Proposal
from tradewind.stacks.instances import Instance
from tradewind.stacks.plans import Fate, Step
from tradewind.stacks.templates.blueprint import more_careful

_LIFT = "first apply it with `Protected: false`"


def allow_replacement(old: Instance, why: Proposal) -> None:
    needs = f"a change of {', '.join(why.replaced_by)} needs a replacement"
    if old.terms.is_protected:
        raise Conflict(f"{needs}, and it is protected; {_LIFT}")


def replacement_policy(old: Instance, step: Step) -> str:
    """A policy cannot be loosened by the very apply that it would guard against."""
    return more_careful(old.terms.replacement, step.wanted.policies.replacement) or "Delete"


def when_replaced(old: Instance, step: Step) -> Fate:
    if old.terms.is_protected:
        raise Conflict(f"it would be replaced, and it is protected; {_LIFT}")
    return _fate(old, replacement_policy(old, step), "UpdateReplacePolicy")


def when_removed(instance: Instance) -> Fate:
    if instance.terms.is_protected:
        raise Conflict(f"it would be deleted, and it is protected; {_LIFT}")
    return _fate(instance, instance.terms.deletion, "DeletionPolicy")


def when_rolled_back(new: Instance) -> Fate | None:
    """Of one that the operation has made. None if it stays in the stack, for the next apply."""
    policy = new.terms.replacement if new.is_former else new.terms.deletion
    if not new.physical or policy == "Retain" or (new.terms.is_protected and not new.is_former):
        return None
    if policy != "Snapshot" or not new.has_served:
        return "deleted"
    return "snapshot" if registry.driver_of(new.type).takes_snapshots(new.type) else None


def _fate(instance: Instance, policy: str, attribute: str) -> Fate:
    if policy != "Snapshot":
        return "deleted" if policy == "Delete" else "retained"
    if not registry.driver_of(instance.type).takes_snapshots(instance.type):
        raise Conflict(
            f"its {attribute} is Snapshot, and none can be taken of a {instance.type}; "
            "first apply it with Retain or Delete"
        )
    return "snapshot"
