"""A group's `rollout:` section."""

import math
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from tradewind.checks.spec import Check, check_names
from tradewind.delivery.rules import Selector
from tradewind.documents.fields import Duration, Pause, Percent, checked_by, shaped
from tradewind.documents.models import Document
from tradewind.fleet import selectors

Count = Annotated[int, Field(ge=1, le=10**9)]
Checks = Annotated[list[Check], Field(max_length=50), checked_by(check_names)]
_Tolerance = Annotated[
    str,
    shaped(r"\d{1,9}|(100|\d\d?(\.\d{1,6})?)%", "a count like 2, or a share like 1%"),
    BeforeValidator(str),
]


class WaveSpec(Document):
    clusters: Selector = "*"
    count: Count | None = None
    percent: Annotated[Percent, Field(gt=0)] | None = None
    by: Annotated[str, checked_by(lambda key: selectors.check_labels({key: ""}))] | None = None
    bake: Pause | None = None
    approval: bool = False
    concurrency: Count | None = None

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if sum(choice is not None for choice in (self.count, self.percent, self.by)) > 1:
            raise ValueError("give only one of count, percent and by")
        return self

    def size(self, group_size: int) -> int | None:
        return math.ceil(round(group_size * self.percent / 100, 6)) if self.percent else self.count


class RolloutPolicy(Document):
    waves: list[WaveSpec] | None = Field(default=None, max_length=100)
    bake: Pause | None = None
    concurrency: Count | None = None
    timeout: Duration = "10m"
    max_failures: _Tolerance = "1%"
    on_failure: Literal["rollback", "halt"] = "rollback"
    checks: Checks = []

    @property
    def has_approval(self) -> bool:
        return any(wave.approval for wave in self.waves or [])

    def tolerance(self, group_size: int) -> int:
        if not self.max_failures.endswith("%"):
            return int(self.max_failures)
        return math.floor(round(group_size * float(self.max_failures[:-1]) / 100, 6))
