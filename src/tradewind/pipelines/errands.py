"""Carrying out the conductor's errands, each of which comes back as a message or not at all."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from tradewind.errors import Invalid, TradewindError, Unavailable, Unreached
from tradewind.pipelines import inbox, plugins
from tradewind.pipelines.conducting.dispatching import ERRAND_SECONDS
from tradewind.pipelines.conducting.rounds import Errand
from tradewind.pipelines.inbox import Command, Message
from tradewind.pipelines.language import orders
from tradewind.pipelines.plugins import Job, JobSystem, Link, Report
from tradewind.pipelines.systems.delivery import Delivery
from tradewind.pipelines.systems.requests import Requests
from tradewind.pipelines.systems.stacks import Stacks
from tradewind.storage.database import Database
from tradewind.storage.keys import ServerKey

log = logging.getLogger(__name__)
# For each connection, so that one that hangs holds up no other.
AT_ONCE, QUEUE_SECONDS = 32, 5


class Errands:
    def __init__(
        self, database: Database, key: ServerKey, ask_agent: Callable[..., Awaitable[Any]]
    ) -> None:
        self._database, self._key, self._ask_agent = database, key, ask_agent
        self._places = defaultdict[tuple[str, bool], asyncio.Semaphore](
            lambda: asyncio.Semaphore(AT_ONCE)
        )

    async def run(self, errand: Errand, issued_at: float) -> Message | None:
        """`issued_at` is on the loop's clock, and from before the errand was put on record."""
        step, verb = errand.step, errand.verb
        try:
            async with asyncio.timeout_at(issued_at + ERRAND_SECONDS):
                report = await self._in_turn(errand, issued_at)
            if (
                verb == "look"
                and report.state == step.state == "running"
                and report.ref == step.ref
            ):
                return None
            return answer(errand, report)
        except Unreached as error:
            unsent = Report("absent", message=str(error), result=error.pause_seconds)
            return answer(errand, unsent) if verb == "start" else None
        except (Unavailable, TimeoutError) as error:
            log.warning("no answer to %s %s of run %d: %r", verb, step.name, step.run_id, error)
        except TradewindError as error:
            return answer(
                errand, Report("failed" if verb == "start" else "unknown", message=str(error))
            )
        except Exception:  # a plug-in's fault must not stop the others
            log.exception("cannot %s %s of run %d", verb, step.name, step.run_id)
        return None

    async def _in_turn(self, errand: Errand, issued_at: float) -> Report:
        is_start = errand.verb == "start"
        async with self._places[errand.to.name, is_start]:
            # Later, it could still be under way when it is looked for, here or by a peer.
            is_late = asyncio.get_running_loop().time() > issued_at + QUEUE_SECONDS
            if is_start and (is_late or not self._database.is_in_touch):
                raise Unreached(f"it waits for its turn to be sent to {errand.to.name}")
            system, job = self._prepare(errand)
            if errand.step.is_overdue and errand.verb == "look" and not system.can_look:
                return Report("unknown", message=f"{errand.to.name} cannot be asked how it went")
            if errand.verb != "stop":
                return await (system.start(job) if is_start else system.look(job))
            found = Report("running", ref=job.ref) if job.ref else await system.look(job)
            if found.state == "running":
                await system.stop(job._replace(ref=found.ref))
            return found

    def _prepare(self, errand: Errand) -> tuple[JobSystem, Job]:
        step, order = errand.step, errand.step.order
        kind: type[JobSystem] | None = Requests if isinstance(order, orders.Request) else Delivery
        path, params = "", msgspec.to_builtins(order)
        if isinstance(order, orders.Job):
            kind = plugins.job_system(errand.to.type)
            path, params = order.target.partition("/")[2], order.params
        if not kind:
            raise Invalid(f"{errand.to.name} is of the type {errand.to.type}, which runs no jobs")
        job = Job(str(step.token), path, params, step.ref, step.started_at or 0, step.cluster)
        link = Link(errand.to, errand.caller, self._database, self._ask_agent)
        return Stacks(link, self._key) if isinstance(order, orders.Stack) else kind(link), job


def answer(errand: Errand, report: Report) -> Message:
    step = errand.step
    message = inbox.command(
        errand.to.name, Command(errand.verb, step.run_id, step.number, step.turn)
    )
    return inbox.with_report(message, msgspec.structs.replace(report, token=str(step.token)))
