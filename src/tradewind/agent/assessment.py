"""How healthy a service's objects are, taken together."""

import time
from contextlib import suppress

from tradewind.agent.context import Context
from tradewind.agent.installation import Installation
from tradewind.errors import TradewindError
from tradewind.kube import pods
from tradewind.kube.health import HEALTHY, Verdict
from tradewind.kube.masking import Masker
from tradewind.kube.objects import Ref
from tradewind.render.objects import masker_of

DIAGNOSED_AT_MOST = 20
FIRST_DIAGNOSIS_SECONDS = 0.5


class Assessment:
    """Status comes from the watches. Pods are only read, now and then, while something is wrong."""

    def __init__(self, context: Context, installation: Installation) -> None:
        self.look_again_at: float | None = None
        self._context = context
        self._installation = installation
        self._unwell_since = 0.0
        self._last_message = "", ""
        self._problems: dict[Ref, pods.Problem] = {}

    def unwell(self) -> dict[Ref, Verdict] | None:
        """The objects that are not healthy, or None until all have been seen."""
        found = {}
        for key, entry in self._installation.record.entries.items():
            seen = self._installation.seen.get(key)
            if blind := self._context.observer.blind.get(entry.ref[:2]):
                verdict = Verdict("progressing", blind)
            elif seen is None:
                if entry.uid:
                    return None
                continue
            else:
                verdict = (entry.outcome or HEALTHY) if seen.gone else seen.verdict
            if verdict.state != "healthy":
                found[entry.ref] = verdict
        return found

    async def verdict(self) -> Verdict | None:
        if not (unwell := self.unwell()):
            self.reset()
            return None if unwell is None else HEALTHY
        now = time.monotonic()
        has_failed = any(verdict.state == "failed" for verdict in unwell.values())
        if self.look_again_at is None:
            self._unwell_since, self.look_again_at = now, now + FIRST_DIAGNOSIS_SECONDS
        if now >= self.look_again_at or (has_failed and not self._problems):
            self.look_again_at = now + min(
                FIRST_DIAGNOSIS_SECONDS + (now - self._unwell_since) / 10, 10
            )
            with suppress(TradewindError):  # the verdict stands without its reason
                self._problems = await self._masked(await self.diagnose(list(unwell)))

        def explained(ref: Ref) -> Verdict:
            state, message = unwell[ref]
            if problem := self._problems.get(ref):
                state, message = "failed" if problem.is_final else state, problem.message
            return Verdict(state, f"{ref}: {message}")

        worst = max(
            unwell, key=lambda ref: (explained(ref).state == "failed", ref in self._problems)
        )
        state, message = explained(worst)
        message = await self._without_secrets(message)
        return Verdict(
            state, message + (f" (and {len(unwell) - 1} more)" if len(unwell) > 1 else "")
        )

    def reset(self) -> None:
        self.look_again_at, self._problems = None, {}

    async def diagnose(self, refs: list[Ref]) -> dict[Ref, pods.Problem]:
        cluster, problems = self._context.cluster, {}
        for ref in [ref for ref in refs if ref.group_kind in pods.RUNS_PODS][:DIAGNOSED_AT_MOST]:
            if (live := await cluster.get(ref)) and (problem := await pods.diagnose(cluster, live)):
                problems[ref] = problem
        return problems

    async def _without_secrets(self, message: str) -> str:
        """A controller's condition can quote whatever field a sealed secret went into."""
        assignment = self._installation.record.assignment
        if not (assignment and assignment.inputs.secrets):
            return message
        if self._last_message[0] != message:
            self._last_message = message, (await secrets_of(self._installation)).text(message)
        return self._last_message[1]

    async def _masked(self, problems: dict[Ref, pods.Problem]) -> dict[Ref, pods.Problem]:
        """A container's last words can quote its environment."""
        if not problems or problems == self._problems:
            return problems
        masker = await secrets_of(self._installation)
        return {ref: p._replace(message=masker.text(p.message)) for ref, p in problems.items()}


async def secrets_of(installation: Installation) -> Masker:
    return masker_of(*await installation.file.load_all())
