"""Which value a cluster gets from a tree of folders, and from which file. Pure."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from tradewind.config.references import ALL_CONFIG, Key, is_read
from tradewind.errors import Invalid

Label = tuple[str, str]


class Layer(msgspec.Struct, frozen=True, array_like=True):
    """One file. A secret's value here is its id."""

    path: str
    labels: tuple[Label, ...]
    config: dict[str, Any]
    secrets: dict[str, str]

    def items(self) -> Iterator[tuple[Key, Any]]:
        yield from ((Key("config", name), value) for name, value in self.config.items())
        yield from ((Key("secrets", name), value) for name, value in self.secrets.items())

    def has_any(self, read: Collection[Key]) -> bool:
        return any(
            self.config if key == ALL_CONFIG else key.name in getattr(self, key.section)
            for key in read
        )


class Setting(NamedTuple):
    """One value that is no map, or an empty one."""

    path: tuple[str, ...]
    value: Any
    file: str


class _Offer(NamedTuple):
    depth: int
    file: str
    value: Any


class Tree:
    def __init__(self, layers: list[Layer]) -> None:
        self.layers = layers
        self._numbers = {layer.labels: number for number, layer in enumerate(layers)}
        self._folders = {labels[:n] for labels in self._numbers for n in range(len(labels) + 1)}

    def applying(self, labels: Mapping[str, str]) -> tuple[int, ...]:
        """The numbers of the layers that hold for a cluster. Clusters with the same are alike."""
        found: list[tuple[Label, ...]] = [()]
        for folder in found:
            found += [inner for one in labels.items() if (inner := (*folder, one)) in self._folders]
        return tuple(sorted(self._numbers[folder] for folder in found if folder in self._numbers))

    def relevant(self, labels: Mapping[str, str], read: Collection[Key]) -> tuple[int, ...]:
        """Of those, the ones with a key that is read, so other teams' folders split nothing."""
        return tuple(n for n in self.applying(labels) if self.layers[n].has_any(read))

    def keys(self, numbers: tuple[int, ...]) -> set[Key]:
        return {key for number in numbers for key, _ in self.layers[number].items()}

    def settings(self, numbers: tuple[int, ...], key: Key) -> list[Setting]:
        sections = ((self.layers[n], getattr(self.layers[n], key.section)) for n in numbers)
        offers = [
            _Offer(len(layer.labels), layer.path, section[key.name])
            for layer, section in sections
            if key.name in section
        ]
        return list(_settle(offers, tuple(key))) if offers else []

    def values(self, numbers: tuple[int, ...], read: Collection[Key]) -> dict[str, dict[str, Any]]:
        """Both sections, with only the keys that are read, so that no other's conflict matters."""
        result: dict[str, dict[str, Any]] = {"config": {}, "secrets": {}}
        keys = (
            [key for key in self.keys(numbers) if is_read(key, read)]
            if ALL_CONFIG in read
            else read
        )
        for key in sorted(keys):
            for setting in self.settings(numbers, key):
                place: dict[str, Any] = result
                for step in setting.path[:-1]:
                    place = place.setdefault(step, {})
                place[setting.path[-1]] = setting.value
        return result

    def differences(self, newer: "Tree") -> list[tuple[str, Key, Any, Any]]:
        """Each file and key whose value changes, with the values. `...` is none."""
        old, new = (
            {(layer.path, key): value for layer in tree.layers for key, value in layer.items()}
            for tree in (self, newer)
        )
        pairs = ((*at, old.get(at, ...), new.get(at, ...)) for at in sorted(old | new))
        return [pair for pair in pairs if ... in pair[2:] or not is_same(*pair[2:])]


@dataclass(frozen=True, eq=False)
class Revision:
    """Number 0 is the empty one, from before the first push."""

    number: int = 0
    digest: str = ""
    tree: Tree = field(default_factory=lambda: Tree([]))
    # For each secret's id, the services that it is sealed for.
    audiences: Mapping[str, list[str]] = field(default_factory=dict)
    # The revision in which each key last changed, in any folder.
    changed_in: Mapping[Key, int] = field(default_factory=dict)

    def last_change(self, read: Collection[Key]) -> int:
        return max((n for key, n in self.changed_in.items() if is_read(key, read)), default=0)


def is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, it tells 1 from true."""
    return msgspec.json.encode(one, order="sorted") == msgspec.json.encode(other, order="sorted")


def _settle(offers: list[_Offer], path: tuple[str, ...]) -> Iterator[Setting]:
    depth = max(offer.depth for offer in offers)
    first, *others = deepest = [offer for offer in offers if offer.depth == depth]
    if not all(isinstance(offer.value, dict) for offer in deepest):
        if rival := next((one for one in others if not is_same(one.value, first.value)), None):
            raise Invalid(
                f"{first.file} and {rival.file} are equally deep and disagree on "
                f"{'.'.join(path)}; settle it in a deeper folder"
            )
        yield Setting(path, first.value, first.file)
        return
    # Maps merge, down to the deepest layer that puts something else in their place.
    floor = max((one.depth for one in offers if not isinstance(one.value, dict)), default=-1)
    inner = defaultdict(list)
    for offer in (offer for offer in offers if offer.depth > floor):
        for name, value in offer.value.items():
            inner[name].append(offer._replace(value=value))
    if not inner:
        yield Setting(path, {}, first.file)
    for name in sorted(inner):
        yield from _settle(inner[name], (*path, name))
