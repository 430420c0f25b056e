"""A provider's type as JSON Schema. What needs a replacement is not in it: only a plan tells."""

from typing import Any

from tradewind.stacks.drivers.terraform.shapes import Shape
from tradewind.stacks.templates.schemas import Schema

_KINDS = {"string": "string", "number": "number", "bool": "boolean", "map": "object"}


def schema_of(shape: Shape) -> Schema:
    is_read_only = {
        name: (one.computed and not one.optional) or (name == "id" and not one.required)
        for name, one in shape.fields.items()
    }
    pointers = [f"/properties/{name}" for name in shape.fields if is_read_only[name]]
    return Schema(
        _written(shape) | {"readOnlyProperties": pointers},
        list(shape.fields),
        ref="id" if "id" in shape.fields else "",
    )


def _written(shape: Shape) -> dict[str, Any]:
    found = {"description": shape.description, "writeOnly": shape.sensitive or shape.write_only}
    if shape.kind == "object":
        fields = {name: _written(one) for name, one in shape.fields.items()}
        required = [name for name, one in shape.fields.items() if one.required]
        return found | {
            "type": "object",
            "properties": fields,
            "required": required,
            "additionalProperties": False,
        }
    if not shape.element:
        return found | {"type": _KINDS.get(shape.kind, [])}
    if shape.kind == "map":
        return found | {"type": "object", "additionalProperties": _written(shape.element)}
    return (
        found
        | {
            "type": "array",
            "items": _written(shape.element),
            "takesOneAlone": shape.element.kind == "object",
        }
        | ({"maxItems": shape.most} if shape.most else {})
    )
