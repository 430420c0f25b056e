"""Kinds of field that several documents share."""

import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue

from tradewind.documents import durations
from tradewind.errors import Invalid


def checked_by(check: Callable[[Any], object]) -> AfterValidator:
    def validate(value: Any) -> Any:
        try:
            check(value)
        except Invalid as error:
            raise ValueError(str(error)) from None
        return value

    return AfterValidator(validate)


def shaped(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> None:
        if not re.fullmatch(pattern, text):
            raise Invalid(f"{text[:200]!r} must be {rule}")

    return checked_by(check)


def _without_sign(value: object) -> object:
    return value.removesuffix("%") if isinstance(value, str) else value


Name = Annotated[str, shaped(r"[\w][\w.-]{0,62}", "at most 63 letters, digits, '.', '_' or '-'")]
# A provider's groups become teams, and may be paths or have spaces in them.
TEAM_NAME = r"[\w/][\w .@/:&+()-]{0,199}(?<! )"
TeamName = Annotated[str, shaped(TEAM_NAME, "a team's name, like payments")]
Team = Annotated[str, shaped(f"team:{TEAM_NAME}", "written like team:payments")]
Duration = Annotated[str, checked_by(durations.seconds)]
Pause = Annotated[str, checked_by(durations.seconds_or_zero)]
Percent = Annotated[float, Field(ge=0, le=100), BeforeValidator(_without_sign)]
Reason = Annotated[str, Field(max_length=1000), shaped(r"(?s)\s*\S.*", "more than blanks")]
Values = Annotated[dict[str, JsonValue], BeforeValidator(lambda v: {} if v is None else v)]
