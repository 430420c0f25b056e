"""A fleet-wide diff from a few dry runs: clusters with the same inputs get the same change."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import ValidationError

from tradewind.access.tokens import Caller
from tradewind.delivery import catalog, placements, publishing
from tradewind.delivery.commands import authorize
from tradewind.delivery.scope import Scope, members
from tradewind.delivery.spec import Draft, VersionName
from tradewind.delivery.values import Resolver
from tradewind.errors import Invalid, TradewindError
from tradewind.fleet.clusters import Cluster
from tradewind.protocol.messages import Inputs
from tradewind.storage.views import View

MAX_DRY_RUNS = 25
Ask = Callable[[Cluster, Inputs], Awaitable[Any]]


class PreviewRequest(Scope):
    """A published version or, with a draft, the name that the draft would be published under."""

    version: VersionName
    draft: Draft | None = None


class FieldChange(View):
    path: str
    before: Any
    after: Any


class ObjectChange(View):
    action: Literal["create", "update", "recreate", "delete", "keep"]
    object: str
    fields: list[FieldChange] = []
    manifest: dict[str, Any] | None = None


class Outcome(View):
    changes: list[ObjectChange] = []
    hooks: list[str] = []
    note: str = ""
    error: str | None = None


class DiffGroup(Outcome):
    clusters: list[str]
    # Those that did the dry run. Empty if nothing is known about this group.
    checked_on: list[str]


class Diff(View):
    service: str
    version: str
    groups: list[DiffGroup]
    clusters: int
    covered: int


@dataclass
class Cohort:
    inputs: Inputs | None
    error: str | None = None
    clusters: list[Cluster] = field(default_factory=list)


def cohorts(
    connection: sa.Connection, service: str, request: PreviewRequest, caller: Caller
) -> list[Cohort]:
    """The clusters, grouped by what they have and what they would get. Largest first."""
    if draft := request.draft:
        if draft.record.name != service:
            raise Invalid(f"the draft is for {draft.record.name}, not for {service}")
        record, version = draft.record, publishing.admit(connection, draft, request.version, caller)
        publishing.check_record(connection, record, caller)
    else:
        record = catalog.record(connection, service)
        version = catalog.version(connection, service, request.version)
    chosen = members(connection, record, request)
    authorize(caller, record, chosen)  # a draft with another record has needed an administrator
    resolver, current = Resolver(record, version), placements.of_service(connection, service)
    found: dict[object, Cohort] = {}
    for group, clusters in chosen.items():
        for cluster in clusters:
            try:
                resolved = resolver.resolve(group, cluster.name, cluster.labels)
            except Invalid as error:
                cause = str(error).removeprefix(f"on the cluster {cluster.name}: ")
                cohort = found.setdefault(cause, Cohort(None, cause))
            else:
                has = (p.inputs, p.applied, p.state) if (p := current.get(cluster.id)) else None
                cohort = found.setdefault((has, resolved.digest), Cohort(resolved.inputs))
            cohort.clusters.append(cluster)
    return sorted(found.values(), key=lambda cohort: -len(cohort.clusters))


async def diff(service: str, version: str, found: list[Cohort], ask: Ask) -> Diff:
    askable = [c for c in found if c.inputs and any(cluster.online for cluster in c.clusters)]
    asked = {id(cohort) for cohort in askable[:MAX_DRY_RUNS]}

    async def examine(cohort: Cohort) -> tuple[Outcome, list[str]]:
        witness = next((cluster for cluster in cohort.clusters if cluster.online), None)
        if not cohort.inputs:
            return Outcome(error=cohort.error), []
        if not witness:
            return Outcome(note="not checked: offline"), []
        if id(cohort) not in asked:
            return Outcome(note=f"not checked: over the cap of {MAX_DRY_RUNS} dry runs"), []
        try:
            return Outcome.model_validate(await ask(witness, cohort.inputs)), [witness.name]
        except (TradewindError, ValidationError) as error:
            return Outcome(error=str(error)), [witness.name]

    groups: dict[str, DiffGroup] = {}
    for cohort, (outcome, checked_on) in zip(
        found, await asyncio.gather(*map(examine, found)), strict=True
    ):
        group = DiffGroup(**dict(outcome), clusters=[], checked_on=[])
        group = groups.setdefault(outcome.model_dump_json(), group)
        group.clusters += [cluster.name for cluster in cohort.clusters]
        group.checked_on += checked_on
    for group in groups.values():
        group.clusters.sort()
    return Diff(
        service=service,
        version=version,
        groups=list(groups.values()),
        clusters=sum(len(group.clusters) for group in groups.values()),
        covered=sum(len(group.clusters) for group in groups.values() if group.checked_on),
    )
