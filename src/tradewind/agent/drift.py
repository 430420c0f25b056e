"""Putting back what someone else changed or deleted."""

import time
from collections import deque

from tradewind.agent.context import Context
from tradewind.agent.installation import SUSPEND, Installation
from tradewind.agent.records import Entry
from tradewind.errors import TradewindError
from tradewind.kube import crds
from tradewind.kube.apply import Applier
from tradewind.kube.diff import content
from tradewind.kube.errors import Rejected
from tradewind.kube.objects import Json, Key, Ref, is_crd, is_set
from tradewind.kube.ownership import fingerprint, last_editor
from tradewind.kube.stages import each, in_stages
from tradewind.protocol.messages import Repair
from tradewind.render.objects import masker_of

# More repairs of one object than this is a fight with a controller, which nobody wins.
REPAIRS_A_MINUTE = 10
REPAIRS_REMEMBERED = 20
RETRY_SECONDS = 2


class Drift:
    def __init__(self, context: Context, installation: Installation) -> None:
        # What still differs, and why it was not repaired.
        self.unrepaired: dict[Key, str] = {}
        self.retry_at: float | None = None
        self._context = context
        self._installation = installation
        self._repaired: dict[Key, deque[float]] = {}
        self._examined: dict[Key, str] = {}

    async def repair(self) -> None:
        installation = self._installation
        suspects = {k: e for k, e in installation.record.entries.items() if self._differs(k, e)}
        self.unrepaired = {k: why for k, why in self.unrepaired.items() if k in suspects}
        self._examined = {k: seen for k, seen in self._examined.items() if k in suspects}
        if self.retry_at and time.monotonic() >= self.retry_at:
            self.retry_at = None
            self._examined.clear()
        due = [
            e for k, e in suspects.items() if self._examined.get(k) != installation.seen[k].version
        ]
        if due:
            self._examined |= {e.ref.key: installation.seen[e.ref.key].version for e in due}
            async with self._context.repairs.take():
                await self._repair_all(due)

    def _differs(self, key: Key, entry: Entry) -> bool:
        seen = self._installation.seen.get(key)
        if not (seen and entry.uid) or (seen.gone and entry.outcome):  # a Job runs only once
            return False
        # An object that was made again from a copy has no fields of ours.
        return seen.gone or seen.fingerprint != entry.fingerprint or not seen.fingerprint

    async def _repair_all(self, entries: list[Entry]) -> None:
        installation = self._installation
        try:
            current = await installation.file.load(installation.record.current)
            objects = current.objects
            applier = await self._context.applier(
                installation.service, installation.policy, objects
            )
        except TradewindError as error:
            for entry in entries:
                self._try_later(entry.ref, f"{entry.ref}: cannot be repaired: {error}")
            return
        desired = {Ref.of(item).key: item for item in objects}

        async def repair(entry: Entry) -> None:
            try:
                await self._repair(applier, entry, desired[entry.ref.key])
            except TradewindError as error:
                if isinstance(error, Rejected) and error.code in (403, 404):
                    self._context.confinement.recheck()
                self._try_later(entry.ref, masker_of(current).text(f"cannot repair {error}"))

        for stage in in_stages((e for e in entries if e.ref.key in desired), lambda e: e.ref):
            await each(stage, repair)

    async def _repair(self, applier: Applier, entry: Entry, item: Json) -> None:
        installation, ref = self._installation, entry.ref
        self.unrepaired.pop(ref.key, None)
        live = await self._context.cluster.get(ref)
        if live and await self._is_in_order(applier, item, live):
            return installation.applied(live)
        editor = live and last_editor(live, installation.manager)
        cause = "deleted" if not live else f"changed by {editor}" if editor else "changed"
        if is_set(live, SUSPEND) if live else installation.seen[ref.key].suspended:
            if not live or content(await applier.dry_run(item)) != content(live):
                self.unrepaired[ref.key] = f"{ref}: {cause}; not repaired, as {SUSPEND} is set"
        elif live and live["metadata"].get("deletionTimestamp"):
            self._try_later(ref, f"{ref}: being deleted")
        elif live and is_crd(item) and crds.drops_fields(live, item):
            self.unrepaired[ref.key] = f"{ref}: {cause}; not repaired, as that would drop fields"
        elif self._is_fight(ref.key):
            hint = "if that is right, list the field in `ignoreFields`"
            self._try_later(ref, f"{ref}: {cause} again and again; {hint}")
        else:
            installation.applied(await applier.apply(item))
            if is_crd(item):
                await crds.wait_established(self._context.cluster, item)
            after = live and await self._context.cluster.get(ref)
            if not (live and after and content(live) == content(after)):
                self._note_repair(ref, cause)
        return None

    async def _is_in_order(self, applier: Applier, item: Json, live: Json) -> bool:
        """Whether all that changed were fields that we leave to others."""
        manager = self._installation.manager
        settled = await applier.settled(item, live)
        return (
            settled is not None
            and content(settled) == content(live)
            and fingerprint(settled, manager) == fingerprint(live, manager)
        )

    def _is_fight(self, key: Key) -> bool:
        now = time.monotonic()
        self._repaired = {k: times for k, times in self._repaired.items() if now - times[-1] < 60}
        times = self._repaired.setdefault(key, deque(maxlen=REPAIRS_A_MINUTE))
        if len(times) == REPAIRS_A_MINUTE and now - times[0] < 60:
            return True
        times.append(now)
        return False

    def _try_later(self, ref: Ref, why: str) -> None:
        self.unrepaired[ref.key] = why
        self.retry_at = time.monotonic() + RETRY_SECONDS

    def _note_repair(self, ref: Ref, cause: str) -> None:
        file = self._installation.file
        repairs = [*file.record.repairs, Repair(time.time(), str(ref), cause)]
        file.record.repairs, file.unsaved = repairs[-REPAIRS_REMEMBERED:], True
