"""What owners say about a service: its record, and the content of a version."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from tradewind.documents import durations
from tradewind.documents.expressions import compiled
from tradewind.documents.models import Document
from tradewind.errors import Invalid, NotFound, near_miss
from tradewind.fleet import selectors
from tradewind.kube.health import WITHOUT_STATUS
from tradewind.protocol import messages


def checked_by(check: Callable[[Any], object]) -> AfterValidator:
    def validate(value: Any) -> Any:
        try:
            check(value)
        except Invalid as error:
            raise ValueError(str(error)) from None
        return value

    return AfterValidator(validate)


def _shaped(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> None:
        if not re.fullmatch(pattern, text):
            raise Invalid(f"{text[:200]!r} must be {rule}")

    return checked_by(check)


def _check_has_status(kind: str) -> None:
    if kind in WITHOUT_STATUS:
        raise Invalid(f"a {kind} is healthy once it exists, and takes no rule")


def _selector_text(value: object) -> object:
    if isinstance(value, dict | list):
        raise ValueError("write the selector as text, like env=prod,region=eu")
    return "" if value is None else value


def _dns_label(longest: int) -> AfterValidator:
    pattern = rf"[a-z0-9]([a-z0-9-]{{0,{longest - 2}}}[a-z0-9])?"
    return _shaped(pattern, f"at most {longest} lower-case letters, digits and inner '-'")


ServiceName = Annotated[str, _dns_label(53)]  # Helm's limit for a release name
GroupName = Annotated[
    str, _shaped(r"[\w][\w.-]{0,62}", "at most 63 letters, digits, '.', '_' or '-'")
]
VersionName = Annotated[
    str,
    _shaped(r"[A-Za-z0-9][A-Za-z0-9._+-]{0,127}", "1 to 128 letters, digits, '.', '_', '+' or '-'"),
]
Team = Annotated[str, _shaped(r"team:[\w.@-]{1,100}", "written like team:payments")]
Duration = Annotated[str, checked_by(durations.seconds)]
Digest = Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]
Values = Annotated[dict[str, JsonValue], BeforeValidator(lambda v: {} if v is None else v)]
_Kind = Annotated[str, _shaped(r"[A-Z]\w*", "a kind as objects spell it, like Deployment")]
_Condition = Annotated[str, checked_by(lambda text: compiled(text, ("object",)))]


class IgnoredField(Document):
    kind: _Kind
    name: str | None = None
    path: Annotated[str, _shaped(r"(/[^/]+)+", "a JSON pointer, like /spec/replicas")]


class HealthRule(Document):
    kind: Annotated[_Kind, checked_by(_check_has_status)]
    healthy: _Condition
    failed: _Condition | None = None


class RolloutPolicy(Document):
    timeout: Duration = "10m"


class Group(Document):
    clusters: Annotated[str, BeforeValidator(_selector_text), checked_by(selectors.parse)]
    deployers: list[Team] | None = None
    rollout: RolloutPolicy = RolloutPolicy()


class ServiceRecord(Document):
    """What holds for a service whichever version runs."""

    name: ServiceName
    namespace: Annotated[str, _dns_label(63)] = ""
    cluster_wide: bool = False
    repository: str | None = None
    owners: list[Team] = []
    deployers: list[Team] = []
    depends_on: list[ServiceName] = []
    adopt: bool = False
    ignore_fields: list[IgnoredField] = []
    health: list[HealthRule] = []
    groups: Mapping[GroupName, Group] = Field(min_length=1, max_length=1000)

    @model_validator(mode="after")
    def _default_namespace(self) -> Self:
        self.namespace = self.namespace or self.name
        return self

    def group_of(self, labels: Mapping[str, str]) -> str | None:
        """A cluster belongs to the first group that matches it."""
        groups = self.groups.items()
        return next(
            (name for name, group in groups if selectors.matches(group.clusters, labels)), None
        )

    def check_groups(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.groups:
                hint = near_miss(name, self.groups) or f"; it has {', '.join(self.groups)}"
                raise NotFound(f"{self.name} has no group {name}{hint}")

    def timeout(self, group: str) -> int:
        policy = self.groups[group].rollout if group in self.groups else RolloutPolicy()
        return durations.seconds(policy.timeout)

    def may_deploy(self, group: str) -> list[str]:
        own = self.groups[group].deployers if group in self.groups else None
        return self.owners + self.deployers if own is None else own

    def policy(self, group: str) -> messages.Policy:
        return messages.Policy(
            namespace=self.namespace,
            cluster_wide=self.cluster_wide,
            adopt=self.adopt,
            timeout=self.timeout(group),
            depends_on=tuple(self.depends_on),
            ignore_fields=tuple(messages.IgnoredField(**dict(rule)) for rule in self.ignore_fields),
            health=tuple(messages.HealthRule(**dict(rule)) for rule in self.health),
        )


class Content(Document):
    """What a version holds, and never changes."""

    source: Digest
    values: Values = {}
    group_values: dict[GroupName, Values] = {}


class Draft(Document):
    """A service file as the server sees it, published or not."""

    record: ServiceRecord
    content: Content
