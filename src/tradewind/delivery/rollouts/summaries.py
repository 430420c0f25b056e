"""Saying in a line what became of a rollout's clusters."""

from collections import Counter

import sqlalchemy as sa

from tradewind.delivery import catalog
from tradewind.delivery.rollouts.store import Rollout
from tradewind.delivery.rollouts.targets import AWAY, DONE, OF_ROLLOUT, OUT, UNDER_WAY
from tradewind.delivery.tables import targets
from tradewind.fleet.clusters import clusters
from tradewind.protocol.messages import REMOVALS

_FAILED = (
    sa.select(clusters.c.name, targets.c.message)
    .join_from(targets, clusters)
    .where(OF_ROLLOUT, targets.c.state == "failed")
    .order_by(targets.c.excused, targets.c.wave.desc(), clusters.c.name)
)
_COUNTS = sa.select(targets.c.state, sa.func.count()).where(OF_ROLLOUT).group_by(targets.c.state)


def failures(connection: sa.Connection, rollout: Rollout) -> str:
    """While it is being undone, those of the rollback."""
    query = _FAILED.where(targets.c.undone) if rollout.phase == "undoing" else _FAILED
    if not (rows := connection.execute(query, {"id": rollout.id}).all()):
        return ""
    more = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
    return f"{rows[0].name}: {rows[0].message}{more}"


def outcome(connection: sa.Connection, rollout: Rollout) -> str:
    query = _COUNTS.where(targets.c.undone) if rollout.phase == "undoing" else _COUNTS
    counts = Counter({row[0]: row[1] for row in connection.execute(query, {"id": rollout.id})})
    if not counts:
        return _why_empty(connection, rollout)
    done = "removed" if rollout.kind in REMOVALS else "healthy"
    done = "rolled back" if rollout.phase == "undoing" else done
    parts = [f"{sum(counts[state] for state in DONE)} {done}"]
    parts += [f"{counts[s]} {s}" for s in ("failed", *UNDER_WAY, *OUT) if counts[s]]
    parts += [f"{counts[s]} {s}, to follow later" for s in (*AWAY, "queued") if counts[s]]
    return "; ".join(parts)


def _why_empty(connection: sa.Connection, rollout: Rollout) -> str:
    if rollout.kind in REMOVALS:
        return "it was not installed there"
    groups = catalog.record(connection, str(rollout.service)).groups
    rules = (str(group.rule) for name, group in groups.items() if name in rollout.plan.stages)
    return f"no cluster is selected by {' or '.join(rules)}; one that joins will get it"
