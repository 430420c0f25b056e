"""A template's text as data that remembers its lines, with `!Ref x` as `{"Ref": "x"}`."""

from copy import copy
from typing import Any

import yaml

from tradewind.documents.loader import Location, Reader
from tradewind.documents.scalars import as_text
from tradewind.errors import Invalid
from tradewind.stacks.templates import allowance
from tradewind.stacks.templates.nodes import Map, Node, Place, Report, Sequence

MAX_DEPTH = 100
_WITHOUT_PREFIX = ("Ref", "Condition")


class _TemplateReader(Reader):
    def __init__(self, text: str, name: str, within: Location) -> None:
        super().__init__(text, name)
        self._within, self._room = within, MAX_DEPTH - len(within)
        # Of the children of each map or list that is being read.
        self._places: list[dict[Any, Place]] = []

    def _child(self, start: Any, event: Any, location: Location) -> Any:
        self._places[-1][location[-1]] = Place(self._name, start.start_mark.line + 1)
        return self._node(event, location)

    def _node(self, event: Any, location: Location) -> Any:
        is_function = event.tag and event.tag.startswith("!") and event.tag != "!"
        if type(event) is yaml.ScalarEvent and not is_function:
            return super()._node(event, location)
        if len(location) >= self._room:
            raise self._error(event, f"nested more than {MAX_DEPTH} levels deep")
        allowance.check()
        self._places.append({})
        value = self._function(event, location) if is_function else super()._node(event, location)
        marked = Map(value) if isinstance(value, dict) else Sequence(value)
        marked.places = self._places.pop()
        return marked

    def _function(self, event: Any, location: Location) -> dict[str, Any]:
        name = event.tag[1:] if event.tag[1:] in _WITHOUT_PREFIX else f"Fn::{event.tag[1:]}"
        bare = copy(event)  # an alias shares it
        bare.tag = "!" if type(event) is yaml.ScalarEvent else None
        return {name: self._child(event, bare, (*location, name))}

    def _scalar(self, event: Any, location: Location) -> Any:
        """`1.10`, `012` and `no` stay as typed, but a manifest means what it does to kubectl."""
        if event.style and not event.tag:
            return event.value
        value = super()._scalar(event, location)
        if value is None or isinstance(value, str) or as_text(value) == event.value.lower():
            return value
        return value if "Manifest" in (*self._within, *location) else event.value


def read(text: str, name: str, report: Report, within: Location = ()) -> Node:
    """`within` is where another file includes this one."""
    reader = _TemplateReader(text, name, within)
    documents = [(document, reader.lines[()]) for document in reader]
    if len(documents) != 1:
        raise Invalid(f"{name}:1: expected one document, found {len(documents)}")
    [(document, line)] = documents
    return Node(document, Place(name, line), report, within)
