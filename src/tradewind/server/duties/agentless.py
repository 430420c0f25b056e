"""Clusters without an agent: the server runs the reconciler for them, over a kubeconfig."""

import asyncio
import logging
from collections.abc import AsyncIterator, Hashable
from contextlib import suppress
from typing import Any

import msgspec
import sqlalchemy as sa

from tradewind import __version__
from tradewind.agent.parcels import KeyPair
from tradewind.agent.patience import until_available
from tradewind.agent.reconciler import Reconciler
from tradewind.agent.turns import Turns
from tradewind.errors import TradewindError
from tradewind.fleet import joining
from tradewind.fleet.clusters import AccessChanged
from tradewind.fleet.joining import Admitted
from tradewind.kube import client
from tradewind.kube.config import Access
from tradewind.programs import program
from tradewind.render import helm
from tradewind.server.agents.session import Agent
from tradewind.server.context import Server
from tradewind.storage.retrying import persistently_read

log = logging.getLogger(__name__)
PROBE_SECONDS = 5
# For all the clusters together, which bounds the memory that charts can take from the server.
RENDERS_AT_ONCE = 4
_INSTANCE = "agentless"


class _End:
    """One end of a connection inside this process."""

    def __init__(self, inbox: asyncio.Queue[Any], outbox: asyncio.Queue[Any]) -> None:
        self._inbox, self._outbox = inbox, outbox

    async def __aiter__(self) -> AsyncIterator[Any]:
        while (message := await self._inbox.get()) is not None:
            yield message

    async def send(self, message: Any) -> None:
        self._outbox.put_nowait(message)

    async def close(self, code: int, reason: str) -> None:
        self._inbox.put_nowait(None)
        self._outbox.put_nowait(None)


class Agentless:
    name = "agentless"

    def __init__(self, server: Server) -> None:
        self._server = server
        # Their parcels never leave this process, so they share one pair, which need not last.
        self._keys = KeyPair.generate()
        self._renders = Turns(at_once=RENDERS_AT_ONCE, seconds=helm.TIMEOUT_SECONDS)

    def subjects(self, connection: sa.Connection) -> list[str]:
        return list(map(str, joining.agentless(connection)))

    def hear(self, signal: Hashable) -> str | None:
        return str(signal.cluster_id) if isinstance(signal, AccessChanged) else None

    async def perform(self, subject: str) -> None:
        cluster_id = int(subject)
        while found := await persistently_read(
            self._server.database, joining.kubeconfig, cluster_id
        ):
            name, sealed = found
            try:
                await self._run(cluster_id, f"cluster {name}", sealed)
            except* TradewindError as errors:
                log.error("cluster %s: %s", name, errors.exceptions[0])
            except* Exception:  # one cluster's trouble must not stop the server
                log.exception("cluster %s: unexpected error", name)
            await asyncio.sleep(PROBE_SECONDS)

    async def _run(self, cluster_id: int, subject: str, sealed: bytes) -> None:
        access = msgspec.json.decode(self._server.key.decrypt(sealed), type=Access)
        agent = Agent(Admitted(cluster_id, self._keys.public, None), _INSTANCE, __version__)
        await asyncio.to_thread(program, "helm")  # a first download must not stall the server
        async with client.connect(lambda: access) as api, asyncio.TaskGroup() as tasks:
            reconciler = Reconciler(api, tasks, self._keys, jailed_renders=self._renders)
            await until_available(reconciler.resume, subject)
            while True:
                down, up = asyncio.Queue[Any](), asyncio.Queue[Any]()
                async with asyncio.TaskGroup() as link:
                    served = link.create_task(self._server.hub.serve(agent, _End(up, down)))
                    link.create_task(reconciler.serve(_End(down, up)))
                    await _until_unreachable(api, served)
                    await _End(up, down).close(0, "")
                await until_available(api.cluster_uid, subject)


async def _until_unreachable(api: client.Client, served: asyncio.Task[None]) -> None:
    """Or until the hub has ended the connection."""
    with suppress(TradewindError):
        while True:
            await asyncio.sleep(PROBE_SECONDS)
            if served.done():
                return
            await api.cluster_uid()
