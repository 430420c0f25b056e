"""The `Grant` kind: what an administrator lets teams use."""

from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated, Literal, Self

import sqlalchemy as sa
from pydantic import Field, model_validator

from tradewind.access.callers import Caller
from tradewind.config.references import Key
from tradewind.delivery.rules import Selector
from tradewind.delivery.spec import Kind, ServiceRecord
from tradewind.delivery.tables import grants, services
from tradewind.documents.fields import Name, Team, shaped
from tradewind.documents.models import Document
from tradewind.errors import Forbidden
from tradewind.fleet.selectors import implies, overlap
from tradewind.storage.paging import EVERYTHING, Page

_Pattern = Annotated[str, shaped(r"[\w.*-]{1,100}", "a name, in which '*' stands for any text")]
_OF_SERVICE = services.c.name == sa.bindparam("service")
_UNGRANTED = sa.select(services.c.ungranted).where(_OF_SERVICE)
_GRANTEES = sa.select(services.c.grantees).where(_OF_SERVICE)


class Approval(Document):
    clusters: Selector
    approvers: list[Team] = []

    def meets(self, other: Approval) -> bool:
        """Whether an approval under this rule would do under that one."""
        mine, theirs = set(self.approvers), set(other.approvers)
        return implies(other.clusters, self.clusters) and (mine <= theirs if mine else not theirs)


class Grant(Document):
    kind: Literal["Grant"] = "Grant"
    name: Name
    teams: list[Team] = Field(min_length=1, max_length=1000)
    clusters: Selector | None = None
    namespaces: list[_Pattern] = Field([], max_length=1000)
    services: list[_Pattern] = Field(["*"], max_length=1000)
    cluster_kinds: list[Kind] = Field([], max_length=100)
    # Top-level keys of the config tree, in both of its sections.
    config: list[_Pattern] = Field([], max_length=1000)
    approval: Approval | None = None
    # Channels.
    sends_on: list[_Pattern] = Field([], max_length=1000)
    listens_to: list[_Pattern] = Field([], max_length=1000)

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if bool(self.clusters) != bool(self.namespaces):
            raise ValueError("`clusters` and `namespaces` go together")
        if self.cluster_kinds and not self.clusters:
            raise ValueError("`clusterKinds` needs `clusters` and `namespaces`")
        return self


parse = lru_cache(maxsize=8192)(Grant.model_validate_json)


def load_all(connection: sa.Connection, page: Page = EVERYTHING) -> list[Grant]:
    return [parse(row.spec) for row in page.rows(connection, sa.select(grants), grants.c.name)]


def of_teams(found: list[Grant], teams: Collection[str]) -> list[Grant]:
    return [grant for grant in found if any(team in teams for team in grant.teams)]


def compulsory(connection: sa.Connection, record: ServiceRecord) -> list[Approval]:
    """A team cannot shed its approvals by handing the service to another."""
    teams = record.owners + (connection.scalar(_GRANTEES, {"service": record.name}) or [])
    found = of_teams(load_all(connection), teams) if teams else []
    return [grant.approval for grant in found if grant.approval]


def guards(approvals: Sequence[Approval], record: ServiceRecord, group: str) -> list[Approval]:
    """Those that are about clusters which could be in the group."""
    rule = record.groups.get(group)
    return [one for one in approvals if rule and overlap(rule.clusters, one.clusters)]


def require_some_key(found: list[Grant], caller: Caller) -> None:
    owners = {team for grant in found if grant.config for team in grant.teams}
    if not caller.admin and owners.isdisjoint(caller.principals):
        raise Forbidden(f"no grant gives {caller.name} a key of the config")
    caller.require("owner", "push config", among=owners)


def require_key(
    found: list[Grant],
    caller: Caller,
    key: Key,
    *,
    action: str = "change {}",
    service: str | None = None,
) -> None:
    owners = [] if caller.admin else _owners(found, key)
    caller.require("owner", action.format(key), among=owners, service=service)


def owns(found: list[Grant], caller: Caller, key: Key) -> bool:
    return caller.is_among(_owners(found, key))


def _owners(found: list[Grant], key: Key) -> list[str]:
    owning = (grant for grant in found if any(fnmatchcase(key.name, p) for p in grant.config))
    return sorted({team for grant in owning for team in grant.teams})


def why_ungranted(connection: sa.Connection, service: str) -> str | None:
    cause = connection.scalar(_UNGRANTED, {"service": service})
    return f"{service} is no longer within its teams' grants: {cause}" if cause else None


def refuse_if_ungranted(connection: sa.Connection, service: str) -> None:
    if cause := why_ungranted(connection, service):
        raise Forbidden(cause, service)
