"""Judging a new config tree, and making it the next revision."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import sqlalchemy as sa
from msgspec.structs import replace

from tradewind.config import files, revisions, vault
from tradewind.config.references import Key
from tradewind.config.showing import shown
from tradewind.config.tree import Entry, Offer, Revision
from tradewind.documents.models import Document
from tradewind.errors import Conflict, Invalid
from tradewind.events.log import append, event
from tradewind.fleet import clusters
from tradewind.fleet.clusters import Cluster
from tradewind.storage.database import Transaction
from tradewind.storage.keys import ServerKey
from tradewind.storage.paging import Page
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
    action: Literal["add", "change", "remove"]


@dataclass(frozen=True)
class Proposal:
    revision: Revision
    # False if the latest revision has these very files.
    is_new: bool = True
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    secrets: dict[str, vault.Known] = field(default_factory=dict, repr=False)

    @property
    def changed(self) -> list[Entry]:
        return [e for e in self.revision.entries.values() if e.revision == self.revision.number]


def judge(
    connection: sa.Connection, push: Push, key: ServerKey, require_owner: Callable[[Key], None]
) -> Proposal:
    """It writes nothing, so a large tree keeps nobody waiting."""
    head = next(iter(revisions.history(connection, Page(1))), None)
    old = revisions.load(connection, head.number if head else 0)
    if head and head.digest == files.digest(files.digests(push.files)):
        return Proposal(old, is_new=False)
    offers, sealed = files.parse(push.files)
    if head and push.base != head.digest and not push.force:
        raise _stale(head)
    known = vault.examine(connection, key, sealed)
    entries, changes = dict(old.entries), []
    for at in sorted(entries.keys() | offers.keys()):
        entry, offered = entries.get(at) or Entry(at, []), offers.get(at, [])
        if at.section == "secrets":
            offered = [replace(offer, services=known[offer.value].services) for offer in offered]
        if pairs := entry.changes(offered):
            # Or a team could copy another's secret to where it can be read.
            homes = {known[new.value].name for _, new in pairs if new and new.services}
            for owned in [at, *(Key("secrets", name) for name in sorted(homes))]:
                require_owner(owned)
            entries[at] = entry.changed(pairs, old.number + 1)
            changes += [_change(at, *pair) for pair in pairs]
    proposal = Proposal(Revision(old.number + 1, entries), changes=changes, secrets=known)
    fleet = clusters.active(connection)
    _refuse_conflicts(proposal.changed, fleet)
    proposal.warnings.extend(_unknown_labels(proposal, fleet))
    return proposal


def accept(
    transaction: Transaction, push: Push, proposal: Proposal, key: ServerKey, *, actor: str
) -> None:
    if not proposal.is_new:
        return
    number = proposal.revision.number
    if (heads := revisions.history(transaction.connection, Page(1))) and heads[0].number >= number:
        raise _stale(heads[0])
    vault.store(transaction, key, proposal.secrets)
    revisions.store(transaction, number, proposal.changed, push.files, actor=actor)
    told = {f"{one.file}: {one.key}": one for one in proposal.changes[:CHANGES_IN_EVENT]}
    pushed = event(
        "config.pushed",
        actor=actor,
        revision=number,
        changes=len(proposal.changes),
        forced=push.force,
        before={place: change.before for place, change in told.items()},
        after={place: change.after for place, change in told.items()},
    )
    append(transaction, pushed)


def _change(key: Key, before: Offer | None, after: Offer | None) -> Change:
    old, new = (offer and shown(offer, offer.value) for offer in (before, after))
    action = "change" if before and after else "add" if after else "remove"
    [file] = {offer.file for offer in (before, after) if offer}
    return Change.model_validate(
        {"file": file, "key": str(key), "before": old, "after": new, "action": action}
    )


def _stale(head: revisions.Head) -> Conflict:
    return Conflict(
        f"this copy is stale: it does not start from revision {head.number}, which "
        f"{head.pushed_by} pushed; run `tradewind config pull` on it first"
    )


def _refuse_conflicts(changed: list[Entry], fleet: list[Cluster]) -> None:
    """Only on changed keys: a relabel can cause a conflict, which must not block other teams."""
    for entry in changed:
        # Two folders that differ only in their labels' values never hold for one cluster.
        shapes = {tuple(label for label, _ in offer.folder) for offer in entry.offers}
        for cluster in fleet if len(shapes) > len(set(map(len, shapes))) else ():
            try:
                entry.settings(cluster.labels)
            except Invalid as error:
                raise Invalid(f"on the cluster {cluster.name}: {error}") from None


def _unknown_labels(proposal: Proposal, fleet: list[Cluster]) -> list[str]:
    """A misspelt folder would silently hold for nobody."""
    known = {label for cluster in fleet for label in cluster.labels.items()}
    offers = (offer for entry in proposal.changed for offer in entry.offers)
    named = {label for o in offers if o.since == proposal.revision.number for label in o.folder}
    unknown = [f"{key}={value}" for key, value in sorted(named - known)]
    return [f"No cluster has the label {', '.join(unknown[:10])}"] if unknown and fleet else []
