"""A version of a pipeline: its source, its config and its owners."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cached_property
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa
from cronsim import CronSim, CronSimError

from tradewind.access.callers import Caller
from tradewind.errors import Invalid
from tradewind.pipelines.language.graph import Graph, derive
from tradewind.pipelines.language.sandbox import Code, Sandbox
from tradewind.pipelines.tables import scripts

MAX_SOURCE_BYTES, MOST_RUNS = 256 * 2**10, 100_000


@dataclass(frozen=True, kw_only=True)
class Script:
    id: int = field(default=0, compare=False)
    applied_at: float = field(default=0, compare=False)
    pipeline: str
    source: str
    config: dict[str, Any]
    # With none, it is the administrators'.
    owners: list[str]
    graph: Graph
    most_runs: int | None
    queue: str

    @cached_property
    def code(self) -> Code:
        return Code(f"{self.pipeline}.py", self.source)

    @cached_property
    def caller(self) -> Caller:
        return Caller.owned_by(f"pipeline:{self.pipeline}", self.owners)


def compile_script(
    sandbox: Sandbox, name: str, source: str, config: dict[str, Any], owners: list[str]
) -> Script:
    code = Code(f"{name}.py", source := source.replace("\r\n", "\n"))
    if len(source.encode()) > MAX_SOURCE_BYTES:
        raise Invalid(f"{code.file}: it is larger than the limit of {MAX_SOURCE_BYTES >> 10} KiB")
    graph = derive(source, code.file)
    for handler in graph.handlers:
        try:
            if handler.schedule:
                next_time(handler.schedule, 0)
        except (CronSimError, StopIteration, KeyError, ValueError, OSError) as error:
            raise Invalid(f"{code.file}:{handler.line}: the schedule is wrong: {error}") from None
    match sandbox.call(code, "_describe"):
        case [count, _, _] if count != len(graph.handlers):
            cause = "`start` and `after` must decorate functions at the top level"
        case [_, int() | None as most, "fifo" | "latest" | "custom" as queue] if (
            most is None or 0 < most <= MOST_RUNS
        ):
            about: dict[str, Any] = {"config": config, "owners": sorted(set(owners))}
            return Script(
                pipeline=name, source=source, graph=graph, most_runs=most, queue=queue, **about
            )
        case _:
            cause = (
                f"concurrency takes a `max` of 1 to {MOST_RUNS:,}, and fifo, latest or a function"
            )
    raise Invalid(f"{code.file}: {cause}")


def next_time(schedule: tuple[str, str], after: float) -> float:
    cron, zone = schedule
    return next(CronSim(cron, datetime.fromtimestamp(after, ZoneInfo(zone)))).timestamp()


def load(connection: sa.Connection, *which: sa.ColumnElement[bool]) -> list[Script]:
    columns = (scripts.c[one.name] for one in fields(Script))
    rows = connection.execute(sa.select(*columns).where(*which)).mappings()
    return [Script(**{**row, "graph": Graph.model_validate(row["graph"])}) for row in rows]
