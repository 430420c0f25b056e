"""Accounts in the store, with the test as the one that reads them."""

import sqlalchemy as sa

from tradewind.inventory.cloud import accounts, readings
from tradewind.inventory.cloud.readings import Part
from tradewind.inventory.cloud.spec import Account
from tradewind.inventory.filing import Observed
from tradewind.inventory.tables import scopes
from tradewind.protocol.surveys import Summary, digest_of

REGION = "eu-west-1"


def document(name="prod", number="1" * 12, **more):
    role = f"arn:aws:iam::{number}:role/inventory"
    return {"kind": "Account", "name": name, "role": role, "regions": [REGION]} | more


def _seen(name, state):
    digest = state and digest_of(name, state.encode())
    return state and Observed.of("Instance", (REGION, name), Summary(state=state), digest)


class Instances:
    """The one scope of a new account."""

    def __init__(self, desk):
        self.desk, declared = desk, Account.model_validate(document(kinds=["Instance"]))
        desk.do(accounts.declare, declared)
        self.id = desk.read(sa.Connection.scalar, sa.select(scopes.c.id).filter_by(kind="Instance"))

    @property
    def scope(self):
        return self.desk.read(readings.before, [(self.id, ())])[0].scope

    def begin(self, states=None, **more):
        """A read that has found these states by name. None is one that is gone."""
        news = {(REGION, name): _seen(name, state) for name, state in (states or {}).items()}
        about = {"scope_id": self.id, "revision": self.scope.revision, "began_at": self.desk.now}
        return Part(news=news, **about | more)

    def file(self, *parts):
        return [bool(scope) for scope in self.desk.do(readings.file, parts)]

    def read(self, states=None, **more):
        assert self.file(self.begin(states, **more)) == [True]
