"""Setting what a template wants beside what AWS has, so that only real differences remain."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tradewind.documents.scalars import as_text
from tradewind.stacks.drivers.aws.coercion import parsed
from tradewind.stacks.drivers.aws.shapes import Shape
from tradewind.stacks.drivers.differences import differences
from tradewind.stacks.templates.values import UNKNOWN

# Other resources add to these lists, as an AWS::EC2::SecurityGroupIngress does to its group's.
_SHARED = {
    "EC2::SecurityGroup": ("SecurityGroupEgress", "SecurityGroupIngress"),
    "IAM::Group": ("ManagedPolicyArns", "Policies"),
    "IAM::ManagedPolicy": ("Groups", "Roles", "Users"),
    "IAM::Role": ("ManagedPolicyArns", "Policies"),
    "IAM::User": ("Groups", "ManagedPolicyArns", "Policies"),
    "SNS::Topic": ("Subscription",),
}


@dataclass
class Comparison:
    # Each a path, a value that was sent, and what the service has made of it.
    spellings: list[list[Any]] = field(default_factory=list)
    # Otherwise nothing tells what the write-only properties are.
    knows_what_was_sent: bool = True
    # Where it has found the two to differ, in the form of `spellings`.
    found: list[list[Any]] = field(default_factory=list)

    def sides(self, wanted: Any, live: Any, earlier: Any, shape: Shape) -> tuple[Any, Any]:
        """As it is, and as it should be. Both hold the service's defaults and what it hides."""
        kind, note = shape.kind, [".".join(shape.path), wanted, live]
        if shape.path in kind.read_only and wanted is None:
            return live, live
        if shape.path in kind.write_only:
            return self._hidden(wanted, earlier, shape), wanted
        if wanted is UNKNOWN:
            return live, UNKNOWN
        if wanted is None and (earlier is None or (live is not None and live == shape.default)):
            return live, live
        if note in self.spellings or _are_alike(wanted, live, shape):
            return (wanted, wanted) if live is None else (live, live)
        if isinstance(wanted, dict) and shape.has_fields and isinstance(live, dict | None):
            return self._fields(wanted, live or {}, earlier, shape)
        if isinstance(wanted, list | None) and isinstance(live, list):
            before, after = self._items(wanted or [], live, earlier, shape)
            after = after if wanted is not None else after or None
        else:
            before, after = live, wanted
        if before != after:
            self.found.append(note)
        return before, after

    def _hidden(self, wanted: Any, earlier: Any, shape: Shape) -> Any:
        kind = shape.kind
        if self.knows_what_was_sent:
            return earlier
        is_fixed = shape.is_within(kind.create_only | kind.maybe_create_only)
        if is_fixed or "update" not in kind.handlers:
            return wanted if earlier is None else earlier
        if isinstance(wanted, dict):  # its parts may be of either sort
            had = earlier if isinstance(earlier, dict) else {}
            parts = {k: self._hidden(item, had.get(k), shape[k]) for k, item in wanted.items()}
            return _present(parts)
        return None

    def _fields(
        self, wanted: dict[str, Any], live: dict[str, Any], earlier: Any, shape: Shape
    ) -> tuple[Any, Any]:
        had = earlier if isinstance(earlier, dict) else {}
        pairs = {
            key: self.sides(wanted.get(key), live.get(key), had.get(key), shape[key])
            for key in live | had | wanted
        }
        before, after = ({key: pair[side] for key, pair in pairs.items()} for side in (0, 1))
        return _present(before), _present(after)

    def _items(
        self, wanted: list[Any], live: list[Any], earlier: Any, shape: Shape
    ) -> tuple[Any, Any]:
        had, each = earlier if isinstance(earlier, list) else [], shape.item
        is_shared = ".".join(shape.path) in _SHARED.get(shape.kind.name, ())
        if shape.is_ordered and not is_shared:
            if len(wanted) != len(live):
                return live, wanted
            had = had if len(had) == len(live) else [None] * len(live)
            pairs = [self.sides(*three, each) for three in zip(wanted, live, had, strict=True)]
            return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        matched, added = self._match(wanted, live, had, each)
        others = {index: item for index, item in enumerate(live) if index not in matched}
        for item in added if is_shared and others else ():  # the list as a whole will not last
            self.found.append([".".join(each.path), item, _closest(item, others.values())])
        ours = self._match(had, live, had, each)[0] if is_shared else others
        kept = {n: item for n, item in others.items() if n not in ours or _is_tag_of_aws(item)}
        before = [matched.get(index, item) for index, item in enumerate(live)]
        # Each that is new takes the place of one that goes, so that a plan sets them side by side.
        after = [
            item if index in matched or index in kept else added.pop(0) if added else None
            for index, item in enumerate(before)
        ]
        return before, [item for item in after if item is not None] + added

    def _match(
        self, wanted: list[Any], live: list[Any], had: list[Any], each: Shape
    ) -> tuple[dict[int, Any], list[Any]]:
        """The live items that are as wanted, by index, and the wanted ones that are not there."""
        trial = Comparison(self.spellings, self.knows_what_was_sent)
        matched, missing = dict[int, Any](), list[Any]()
        gone = [old for old in had if old not in wanted]
        # One that says little must not take the match of one that says more.
        for item in sorted(wanted, key=lambda one: -len(one) if isinstance(one, dict) else 0):
            earlier = item if item in had else _closest(item, gone)
            free = [index for index in range(len(live)) if index not in matched]
            for index in sorted(free, key=lambda index: live[index] != item):
                before, after = trial.sides(item, live[index], earlier, each)
                if before == after:
                    matched[index] = after
                    break
            else:
                missing.append(item)
        return matched, sorted(missing, key=wanted.index)


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _closest(item: Any, others: Iterable[Any]) -> Any:
    return min(others, key=lambda other: len(differences(other, item)), default=None)


def _is_tag_of_aws(item: Any) -> bool:
    return isinstance(item, dict) and str(item.get("Key")).startswith("aws:")


def _are_alike(wanted: Any, live: Any, shape: Shape) -> bool:
    if wanted is None or live is None:
        return wanted in (None, [], "") and live in (None, [], "")
    if isinstance(wanted, str) and isinstance(live, str) and shape.path in shape.kind.transforms:
        return _is_respelled(wanted, live, shape.kind.transforms[shape.path])
    if shape.has_fields or "array" in shape.types:
        return False
    if isinstance(wanted := parsed(wanted), dict) and "Statement" in wanted:
        return bool(_loosely(wanted) == _loosely(parsed(live)))
    return bool(wanted == parsed(live))


def _is_respelled(wanted: str, live: str, transform: str) -> bool:
    """The usual transforms: another case, an ARN for a name, a longer version."""
    if "$lowercase" in transform or "$uppercase" in transform:
        wanted, live = wanted.lower(), live.lower()
    return (
        wanted == live
        or ("arn:" in transform and live.endswith(f"/{wanted}"))
        or ('".*"' in transform and live.startswith(f"{wanted}."))
    )


def _loosely(value: Any) -> Any:
    """In a policy, a list of one is its item, and `true` is `"true"`."""
    if isinstance(value, dict):
        return {key: _loosely(item) for key, item in value.items()}
    if isinstance(value, list):
        return _loosely(value[0]) if len(value) == 1 else [_loosely(item) for item in value]
    return value if value is UNKNOWN else as_text(value)
