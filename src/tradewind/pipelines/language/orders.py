"""What a handler hands back. It comes from the sandbox, so nothing in it is trusted."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta, Struct

from tradewind.documents import durations
from tradewind.errors import Invalid
from tradewind.pipelines.language.data import encoded

MAX_GROUP, MAX_OUTCOME_BYTES = 1000, 2**20
# They are indexed.
MAX_SHAPE_BYTES = 1000
LONGEST_SECONDS = 90 * 86400
_Line = Annotated[str, Meta(max_length=2000, pattern=r"\A[^\x00-\x1f]*\Z")]


class Order(Struct, tag_field="kind", tag=str.lower, forbid_unknown_fields=True, kw_only=True):
    """A step that is asked for."""

    usual_timeout: ClassVar[str] = "1d"

    name: str
    retries: Annotated[int, Meta(ge=0, le=1000)] | Literal["until success"] = 0
    # Before the first retry. It doubles with each.
    backoff: str = "10s"
    timeout: str = ""
    # Its failure does not fail the run.
    optional: bool = False

    def __post_init__(self) -> None:
        if max(self.seconds, durations.seconds_or_zero(self.backoff)) > LONGEST_SECONDS:
            raise ValueError(f"a step may take at most {durations.spelled(LONGEST_SECONDS)}")

    @property
    def seconds(self) -> int:
        return durations.seconds(self.timeout or self.usual_timeout)

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Member(Struct, forbid_unknown_fields=True):
    target: _Line
    params: dict[str, Any]


class Job(Order):
    target: _Line
    params: dict[str, Any]


class Jobs(Order):
    jobs: Annotated[list[Member], Meta(max_length=MAX_GROUP)]


class Wait(Order):
    usual_timeout: ClassVar[str] = "7d"

    channel: _Line
    match: Annotated[dict[_Line, str | int | float | bool | None], Meta(max_length=10)]

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(msgspec.json.encode([self.channel, *self.match])) > MAX_SHAPE_BYTES:
            raise ValueError(f"its channel and paths may take {MAX_SHAPE_BYTES:,} bytes")


class Approval(Order):
    usual_timeout: ClassVar[str] = "7d"

    approvers: list[Annotated[str, Meta(pattern=r"\Ateam:.{1,200}\Z")]]
    question: _Line


class Request(Order):
    usual_timeout: ClassVar[str] = "5m"

    connection: _Line
    path: _Line
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
    query: dict[str, str | int | float]
    json: Any


class Call(Order):
    usual_timeout: ClassVar[str] = "30d"

    pipeline: _Line
    event: Any


class Deploy(Order):
    usual_timeout: ClassVar[str] = "30d"

    service: _Line
    version: _Line
    group: _Line | None


class Release(Order):
    usual_timeout: ClassVar[str] = "30d"

    steps: list[dict[str, Any]]


class Stack(Order):
    stack: _Line
    params: dict[str, Any]
    template: str | dict[str, Any] | None
    like: _Line | None
    destroy: bool


class Sleep(Order):
    pass


AnyOrder = Job | Jobs | Wait | Approval | Request | Call | Deploy | Release | Stack | Sleep


class Outcome[Asked = AnyOrder](Struct):
    state: dict[str, Any]
    orders: list[Asked]
    ending: tuple[Literal["failed", "skipped"], str] | None


class WrongOrder(Invalid):
    def __init__(self, name: object, cause: object) -> None:
        super().__init__(f"the step {str(name)[:60]} is asked for wrongly: {cause}")
        self.name = name


decode_order = msgspec.json.Decoder(AnyOrder).decode
_decode_outcome = msgspec.json.Decoder(Outcome[dict[str, Any]]).decode


def outcome_of(returned: Any) -> Outcome:
    """By way of JSON, so that a run sees the same values whether or not they have been stored."""
    try:
        found = _decode_outcome(encoded(returned, MAX_OUTCOME_BYTES, "its state and steps"))
    except msgspec.ValidationError as error:
        raise Invalid(f"its state is not a dict: {error}") from None
    return Outcome(found.state, list(map(_order, found.orders)), found.ending)


def _order(asked: dict[str, Any]) -> AnyOrder:
    try:
        return decode_order(msgspec.json.encode(asked))
    except msgspec.ValidationError as error:
        raise WrongOrder(asked.get("name"), error) from None
