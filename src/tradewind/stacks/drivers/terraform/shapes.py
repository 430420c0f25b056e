"""A provider's schema as one kind of tree, for blocks, nested attributes and plain types alike."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

_SINGLE, _GROUP = 1, 5
_COLLECTIONS = {2: "list", 3: "set", 4: "map"}


class Shape(Struct, frozen=True, kw_only=True):
    # string, number, bool, dynamic, list, set, map, tuple or object.
    kind: str
    # Of a list, set or map.
    element: Shape | None = None
    # Of an object, or of a tuple by position.
    fields: dict[Any, Shape] = {}
    required: bool = False
    optional: bool = False
    computed: bool = False
    sensitive: bool = False
    write_only: bool = False
    # Its parts have flags of their own.
    is_nested: bool = False
    # A block that is left out is empty rather than null, unless it is a single one.
    is_never_null: bool = False
    least: int = 0
    most: int = 0
    description: str = ""

    def part(self, key: Any) -> Shape:
        return self.element or self.fields[key]

    def parts(self, value: Any) -> Iterator[tuple[Any, Shape, Any]]:
        """The key, shape and value of each. A dynamic value has none."""
        if self.kind != "dynamic" and isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield key, self.part(key), item


def of_type(written: Any) -> Shape:
    """From a type as JSON spells it, like `["list", "string"]`."""
    match written:
        case ["object", fields, *_]:
            return Shape(
                kind="object", fields={key: of_type(fields[key]) for key in sorted(fields)}
            )
        case ["tuple", items]:
            return Shape(kind="tuple", fields=dict(enumerate(map(of_type, items))))
        case [kind, element]:
            return Shape(kind=kind, element=of_type(element))
    return Shape(kind=written)


def of_block(block: Any) -> Shape:
    return replace(_object(block.attributes, block.blocks), description=block.description)


def _object(attributes: Iterable[Any], blocks: Iterable[Any] = ()) -> Shape:
    fields = {one.name: _of_attribute(one) for one in attributes}
    for one in blocks:
        fields[one.name] = replace(
            _nested(of_block(one.block), one.nesting),
            is_never_null=one.nesting != _SINGLE,
            required=one.least > 0,
            least=one.least,
            most=one.most,
        )
    return Shape(kind="object", fields=dict(sorted(fields.items())), is_nested=True)


def _of_attribute(one: Any) -> Shape:
    if one.type:
        shape = of_type(msgspec.json.decode(one.type))
    else:
        shape = _nested(_object(one.nested.attributes), one.nested.nesting)
    return replace(
        shape,
        required=one.required,
        optional=one.optional,
        computed=one.computed,
        sensitive=one.sensitive,
        write_only=one.write_only,
        description=one.description,
    )


def _nested(inner: Shape, nesting: int) -> Shape:
    if nesting in (_SINGLE, _GROUP):
        return inner
    return Shape(kind=_COLLECTIONS[nesting], element=inner, is_nested=True)
