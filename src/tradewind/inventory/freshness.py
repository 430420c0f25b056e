"""When each scope was observed, and whether it still is."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from tradewind.fleet.clusters import IS_ACTIVE, clusters, find
from tradewind.inventory.tables import accounts, scopes
from tradewind.protocol.surveys import CONFIRM_SECONDS
from tradewind.storage.id_lists import among
from tradewind.storage.paging import Page
from tradewind.storage.views import Time, View

Standing = Literal["live", "polled", "stale"]
SCOPES = scopes.outerjoin(clusters).outerjoin(accounts, accounts.c.id == scopes.c.account)
LOCATION = sa.func.coalesce(clusters.c.name, accounts.c.name).label("location")
# Its cluster or account has not been removed.
IS_SHOWN = IS_ACTIVE & accounts.c.removed_at.is_(None)
_SILENCE_SECONDS = 2 * CONFIRM_SECONDS
_OFFLINE, _SILENT = "the cluster is offline", "its agent has not sent it yet"
UNWATCHED = "this kind is no longer watched there, or no longer served"
UNREAD, OVERDUE = "it has not been read yet", "it is older than its account's `maxAge`"
_POLLED = "it is polled for now, since its watch could not keep up"


class Clock(NamedTuple):
    now: float
    # How far the filing of agents' news is behind.
    lag: float = 0


class Age(NamedTuple):
    standing: Standing
    observed_at: float | None
    reason: str


class KindFreshness(View):
    kind: str
    api_group: str
    resources: int
    freshness: Standing
    observed_at: Time | None
    reason: str


class Freshness(View):
    """As the least fresh of the kinds that are watched."""

    location: str
    resources: int
    freshness: Standing
    observed_at: Time | None
    reason: str
    kinds: list[KindFreshness]


def why_stale(clock: Clock) -> sa.ColumnElement[str]:
    """Empty if it is not."""
    in_account = sa.case(
        (scopes.c.problem != "", scopes.c.problem),
        (scopes.c.observed_at.is_(None), UNREAD),
        (scopes.c.observed_at < clock.now - accounts.c.max_age, OVERDUE),
        else_="",
    )
    return sa.case(
        (scopes.c.account.is_not(None), in_account),
        (scopes.c.problem == UNWATCHED, UNWATCHED),
        (~clusters.c.online, _OFFLINE),
        (scopes.c.heard_at < clusters.c.online_changed_at, _SILENT),
        (scopes.c.heard_at < clock.now - _SILENCE_SECONDS, _SILENT),
        else_=scopes.c.problem,
    )


def columns(clock: Clock) -> list[sa.ColumnElement[Any]]:
    """Those that `age_of` takes."""
    return [why_stale(clock).label("why_stale"), *scopes.c["is_polled", "observed_at", "account"]]


def age_of(known: Sequence[Any], clock: Clock) -> Age:
    reason, is_polled, observed_at, account = known
    if reason:
        return Age("stale", observed_at, reason)
    if is_polled:
        return Age("polled", observed_at, "" if account else _POLLED)
    return Age("live", clock.now - clock.lag, "")


def of_locations(
    connection: sa.Connection, page: Page, clock: Clock, *, cluster: str | None, only_stale: bool
) -> list[Freshness]:
    query = sa.select(*clusters.c["name", "id", "online"]).where(IS_ACTIVE)
    if cluster:
        query = query.where(clusters.c.id == find(connection, cluster).id)
    if only_stale:
        own = sa.select(scopes.c.id).where(scopes.c.cluster_id == clusters.c.id).correlate(clusters)
        own = own.outerjoin_from(scopes, accounts, accounts.c.id == scopes.c.account)
        own = own.where(scopes.c.problem != UNWATCHED)
        query = query.where(~own.exists() | own.where(why_stale(clock) != "").exists())
    places = page.rows(connection, query, clusters.c.name)
    listed = sa.select(*scopes.c["cluster_id", "kind", "api_group", "size"], *columns(clock))
    listed = listed.select_from(SCOPES).where(among(scopes.c.cluster_id, "ids"))
    kinds = defaultdict(list)
    rows = connection.execute(listed.order_by(scopes.c.kind), {"ids": [one.id for one in places]})
    for cluster_id, kind, group, size, *known in rows.all():
        age = age_of(known, clock)
        kinds[cluster_id].append(({"kind": kind, "api_group": group, "resources": size}, age))
    return [_summed(name, kinds[cluster_id], online) for name, cluster_id, online in places]


def _summed(location: str, kinds: list[tuple[dict[str, Any], Age]], online: bool) -> Freshness:
    def shown(age: Age) -> dict[str, Any]:
        return {"freshness": age.standing, "observed_at": age.observed_at, "reason": age.reason}

    worst = min(
        (age for _, age in kinds if age.reason != UNWATCHED),
        key=lambda age: (age.standing != "stale", age.observed_at or 0),
        default=Age("stale", None, _SILENT if online else _OFFLINE),
    )
    return Freshness.model_validate(
        shown(worst)
        | {"location": location, "resources": sum(kind["resources"] for kind, _ in kinds)}
        | {"kinds": [kind | shown(age) for kind, age in kinds]}
    )
