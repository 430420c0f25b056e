"""Rendering a service file on this machine, with no server and no cluster."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tradewind.config.references import Key
from tradewind.config.tree import Entry, Offer, Revision
from tradewind.delivery.service_file import LocalService
from tradewind.delivery.values import Resolver, merge
from tradewind.documents.expressions import code_of
from tradewind.errors import Invalid
from tradewind.kube.masking import Masker
from tradewind.kube.normalize import normalize
from tradewind.kube.objects import Json
from tradewind.render import helm
from tradewind.render.renderer import render
from tradewind.render.source import Chart

STAND_IN = "example"
_CONFIG_PATH = re.compile(r"(?<![.\w])config((?:\.\w+\b(?!\s*\())+)")
_LABEL = re.compile(r"""cluster\.labels(?:\.(\w+)\b(?!\s*\()|\[["']([^"']+)["']\])""")


def stand_in_labels(service: LocalService, given: Mapping[str, str]) -> dict[str, str]:
    """A made-up value for each label that an expression reads and that was not given."""
    expressions = service.as_version("").all_expressions
    read = {dotted or indexed for text in expressions for dotted, indexed in _LABEL.findall(text)}
    return dict.fromkeys(sorted(read - given.keys()), STAND_IN)


def stand_in_config(service: LocalService) -> Revision:
    """A made-up value for each secret, and for each path into the config that has no fallback."""
    version = service.as_version("")
    config: dict[str, Any] = {}
    for text in version.all_expressions:
        for path in _CONFIG_PATH.findall(code_of(text)):
            nested: Any = STAND_IN
            for name in path.split(".")[:0:-1]:
                nested = {name: nested}
            config = merge(config, nested)
    values = {key: STAND_IN for key in version.reads if key.section == "secrets"}
    values |= {Key("config", name): value for name, value in config.items()}
    return Revision(0, {key: Entry(key, [Offer((), value)]) for key, value in values.items()})


def render_locally(
    service: LocalService,
    *,
    version: str,
    group: str,
    cluster: str,
    labels: Mapping[str, str],
    config: Revision,
    masked: bool = False,
) -> list[Json]:
    record = service.draft.record
    record.check_groups([group])
    resolver = Resolver(record, replace(service.as_version(version), config=config, secrets=config))
    inputs = resolver.resolve(group, cluster, labels).inputs
    release = helm.Release(name=record.name, namespace=record.namespace)
    rendered = asyncio.run(render(service.source, inputs, release))
    items = rendered.objects + rendered.hooks
    if not masked:
        return items
    for item in items:
        normalize(item, record.name)
    return list(map(Masker(items).object, items))


def check_syntax(service: LocalService) -> None:
    """Refuses a chart that no values could render, before it uses up a version's name."""
    if isinstance(service.source, Chart):
        try:
            asyncio.run(helm.template(service.source, {}, helm.Release(name="x", namespace="x")))
        except Invalid as error:
            if str(error).startswith("helm: parse error"):
                raise Invalid(f"{service.draft.record.name}: {error}") from None
