"""What a resource schema says of a type, and of each place in its properties."""

from typing import Any

# Like `("Tags", "*", "Key")`, where a star stands for each item of a list.
type Path = tuple[str, ...]


class Kind:
    def __init__(self, schema: dict[str, Any]) -> None:
        self.schema = schema
        self.name: str = schema["typeName"].removeprefix("AWS::")
        self.handlers = set(schema.get("handlers", ()))
        self.identifier = self._paths("primaryIdentifier")
        self.read_only = set(self._paths("readOnlyProperties"))
        self.write_only = set(self._paths("writeOnlyProperties"))
        self.create_only = set(self._paths("createOnlyProperties"))
        self.maybe_create_only = set(self._paths("conditionalCreateOnlyProperties"))
        # How the service respells a value, in JSONata.
        self.transforms: dict[Path, str] = {
            _path(pointer): how for pointer, how in schema.get("propertyTransform", {}).items()
        }
        self.root = Shape(self, (), [schema])

    def _paths(self, section: str) -> list[Path]:
        return [_path(pointer) for pointer in self.schema.get(section, [])]


class Shape:
    """Where a schema offers alternatives, it allows what any of them does."""

    def __init__(self, kind: Kind, path: Path, schemas: list[Any]) -> None:
        self.kind, self.path = kind, path
        self._schemas: list[dict[str, Any]] = []
        for schema in schemas:
            self._gather(schema)
        self.types = {
            name
            for named in self._said("type")
            for name in ([named] if isinstance(named, str) else named)
        }

    def __getitem__(self, step: str) -> Shape:
        found = [fields[step] for fields in self._said("properties") if step in fields]
        others = [one for fields in self._said("patternProperties") for one in fields.values()]
        others += self._said("additionalProperties")
        return Shape(self.kind, (*self.path, step), found or others)

    @property
    def item(self) -> Shape:
        return Shape(self.kind, (*self.path, "*"), self._said("items"))

    @property
    def has_fields(self) -> bool:
        """Otherwise its keys are the user's own, as in a policy or a map of tags."""
        return any(self._said("properties"))

    @property
    def is_ordered(self) -> bool:
        return False not in self._said("insertionOrder") and self.path[-1:] != ("Tags",)

    @property
    def default(self) -> Any:
        return next(iter(self._said("default")), None)

    def is_within(self, paths: set[Path]) -> bool:
        return any(self.path[:end] in paths for end in range(1, len(self.path) + 1))

    def _said(self, keyword: str) -> list[Any]:
        return [schema[keyword] for schema in self._schemas if keyword in schema]

    def _gather(self, schema: Any) -> None:
        if not isinstance(schema, dict) or any(schema is seen for seen in self._schemas):
            return
        self._schemas.append(schema)
        if "$ref" in schema:
            section, name = schema["$ref"].split("/")[-2:]
            self._gather(self.kind.schema.get(section, {}).get(name))
        for branch in (*schema.get("oneOf", ()), *schema.get("anyOf", ())):
            self._gather(branch)
        # The others are rules about values, which cfn-lint has added.
        for branch in schema.get("allOf", ()):
            self._gather(branch if {"$ref", "type"} & branch.keys() else None)


def values_at(value: Any, path: Path) -> list[Any]:
    """What cannot be looked into, because it is not known yet, stands for its parts."""
    if value is None:
        return []
    if not path or not isinstance(value, dict | list):
        return [value]
    if isinstance(value, dict):
        return values_at(value.get(path[0]), path[1:])
    rest = path[1:] if path[0] == "*" else path
    return [found for item in value for found in values_at(item, rest)]


def _path(pointer: str) -> Path:
    return tuple(pointer.split("/")[2:])
