"""A `Tradewind::Deployment`'s rollouts. Each is found again by its reason, so none starts twice."""

import time
from typing import Any

import msgspec
import sqlalchemy as sa

from tradewind.delivery import catalog, commands, freezes, grants, placements, steering
from tradewind.delivery.commands import Change, Deploy
from tradewind.delivery.scope import Scope, members
from tradewind.delivery.tables import IS_OPEN, OPEN, rollouts, targets
from tradewind.errors import Conflict, Invalid
from tradewind.fleet import clusters
from tradewind.stacks.drivers.base import Task
from tradewind.stacks.drivers.fleet.courier import is_rolling_back
from tradewind.stacks.drivers.fleet.footholds import Foothold, Survey, survey, version_of
from tradewind.stacks.drivers.fleet.polling import NotYet, until_ready
from tradewind.stacks.drivers.links import Link
from tradewind.storage.database import Transaction
from tradewind.storage.retrying import persistently_read, persistently_write

_NOWHERE = Survey({}, {}, {}, set())


class Shipper:
    """`held` is a `Foothold`, as it is stored."""

    def __init__(self, link: Link, task: Task, service: str, scope: dict[str, Any]) -> None:
        self._link, self._task, self._service = link, task, service
        self._database, self._caller, self._scope = link.host.database, link.caller, Scope(**scope)
        self._reason = f"stack resource {task.mark}"
        self._ours = (rollouts.c.service == service) & (rollouts.c.actor == link.caller.name)
        self._ours &= rollouts.c.reason.startswith(self._reason)

    async def exists(self) -> bool:
        return bool(await persistently_read(self._database, catalog.record_if_any, self._service))

    async def survey(self) -> Survey:
        return await persistently_read(self._database, survey, self._service, self._scope)

    async def extend(self, held: Any) -> Any:
        return msgspec.to_builtins(_foothold(held).extended(await self.survey()))

    async def check(self, version: str | None) -> None:
        """Refuses in the plan what the deploy would. None is a version that is not known yet."""

        def check(connection: sa.Connection) -> None:
            record = catalog.record(connection, self._service)
            if len(record.groups) > 1 and not (self._scope.groups or self._scope.clusters):
                names = ", ".join(record.groups)
                raise Invalid(f"{record.name} has the groups {names}; choose with Groups")
            chosen = members(connection, record, self._scope)
            commands.authorize(self._caller, record, chosen)
            grants.refuse_if_ungranted(connection, record.name)
            if version:
                catalog.version(connection, record.name, version)
            labels = [cluster.labels for found in chosen.values() for cluster in found]
            holds = freezes.covering(freezes.in_force(connection, time.time(), record.name), labels)
            if holds:
                raise Conflict(f"{record.name} is held by {holds[0]}")

        await persistently_read(self._database, check)

    async def deploy(self, version: str, scope: Scope | None = None) -> int:
        asked = Deploy(version=version, **dict(scope or self._scope))
        reason = f"{self._reason}, {self._task.name} at {version}, {self._task.since:.3f}"

        def start(transaction: Transaction) -> int:
            earlier = sa.select(rollouts.c.id).where(self._ours, rollouts.c.reason == reason)
            return transaction.connection.scalar(earlier) or commands.deploy(
                transaction, self._service, asked, self._caller, reason=reason
            )

        await self._follow(rollout := await persistently_write(self._database, start))
        return rollout

    async def trim(self, held: Any) -> Any:
        """Removes the service from what has left the scope."""
        kept = await self.survey()
        await self._withdraw(foothold := _foothold(held), kept)
        current = await persistently_read(self._database, placements.of_service, self._service)
        return msgspec.to_builtins(foothold.within(kept, current))

    async def remove(self, held: Any, former_version: str | None) -> None:
        """A stack that rolls back also gives those who had the service their version again."""
        await persistently_write(self._database, self._stop)
        await self._withdraw(_foothold(held), _NOWHERE)
        if former_version and (
            scope := await persistently_read(self._database, self._moved, former_version)
        ):
            await self.deploy(former_version, scope)

    def _stop(self, transaction: Transaction) -> None:
        going = IS_OPEN & (rollouts.c.kind == "deploy") & (rollouts.c.phase == "going")
        found = transaction.connection.scalars(sa.select(rollouts.c.id).where(self._ours, going))
        for rollout in found.all():
            steering.abort(transaction, rollout, self._caller, roll_back=False)

    def _moved(self, connection: sa.Connection, version: str) -> Scope | None:
        has_deployed = connection.scalar(sa.select(rollouts.c.id).where(self._ours).limit(1))
        if not (has_deployed and is_rolling_back(connection, self._link.stack)):
            return None
        now = survey(connection, self._service, self._scope)
        if now.versions <= {None, version}:
            return None
        if now.defaults and all(now.defaults.values()):
            return self._scope
        ids = {id for id, one in now.clusters.items() if one not in (None, version)} - now.pinned
        return Scope(clusters=names) if (names := _names(connection, ids)) else None

    async def _withdraw(self, foothold: Foothold, kept: Survey) -> None:
        # One may be under way. Then one for each group, and one for single clusters.
        for _ in range(len(foothold.groups) + 3):
            rollout = await persistently_write(self._database, self._removal, foothold, kept)
            if not rollout:
                return
            await self._follow(rollout)
        raise Conflict(f"some clusters still have it; see `tradewind status {self._service}`")

    def _removal(self, transaction: Transaction, foothold: Foothold, kept: Survey) -> int | None:
        """The next that has to end."""
        connection, service = transaction.connection, self._service
        ours = sa.select(rollouts.c.id).where(self._ours, IS_OPEN, rollouts.c.kind == "remove")
        if under_way := connection.scalar(ours.limit(1)):
            return int(under_way)
        current, shared = placements.of_service(connection, service), self._shared(connection)
        ids = {id for id, one in current.items() if foothold.has(one) and _is_left(one)}
        ids -= shared | kept.clusters.keys()
        asked = Change(clusters=_names(connection, ids))
        for group in sorted(foothold.groups.keys() - kept.defaults.keys()):
            inside = {
                id for id, one in current.items() if one.group_name == group and _is_left(one)
            }
            if inside & shared or not catalog.default(connection, service, group):
                continue
            if inside <= ids:
                asked = Change(groups=[group])
                break
            # Others stay in it, but whoever joins it gets the service no more.
            commands.authorize(self._caller, catalog.record(connection, service), [group])
            catalog.set_defaults(transaction, service, group, [])
        if not (asked.groups or asked.clusters):
            return None
        asked.reason = f"{self._reason}, {self._task.name}"
        return commands.remove(transaction, service, asked, self._caller)

    def _shared(self, connection: sa.Connection) -> set[int]:
        """The clusters to which another resource has deployed it since this one did."""
        last = sa.select(sa.func.max(rollouts.c.id)).where(self._ours, rollouts.c.kind == "deploy")
        later = (
            sa.select(rollouts.c.id)
            .filter_by(service=self._service, kind="deploy", state="succeeded")
            .where(rollouts.c.actor.startswith("stack:"))
            .where(rollouts.c.id > (connection.scalar(last) or 0))
        )
        query = sa.select(targets.c.cluster_id).where(targets.c.rollout_id.in_(later))
        return set(connection.scalars(query))

    async def _follow(self, rollout: int) -> None:
        query = sa.select(*rollouts.c["state", "message"]).filter_by(id=rollout)

        async def probe() -> None:
            state, message = await persistently_read(
                self._database, lambda connection: connection.execute(query).one()
            )
            news = ": ".join(filter(None, [f"rollout {rollout} is {state}", message]))
            if state != "succeeded":
                raise (NotYet if state in OPEN else Conflict)(news)

        await until_ready(self._task, probe)


def _is_left(placement: placements.Placement) -> bool:
    """Also one whose removal has failed."""
    return version_of(placement) is not None or (placement.state == "failed" and not placement.owed)


def _foothold(held: Any) -> Foothold:
    return msgspec.convert(held or {}, Foothold)


def _names(connection: sa.Connection, ids: set[int]) -> list[str]:
    return [cluster.name for cluster in clusters.active(connection) if cluster.id in ids]
