"""Working out the inputs of one version on one cluster."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tradewind.config.references import Key, keys_read, secret_named, stand_in
from tradewind.config.tree import Revision
from tradewind.delivery.editions import edition
from tradewind.delivery.rules import Rule, group_of
from tradewind.delivery.spec import Content, ServiceRecord
from tradewind.documents import placeholders
from tradewind.documents.expressions import check_fields, evaluate, uses
from tradewind.documents.placeholders import swapped
from tradewind.errors import Invalid
from tradewind.protocol.messages import ADOPTED, Inputs, encode

MAX_INPUT_BYTES = 4 * 2**20
_ONLY_AS_IT_IS = "a secret is filled in only inside the cluster, so nothing can be computed from it"
_FIELDS = {
    "cluster": ("name", "labels"),
    "version": ("name",),
    "service": ("name", "namespace"),
    "group": ("name",),
    "values": (),
    "config": (),
}


def check_expressions(text: str) -> None:
    """Finds the typos in a string's placeholders, so that they fail at publishing."""
    for expression in placeholders.split(text)[1::2]:
        if secret_named(expression):
            continue
        if uses(expression, "secrets"):
            raise Invalid(f"`{expression}`: {_ONLY_AS_IT_IS}; write just secrets.NAME")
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
    # What it reads of the revision that it is pinned to, and of the present one.
    config: Revision | None = None
    secrets: Revision | None = None

    @property
    def edition(self) -> str:
        return edition(self.name, self.config.number if self.config else None)

    @cached_property
    def reads(self) -> frozenset[Key]:
        return keys_read(self.all_expressions)

    @cached_property
    def all_expressions(self) -> list[str]:
        in_values = placeholders.expressions_in([self.content.values, self.content.group_values])
        return in_values + (self.expressions or [])


@dataclass(frozen=True)
class Resolved:
    inputs: Inputs
    data: bytes
    digest: str


@dataclass
class Resolver:
    """Clusters with one group and one config share a result, unless an expression looks at them."""

    record: ServiceRecord
    version: Version
    _shared: dict[object, Resolved] = field(default_factory=dict)

    def resolve(self, group: str, cluster: str, labels: Mapping[str, str]) -> Resolved:
        version, record, values_group = self.version, self.record, group
        if group not in version.groups:  # newer than the version: where it was then counts
            values_group = group_of(record.name, version.groups, cluster, labels) or group
        alike = (
            group,
            values_group,
            *(r.folders(labels) for r in (version.config, version.secrets) if r),
        )
        if found := self._shared.get(alike):
            return found
        template = merge(version.content.values, version.content.group_values.get(values_group, {}))
        expressions = placeholders.expressions_in(template) + (version.expressions or [])
        variables: dict[str, Any] = {
            "cluster": {"name": cluster, "labels": dict(labels)},
            "version": {"name": version.name},
            "service": {"name": record.name, "namespace": record.namespace},
            "group": {"name": group},
        }
        try:
            read = keys_read(expressions)
            variables["config"] = version.config.config(labels, read) if version.config else {}
            secrets = self.stand_ins(labels, read)
            filled = _evaluate(template, version.expressions, variables, secrets)
            if secrets and any(uses(expression, "values") for expression in expressions):
                others = {name: stand_in(name, "other") for name in secrets}
                again = _evaluate(template, version.expressions, variables, others)
                if again != swapped(filled, {secrets[name]: others[name] for name in secrets}):
                    raise Invalid(f"an expression changes a value with a secret: {_ONLY_AS_IT_IS}")
        except Invalid as error:
            raise Invalid(f"on the cluster {cluster}: {error}") from None
        resolved = digested(
            Inputs(
                version=version.name,
                policy=record.policy(group),
                source="" if version.name == ADOPTED else version.content.source,
                published_at=version.published_at,
                secrets=secrets,
                **filled,
            )
        )
        if not any(uses(expression, "cluster") for expression in expressions):
            self._shared[alike] = resolved
        return resolved

    def stand_ins(self, labels: Mapping[str, str], read: Iterable[Key]) -> dict[str, str]:
        present, names = (
            self.version.secrets or Revision(),
            (k.name for k in read if k.section == "secrets"),
        )
        return {name: present.stand_in(name, labels, self.record.name) for name in sorted(names)}


def digested(inputs: Inputs) -> Resolved:
    if len(data := encode(inputs)) > MAX_INPUT_BYTES:
        raise Invalid(f"the values are larger than the limit of {MAX_INPUT_BYTES >> 20} MiB")
    return Resolved(inputs, data, hashlib.sha256(data).hexdigest())


def _evaluate(
    template: Any, in_source: list[str] | None, variables: dict[str, Any], secrets: dict[str, str]
) -> dict[str, Any]:
    """A chart's values, or else the results of the expressions in plain manifests."""

    def results(expressions: Iterable[str], values: Any) -> dict[str, Any]:
        known = variables | {"values": values}
        return {
            e: secrets[name] if (name := secret_named(e)) else evaluate(e, known)
            for e in expressions
        }

    # A value may use `values` too, and then sees those that do not.
    in_values = placeholders.expressions_in(template)
    late = {expression for expression in in_values if uses(expression, "values")}
    found = results((e for e in in_values if e not in late), {})
    if late:
        found |= results(late, placeholders.fill(_without(template, late), found))
    values = placeholders.fill(template, found)
    return {"values": values} if in_source is None else {"results": results(in_source, values)}


def _without(values: dict[str, Any], expressions: set[str]) -> dict[str, Any]:
    return {
        key: _without(value, expressions) if isinstance(value, dict) else value
        for key, value in values.items()
        if isinstance(value, dict) or expressions.isdisjoint(placeholders.expressions_in(value))
    }
