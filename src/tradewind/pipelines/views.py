"""What the API shows of pipelines, runs and events. Their contents are for owners and listeners."""

from typing import Any

import msgspec
import sqlalchemy as sa

from tradewind.access.callers import Caller
from tradewind.errors import NotFound
from tradewind.pipelines import applying, inbox, scripts, tables
from tradewind.pipelines.channels import OWN, Rights
from tradewind.pipelines.conducting.books import Books, Run, RunState, StepState
from tradewind.pipelines.inbox import Message
from tradewind.pipelines.language.graph import Graph, Kind
from tradewind.pipelines.scripts import Script
from tradewind.pipelines.tables import pipelines, runs, steps
from tradewind.storage.paging import Page
from tradewind.storage.views import Time, View

_scripts, _inbox = tables.scripts.c, tables.inbox.c


class RunSummary(View):
    id: int
    pipeline: str
    version: int
    state: RunState
    message: str
    key: str
    event_id: int
    # The run that called it.
    caller_id: int | None
    created_at: Time
    started_at: Time | None
    ended_at: Time | None


class StepView(View):
    """One attempt."""

    number: int
    name: str
    kind: Kind
    # Its place in its group.
    member: int | None
    attempt: int
    is_latest: bool
    state: StepState
    message: str
    # Of its build or rollout.
    url: str
    ref: str
    connection: str
    cluster: str
    # Only for the pipeline's owners.
    asked: dict[str, Any] | None
    result: Any
    # The ids of the messages that began and ended it. A timer has none.
    began_by: int | None
    ended_by: int | None
    created_at: Time
    started_at: Time | None
    ended_at: Time | None


class RunView(RunSummary):
    owners: list[str]
    graph: Graph
    # The one that began it, by its place in the graph.
    handler: int
    steps: list[StepView]
    # `run.state`, only for the owners.
    memory: dict[str, Any] | None


class PipelineSummary(View):
    name: str
    version: int
    enabled: bool
    owners: list[str]
    applied_at: Time
    applied_by: str
    last_run: int | None
    last_state: RunState | None


class PipelineView(PipelineSummary):
    graph: Graph
    most_runs: int | None
    queue: str
    # Only for its owners.
    source: str | None
    config: dict[str, Any] | None


class EventSummary(View):
    id: int
    at: Time
    # Empty for a job system's answer or a person's command.
    channel: str
    sender: str
    delivery: str | None
    # The only one that it was for, if it is a replay or a schedule's.
    pipeline: str | None


class EventView(EventSummary):
    # Only for those who may listen to its channel.
    data: Any
    is_withheld: bool
    # Those that it began.
    runs: list[RunSummary]


_RUNS = sa.select(
    *(runs.c[name] for name in RunSummary.model_fields if name != "version"), _scripts.version
).join_from(runs, tables.scripts)
_ITS_LAST = (
    sa.select(runs).where(runs.c.pipeline == pipelines.c.name).order_by(runs.c.id.desc()).limit(1)
)
_PIPELINES = sa.select(
    pipelines.c.name,
    pipelines.c.enabled_at.is_not(None).label("enabled"),
    *_scripts["version", "owners", "applied_at", "applied_by"],
    _ITS_LAST.with_only_columns(runs.c.id).scalar_subquery().label("last_run"),
    _ITS_LAST.with_only_columns(runs.c.state).scalar_subquery().label("last_state"),
).join_from(pipelines, tables.scripts)


def list_pipelines(
    connection: sa.Connection, page: Page, search: str = ""
) -> list[PipelineSummary]:
    query = _PIPELINES.where(pipelines.c.name.icontains(search, autoescape=True))
    return list(map(PipelineSummary.model_validate, page.rows(connection, query, pipelines.c.name)))


def pipeline(connection: sa.Connection, name: str, caller: Caller) -> PipelineView:
    script = applying.find(connection, name)
    row, is_owner = (
        connection.execute(_PIPELINES.where(pipelines.c.name == name)).one(),
        _owns(caller, script),
    )
    return PipelineView(
        **row._asdict(),
        graph=script.graph,
        most_runs=script.most_runs,
        queue=script.queue,
        source=script.source if is_owner else None,
        config=script.config if is_owner else None,
    )


def list_runs(
    connection: sa.Connection, page: Page, *, pipeline: str | None = None, state: str | None = None
) -> list[RunSummary]:
    """Newest first."""
    query = _RUNS.where(runs.c.state == state) if state else _RUNS
    if pipeline:
        query = query.where(runs.c.pipeline == applying.find(connection, pipeline).pipeline)
    return list(
        map(RunSummary.model_validate, page.rows(connection, query, runs.c.id, descending=True))
    )


def run(connection: sa.Connection, run_id: int, caller: Caller) -> RunView:
    found = find(books := Books(connection, 0, ()), run_id)
    is_owner = _owns(caller, script := script_of(books, found))
    shown = []
    for step in books.steps[run_id]:
        private = {"asked": msgspec.json.decode(step.asked), "result": step.result}
        shown.append(
            msgspec.structs.asdict(step) | (private if is_owner else dict.fromkeys(private))
        )
    version = connection.scalar(sa.select(_scripts.version).where(_scripts.id == script.id))
    about = {"version": version, "owners": script.owners, "graph": script.graph, "steps": shown}
    about["memory"] = found.memory if is_owner else None
    return RunView.model_validate(msgspec.structs.asdict(found) | about)


def run_behind(connection: sa.Connection, rollout_id: int) -> RunSummary | None:
    its = sa.select(steps.c.run_id).where(steps.c.key == inbox.build_key(OWN, str(rollout_id)))
    row = connection.execute(_RUNS.where(runs.c.id.in_(its))).first()
    return RunSummary.model_validate(row) if row else None


def list_events(connection: sa.Connection, page: Page, channel: str | None) -> list[EventSummary]:
    """Newest first."""
    query = sa.select(*_inbox[tuple(EventSummary.model_fields)])
    query = query.where(_inbox.channel == channel if channel else _inbox.channel != "")
    return list(
        map(EventSummary.model_validate, page.rows(connection, query, _inbox.id, descending=True))
    )


def event(connection: sa.Connection, event_id: int, caller: Caller) -> EventView:
    found = stored_event(connection, event_id)
    is_shown = not found.channel or Rights(connection).may_listen(caller, found.channel)
    began = _RUNS.where(runs.c.event_id == event_id, runs.c.caller_id.is_(None)).order_by(runs.c.id)
    about = {"data": found.data if is_shown else None, "is_withheld": not is_shown}
    if not found.channel:  # a comment is part of a step's result
        about["data"] = found.data | {"comment": ""}
    about["runs"] = connection.execute(began).all()
    return EventView.model_validate(msgspec.structs.asdict(found) | about)


def stored_event(connection: sa.Connection, event_id: int) -> Message:
    if found := inbox.read(connection, sa.select(tables.inbox).where(_inbox.id == event_id)):
        return found[0]
    raise NotFound(f"no event {event_id}")


def find(books: Books, run_id: int) -> Run:
    if found := books.run(run_id):
        return found
    raise NotFound(f"no run {run_id}")


def script_of(books: Books, run: Run) -> Script:
    return scripts.load(books.connection, _scripts.id == run.script_id)[0]


def _owns(caller: Caller, script: Script) -> bool:
    return caller.sees_inside(script.owners)
