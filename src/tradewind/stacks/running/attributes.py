"""What `Ref` and `Fn::GetAtt` give for a resource."""

from collections.abc import Collection
from typing import Any, NamedTuple

from tradewind.errors import Invalid, near_miss
from tradewind.stacks.instances import Instance
from tradewind.stacks.templates.masking import holds
from tradewind.stacks.templates.values import UNKNOWN, Secret, mapped


class Known(NamedTuple):
    ref: Any
    attributes: dict[str, Any]
    secrets: Collection[str]
    # Otherwise, what it lacks may come with the apply.
    is_whole: bool

    @classmethod
    def of(cls, instance: Instance) -> Known:
        assert instance.physical
        ref = instance.physical.ref
        return cls(
            instance.physical.id if ref is None else ref,
            instance.physical.attributes,
            instance.secrets,
            True,
        )

    def get(self, name: str, path: str) -> Any:
        value = _dig(self.attributes, str(path).split(".")) if path else self.ref
        if value is None and self.is_whole:
            hint = self._hint(path)
            raise Invalid(f"{name} has no value for the attribute {path}{hint}")
        return UNKNOWN if value is None else mapped(value, self._guarded)

    def _hint(self, path: str) -> str:
        *steps, last = str(path).split(".")
        siblings = _dig(self.attributes, steps)
        is_misspelt = isinstance(siblings, dict) and last not in siblings
        return near_miss(last, siblings) if is_misspelt else ""

    def _guarded(self, leaf: Any) -> Any:
        if not holds(leaf, self.secrets):
            return leaf
        return Secret(leaf, [secret for secret in self.secrets if holds(leaf, [secret])])


def _dig(value: Any, steps: list[str]) -> Any:
    """A key may have dots of its own, as Kubernetes' labels do."""
    if not steps or value is UNKNOWN:
        return value
    if isinstance(value, list) and steps[0].isdecimal() and int(steps[0]) < len(value):
        return _dig(value[int(steps[0])], steps[1:])
    for end in range(len(steps), 0, -1) if isinstance(value, dict) else ():
        if (key := ".".join(steps[:end])) in value:
            return _dig(value[key], steps[end:])
    return None
