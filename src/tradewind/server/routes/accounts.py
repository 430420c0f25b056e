"""Cloud accounts. They are declared through `apply`."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from tradewind.inventory.cloud import declaring, directory
from tradewind.server.context import Call, Paged
from tradewind.server.rules import needs

router = APIRouter(prefix="/accounts", tags=["inventory"])


@router.get("", **needs("viewer", "list accounts"))
def list_accounts(
    call: Call,
    page: Paged,
    search: Annotated[str, Query(max_length=200, description="Part of a name or an id.")] = "",
    organization: Annotated[str | None, Query(max_length=200)] = None,
    only: Literal["account", "organization"] | None = None,
) -> list[directory.AccountView]:
    with call.database.read() as connection:
        return directory.list_all(
            connection, page, call.server.key, search=search, organization=organization, only=only
        )


@router.get("/{name}", **needs("viewer", "show an account"))
def show_account(call: Call, name: str) -> directory.AccountView:
    with call.database.read() as connection:
        return directory.show(connection, name, call.server.key)


@router.delete("/{name}", status_code=204, **needs("administrator", "remove an account"))
def remove_account(call: Call, name: str) -> None:
    with call.write(even_if_paused=True) as transaction:
        declaring.remove(transaction, name, key=call.server.key, actor=call.caller.name)
