from fastapi import APIRouter, Request

from tradewind.access import tokens
from tradewind.server.context import Call, Paged
from tradewind.server.guard import bearer
from tradewind.server.rules import needs

router = APIRouter(tags=["tokens"])


@router.post("/tokens", status_code=201, **needs("administrator", "create a token"))
def create_token(call: Call, new: tokens.NewToken) -> tokens.Issued:
    with call.write(even_if_paused=True) as transaction:
        return tokens.create(transaction, new, actor=call.caller.name)


@router.get("/tokens", **needs("administrator", "list tokens"))
def list_tokens(call: Call, page: Paged) -> list[tokens.Token]:
    with call.database.read() as connection:
        return tokens.list_all(connection, page)


@router.delete("/tokens/{name:path}", status_code=204, **needs("administrator", "revoke a token"))
def revoke_token(call: Call, name: str) -> None:
    """For someone who has signed in, all of theirs."""
    with call.write(even_if_paused=True) as transaction:
        tokens.revoke(transaction, name, actor=call.caller.name)


@router.get("/session", **needs("viewer", "show the token in use"))
def show_session(call: Call, request: Request) -> tokens.Token:
    with call.database.read() as connection:
        return tokens.show(connection, bearer(request.headers))


@router.delete("/session", status_code=204, **needs("viewer", "revoke the token in use"))
def end_session(call: Call, request: Request) -> None:
    this = tokens.tokens.c.hash == tokens.hashed(bearer(request.headers))
    with call.write(even_if_paused=True) as transaction:
        tokens.revoke_where(transaction, this, actor=call.caller.name)
