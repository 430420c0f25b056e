"""What administrators declare for the whole fleet: accounts, connections, freezes and grants."""

import time
from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from tradewind.connections import registry
from tradewind.connections.spec import Connection
from tradewind.delivery import freezing, granting, grants
from tradewind.delivery.freezes import Freeze
from tradewind.delivery.grants import Grant
from tradewind.documents.models import Document
from tradewind.errors import Invalid
from tradewind.fleet import selectors
from tradewind.inventory.cloud import declaring
from tradewind.inventory.cloud.spec import Account
from tradewind.server.context import Call, Paged
from tradewind.server.rules import needs
from tradewind.stacks import instances

router = APIRouter(tags=["settings"])


class Declarations(Document):
    documents: list[
        Annotated[Account | Connection | Freeze | Grant, Field(discriminator="kind")]
    ] = Field(min_length=1, max_length=5000)


class Applied(BaseModel):
    kind: str
    name: str
    result: str
    warnings: list[str] = []


class Withdrawn(BaseModel):
    warnings: list[str]


@router.post("/apply", **needs("administrator", "apply accounts, connections, freezes and grants"))
def apply(call: Call, body: Declarations) -> list[Applied]:
    """Creates or replaces each. All of them, or none."""
    applied: dict[tuple[str, str], Applied] = {}
    actor = call.caller.name
    with call.write() as transaction:
        # An account may come before the connection that it names.
        for one in sorted(body.documents, key=lambda one: isinstance(one, Account)):
            if (one.kind, one.name) in applied:
                raise Invalid(f"the {one.kind} {one.name} is there twice")
            match one:
                case Connection():
                    selectors.parse(one.clusters or "*")
                    result = registry.apply(transaction, one, key=call.server.key, actor=actor)
                case Account():
                    result = declaring.apply(transaction, one, key=call.server.key, actor=actor)
                case Freeze():
                    result = freezing.apply(transaction, one, actor=actor)
                case Grant():
                    result = granting.apply(transaction, one, actor=actor)
            applied[one.kind, one.name] = Applied(kind=one.kind, name=one.name, result=result)
        for one in body.documents:
            if isinstance(one, Connection) and one.type != "aws":
                declaring.refuse_if_using(transaction.connection, one.name)
        in_order = [applied[one.kind, one.name] for one in body.documents]
        in_order[-1].warnings = granting.recheck(transaction, actor=actor)
    return in_order


@router.get("/grants", **needs("viewer", "list grants"))
def list_grants(call: Call, page: Paged) -> list[Grant]:
    with call.database.read() as connection:
        return grants.load_all(connection, page)


@router.delete("/grants/{name}", **needs("administrator", "remove a grant"))
def remove_grant(call: Call, name: str) -> Withdrawn:
    with call.write() as transaction:
        granting.remove(transaction, name, actor=call.caller.name)
        return Withdrawn(warnings=granting.recheck(transaction, actor=call.caller.name))


@router.get("/connections", **needs("viewer", "list connections"))
def list_connections(call: Call, page: Paged) -> list[registry.ConnectionView]:
    with call.database.read() as connection:
        return registry.list_all(connection, page)


@router.delete("/connections/{name}", **needs("administrator", "remove a connection"))
def remove_connection(call: Call, name: str) -> Withdrawn:
    with call.write() as transaction:
        instances.refuse_if_using(transaction.connection, name)
        declaring.refuse_if_using(transaction.connection, name)
        registry.remove(transaction, name, key=call.server.key, actor=call.caller.name)
        return Withdrawn(warnings=granting.recheck(transaction, actor=call.caller.name))


@router.get("/freezes", **needs("viewer", "list freezes"))
def list_freezes(call: Call, page: Paged) -> list[freezing.FreezeView]:
    with call.database.read() as connection:
        return freezing.list_all(connection, time.time(), page)


@router.post("/freezes", status_code=201, **needs("administrator", "set a freeze"))
def add_freeze(call: Call, freeze: Freeze) -> freezing.FreezeView:
    with call.write(even_if_paused=True) as transaction:
        freezing.apply(transaction, freeze, actor=call.caller.name, replace=False)
    return freezing.view(freeze, call.caller.name, time.time())


@router.delete("/freezes/{name}", status_code=204, **needs("administrator", "lift a freeze"))
def lift_freeze(call: Call, name: str) -> None:
    with call.write() as transaction:
        freezing.lift(transaction, name, actor=call.caller.name)
