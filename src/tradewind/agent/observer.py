"""One watch per kind in use, shared by all services, and the index of who holds which object."""

import asyncio
import logging
import random
import time

from tradewind.agent.installation import Installation
from tradewind.agent.turns import Turns
from tradewind.errors import Conflict, TradewindError
from tradewind.kube import health, watch
from tradewind.kube.cluster import Cluster
from tradewind.kube.errors import Rejected, UnknownKind
from tradewind.kube.objects import NAMESPACE, Json, Key, Ref
from tradewind.kube.ownership import LABEL

log = logging.getLogger(__name__)
Kind = tuple[str, str]  # API version and kind
FAILURES_TO_REPORT = 5
# Short enough that drift is still repaired within five seconds.
LATEST_START_SECONDS = 3.5


class Observer:
    def __init__(self, cluster: Cluster, tasks: asyncio.TaskGroup, deploys: Turns) -> None:
        # Why we cannot see a kind, once that has gone on for a while.
        self.blind: dict[Kind, str] = {}
        self._cluster = cluster
        self._tasks = tasks
        self._deploys = deploys
        self._holders: dict[Key, tuple[Installation, ...]] = {}
        self._tracked: dict[Installation, list[Key]] = {}
        self._users: dict[Kind, set[Installation]] = {}
        self._watches: dict[Kind, asyncio.Task[None]] = {}

    def other_holder(self, ref: Ref, service: str) -> str | None:
        holders = () if ref.group_kind == NAMESPACE else self._holders.get(ref.key, ())
        return next((holder.service for holder in holders if holder.service != service), None)

    def check_free(self, ref: Ref, service: str) -> None:
        if holder := self.other_holder(ref, service):
            raise Conflict(f"{ref}: it belongs to the service {holder}")

    def track(self, installation: Installation) -> None:
        """Call it whenever the record's entries have changed."""
        entries = installation.record.entries
        for key in self._tracked.pop(installation, []):
            if others := tuple(h for h in self._holders.pop(key) if h is not installation):
                self._holders[key] = others
            if key not in entries:
                installation.seen.pop(key, None)
        for key in entries:
            self._holders[key] = (*self._holders.get(key, ()), installation)
        if entries:
            self._tracked[installation] = list(entries)

        kinds = {entry.ref[:2] for entry in entries.values() if entry.uid}
        for kind in kinds | self._users.keys():
            users = self._users.setdefault(kind, set())
            (users.add if kind in kinds else users.discard)(installation)
            if not users:
                del self._users[kind]
                self._watches.pop(kind).cancel()
                self.blind.pop(kind, None)
            elif kind not in self._watches:
                self._watches[kind] = self._tasks.create_task(self._watch(kind))

    async def _watch(self, kind: Kind) -> None:
        metadata_only = not health.has_status(Ref(*kind, "", ""))
        # No health waits on these kinds, and one list after a burst costs less than its events.
        latest = time.monotonic() + LATEST_START_SECONDS
        while metadata_only and self._deploys.is_busy and time.monotonic() < latest:
            await asyncio.sleep(0.1)
        failures = 0
        while True:
            try:
                path = await self._cluster.collection(*kind)
                events = watch.follow(
                    self._cluster.client, path, LABEL, metadata_only=metadata_only
                )
                async for event in events:
                    if isinstance(event, watch.Listed):
                        failures = 0
                        self._listed(kind, event)
                    else:
                        self._changed(kind, event.item, gone=event.deleted)
            except Exception as error:  # trouble with one kind must not stop the agent
                if not isinstance(error, TradewindError):
                    log.exception("unexpected error in the watch of %s", kind[1])
                failures += 1
                if isinstance(error, UnknownKind) or (
                    isinstance(error, Rejected) and error.code == 404
                ):
                    self._cluster.discovery.forget(kind[0])
                if failures == FAILURES_TO_REPORT:
                    log.warning("cannot watch %s: %s", kind[1], error)
                    self.blind[kind] = f"cannot watch {kind[1]}: {error}"
                    for user in self._users[kind]:
                        user.changed.set()
            await asyncio.sleep(min(0.1 * 2 ** min(failures, 6), 3) * random.uniform(0.5, 1))

    def _changed(self, kind: Kind, item: Json, *, gone: bool) -> None:
        item["apiVersion"], item["kind"] = kind
        ref = Ref.of(item)
        for holder in self._holders.get(ref.key, ()):
            entry = holder.record.entries.get(ref.key)
            if entry and entry.ref == ref:  # another version of the API has a watch of its own
                holder.observe(item, gone=gone)

    def _listed(self, kind: Kind, listed: watch.Listed) -> None:
        was_blind = self.blind.pop(kind, None)
        for user in self._users[kind]:
            for entry in user.record.entries.values():
                if entry.uid and entry.ref[:2] == kind and entry.ref[2:] not in listed.names:
                    user.observe_absent(entry, listed.version)
            if was_blind:
                user.changed.set()
