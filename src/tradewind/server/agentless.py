"""Clusters without an agent: the server runs the reconciler for them, over a kubeconfig."""

import asyncio
import logging
from collections.abc import AsyncIterator, Hashable
from contextlib import suppress
from typing import Any

import msgspec

from tradewind.agent.parcels import KeyPair
from tradewind.agent.patience import until_available
from tradewind.agent.reconciler import Reconciler
from tradewind.agent.turns import Turns
from tradewind.errors import TradewindError
from tradewind.fleet import joining
from tradewind.fleet.clusters import AccessChanged
from tradewind.kube import client
from tradewind.kube.config import Access
from tradewind.programs import program
from tradewind.render import helm
from tradewind.server.hub import Hub
from tradewind.server.retrying import persistently_read
from tradewind.storage.database import Database
from tradewind.storage.keys import ServerKey

log = logging.getLogger(__name__)
PROBE_SECONDS = 5
# For all the clusters together, which bounds the memory that charts can take from the server.
RENDERS_AT_ONCE = 4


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
    def __init__(self, database: Database, hub: Hub, key: ServerKey) -> None:
        self._database = database
        self._hub = hub
        self._key = key
        # Their parcels never leave this process, so they share one pair, which need not last.
        self._keys = KeyPair.generate()
        self._renders = Turns(at_once=RENDERS_AT_ONCE, seconds=helm.TIMEOUT_SECONDS)
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self._changed: asyncio.Queue[set[int] | None] = asyncio.Queue()

    def hear(self, signals: set[Hashable]) -> None:
        if ids := {signal.cluster_id for signal in signals if isinstance(signal, AccessChanged)}:
            self._changed.put_nowait(ids)

    async def run(self) -> None:
        ids: set[int] | None = None
        async with asyncio.TaskGroup() as tasks:
            while True:
                for old in filter(None, [self._tasks.pop(key, None) for key in ids or ()]):
                    old.cancel()
                    await asyncio.wait([old])
                found = await persistently_read(self._database, joining.kubeconfigs, ids)
                for key, (name, sealed) in found.items():
                    self._tasks[key] = tasks.create_task(self._keep_running(key, name, sealed))
                ids = await self._changed.get()

    async def _keep_running(self, cluster_id: int, name: str, sealed: bytes) -> None:
        while True:
            try:
                await self._run(cluster_id, f"cluster {name}", sealed)
            except* TradewindError as errors:
                log.error("cluster %s: %s", name, errors.exceptions[0])
            except* Exception:  # one cluster's trouble must not stop the server
                log.exception("cluster %s: unexpected error", name)
            await asyncio.sleep(PROBE_SECONDS)

    async def _run(self, cluster_id: int, subject: str, sealed: bytes) -> None:
        access = msgspec.json.decode(self._key.decrypt(sealed), type=Access)
        await asyncio.to_thread(program, "helm")  # a first download must not stall the server
        async with client.connect(lambda: access) as api, asyncio.TaskGroup() as tasks:
            reconciler = Reconciler(api, tasks, self._keys, jailed_renders=self._renders)
            await until_available(reconciler.resume, subject)
            while True:
                down, up = asyncio.Queue[Any](), asyncio.Queue[Any]()
                async with asyncio.TaskGroup() as link:
                    link.create_task(
                        self._hub.serve(cluster_id, _End(up, down), self._keys.public, lambda: True)
                    )
                    link.create_task(reconciler.serve(_End(down, up)))
                    await _until_unreachable(api)
                    await _End(up, down).close(0, "")
                await until_available(api.cluster_uid, subject)


async def _until_unreachable(api: client.Client) -> None:
    with suppress(TradewindError):
        while True:
            await asyncio.sleep(PROBE_SECONDS)
            await api.cluster_uid()
