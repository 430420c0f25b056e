"""Walking a template while knowing where each part was written, and gathering its faults."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tradewind.documents.loader import Location
from tradewind.documents.scalars import as_text
from tradewind.errors import Invalid, near_miss
from tradewind.stacks.templates import allowance

MAX_SHOWN = 200


class Place(NamedTuple):
    file: str
    line: int


class Map(dict[str, Any]):
    places: dict[Any, Place]


class Sequence(list[Any]):
    places: dict[Any, Place]


@dataclass
class Report:
    # In the order found, each once, though a loop may meet it many times.
    errors: dict[str, Place] = field(default_factory=dict)
    warnings: dict[str, Place] = field(default_factory=dict)

    def raise_errors(self) -> None:
        if errors := sorted(self.errors, key=self.errors.__getitem__):
            more = [f"and {len(errors) - MAX_SHOWN:,} more"] * (len(errors) > MAX_SHOWN)
            raise Invalid("\n".join(errors[:MAX_SHOWN] + more))


class Node:
    """A part of a template. A part that is missing has the value None, and its parent's line."""

    __slots__ = ("path", "place", "report", "value")

    def __init__(self, value: Any, place: Place, report: Report, path: Location = ()) -> None:
        self.value, self.place, self.report, self.path = value, place, report, path

    def __getitem__(self, key: str | int) -> Node:
        value, place = None, self.place
        if isinstance(self.value, dict):
            value = self.value.get(key)
        elif isinstance(self.value, list) and isinstance(key, int) and key < len(self.value):
            value = self.value[key]
        if isinstance(self.value, (Map, Sequence)):
            place = self.value.places.get(key, place)
        return Node(value, place, self.report, (*self.path, key))

    def __bool__(self) -> bool:
        return self.value is not None

    def holding(self, value: Any) -> Node:
        return Node(value, self.place, self.report, self.path)

    @property
    def where(self) -> str:
        field = ".".join(map(str, self.path))
        return f"{self.place.file}:{self.place.line}{': ' + field if field else ''}"

    def fail(self, cause: str) -> None:
        if len(self.report.errors) < 10 * MAX_SHOWN:
            self.report.errors[f"{self.where}: {cause}"] = self.place

    def warn(self, cause: str) -> None:
        self.report.warnings[f"{self.where}: {cause}"] = self.place

    def hint(self, word: str, known: Collection[str]) -> str:
        """Among thousands of names, each hint takes a while."""
        return near_miss(word, known) if len(self.report.errors) < 20 else ""

    def items(self) -> list[tuple[str, Node]]:
        allowance.check()
        if isinstance(self.value, dict):
            return [(key, self[key]) for key in self.value]
        if self:
            self.fail("expected a map of keys to values")
        return []

    def elements(self) -> list[Node]:
        if isinstance(self.value, list):
            return [self[index] for index in range(len(self.value))]
        if self:
            self.fail("expected a list")
        return []

    def text(self, default: str | None = None) -> str:
        """Without a default, it is required."""
        if isinstance(self.value, (str, int, float)):
            return as_text(self.value)
        if self or default is None:
            self.fail("expected plain text" if self else "this field is required")
        return default or ""

    def present(self, *fields: str) -> dict[str, Node]:
        """Those of these fields that have a value."""
        given = self.value if isinstance(self.value, dict) else {}
        return {key: self[key] for key in fields if given.get(key) is not None}

    def only(self, *fields: str) -> None:
        if isinstance(self.value, dict) and self.value.keys() <= {*fields}:
            return
        for key, child in self.items():
            if key not in fields:
                child.fail("unknown field" + self.hint(key, fields))


def map_of(entries: dict[str, Node]) -> Map:
    made = Map({key: node.value for key, node in entries.items()})
    made.places = {key: node.place for key, node in entries.items()}
    return made


def sequence_of(nodes: list[Node]) -> Sequence:
    made = Sequence(node.value for node in nodes)
    made.places = {index: node.place for index, node in enumerate(nodes)}
    return made
