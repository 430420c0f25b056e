"""Showing config. Of a secret, only its id and its services are shown."""

from collections.abc import Mapping
from typing import Any

from tradewind.config.references import Key
from tradewind.config.tree import Revision
from tradewind.errors import Invalid
from tradewind.storage.views import View


class Value(View):
    key: str
    value: Any = None
    file: str | None = None
    error: str | None = None


def shown(revision: Revision, key: Key, value: Any) -> Any:
    if value is ...:
        return None
    if key.section == "secrets":
        return f"(secret {value[:8]}, for {', '.join(revision.audiences[value])})"
    return value


def everything(revision: Revision) -> list[Value]:
    return [
        Value(key=str(key), value=shown(revision, key, value), file=layer.path)
        for layer in revision.tree.layers
        for key, value in layer.items()
    ]


def for_cluster(revision: Revision, labels: Mapping[str, str]) -> list[Value]:
    tree, found = revision.tree, []
    layers = tree.applying(labels)
    for key in sorted(tree.keys(layers)):
        try:
            found += [
                Value(key=".".join(path), value=shown(revision, key, value), file=file)
                for path, value, file in tree.settings(layers, key)
            ]
        except Invalid as error:
            found.append(Value(key=str(key), error=str(error)))
    return found
