"""Reading how a rollout stands, for `progress` to decide on."""

from collections import Counter
from collections.abc import Iterable
from math import inf
from typing import Any

import sqlalchemy as sa

from tradewind.delivery import freezes
from tradewind.delivery.rollouts import check_runs
from tradewind.delivery.rollouts.progress import Standing, Tally
from tradewind.delivery.rollouts.steps import Wait
from tradewind.delivery.rollouts.store import Rollout
from tradewind.delivery.rollouts.targets import AWAY, DONE, IN_WAVES, IS_IN, OF_ROLLOUT, UNDER_WAY
from tradewind.delivery.tables import targets
from tradewind.fleet.attendance import IS_CUT_OFF
from tradewind.fleet.clusters import clusters
from tradewind.storage.database import Transaction

# It had the new version, and has dropped off the network since. A bad release can look like that.
IS_SILENT = targets.c.state.in_(DONE) & targets.c.on_trial & ~clusters.c.online
UNSETTLED_SINCE = sa.case(
    (IS_SILENT, clusters.c.online_changed_at), (targets.c.state.in_(UNDER_WAY), targets.c.since)
)
SO_FAR = targets.c.wave.between(sa.bindparam("first"), sa.bindparam("number"))
_IN_WAVE = targets.c.wave == sa.bindparam("number")
_KINDS = targets.c["wave", "state", "excused", "was_healthy"]
_WATCHED = (
    sa.select(
        *_KINDS,
        sa.func.count().label("clusters"),
        sa.func.count(UNSETTLED_SINCE).label("unsettled"),
        sa.func.min(UNSETTLED_SINCE).label("since"),
    )
    .join_from(targets, clusters)
    .where(OF_ROLLOUT, IS_IN)
    .group_by(*_KINDS)
)
_SO_FAR, _UNDONE = _WATCHED.where(SO_FAR), _WATCHED.where(targets.c.undone)
_FAILURES = (
    sa.select(targets.c.wave, sa.func.count())
    .where(IN_WAVES, targets.c.state == "failed", ~targets.c.excused)
    .group_by(targets.c.wave)
)
_CUT_OFF_AT = sa.select(sa.func.max(clusters.c.online_changed_at)).where(
    IS_CUT_OFF,
    sa.exists().where(OF_ROLLOUT, targets.c.cluster_id == clusters.c.id, _IN_WAVE, IS_IN),
)
_QUEUED = OF_ROLLOUT & (targets.c.state == "queued")
_STRAGGLERS = sa.select(sa.func.count()).where(_QUEUED, targets.c.wave < sa.bindparam("number"))
_NEXT_LABELS = (
    sa.select(clusters.c.labels)
    .join_from(targets, clusters)
    .where(_QUEUED, targets.c.wave <= sa.bindparam("number"), clusters.c.online)
)


def position(rollout: Rollout) -> dict[str, int]:
    """The parameters of `OF_ROLLOUT` and `SO_FAR`."""
    first = rollout.plan.span(rollout.plan.waves[rollout.wave].stage).start
    return {"id": rollout.id, "first": first, "number": rollout.wave}


def read(transaction: Transaction, rollout: Rollout) -> Standing:
    connection, wave = transaction.connection, rollout.plan.waves[rollout.wave]
    span, this = rollout.plan.span(wave.stage), position(rollout)
    rows = connection.execute(_SO_FAR, this).all()
    checks = check_runs.intervals(rollout)
    return Standing(
        wave=wave,
        stage=rollout.stage,
        is_last_of_stage=rollout.wave == span[-1],
        waves_begun=rollout.wave - span.start + (rollout.wave_started_at is not None),
        here=_tally(row for row in rows if row.wave == rollout.wave),
        earlier=_tally(row for row in rows if row.wave < rollout.wave),
        has_failed_behind=bool(span.start and failing_stages(connection, rollout)),
        stragglers=connection.execute(_STRAGGLERS, this).scalar_one() if rollout.wave else 0,
        unsettled_since=_oldest(rows),
        started_at=rollout.wave_started_at,
        bake_until=rollout.bake_until,
        is_only_watched=rollout.is_only_watched,
        is_approved=rollout.is_approved,
        is_paused=rollout.state == "paused",
        freeze=_freeze(transaction, rollout, this),
        checks=checks,
        runs=check_runs.latest(connection, rollout) if checks else {},
        cut_off_at=connection.scalar(_CUT_OFF_AT, this),
        server_up_since=transaction.up_since,
    )


def read_undoing(transaction: Transaction, rollout: Rollout) -> Standing:
    rows = transaction.execute(_UNDONE, {"id": rollout.id}).all()
    return Standing(
        wave=rollout.plan.waves[rollout.wave],
        stage=max(rollout.plan.stages.values(), key=lambda stage: stage.timeout),
        is_last_of_stage=True,
        here=_tally(rows),
        unsettled_since=_oldest(rows),
        server_up_since=transaction.up_since,
    )


def failing_stages(connection: sa.Connection, rollout: Rollout) -> set[str]:
    """Those in which more clusters have failed than may."""
    failures: Counter[str] = Counter()
    for wave, count in connection.execute(
        _FAILURES, {"id": rollout.id, "waves": rollout.open_waves}
    ):
        failures[rollout.plan.waves[wave].stage] += count
    return {name for name, count in failures.items() if count > rollout.plan.stages[name].tolerance}


def _tally(rows: Iterable[Any]) -> Tally:
    found: Counter[str] = Counter()
    for _, state, excused, was_healthy, count, unsettled, _ in rows:
        if state in DONE:
            found.update(healthy=count - unsettled, wavering=unsettled)
        elif state in UNDER_WAY:
            found["wavering" if was_healthy else "under_way"] += count
        elif state == "failed":
            found["excused" if excused else "failed"] += count
        else:
            found["away" if state in AWAY else "queued"] += count
    return Tally(**found)


def _oldest(rows: Iterable[Any]) -> float:
    return min((row.since for row in rows if row.since is not None), default=inf)


def _freeze(transaction: Transaction, rollout: Rollout, this: dict[str, int]) -> Wait | None:
    if not (holds := freezes_for(transaction, rollout)):
        return None
    holds = freezes.covering(holds, transaction.connection.scalars(_NEXT_LABELS, this).all())
    return Wait(holds[0].until, f"held by {holds[0]}", is_blocked=True) if holds else None


def freezes_for(transaction: Transaction, rollout: Rollout) -> list[freezes.Hold]:
    if rollout.kind == "rollback":
        return []
    found = freezes.in_force(transaction.connection, transaction.now, str(rollout.service))
    overridden = rollout.overridden_freezes
    return [hold for hold in found if hold.since > overridden.get(hold.freeze.name, -inf)]
