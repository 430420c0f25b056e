"""A rollout's row, and the events that go with its changes."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

import sqlalchemy as sa

from tradewind.delivery.placements import Kind
from tradewind.delivery.rollouts import plan as plans
from tradewind.delivery.rollouts.plan import Plan, Stage
from tradewind.delivery.tables import IS_OPEN, OPEN, rollouts
from tradewind.engine.ticks import wake
from tradewind.errors import NotFound
from tradewind.events.log import append, event
from tradewind.storage.database import Transaction
from tradewind.storage.signals import Signal

TICK = "rollout"
Cause = Literal["command", "auto", "release", "config", "pin", "relabel", "unpin", "catch-up"]
DEPLOYS = ("deploy", "redeploy")
# These choose no version: they bring clusters to one that has been chosen before.
MOVES: tuple[Cause, ...] = ("relabel", "unpin", "catch-up")
# Only a release's parts are `queued` before their step, or `through` their waves before it passes.
Phase = Literal["queued", "going", "through", "passed", "undoing"]


class RolloutChanged(Signal, frozen=True):
    rollout_id: int


@dataclass(kw_only=True)
class Rollout:
    """A row of the `rollouts` table. A release is one too, with a wave for each step."""

    id: int = 0
    plan: Plan
    service: str | None
    kind: Kind | Literal["release"]
    # Or a release's name.
    version: str | None = None
    cause: Cause = "command"
    actor: str
    reason: str = ""
    skips_checks: bool = False
    # When each was overridden.
    overridden_freezes: dict[str, float] = field(default_factory=dict)
    release_id: int | None = None
    step: int = 0
    phase: Phase = "going"
    wave: int = 0
    is_approved: bool = False
    # Until then, the lists of approvers from which it has had one.
    approvals: list[list[str]] = field(default_factory=list)
    wave_started_at: float | None = None
    bake_until: float | None = None
    # Runs of checks from before this do not count.
    retried_at: float = 0
    # The stages whose result is final. Nothing in them is undone.
    closed: list[str] = field(default_factory=list)
    failure: str = ""
    state: str = "running"
    message: str = ""
    revision: int = 0
    created_at: float = 0
    ended_at: float | None = None

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_deploy(self) -> bool:
        return self.kind in DEPLOYS

    @property
    def is_only_watched(self) -> bool:
        return self.phase in ("through", "passed")

    @property
    def stage(self) -> Stage:
        return self.plan.stages[self.plan.waves[self.wave].stage]

    @property
    def open_stages(self) -> list[str]:
        return [name for name in self.plan.stages if name not in self.closed]

    @property
    def open_waves(self) -> list[int]:
        return [n for n, wave in enumerate(self.plan.waves) if wave.stage not in self.closed]

    @property
    def subject(self) -> str:
        return " ".join(filter(None, [self.kind, self.service, self.version]))

    def has_passed(self, stage: str) -> bool:
        if self.phase == "going" and not self.release_id:
            return self.plan.span(stage).stop <= self.wave
        return self.phase == "passed" and not self.failure

    def enter_wave(self, number: int) -> None:
        self.wave, self.is_approved, self.approvals = number, False, []
        self.wave_started_at = self.bake_until = None


_BY_ID = sa.select(rollouts).where(rollouts.c.id == sa.bindparam("id"))
_OPEN = sa.select(rollouts).where(rollouts.c.service == sa.bindparam("service"), IS_OPEN)
_INSERT = rollouts.insert().returning(rollouts.c.id)
_UPDATE = (
    rollouts.update()
    .where(rollouts.c.id == sa.bindparam("this"))
    .values(revision=rollouts.c.revision + 1)
)
_SAVED = [one.name for one in fields(Rollout) if one.name not in ("id", "plan", "revision")]


def _from_row(row: sa.Row[*tuple[Any, ...]]) -> Rollout:
    columns = row._asdict()
    return Rollout(plan=plans.parse(columns.pop("plan")), **columns)


def load(connection: sa.Connection, rollout_id: int) -> Rollout:
    if row := connection.execute(_BY_ID, {"id": rollout_id}).first():
        return _from_row(row)
    raise NotFound(f"no rollout {rollout_id}")


def open_for(connection: sa.Connection, service: str) -> list[Rollout]:
    return [_from_row(row) for row in connection.execute(_OPEN, {"service": service})]


def advancing_deploys(connection: sa.Connection, service: str) -> list[int]:
    """The open deploys that are not rolling back."""
    return [r.id for r in open_for(connection, service) if r.is_deploy and r.phase != "undoing"]


def of_release(connection: sa.Connection, release_id: int) -> list[Rollout]:
    query = sa.select(rollouts).where(rollouts.c.release_id == release_id).order_by(rollouts.c.id)
    return [_from_row(row) for row in connection.execute(query)]


def wake_all(transaction: Transaction) -> None:
    wake(transaction, TICK, transaction.connection.scalars(sa.select(rollouts.c.id).where(IS_OPEN)))


def insert(transaction: Transaction, rollout: Rollout, **about: Any) -> None:
    rollout.created_at = transaction.now
    row = _columns(rollout) | {"plan": rollout.plan.model_dump_json(), "revision": 0}
    rollout.id = transaction.execute(_INSERT, row).scalar_one()
    about |= {"cause": rollout.cause, "waves": len(rollout.plan.waves)}
    record(transaction, rollout, "started", actor=rollout.actor, **about)


def save(transaction: Transaction, rollout: Rollout) -> None:
    transaction.execute(_UPDATE, _columns(rollout) | {"this": rollout.id})
    transaction.signals.update(map(RolloutChanged, filter(None, [rollout.id, rollout.release_id])))


def _columns(rollout: Rollout) -> dict[str, Any]:
    return {name: getattr(rollout, name) for name in _SAVED}


def wake_release(transaction: Transaction, rollout: Rollout) -> None:
    wake(transaction, TICK, filter(None, [rollout.release_id]))


def record(
    transaction: Transaction, rollout: Rollout, what: str, *, actor: str = "server", **data: Any
) -> None:
    data |= {"rollout": rollout.id, "kind": rollout.kind, "version": rollout.version}
    data["subject"] = rollout.subject
    if rollout.kind == "release":
        parts = of_release(transaction.connection, rollout.id)
        data.setdefault("services", sorted({str(part.service) for part in parts}))
    append(transaction, event(f"rollout.{what}", actor=actor, service=rollout.service, **data))
