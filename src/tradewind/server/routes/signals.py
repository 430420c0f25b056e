"""For machines, which have no token. The proof is in the query, which no log records."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, ValidationError

from tradewind.documents.models import explained
from tradewind.errors import Invalid
from tradewind.server.context import Visit
from tradewind.server.rules import needs
from tradewind.stacks import signals

router = APIRouter(prefix="/signals/{stack}/{resource:path}", tags=["stacks"])


class Sent(BaseModel):
    """As CloudFormation's wait conditions take it."""

    status: Literal["SUCCESS", "FAILURE"] = Field(alias="Status")
    sender: str = Field(alias="UniqueId", min_length=1, max_length=200)
    reason: str = Field("", alias="Reason", max_length=4096)
    data: str = Field("", alias="Data", max_length=4096)


_BODY = {"requestBody": {"content": {"application/json": {"schema": Sent.model_json_schema()}}}}
_RULE = needs("anyone", "signal a stack's resource")


@router.put(
    "", status_code=204, summary=_RULE["summary"], openapi_extra=_RULE["openapi_extra"] | _BODY
)
async def send_signal(
    visit: Visit, request: Request, stack: str, proof: str, resource: str
) -> None:
    """The body is JSON whatever its Content-Type, since scripts for AWS send that empty."""
    key = visit.server.key
    await visit.server.read(lambda db: signals.authenticate(db, key, stack, resource, proof))
    try:
        sent = Sent.model_validate_json(await request.body())
    except ValidationError as error:
        raise Invalid(explained(Sent, error).removeprefix(": ")) from None
    message = signals.Message(sent.status == "SUCCESS", sent.reason, sent.data)
    await visit.change(
        lambda turn: signals.record(turn, key, stack, resource, sent.sender, message),
        even_if_paused=True,
    )


@router.get("", **needs("anyone", "read the metadata of a stack's resource"))
def show_resource_metadata(visit: Visit, stack: str, proof: str, resource: str) -> Any:
    with visit.database.read() as connection:
        signals.authenticate(connection, visit.server.key, stack, resource, proof)
        return signals.metadata(connection, visit.server.key, stack, resource)
