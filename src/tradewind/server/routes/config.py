from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from tradewind.config import pushes, revisions, showing
from tradewind.delivery import grants, impact
from tradewind.engine import replicas
from tradewind.errors import Conflict
from tradewind.events.log import append, event
from tradewind.fleet import clusters
from tradewind.server.context import Call, Paged
from tradewind.server.rules import needs

router = APIRouter(tags=["config"])
Number = Annotated[int | None, Query(ge=1, lt=2**31, description="By default the latest.")]


class Pushed(BaseModel):
    revision: int
    stored: bool
    changes: list[pushes.Change]
    affected: list[impact.Behind]
    warnings: list[str]


class Copy(BaseModel):
    revision: int
    files: dict[str, str]


class PublicKey(BaseModel):
    public_key: str


@router.post("/config", **needs("owner", "push config"))
def push_config(call: Call, push: pushes.Push) -> Pushed:
    """The latest revision's files again list what that push has left to deploy."""
    with call.database.read() as connection:
        found = grants.load_all(connection)
        grants.require_some_key(found, call.caller)
        require_owner = partial(grants.require_key, found, call.caller)
        proposal = pushes.judge(connection, push, call.server.key, require_owner)
    if stored := proposal.is_new and not push.dry_run:
        with call.write() as transaction:
            pushes.accept(transaction, push, proposal, call.server.key, actor=call.caller.name)
    new, keys = proposal.revision, [entry.key for entry in proposal.changed]
    with call.database.read() as connection:
        affected = impact.behind(
            connection, new, [k for k in keys if grants.owns(found, call.caller, k)]
        )
        if not proposal.is_new:  # a job that runs again must not undo a rollback
            affected = [
                a for a in affected if not impact.has_been_tried(connection, a.service, new.number)
            ]
    return Pushed(
        revision=new.number - (proposal.is_new and not stored),
        stored=stored,
        changes=proposal.changes,
        affected=affected,
        warnings=proposal.warnings,
    )


@router.get("/config", **needs("viewer", "read the config's files"))
def read_config(call: Call, base: str | None = None) -> Copy:
    """`base` is the digest of the tree that the caller's copy started from."""
    with call.database.read() as connection:
        if base and not revisions.has_had(connection, base):
            raise Conflict("this copy does not come from this server; pull into an empty folder")
        number, files = revisions.latest_files(connection)
        return Copy(revision=number, files=dict(files))


@router.get("/config/values", **needs("viewer", "show config values"))
def show_config(
    call: Call, page: Paged, cluster: str | None = None, revision: Number = None
) -> list[showing.Value]:
    with call.database.read() as connection:
        found = revisions.load(connection, revision)
        if cluster is None:
            return showing.everything(found, page)
        return showing.for_cluster(found, clusters.find(connection, cluster).labels, page)


@router.get("/config/revisions", **needs("viewer", "list config revisions"))
def list_revisions(call: Call, page: Paged) -> list[revisions.Head]:
    with call.database.read() as connection:
        return revisions.history(connection, page)


@router.get("/key", **needs("viewer", "show the public key"))
def show_key(call: Call) -> PublicKey:
    with call.database.read() as connection:
        return PublicKey(public_key=call.server.key.public(connection))


@router.post("/key/rotation", **needs("administrator", "rotate the server's key"))
def rotate_key(call: Call) -> PublicKey:
    key = call.server.key
    with call.write() as transaction:
        if replicas.others(transaction.connection, call.server.replica):
            raise Conflict(
                "with several replicas, add a new key to the end of each one's key file, "
                "and then restart one of them"
            )
        before = key.public(transaction.connection)
        key.rotate(transaction)
        append(
            transaction,
            event(
                "key.rotated",
                actor=call.caller.name,
                before=before,
                after=key.public(transaction.connection),
            ),
        )
    return show_key(call)
