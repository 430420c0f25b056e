"""Where a `Tradewind::Deployment` has put its service, as against where it found it."""

import sqlalchemy as sa
from msgspec import Struct

from tradewind.delivery import catalog, placements
from tradewind.delivery.editions import name_of
from tradewind.delivery.placements import Placement
from tradewind.delivery.scope import Scope, members
from tradewind.protocol.messages import REMOVALS


class Survey(Struct, frozen=True):
    """The versions within a scope. None stands for no version."""

    clusters: dict[int, str | None]
    # The default of each group that is in it as a whole, and that group's clusters.
    defaults: dict[str, str | None]
    groups: dict[str, list[int]]
    pinned: set[int]

    @property
    def versions(self) -> set[str | None]:
        """A deploy to a group passes over its pinned clusters."""
        moving = (version for id, version in self.clusters.items() if id not in self.pinned)
        return {*moving, *self.defaults.values()}


def survey(connection: sa.Connection, service: str, scope: Scope) -> Survey:
    chosen = members(connection, catalog.record(connection, service), scope)
    current = placements.of_service(connection, service)
    ids = {group: [cluster.id for cluster in found] for group, found in chosen.items()}
    whole = {} if scope.clusters else ids
    editions = {group: catalog.default(connection, service, group) for group in whole}
    return Survey(
        {id: version_of(current.get(id)) for found in ids.values() for id in found},
        {group: edition and name_of(edition) for group, edition in editions.items()},
        whole,
        {id for id, placement in current.items() if placement.pinned and whole},
    )


def version_of(placement: Placement | None) -> str | None:
    """The one that it has, or will have once it has caught up."""
    if not placement or (placement.owed or placement.action) in REMOVALS:
        return None
    return name_of(placement.owed_version if placement.owed == "deploy" else placement.version)


class Foothold(Struct, frozen=True):
    # Those that did not have the service.
    clusters: set[int] = set()
    # Those that had no default, so that whoever joins is ours too, and who in each had the service.
    groups: dict[str, set[int]] = {}

    def extended(self, before: Survey) -> Foothold:
        """For a deploy that is about to start."""
        bare = {id for id, version in before.clusters.items() if version is None}
        new = {
            group: set(before.groups[group]) - bare - self.clusters
            for group, default in before.defaults.items()
            if default is None
        }
        return Foothold(self.clusters | bare, new | self.groups)

    def has(self, placement: Placement) -> bool:
        others = self.groups.get(placement.group_name)
        is_joiner = others is not None and placement.cluster_id not in others
        return is_joiner or placement.cluster_id in self.clusters

    def within(self, scope: Survey, current: dict[int, Placement]) -> Foothold:
        ours = self.clusters | {id for id, placement in current.items() if self.has(placement)}
        groups = {group: ids for group, ids in self.groups.items() if group in scope.defaults}
        return Foothold(ours & scope.clusters.keys(), groups)
