"""Running a rollout's check as a Job. Asking again with the same name only looks at it."""

import asyncio
import time

from tradewind.agent.assessment import secrets_of
from tradewind.agent.context import Context
from tradewind.agent.installation import Installation
from tradewind.kube import health, pods
from tradewind.kube.delete import delete
from tradewind.kube.objects import Json, Ref
from tradewind.protocol.messages import Policy

# The server asks again after this, so a Job may run for longer than it waits for an answer.
PATIENCE_SECONDS = 30


async def run(context: Context, installation: Installation, policy: Policy, job: Json) -> list[str]:
    """The outcome, which may be `running`, and its cause."""
    ref = Ref("batch/v1", "Job", policy.namespace, job["metadata"]["name"])
    started = time.monotonic()
    confined = await context.confinement.enter(policy)
    await confined.client.create(await confined.collection(*ref[:3]), job)
    while (waited := time.monotonic() - started) < PATIENCE_SECONDS:
        if not (live := await context.cluster.get(ref)):
            return ["inconclusive", f"{ref} was deleted before it finished"]
        if (verdict := health.judge(live)).state == "healthy":
            return ["passed", ""]
        has_failed = verdict.state == "failed"
        problem = await pods.diagnose(context.cluster, live) if has_failed or waited > 1 else None
        never_ran = problem and not problem.crashed and (problem.is_final or not problem.pod)
        if has_failed or (never_ran and problem and problem.is_final):
            cause = problem.message if problem else verdict.message
            cause = (await secrets_of(installation)).text(f"{ref}: {cause}")
            if not never_ran:
                return ["failed", cause]
            await delete(confined, ref)  # a Job that cannot start says nothing about the version
            return ["inconclusive", cause]
        await asyncio.sleep(min(0.05 + waited / 10, 2))
    return ["running", ""]
