"""The tokens that people and CI jobs call the API with. Only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Annotated

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from tradewind.errors import Conflict, Forbidden, NotFound, Unauthenticated
from tradewind.events.log import append, event
from tradewind.storage.database import Transaction, metadata
from tradewind.storage.views import Time, View

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("hash", sa.Text, nullable=False, unique=True),
    sa.Column("admin", sa.Boolean, nullable=False),
    sa.Column("teams", sa.JSON, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
)
_BY_HASH = sa.select(tokens).where(tokens.c.hash == sa.bindparam("hash"))
_Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@-]{0,99}$")]


class NewToken(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: _Name
    teams: list[_Name] = []
    admin: bool = False


class Token(View):
    name: str
    admin: bool
    teams: list[str]
    created_at: Time


@dataclass(frozen=True)
class Caller:
    name: str
    admin: bool = False
    teams: tuple[str, ...] = ()

    def require_admin(self, action: str) -> None:
        if not self.admin:
            raise Forbidden(f"only an administrator may {action}")

    def require_among(self, allowed: list[str], action: str) -> None:
        if not (self.admin or any(f"team:{team}" in allowed for team in self.teams)):
            raise Forbidden(f"only {' or '.join([*allowed, 'an administrator'])} may {action}")


def new_secret(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(32)}"


def hashed(secret: str) -> str:
    """A fast hash will do, since secrets are 256 random bits."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create(transaction: Transaction, new: NewToken, *, actor: str) -> str:
    if transaction.execute(sa.select(tokens).where(tokens.c.name == new.name)).first():
        raise Conflict(f"a token named {new.name} exists; revoke it first")
    secret = new_secret("twt")
    row = {**new.model_dump(), "hash": hashed(secret), "created_at": transaction.now}
    transaction.execute(tokens.insert(), row)
    append(transaction, event("token.created", actor=actor, **new.model_dump()))
    return secret


def revoke(transaction: Transaction, name: str, *, actor: str) -> None:
    if not transaction.execute(tokens.delete().where(tokens.c.name == name)).rowcount:
        raise NotFound(f"no token named {name}")
    if not has_admin(transaction.connection):
        raise Conflict(f"{name} is the last administrator's token; create another first")
    append(transaction, event("token.revoked", actor=actor, name=name))


def has_admin(connection: sa.Connection) -> bool:
    return connection.execute(sa.select(tokens).where(tokens.c.admin)).first() is not None


def list_all(connection: sa.Connection) -> list[Token]:
    rows = connection.execute(sa.select(tokens).order_by(tokens.c.name))
    return [Token.model_validate(row) for row in rows]


def authenticate(connection: sa.Connection, secret: str) -> Caller:
    if row := connection.execute(_BY_HASH, {"hash": hashed(secret)}).first():
        return Caller(row.name, row.admin, tuple(row.teams))
    raise Unauthenticated("the token is not valid" if secret else "a token is needed")
