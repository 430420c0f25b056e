from fastapi import APIRouter

from tradewind.access import tokens
from tradewind.server.context import Call

router = APIRouter(prefix="/tokens", tags=["tokens"])


class IssuedToken(tokens.NewToken):
    token: str


@router.post("", status_code=201)
def create_token(call: Call, new: tokens.NewToken) -> IssuedToken:
    call.caller.require_admin("create a token")
    with call.database.write() as transaction:
        return IssuedToken(
            **dict(new), token=tokens.create(transaction, new, actor=call.caller.name)
        )


@router.get("")
def list_tokens(call: Call) -> list[tokens.Token]:
    call.caller.require_admin("list tokens")
    with call.database.read() as connection:
        return tokens.list_all(connection)


@router.delete("/{name}", status_code=204)
def revoke_token(call: Call, name: str) -> None:
    call.caller.require_admin("revoke a token")
    with call.database.write() as transaction:
        tokens.revoke(transaction, name, actor=call.caller.name)
