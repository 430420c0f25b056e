"""What administrators declare for the whole fleet: connections and freezes."""

import time
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from tradewind.connections import registry
from tradewind.connections.spec import Connection
from tradewind.delivery import freezing
from tradewind.delivery.freezes import Freeze
from tradewind.documents.models import Document
from tradewind.errors import Invalid
from tradewind.server.context import Call

router = APIRouter(tags=["settings"])


class Declarations(Document):
    documents: list[Annotated[Connection | Freeze, Field(discriminator="kind")]] = Field(
        min_length=1, max_length=1000
    )


class Applied(BaseModel):
    kind: str
    name: str
    result: str


@router.post("/apply")
def apply(call: Call, body: Declarations) -> list[Applied]:
    """Creates or replaces each. All of them, or none."""
    call.caller.require_admin("apply connections and freezes")
    applied: dict[tuple[str, str], str] = {}
    with call.database.write() as transaction:
        for one in body.documents:
            if (one.kind, one.name) in applied:
                raise Invalid(f"the {one.kind} {one.name} is there twice")
            if isinstance(one, Connection):
                result = registry.apply(
                    transaction, one, key=call.server.key, actor=call.caller.name
                )
            else:
                result = freezing.apply(transaction, one, actor=call.caller.name)
            applied[one.kind, one.name] = result
    return [
        Applied(kind=kind, name=name, result=result) for (kind, name), result in applied.items()
    ]


@router.get("/connections")
def list_connections(call: Call) -> list[registry.ConnectionView]:
    with call.database.read() as connection:
        return registry.list_all(connection)


@router.delete("/connections/{name}", status_code=204)
def remove_connection(call: Call, name: str) -> None:
    call.caller.require_admin("remove a connection")
    with call.database.write() as transaction:
        registry.remove(transaction, name, actor=call.caller.name)


@router.get("/freezes")
def list_freezes(call: Call) -> list[freezing.FreezeView]:
    with call.database.read() as connection:
        return freezing.list_all(connection, time.time())


@router.post("/freezes", status_code=201)
def add_freeze(call: Call, freeze: Freeze) -> freezing.FreezeView:
    call.caller.require_admin("set a freeze")
    with call.database.write() as transaction:
        freezing.apply(transaction, freeze, actor=call.caller.name, replace=False)
    return freezing.view(freeze, call.caller.name, time.time())


@router.delete("/freezes/{name}", status_code=204)
def lift_freeze(call: Call, name: str) -> None:
    call.caller.require_admin("lift a freeze")
    with call.database.write() as transaction:
        freezing.lift(transaction, name, actor=call.caller.name)
