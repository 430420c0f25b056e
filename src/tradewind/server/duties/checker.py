"""Running the checks that rollouts ask for, outside any transaction."""

import asyncio
import logging
from collections.abc import Hashable
from functools import partial
from typing import Any, get_args

import sqlalchemy as sa
from pydantic import TypeAdapter

from tradewind.checks.base import Context, Outcome, Result
from tradewind.connections import calls, registry
from tradewind.delivery.rollouts import check_runs
from tradewind.delivery.rollouts.check_runs import CheckDue, Errand
from tradewind.engine import pause
from tradewind.errors import Invalid, TradewindError
from tradewind.server.context import Server
from tradewind.storage.database import DATABASE_IS_AWAY
from tradewind.storage.retrying import persistently_read, persistently_write

log = logging.getLogger(__name__)
LONGEST_RUN_SECONDS = 6 * 3600
_RESULT = TypeAdapter(Result)


class Checker:
    name = "check"

    def __init__(self, server: Server) -> None:
        self._server = server

    def subjects(self, connection: sa.Connection) -> list[str]:
        return [] if pause.is_on(connection) else list(map(str, check_runs.unfinished(connection)))

    def hear(self, signal: Hashable) -> str | None:
        return "(new)" if isinstance(signal, CheckDue) else None

    async def perform(self, subject: str) -> None:
        run_id = int(subject)
        database = self._server.database
        try:
            found = await persistently_read(database, check_runs.errand, run_id)
            async with asyncio.timeout(LONGEST_RUN_SECONDS):
                result = found if isinstance(found, Result) else await self._run(found)
            if result.outcome not in get_args(Outcome):
                raise Invalid(f"it gave the unknown outcome {result.outcome!r}")
            result = _RESULT.validate_python(tuple(result))
        except TradewindError as error:
            result = Result("inconclusive", str(error))
        except DATABASE_IS_AWAY:
            result = Result("inconclusive", "the server's database was not available")
        except Exception as error:  # a plug-in's fault must neither pass a wave nor stop the server
            log.exception("a check failed to run")
            result = Result("inconclusive", f"{type(error).__name__}; see the server's log")
        await persistently_write(database, check_runs.finish, run_id, result)

    async def _run(self, errand: Errand) -> Result:
        if not errand.check:
            built_in = self._rehearse if errand.name == check_runs.REHEARSAL else self._call_roll
            return await built_in(errand)
        context = Context(
            clusters=list(errand.clusters),
            call=partial(self._call, errand.check.connection),
            run_job=partial(self._run_job, errand),
        )
        return await errand.check.configured(errand.variables).run(context)

    async def _call(
        self, allowed: str | None, connection: str, method: str, path: str, **options: Any
    ) -> calls.Response:
        if connection != allowed:  # only that one was held against the team's rights
            raise Invalid("a check may call only the connection that its `connection` names")
        to = await persistently_read(
            self._server.database, registry.unseal, connection, self._server.key
        )
        return await calls.call(to, method, path, **options)

    async def _run_job(self, errand: Errand, name: str, spec: dict[str, Any]) -> Result:
        if errand.check and not errand.check.may_run_job:  # no approval was asked for one
            raise Invalid("a check may have a connection or run a Job, but not both")
        cluster, inputs = errand.clusters[name]
        metadata = {"name": f"{errand.service[:40]}-check-{errand.key}"}
        job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec}
        while True:
            try:
                outcome, cause = await self._server.hub.ask(
                    cluster, "job", errand.service, inputs, job
                )
            except TradewindError as error:
                return Result("inconclusive", f"{name}: {error}")
            if outcome != "running":
                return Result(outcome, f"{name}: {cause}")

    async def _call_roll(self, errand: Errand) -> Result:
        asked = (self._server.hub.ask(c, "ping", "") for c, _ in errand.clusters.values())
        answers = await asyncio.gather(*asked, return_exceptions=True)
        if silent := [name for name, error in zip(errand.clusters, answers, strict=True) if error]:
            return Result("inconclusive", f"no answer from {', '.join(silent[:5])}")
        return Result("passed")

    async def _rehearse(self, errand: Errand) -> Result:
        """Only a fault of the version counts: the waves will deal with a cluster in trouble."""
        hub = self._server.hub
        asked = (
            hub.ask(c, "rehearse", errand.service, inputs) for c, inputs in errand.clusters.values()
        )
        answers = await asyncio.gather(*asked, return_exceptions=True)
        for name, answer in zip(errand.clusters, answers, strict=True):
            if answer and isinstance(answer, str):
                return Result("failed", f"{name}: {answer}")
        return Result("passed", f"rendered on {answers.count('')} of {len(answers)}")
