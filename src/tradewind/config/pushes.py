"""Judging a new config tree, and making it the next revision."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from tradewind.config import files, revisions, vault
from tradewind.config.references import Key
from tradewind.config.showing import shown
from tradewind.config.tree import Revision
from tradewind.documents.models import Document
from tradewind.errors import Conflict, Invalid
from tradewind.events.log import append, event
from tradewind.fleet import clusters
from tradewind.storage.database import Transaction
from tradewind.storage.keys import ServerKey
from tradewind.storage.views import View

# The revisions themselves hold the rest.
CHANGES_IN_EVENT = 1000


class Push(Document):
    files: dict[str, str]
    # The digest of the tree that this copy started from.
    base: str | None = None
    force: bool = False
    dry_run: bool = False


class Change(View):
    file: str
    key: str
    before: Any
    after: Any


@dataclass(frozen=True)
class Proposal:
    old: Revision
    new: Revision
    changes: list[Change] = field(default_factory=list)
    keys: frozenset[Key] = frozenset()
    secrets: dict[str, vault.Known] = field(default_factory=dict, repr=False)


def judge(
    connection: sa.Connection, push: Push, key: ServerKey, require_owner: Callable[[Key], None]
) -> Proposal:
    """It writes nothing, so a large tree keeps nobody waiting."""
    old, digest = revisions.load(connection), files.digest(files.digests(push.files))
    if old.number and digest == old.digest:
        return Proposal(old, old)
    tree, sealed = files.parse(push.files)
    if old.number and push.base != old.digest and not push.force:
        raise _stale(connection)
    differences = old.tree.differences(tree)
    keys = frozenset(key for _, key, _, _ in differences)
    for changed in sorted(keys):
        require_owner(changed)
    known = vault.examine(connection, key, sealed)
    placed = (
        value for _, at, _, value in differences if at.section == "secrets" and value is not ...
    )
    for name in sorted({known[secret_id].name for secret_id in placed}):
        require_owner(Key("secrets", name))  # or a team could copy one to where it can be read
    audiences = {secret_id: one.services for secret_id, one in known.items()}
    number = old.number + 1
    new = Revision(
        number, digest, tree, audiences, {**old.changed_in, **dict.fromkeys(keys, number)}
    )
    _refuse_conflicts(connection, new, keys)
    changes = [
        Change(file=path, key=str(at), before=shown(old, at, was), after=shown(new, at, value))
        for path, at, was, value in differences
    ]
    return Proposal(old, new, changes, keys, known)


def accept(
    transaction: Transaction, push: Push, proposal: Proposal, key: ServerKey, *, actor: str
) -> None:
    if proposal.new is proposal.old:
        return
    if revisions.load(transaction.connection).number != proposal.old.number:
        raise _stale(transaction.connection)
    vault.store(transaction, key, proposal.secrets)
    revisions.store(transaction, proposal.new, push.files, actor=actor)
    told = {f"{one.file}: {one.key}": one for one in proposal.changes[:CHANGES_IN_EVENT]}
    pushed = event(
        "config.pushed",
        actor=actor,
        revision=proposal.new.number,
        changes=len(proposal.changes),
        forced=push.force,
        before={place: change.before for place, change in told.items()},
        after={place: change.after for place, change in told.items()},
    )
    append(transaction, pushed)


def _stale(connection: sa.Connection) -> Conflict:
    [head] = revisions.history(connection, 1)
    return Conflict(
        f"this copy is stale: it does not start from revision {head.number}, which "
        f"{head.pushed_by} pushed; run `tradewind config pull` on it first"
    )


def _refuse_conflicts(connection: sa.Connection, new: Revision, keys: frozenset[Key]) -> None:
    """Only on changed keys: a relabel can cause a conflict, which must not block other teams."""
    alike = {new.tree.applying(cluster.labels): cluster for cluster in clusters.active(connection)}
    depths = [len(layer.labels) for layer in new.tree.layers]
    for layers, cluster in alike.items():
        rivals = [n for n in layers if sum(depths[n] == depths[other] for other in layers) > 1]
        try:
            for key in sorted(keys & new.tree.keys(tuple(rivals))):
                new.tree.settings(layers, key)
        except Invalid as error:
            raise Invalid(f"on the cluster {cluster.name}: {error}") from None
