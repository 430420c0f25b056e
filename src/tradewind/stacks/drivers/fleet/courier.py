"""Taking a stack's errands to its clusters' agents, within its owners' rights."""

import time

import msgspec
import sqlalchemy as sa

from tradewind.delivery import tenancy
from tradewind.errors import Invalid, Unavailable, Unreached
from tradewind.fleet import clusters
from tradewind.fleet.clusters import Cluster
from tradewind.kube.objects import Json
from tradewind.protocol.errands import Errand, Finding, Verb
from tradewind.stacks.drivers.base import Task
from tradewind.stacks.drivers.fleet.manifests import Place, Unserved, secrets_in, stub
from tradewind.stacks.drivers.links import Link
from tradewind.stacks.tables import stacks
from tradewind.stacks.templates.masking import scrubbed
from tradewind.storage.retrying import persistently_read


def is_rolling_back(connection: sa.Connection, stack: str) -> bool:
    return bool(
        connection.scalar(sa.select(stacks.c.state).filter_by(name=stack)) == "rolling_back"
    )


class Courier:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._is_namespaced: dict[tuple[str, str, str], bool] = {}

    async def locate(self, task: Task, place: Place) -> Place:
        """Without its namespace, if its kind has none."""
        if (kind := (place.cluster, *place.ref[:2])) not in self._is_namespaced:
            found = await self.send("scope", task, place)
            if found.is_namespaced is None:
                raise Unserved(found.message)
            self._is_namespaced[kind] = found.is_namespaced
        return place if self._is_namespaced[kind] else place.within("")

    async def require_open(self, place: Place) -> None:
        """Refuses a change during a freeze, or where it would need approval."""

        def check(connection: sa.Connection) -> None:
            if not is_rolling_back(connection, self._link.stack):
                cluster = clusters.find(connection, place.cluster)
                tenancy.require_open(connection, self._link.caller, cluster, time.time())

        await persistently_read(self._link.host.database, check)

    async def send(
        self,
        verb: Verb,
        task: Task,
        place: Place,
        item: Json | None = None,
        *,
        uid: str = "",
        makes_namespace: bool = False,
    ) -> Finding:
        link = self._link
        cluster = await persistently_read(link.host.database, self._admit, verb, place)
        if not cluster.online:
            raise Unreached(f"the cluster {cluster.name} is offline")
        errand = Errand(
            verb,
            item or stub(place.ref),
            link.stack,
            task.mark,
            uid,
            is_confined=not link.caller.admin,
            makes_namespace=makes_namespace,
        )
        try:
            answer = await link.host.ask_agent(
                cluster, "errand", "", None, msgspec.structs.asdict(errand)
            )
        except Invalid as error:
            if verb in ("scope", "look"):
                raise
            raise Unavailable(str(error)) from None  # a fault in the agent, which may have acted
        found = msgspec.convert(answer, Finding, from_attributes=True)
        message = scrubbed(found.message, secrets_in(item, found.live))
        if found.state in ("unavailable", "refused"):
            raise (Invalid if found.state == "refused" else Unavailable)(message)
        return msgspec.structs.replace(found, message=message)

    def _admit(self, connection: sa.Connection, verb: Verb, place: Place) -> Cluster:
        cluster, caller = clusters.find(connection, place.cluster), self._link.caller
        if verb == "scope":
            tenancy.require_cluster(connection, caller, cluster)
        else:
            tenancy.require_place(connection, caller, cluster, place.ref)
        return cluster
