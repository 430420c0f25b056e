"""Starting rollouts, and carrying out what `progress` decides."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from tradewind.delivery import catalog, membership, placements, progress
from tradewind.delivery.placements import Kind, Move, Placement
from tradewind.delivery.tables import rollouts, targets
from tradewind.delivery.targets import TICK, RolloutChanged
from tradewind.engine.ticks import Tick, wake_at
from tradewind.errors import Conflict
from tradewind.events.log import append, event
from tradewind.fleet.clusters import IS_ACTIVE, clusters
from tradewind.protocol.messages import REMOVALS
from tradewind.storage.database import Transaction


class Wave(NamedTuple):
    moves: list[Move]
    timeout: int
    # The groups that take the version as their default when this wave passes.
    default_for: tuple[str, ...] = ()


@dataclass
class Rollout:
    """A row of the `rollouts` table."""

    id: int
    service: str
    kind: Kind
    version: str | None
    waves: list[dict[str, Any]]
    wave: int
    wave_started_at: float | None
    state: str
    message: str
    revision: int
    actor: str
    created_at: float
    ended_at: float | None


_IS_THIS = targets.c.rollout_id == sa.bindparam("id")
_IN_WAVE = _IS_THIS & (targets.c.wave == sa.bindparam("wave"))
_BY_ID = sa.select(rollouts).where(rollouts.c.id == sa.bindparam("id"))
_RUNNING = sa.select(rollouts).where(
    rollouts.c.service == sa.bindparam("service"), rollouts.c.state == "running"
)
_INSERT = rollouts.insert().returning(*rollouts.c)
_COUNTS = sa.select(targets.c.state, sa.func.count()).where(_IN_WAVE).group_by(targets.c.state)
_TARGETS = (
    sa.select(targets, clusters.c.name, clusters.c.online)
    .join_from(targets, clusters)
    .where(_IN_WAVE, IS_ACTIVE)
    .order_by(clusters.c.name)
)


def start(
    transaction: Transaction,
    service: str,
    kind: Kind,
    waves: list[Wave],
    *,
    version: str | None = None,
    groups: Iterable[str] = (),
    actor: str,
) -> int:
    """Fixes the plan, and starts its first wave at once. `groups` are those it covers whole."""
    row = {
        "service": service,
        "kind": kind,
        "version": version,
        "waves": [{"timeout": wave.timeout, "default_for": wave.default_for} for wave in waves],
        "wave": 0,
        "state": "running",
        "message": "",
        "revision": 0,
        "actor": actor,
        "created_at": transaction.now,
    }
    older = [Rollout(*row) for row in transaction.execute(_RUNNING, {"service": service})]
    rollout = Rollout(*transaction.execute(_INSERT, row).one())
    planned = [
        {"rollout_id": rollout.id, "wave": number, "state": "queued", "message": ""}
        | {field: value for field, value in move._asdict().items() if field != "service"}
        for number, wave in enumerate(waves)
        for move in wave.moves
    ]
    transaction.upsert(targets, planned)
    append(transaction, _event(rollout, "started", clusters=len(planned)))
    for other in older:
        if _overlaps(transaction, other, {row["cluster_id"] for row in planned}, set(groups)):
            if kind == "restart" and other.kind != "restart":
                raise Conflict(f"rollout {other.id} of {service} is running; restart after it")
            _end(transaction, other, "superseded", f"rollout {rollout.id} took over")
            _save(transaction, other)
    _advance(transaction, rollout, 0)
    return rollout.id


def _overlaps(transaction: Transaction, other: Rollout, ids: set[Any], groups: set[str]) -> bool:
    """Only what the other has still to do counts: a deploy to dev leaves its prod wave alone."""
    if any(groups.intersection(wave["default_for"]) for wave in other.waves[other.wave :]):
        return True
    query = sa.select(targets.c.cluster_id).where(
        _IS_THIS, targets.c.wave >= other.wave, targets.c.state != "skipped"
    )
    return not ids.isdisjoint(transaction.connection.scalars(query, {"id": other.id}).all())


def tick(transaction: Transaction, rollout_id: int, *, server_up_since: float) -> None:
    rollout = Rollout(*transaction.execute(_BY_ID, {"id": rollout_id}).one())
    if rollout.state == "running":
        _advance(transaction, rollout, server_up_since)


def _advance(transaction: Transaction, rollout: Rollout, server_up_since: float) -> None:
    while rollout.state == "running":
        this_wave = {"id": rollout.id, "wave": rollout.wave}
        state = progress.WaveState(
            counts={row[0]: row[1] for row in transaction.execute(_COUNTS, this_wave)},
            started_at=rollout.wave_started_at,
            timeout=rollout.waves[rollout.wave]["timeout"],
            server_up_since=server_up_since,
        )
        match progress.next_step(state, transaction.now):
            case progress.Start():
                _start_wave(transaction, rollout)
            case progress.Pass():
                _pass_wave(transaction, rollout)
            case progress.Halt(timed_out):
                _halt(transaction, rollout, timed_out=timed_out)
            case progress.Wait(until):
                wake_at(transaction, Tick(TICK, rollout.id), until)
                break
    _save(transaction, rollout)


def _start_wave(transaction: Transaction, rollout: Rollout) -> None:
    planned = transaction.execute(_TARGETS, {"id": rollout.id, "wave": rollout.wave}).all()
    rows = [row for row in planned if row.state == "queued"]
    moves = [Move(rollout.service, r.cluster_id, r.group_name, r.version, r.inputs) for r in rows]
    placed = placements.place(transaction, rollout.kind, moves, rollout_id=rollout.id)
    transaction.upsert(
        targets,
        [
            {column.name: row._mapping[column] for column in targets.c}
            | {"state": _first_state(placement, row.online), "message": placement.message}
            for row, placement in zip(rows, placed, strict=True)
        ],
    )
    rollout.wave_started_at = transaction.now


def _first_state(placement: Placement, online: bool) -> str:
    if placement.state in progress.DONE:
        return placement.state
    return "suspended" if placement.suspended else placement.state if online else "offline"


def _pass_wave(transaction: Transaction, rollout: Rollout) -> None:
    service, version = rollout.service, str(rollout.version)
    for group in rollout.waves[rollout.wave]["default_for"]:
        history = catalog.defaults(transaction.connection, service).get(group, [])
        catalog.set_defaults(transaction, service, group, catalog.advanced(history, version))
        membership.catch_up(transaction, service, group, version, since=rollout.id)
    if rollout.wave + 1 < len(rollout.waves):
        rollout.wave, rollout.wave_started_at = rollout.wave + 1, None
        return
    query = sa.select(targets.c.state).where(_IS_THIS)
    counts = Counter(transaction.connection.scalars(query, {"id": rollout.id}))
    done = "removed" if rollout.kind in REMOVALS else "healthy"
    parts = [f"{sum(counts[state] for state in progress.DONE)} {done}"]
    parts += [
        f"{counts[state]} {state}, to follow later" for state in progress.HELD if counts[state]
    ]
    _end(
        transaction,
        rollout,
        "succeeded",
        "; ".join(parts) if counts else _why_empty(transaction, rollout),
    )


def _why_empty(transaction: Transaction, rollout: Rollout) -> str:
    if rollout.kind in REMOVALS:
        return "it was not installed there"
    groups = catalog.record(transaction.connection, rollout.service).groups
    selectors = (groups[name].clusters for wave in rollout.waves for name in wave["default_for"])
    return f"no cluster is selected by {' or '.join(selectors)}; one that joins will get it"


def _halt(transaction: Transaction, rollout: Rollout, *, timed_out: bool) -> None:
    rows = transaction.execute(_TARGETS, {"id": rollout.id, "wave": rollout.wave}).all()
    if timed_out:
        late = [r for r in rows if r.state in progress.UNDER_WAY]
        late = late or [r for r in rows if r.state in progress.HELD]
        causes = [
            f"{r.name}: timed out: {r.message or r.state if r.online else 'offline'}" for r in late
        ]
    else:
        causes = [f"{row.name}: {row.message}" for row in rows if row.state == "failed"]
    causes = causes or ["every cluster of the wave was relabelled or removed before it answered"]
    more = f" (and {len(causes) - 1} more)" if len(causes) > 1 else ""
    _end(transaction, rollout, "halted", causes[0] + more)


def _end(transaction: Transaction, rollout: Rollout, state: str, message: str) -> None:
    rollout.state, rollout.message, rollout.ended_at = state, message, transaction.now
    append(transaction, _event(rollout, state, message=message))


def _save(transaction: Transaction, rollout: Rollout) -> None:
    rollout.revision += 1
    transaction.upsert(rollouts, [asdict(rollout)])
    transaction.signals.add(RolloutChanged(rollout.id))


def _event(rollout: Rollout, what: str, **data: Any) -> dict[str, Any]:
    about: dict[str, Any] = {
        "rollout": rollout.id,
        "kind": rollout.kind,
        "version": rollout.version,
    }
    return event(f"rollout.{what}", actor=rollout.actor, service=rollout.service, **(about | data))
