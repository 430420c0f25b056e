"""The `Release` kind: deploys of several services, which stand or fall together."""

from typing import Literal, Self

from pydantic import Field, model_validator

from tradewind.delivery.policy import Checks
from tradewind.delivery.spec import ServiceName, VersionName
from tradewind.documents.fields import Name
from tradewind.documents.models import Document


class Part(Document):
    service: ServiceName
    version: VersionName
    group: Name | None = None
    all_groups: bool = False

    def __str__(self) -> str:
        return f"{self.service} {self.version}"


class Step(Document):
    deploy: list[Part] = Field([], max_length=200)
    checks: Checks = []

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if not (self.deploy or self.checks):
            raise ValueError("a step needs `deploy`, `checks` or both")
        return self


class Release(Document):
    kind: Literal["Release"]
    name: Name
    steps: list[Step] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _deploys_something(self) -> Self:
        if not any(step.deploy for step in self.steps):
            raise ValueError("no step deploys anything")
        return self
