"""A type as a form needs it: one tree, whatever its schema was written in."""

from collections import deque
from typing import Any, Literal

from tradewind.stacks.templates.schemas import Schema
from tradewind.storage.views import View

# Some schemas hold themselves, and some have a million paths. What is deeper is `any`.
MAX_FIELDS = 2500
Kind = Literal["text", "number", "boolean", "object", "map", "list", "any"]
Replaces = Literal["always", "maybe", "never", "unknown"]
_KINDS: dict[str, Kind] = {
    "string": "text",
    "integer": "number",
    "number": "number",
    "boolean": "boolean",
    "array": "list",
}
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern")


class FormField(View):
    kind: Kind = "any"
    description: str = ""
    required: bool = False
    allowed: list[str] = []
    default: Any = None
    # By their names in JSON Schema, like `maxLength`.
    bounds: dict[str, Any] = {}
    secret: bool = False
    # Whether a change of it needs a new thing.
    replaces: Replaces = "never"
    # What it holds, where the schema says so, like `AWS::EC2::VPC.Id`.
    format: str = ""
    # Of an object.
    fields: dict[str, FormField] = {}
    # The object takes other keys too.
    is_open: bool = False
    # Of a list or a map.
    item: FormField | None = None


class NodeRequirement(View):
    name: str
    # The node types that can meet it.
    targets: list[str]
    many: bool


class ResourceType(View):
    name: str
    description: str
    properties: FormField
    # For `Fn::GetAtt`. None if any path may be asked for.
    attributes: dict[str, FormField] | None
    # The attribute that `Ref` gives, if that is known.
    ref: str = ""
    objection: str = ""
    # Only in TOSCA.
    requirements: list[NodeRequirement] = []


def described(name: str, schema: Schema) -> ResourceType:
    """`schema` marks what needs a replacement, and what is read-only, as AWS's schemas do."""
    root, source = FormField(), schema.properties
    marks = {
        key: {tuple(pointer.split("/")[2:]) for pointer in source.get(f"{key}Properties", ())}
        for key in ("createOnly", "conditionalCreateOnly", "readOnly")
    }
    root.replaces = (
        "never" if "createOnlyProperties" in source or "handlers" in source else "unknown"
    )
    due, count, outputs = (
        deque[tuple[FormField, Any, tuple[str, ...], tuple[str, ...]]]([(root, source, (), ())]),
        0,
        dict[str, FormField](),
    )
    while due and (count := count + 1) <= MAX_FIELDS:
        field, written, path, seen = due.popleft()
        if (written := _resolved(written, source)).get("$ref") in seen:
            continue
        seen += (written["$ref"],) if "$ref" in written else ()
        for key, child, its in _filled(field, written):
            at = (*path, key)
            child.replaces = "maybe" if at in marks["conditionalCreateOnly"] else field.replaces
            child.replaces = "always" if at in marks["createOnly"] else child.replaces
            if at in marks["readOnly"]:
                outputs[".".join(at)] = field.fields.pop(key, child)
            due.append((child, its, at, seen))
    known = {
        key: outputs.get(key) or root.fields.get(key) or FormField()
        for key in schema.attributes or ()
    }
    return ResourceType(
        name=name,
        description=root.description,
        properties=root,
        attributes=None if schema.attributes is None else outputs | dict(sorted(known.items())),
        ref=schema.ref,
        objection=schema.objection,
    )


def _resolved(written: Any, source: dict[str, Any]) -> dict[str, Any]:
    """Of alternatives, it has the fields of all and the rest of the first."""
    found = dict(written) if isinstance(written, dict) else {}
    others = [*found.get("oneOf", ()), *found.get("anyOf", ())]
    if "$ref" in found:
        section, name = found["$ref"].split("/")[-2:]
        others.insert(0, source.get(section, {}).get(name))
    for other in (_resolved(one, source) for one in others):
        fields = other.get("properties", {}) | found.get("properties", {})
        is_shape = "type" in other or "$ref" in found
        found = (
            (other if is_shape else {})
            | found
            | ({"properties": fields} if is_shape and fields else {})
        )
    return found


def _filled(field: FormField, written: dict[str, Any]) -> list[tuple[str, FormField, Any]]:
    """Returns its parts, which are yet to be filled."""
    kinds = written.get("type", [])
    kind = kinds if isinstance(kinds, str) else kinds[0] if len(kinds) == 1 else ""
    field.description, field.format = written.get("description", ""), written.get("format", "")
    field.allowed = [
        str(one).lower() if isinstance(one, bool) else str(one) for one in written.get("enum", ())
    ]
    field.default, field.secret = written.get("default"), bool(written.get("writeOnly"))
    field.bounds = {key: written[key] for key in _BOUNDS if key in written}
    if fields := written.get("properties"):
        field.kind, field.is_open = "object", written.get("additionalProperties") is not False
        field.fields = {
            key: FormField(required=key in written.get("required", ())) for key in fields
        }
        return [(key, field.fields[key], its) for key, its in fields.items()]
    field.kind = "map" if kind == "object" else _KINDS.get(kind, "any")
    if field.kind not in ("list", "map"):
        return []
    field.item = FormField()
    values = next(
        iter(written.get("patternProperties", {}).values()), written.get("additionalProperties")
    )
    return [("*", field.item, written.get("items") if field.kind == "list" else values)]
