"""Which value a cluster gets from a tree of folders, and from which file. Pure."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from tradewind.config.references import Key, is_read, stand_in
from tradewind.errors import Invalid

FILE_NAME = "values.yaml"
Folder = tuple[tuple[str, str], ...]
Labels = Mapping[str, str]


class Offer(msgspec.Struct, frozen=True, array_like=True):
    """What one file says of one key."""

    folder: Folder
    # For a secret, its id.
    value: Any
    # For a secret: whom it is sealed for, if that is known, and the revision that put it here.
    services: list[str] | None = None
    since: int = 0

    @property
    def file(self) -> str:
        return "".join(f"{k.replace('/', '%2F')}={v}/" for k, v in self.folder) + FILE_NAME


class Setting(NamedTuple):
    """One value that is no map, or an empty one."""

    path: tuple[str, ...]
    value: Any
    offer: Offer


@dataclass(eq=False)
class Entry:
    """One key in all the folders, as it has been since a revision."""

    key: Key
    offers: list[Offer]
    revision: int = 0
    # For a secret, the folders that it has been taken out of, and in which revision.
    withdrawn: list[tuple[Folder, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._offers = {offer.folder: offer for offer in self.offers}
        self._withdrawn = dict(self.withdrawn)
        ends = [*self._offers, *self._withdrawn]
        self._folders = {folder[:n] for folder in ends for n in range(1, len(folder) + 1)}

    def folders(self, labels: Labels) -> tuple[Folder, ...]:
        """Those that hold for a cluster. Clusters with the same get the same."""
        found: list[Folder] = [()]
        for folder in found if self._folders else ():
            found += [inner for one in labels.items() if (inner := (*folder, one)) in self._folders]
        return tuple(sorted(found))

    def settings(self, labels: Labels) -> list[Setting]:
        offers = (self._offers.get(folder) for folder in self.folders(labels))
        said = [Setting(tuple(self.key), offer.value, offer) for offer in offers if offer]
        return list(_settle(said)) if said else []

    def stand_in(self, offer: Offer, labels: Labels) -> str:
        """It is new after each change for this cluster, also one back to an earlier value."""
        deeper = (folder for folder in self.folders(labels) if len(folder) >= len(offer.folder))
        since = max([offer.since, *(self._withdrawn.get(folder, 0) for folder in deeper)])
        return stand_in(self.key.name, f"{offer.file}@{since}")

    def changes(self, offers: list[Offer]) -> list[tuple[Offer | None, Offer | None]]:
        """Before and after, for each folder where these differ."""
        new = {offer.folder: offer for offer in offers}
        pairs = (
            (self._offers.get(folder), new.get(folder)) for folder in sorted(self._offers | new)
        )
        return [(a, b) for a, b in pairs if not (a and b and is_same(a.value, b.value))]

    def changed(self, changes: list[tuple[Offer | None, Offer | None]], revision: int) -> "Entry":
        offers, withdrawn = dict(self._offers), dict(self._withdrawn)
        for before, after in changes:
            if after:
                offers[after.folder] = msgspec.structs.replace(after, since=revision)
            elif before:
                del offers[before.folder]
                withdrawn |= {before.folder: revision} if self.key.section == "secrets" else {}
        return Entry(self.key, list(offers.values()), revision, list(withdrawn.items()))


@dataclass(frozen=True, eq=False)
class Revision:
    """Some keys of the tree, or all. Number 0 is the empty one, from before the first push."""

    number: int = 0
    entries: Mapping[Key, Entry] = field(default_factory=dict)

    def only(self, read: Collection[Key]) -> "Revision":
        """Its number is the last in which one of those keys changed."""
        entries = {key: entry for key, entry in self.entries.items() if is_read(key, read)}
        return Revision(max((entry.revision for entry in entries.values()), default=0), entries)

    def folders(self, labels: Labels) -> tuple[object, ...]:
        return tuple(entry.folders(labels) for entry in self.entries.values())

    def config(self, labels: Labels, read: Collection[Key]) -> dict[str, Any]:
        """Only the keys that are read, so that no other's conflict matters."""
        result: dict[str, Any] = {}
        for key, entry in self.entries.items():
            is_wanted = key.section == "config" and is_read(key, read)
            for (_, *parents, name), value, _ in entry.settings(labels) if is_wanted else ():
                place = result
                for step in parents:
                    place = place.setdefault(step, {})
                place[name] = value
        return result

    def offer_of_secret(self, name: str, labels: Labels, service: str) -> Offer:
        entry = self.entries.get(Key("secrets", name))
        if not (entry and (found := entry.settings(labels))):
            raise Invalid(f"the present config has no secret {name} for it")
        offer = found[0].offer
        if offer.services is not None and service not in offer.services:
            raise Invalid(f"the secret {name} is not sealed for {service}")
        return offer

    def stand_in(self, name: str, labels: Labels, service: str) -> str:
        offer = self.offer_of_secret(name, labels, service)
        return self.entries[Key("secrets", name)].stand_in(offer, labels)


def is_same(one: Any, other: Any) -> bool:
    """Unlike `==`, it tells 1 from true."""
    return msgspec.json.encode(one, order="sorted") == msgspec.json.encode(other, order="sorted")


def _settle(said: list[Setting]) -> Iterator[Setting]:
    """From what several files say of one path, to its leaves."""

    def depth(setting: Setting) -> int:
        return len(setting.offer.folder)

    greatest = max(map(depth, said))
    first, *others = deepest = [one for one in said if depth(one) == greatest]
    if not all(isinstance(one.value, dict) for one in deepest):
        if rival := next((one for one in others if not is_same(one.value, first.value)), None):
            raise Invalid(
                f"{first.offer.file} and {rival.offer.file} are equally deep and disagree on "
                f"{'.'.join(first.path)}; settle it in a deeper folder"
            )
        yield first
        return
    # Maps merge, down to the deepest file that puts something else in their place.
    floor = max((depth(one) for one in said if not isinstance(one.value, dict)), default=-1)
    inner = defaultdict(list)
    for path, values, offer in (one for one in said if depth(one) > floor):
        for name, value in values.items():
            inner[name].append(Setting((*path, name), value, offer))
    if not inner:
        yield first
    for name in sorted(inner):
        yield from _settle(inner[name])
