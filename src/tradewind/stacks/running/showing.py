"""Changes as users may see them."""

from collections.abc import Collection, Iterable
from typing import Any

from tradewind.stacks.drivers.base import Change
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.instances import Instance, Terms
from tradewind.stacks.plans import Action, PropertyChange, ResourceChange
from tradewind.stacks.templates.masking import HIDDEN, masked, scrubbed
from tradewind.stacks.templates.values import UNKNOWN, leaves, mapped, revealed


def changes(found: Iterable[Change], secrets: Collection[str]) -> list[PropertyChange]:
    return [_shown(one, secrets) for one in found]


def _shown(change: Change, secrets: Collection[str]) -> PropertyChange:
    """What stands where a secret stood, as after a rotation from outside, is likely one too."""
    sides = [masked(change.before, secrets), masked(change.after, secrets)]
    if HIDDEN in leaves(sides):
        sides = [side if HIDDEN in leaves(side) else mapped(side, _hidden) for side in sides]
    return PropertyChange(path=scrubbed(change.path, secrets), before=sides[0], after=sides[1])


def _hidden(leaf: Any) -> Any:
    return leaf if leaf in (None, UNKNOWN.value) else HIDDEN


def entry(instance: Instance, action: Action, **details: Any) -> ResourceChange:
    return ResourceChange(
        name=instance.name, type=instance.type, action=action, id=instance.shown_id, **details
    )


def of_terms(before: Terms, after: Terms) -> list[Change]:
    """Those that no driver sees."""

    def written(terms: Terms) -> dict[str, Any]:
        policies = {"DeletionPolicy": terms.deletion, "UpdateReplacePolicy": terms.replacement}
        return policies | {"Protected": terms.is_protected, "Metadata": terms.metadata}

    return differences(written(before), written(after))


def of_outputs(before: dict[str, Any], after: dict[str, Any]) -> list[PropertyChange]:
    (old, old_secrets), (new, new_secrets) = revealed(before), revealed(after)
    return changes(differences(old, new), [*old_secrets, *new_secrets])
