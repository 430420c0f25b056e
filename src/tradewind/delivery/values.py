"""Working out the inputs of one version on one cluster."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tradewind.delivery.rules import Rule, group_of
from tradewind.delivery.spec import Content, ServiceRecord
from tradewind.documents import placeholders
from tradewind.documents.expressions import check_fields, evaluate, uses
from tradewind.errors import Invalid
from tradewind.protocol.messages import ADOPTED, Inputs, encode

MAX_INPUT_BYTES = 4 * 2**20
_FIELDS = {
    "cluster": ("name", "labels"),
    "version": ("name",),
    "service": ("name", "namespace"),
    "group": ("name",),
    "values": (),
}


def check_expressions(text: str) -> None:
    """Finds the typos in a string's placeholders, so that they fail at publishing."""
    for expression in placeholders.split(text)[1::2]:
        check_fields(expression, _FIELDS)


def merge(base: Mapping[str, Any], override: Mapping[str, Any]) -> dict[str, Any]:
    """As Helm merges values files: maps key by key, and anything else replaced."""
    merged = dict(base)
    for key, value in override.items():
        both_maps = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both_maps else value
    return merged


@dataclass(frozen=True)
class Version:
    name: str
    content: Content
    published_at: float = 0
    # Those in the source, if it is plain manifests. None for a chart.
    expressions: list[str] | None = None
    # The groups that it was published with.
    groups: Mapping[str, Rule] = field(default_factory=dict)
    irreversible: bool = False


@dataclass(frozen=True)
class Resolved:
    inputs: Inputs
    data: bytes
    digest: str


@dataclass
class Resolver:
    """Clusters of a group share one result, unless an expression looks at the cluster."""

    record: ServiceRecord
    version: Version
    _shared: dict[tuple[str, str], Resolved] = field(default_factory=dict)

    def resolve(self, group: str, cluster: str, labels: Mapping[str, str]) -> Resolved:
        values_group = group
        if group not in self.version.groups:  # newer than the version: where it was then counts
            values_group = group_of(self.record.name, self.version.groups, cluster, labels) or group
        if found := self._shared.get((group, values_group)):
            return found
        version, record = self.version, self.record
        template = merge(version.content.values, version.content.group_values.get(values_group, {}))
        in_values = placeholders.expressions_in(template)
        variables: dict[str, Any] = {
            "cluster": {"name": cluster, "labels": dict(labels)},
            "version": {"name": version.name},
            "service": {"name": record.name, "namespace": record.namespace},
            "group": {"name": group},
        }
        try:
            values = _fill(template, in_values, variables)
            results = {
                e: evaluate(e, variables | {"values": values}) for e in version.expressions or []
            }
        except Invalid as error:
            raise Invalid(f"on the cluster {cluster}: {error}") from None
        resolved = seal(
            Inputs(
                version=version.name,
                policy=record.policy(group),
                source="" if version.name == ADOPTED else version.content.source,
                published_at=version.published_at,
                values=values if version.expressions is None else {},
                results=results,
            )
        )
        if not any(uses(e, "cluster") for e in in_values + (version.expressions or [])):
            self._shared[group, values_group] = resolved
        return resolved


def seal(inputs: Inputs) -> Resolved:
    if len(data := encode(inputs)) > MAX_INPUT_BYTES:
        raise Invalid(f"the values are larger than the limit of {MAX_INPUT_BYTES >> 20} MiB")
    return Resolved(inputs, data, hashlib.sha256(data).hexdigest())


def _fill(template: Any, expressions: list[str], variables: dict[str, Any]) -> dict[str, Any]:
    """A value may use `values` too, and then sees those that do not."""
    late = {expression for expression in expressions if uses(expression, "values")}
    results = {e: evaluate(e, variables | {"values": {}}) for e in expressions if e not in late}
    if late:
        settled = placeholders.fill(_without(template, late), results)
        results |= {e: evaluate(e, variables | {"values": settled}) for e in late}
    filled: dict[str, Any] = placeholders.fill(template, results)
    return filled


def _without(values: dict[str, Any], expressions: set[str]) -> dict[str, Any]:
    return {
        key: _without(value, expressions) if isinstance(value, dict) else value
        for key, value in values.items()
        if isinstance(value, dict) or expressions.isdisjoint(placeholders.expressions_in(value))
    }
