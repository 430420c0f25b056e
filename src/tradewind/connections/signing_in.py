"""The parts of a connection that let people and CI jobs sign in through it."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from tradewind.access.callers import TeamRole
from tradewind.documents import durations
from tradewind.documents.fields import Duration, Name, Team, checked_by
from tradewind.documents.models import Document
from tradewind.errors import Invalid

# Anyone can have a CI service vouch for a job of their own, so a rule must say whose it means.
IDENTIFYING = (
    *("sub", "repository", "repository_id", "repository_owner", "repository_owner_id"),
    *("project_path", "project_id", "namespace_path", "namespace_id"),
)
Claims = dict[str, Annotated[str, Field(min_length=1, max_length=500)]]


def _at_most(longest: str) -> Any:
    def check(text: str) -> None:
        if durations.seconds(text) > durations.seconds(longest):
            raise Invalid(f"it may be at most {longest}")

    return checked_by(check)


def hold(wanted: Claims, claims: Mapping[str, Any]) -> bool:
    """In what is wanted, only `*` is special."""

    def text(value: Any) -> str:
        return str(value).lower() if isinstance(value, bool) else str(value)

    return all(
        isinstance(claims.get(name), str | int)
        and fnmatchcase(text(claims[name]), pattern.replace("[", "[[]").replace("?", "[?]"))
        for name, pattern in wanted.items()
    )


class SignIn(Document):
    client_id: Annotated[str, Field(min_length=1, max_length=500)]
    client_secret: str | None = Field(None, repr=False)
    scopes: list[str] | None = None
    administrators: list[Team] = []
    expires: Annotated[Duration, _at_most("30d")] = "12h"
    # For GitHub.
    organization: Name | None = None
    # For OpenID Connect.
    name_claim: str | None = None
    groups_claim: str = "groups"
    group_prefix: str = ""
    claims: Claims = {}


class JobRule(Document):
    claims: Claims
    teams: list[Team] = Field(min_length=1)
    role: TeamRole = "owner"
    services: list[Name] = []
    expires: Annotated[Duration, _at_most("12h")] = "1h"

    @model_validator(mode="after")
    def _says_whose_jobs(self) -> Self:
        if not any(_names_an_owner(self.claims.get(name, "*")) for name in IDENTIFYING):
            raise ValueError(
                f"`claims` must fix the owner in one of {', '.join(IDENTIFYING)}, "
                "or anyone's jobs would match"
            )
        return self


def _names_an_owner(pattern: str) -> bool:
    """`acme/*` does, while `acme*` and `repo:*` do not."""
    return "*" not in pattern or "/" in pattern.partition("*")[0]
