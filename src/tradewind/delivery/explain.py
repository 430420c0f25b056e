"""Why a cluster has the version of a service that it has."""

import sqlalchemy as sa

from tradewind.delivery import catalog, freezes, placements, status, tables
from tradewind.delivery.catalog import VersionView
from tradewind.delivery.editions import name_of, revision_of
from tradewind.delivery.placements import Placement
from tradewind.delivery.rollouts import store, targets
from tradewind.delivery.rollouts.store import MOVES
from tradewind.delivery.rollouts.views import RolloutSummary
from tradewind.delivery.spec import ServiceRecord
from tradewind.delivery.tables import rollouts
from tradewind.delivery.values import Resolver
from tradewind.errors import Invalid
from tradewind.events.log import IS_AUDITED, events
from tradewind.fleet import clusters
from tradewind.fleet.clusters import Cluster
from tradewind.storage.views import Time, View

_HOW = {
    "command": "{actor} started rollout {id} ({kind})",
    "auto": "{actor} published it, and `auto` started rollout {id}",
    "release": "{actor} started release {release_id}, with rollout {id}",
    "config": "{actor} rolled new config out, with rollout {id}",
    "pin": "{actor} pinned it, with rollout {id}",
    "relabel": "{actor} changed the cluster's labels, which started rollout {id}",
    "unpin": "{actor} unpinned the cluster, which started rollout {id}",
    "undo": "rollout {id} ({subject}), by {actor}, was rolled back: {failure}",
    "stray": "{version} failed here after its rollout, {id}, had been superseded",
    "join": "it was the group's default when the cluster joined",
    "catch-up": "the cluster caught up with its group",
}


class Explanation(View):
    service: str
    cluster: str
    group: str | None
    rule: str | None
    group_default: str | None
    desired: str | None = None
    running: str | None = None
    # The last that had changed what the version reads, when it was deployed.
    config_revision: int | None = None
    state: str | None = None
    pinned: bool = False
    why: str
    since: Time | None = None
    # The one in which a person, or `auto`, chose the version.
    rollout: RolloutSummary | None = None
    approved_by: list[str] = []
    version: VersionView | None = None
    # What holds it, and what is on its way.
    notes: list[str]


def explain(connection: sa.Connection, service: str, name: str, now: float) -> Explanation:
    record, cluster = catalog.record(connection, service), clusters.find(connection, name)
    group = record.group_of(cluster.name, cluster.labels)
    placement = placements.by_keys(connection, [(cluster.id, service)]).get((cluster.id, service))
    result = Explanation(
        service=service,
        cluster=name,
        group=group,
        rule=str(record.groups[group].rule) if group else None,
        group_default=name_of(catalog.default(connection, service, group or "") or "") or None,
        why="it has not been deployed there" if group else "no group selects the cluster",
        notes=_notes(connection, record, cluster, placement, now),
    )
    if not placement:
        return result
    [row] = status.statuses(connection, service=service, cluster=name)
    found = {key: row[key] for key in ("desired", "running", "state", "pinned")}
    if placement.inputs:
        found |= _history(connection, placement)
    return Explanation.model_validate(dict(result) | found)


def _history(connection: sa.Connection, placement: Placement) -> dict[str, object]:
    placer = store.load(connection, placement.placed_by) if placement.placed_by else None
    chooser = placer
    if not placer or placer.cause in MOVES or placement.why in ("undo", "stray"):
        query = sa.select(sa.func.max(rollouts.c.id)).where(
            rollouts.c.service == placement.service,
            rollouts.c.kind.in_([*store.DEPLOYS, "rollback"]),
            rollouts.c.cause.not_in(MOVES),
            rollouts.c.created_at < placement.placed_at,
            sa.exists().where(
                targets.OF_ITS_ROLLOUT,
                tables.targets.c.group_name == placement.placed_as,
                tables.targets.c.version == placement.version,
            ),
        )
        chosen_in = connection.scalar(query)
        chooser = store.load(connection, chosen_in) if chosen_in else placer
    approvals = sa.select(events.c.actor).where(
        IS_AUDITED,
        events.c.service == placement.service,
        events.c.type == "rollout.approved",
        events.c.data["rollout"].as_integer() == (chooser.id if chooser else 0),
    )
    versions = catalog.list_versions(connection, placement.service, only=name_of(placement.version))
    return {
        "why": _HOW[placement.why].format_map(
            vars(placer) | {"subject": placer.subject} if placer else {}
        ),
        "config_revision": revision_of(placement.version),
        "since": placement.placed_at,
        "rollout": chooser,
        "approved_by": sorted(set(connection.scalars(approvals))),
        "version": next(iter(versions), None),
    }


def _notes(
    connection: sa.Connection,
    record: ServiceRecord,
    cluster: Cluster,
    placement: Placement | None,
    now: float,
) -> list[str]:
    holds = freezes.covering(freezes.in_force(connection, now, record.name), [cluster.labels])
    notes = [f"held by {hold}" for hold in holds]
    for one in targets.engagements(connection, cluster.id):
        if one.service == record.name:
            rollout = store.load(connection, one.rollout_id)
            where = f"wave {one.wave + 1} of rollout {rollout.id} ({rollout.subject})"
            notes.append(f"{one.state} in {where}, which is {rollout.state}")
    if placement:
        owed = name_of(placement.owed_version) if placement.owed == "deploy" else placement.owed
        facts = {
            "pinned: deploys pass it by": placement.pinned,
            "suspended: it does not change until it is resumed": placement.suspended,
            "held: it has changed since the backup that was restored": placement.held,
            "orphaned: it runs until it is removed": placement.orphaned,
            f"it missed {owed}, and catches up when it is online, resumed and not frozen": owed,
            f"deployed as part of {placement.placed_as}; its next deploy moves it": (
                placement.placed_as not in ("", placement.group_name)
            ),
        }
        notes += _unresolved(connection, record, cluster, placement)
        notes += [fact for fact, holds_now in facts.items() if holds_now]
    return notes


def _unresolved(
    connection: sa.Connection, record: ServiceRecord, cluster: Cluster, placement: Placement
) -> list[str]:
    try:
        version = catalog.version(
            connection, record.name, placement.version or placement.owed_version
        )
        Resolver(record, version).resolve(placement.group_name, cluster.name, cluster.labels)
    except Invalid as error:
        return [f"with its present labels, the values fail {error}"]
    return []
