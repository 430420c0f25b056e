"""A template's text as data that remembers its lines, with `!Ref x` as `{"Ref": "x"}`."""

from copy import copy
from typing import Any

import yaml

from tradewind.documents.loader import Location, Reader
from tradewind.documents.scalars import as_text
from tradewind.errors import Invalid
from tradewind.stacks.templates.nodes import Map, Node, Place, Report, Sequence

MAX_DEPTH = 100
_WITHOUT_PREFIX = ("Ref", "Condition")


class _TemplateReader(Reader):
    def __init__(self, text: str, name: str, within: Location) -> None:
        super().__init__(text, name, depth=MAX_DEPTH)
        self._within = within

    def _node(self, event: Any, location: Location) -> Any:
        if len(self._within) + len(location) > MAX_DEPTH:
            raise self._error(event, f"nested more than {MAX_DEPTH} levels deep")
        if not (event.tag and event.tag.startswith("!") and event.tag != "!"):
            return super()._node(event, location)
        name = event.tag[1:] if event.tag[1:] in _WITHOUT_PREFIX else f"Fn::{event.tag[1:]}"
        bare = copy(event)  # an alias shares it
        bare.tag = "!" if type(event) is yaml.ScalarEvent else None
        return {name: self._child(event, bare, (*location, name))}

    def _scalar(self, event: Any, location: Location) -> Any:
        """`1.10`, `012` and `no` stay as typed, but a manifest means what it does to kubectl."""
        value = super()._scalar(event, location)
        if value is None or isinstance(value, str) or as_text(value) == event.value.lower():
            return value
        return value if "Manifest" in (*self._within, *location) else event.value


def read(text: str, name: str, report: Report, within: Location = ()) -> Node:
    """`within` is where another file includes this one."""
    reader = _TemplateReader(text, name, within)
    documents = [(document, reader.lines) for document in reader]
    if len(documents) != 1:
        raise Invalid(f"{name}:1: expected one document, found {len(documents)}")
    [(document, lines)] = documents

    def marked(value: Any, location: Location) -> Any:
        made: Map | Sequence
        if isinstance(value, dict):
            made = Map({key: marked(item, (*location, key)) for key, item in value.items()})
        elif isinstance(value, list):
            made = Sequence(marked(item, (*location, n)) for n, item in enumerate(value))
        else:
            return value
        keys = value if isinstance(value, dict) else range(len(value))
        made.places = {key: Place(name, lines[*location, key]) for key in keys}
        return made

    return Node(marked(document, ()), Place(name, lines[()]), report, within)
