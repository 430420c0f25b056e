"""For those who run the server."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass

import sqlalchemy as sa
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric

from tradewind.delivery import recovery, status
from tradewind.engine import pause, replicas
from tradewind.errors import Unavailable
from tradewind.inventory.cloud import lags
from tradewind.inventory.freshness import Clock
from tradewind.server.context import Call, Paged, Server, Visit
from tradewind.server.rules import needs

probes = APIRouter(tags=["server"])
router = APIRouter(tags=["server"])
READY_SECONDS = 3


@probes.get("/healthz", **needs("anyone", "see that the server is up"))
async def health() -> dict[str, str]:
    return {"status": "ok"}


@probes.get("/readyz", **needs("anyone", "see that the server is ready"))
async def readiness(visit: Visit) -> dict[str, str]:
    server = visit.server
    if server.hub.is_stopping:
        raise Unavailable("the server is stopping")
    try:
        await asyncio.wait_for(server.read(server.key.public), READY_SECONDS)
    except TimeoutError:
        raise Unavailable("the server's database does not answer") from None
    if not server.database.is_in_touch:
        raise Unavailable("the server is out of touch with its database")
    return {"status": "ok"}


@probes.get("/metrics", response_class=Response, **needs("viewer", "read metrics"))
def read_metrics(call: Call) -> Response:
    with call.database.read() as connection:
        gauges = generate_latest(_Gauges(call.server, connection))
    return Response(generate_latest() + gauges, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class _Gauges:
    server: Server
    connection: sa.Connection

    def collect(self) -> Iterator[Metric]:
        hub, summary = self.server.hub, status.summary(self.connection)
        for name, meaning, value in [
            ("agents_connected", "Clusters connected to this replica.", len(hub.sessions)),
            ("clusters_to_tell", "Of those, how many wait to be told.", hub.teller.backlog),
            (
                "clusters_to_record",
                "Of those, how many have uncommitted news.",
                hub.recorder.backlog,
            ),
            ("surveys_to_file", "Of those, how many have inventory waiting.", hub.filer.backlog),
            ("replicas", "Replicas on this database.", len(replicas.list_all(self.connection))),
            ("paused", "1 while it is paused after a restore.", pause.is_on(self.connection)),
            ("services", "Services.", summary.services),
            (
                "stale_accounts",
                "Accounts that are read, and stale.",
                lags.count_stale(self.connection, Clock(time.time())),
            ),
        ]:
            yield GaugeMetricFamily(f"tradewind_{name}", meaning, value)
        for name in ("clusters", "placements", "open_rollouts"):
            meaning = f"The fleet's {name.replace('_', ' ')}, by state."
            family = GaugeMetricFamily(f"tradewind_{name}", meaning, labels=["state"])
            for state, count in getattr(summary, name).items():
                family.add_metric([state], count)
            yield family


@router.get("/replicas", **needs("viewer", "list replicas"))
def list_replicas(call: Call, page: Paged) -> list[replicas.ReplicaView]:
    with call.database.read() as connection:
        return replicas.list_all(connection, page)


@router.get("/recovery", **needs("viewer", "show what a restore has paused"))
def show_recovery(call: Call) -> recovery.Recovery:
    with call.database.read() as connection:
        return recovery.show(connection)


@router.get("/recovery/differences", **needs("viewer", "list differences from the backup"))
def list_differences(call: Call, page: Paged) -> list[recovery.Difference]:
    with call.database.read() as connection:
        return recovery.differences(connection, page)


@router.post("/recovery/decision", **needs("administrator", "end the pause after a restore"))
def decide(call: Call, body: recovery.Decision) -> recovery.Recovery:
    with call.write(even_if_paused=True) as transaction:
        return recovery.decide(transaction, body, actor=call.caller.name)
