"""Running scripts against recorded events: the real conductor, with made-up jobs and time."""

import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from pydantic import BeforeValidator, ConfigDict, Field

from tradewind.access.callers import Caller
from tradewind.connections.registry import ConnectionView
from tradewind.connections.spec import Connection
from tradewind.documents import durations
from tradewind.documents.fields import Pause
from tradewind.documents.models import Document
from tradewind.errors import Invalid, near_miss
from tradewind.inventory.tables import extra_kinds
from tradewind.pipelines import applying, changes, errands, inbox, tables, views
from tradewind.pipelines.channels import Rights
from tradewind.pipelines.conducting.books import RunState
from tradewind.pipelines.conducting.conductor import Conductor
from tradewind.pipelines.conducting.directory import Directory
from tradewind.pipelines.inbox import Command, Message
from tradewind.pipelines.language.sandbox import Sandbox
from tradewind.pipelines.plugins import Report
from tradewind.pipelines.scripts import Script
from tradewind.storage.database import Database, Transaction, metadata, sqlite_url
from tradewind.storage.keys import ServerKey
from tradewind.storage.paging import EVERYTHING

MOST_ROUNDS = 5000
_TESTER = Caller("test", admin=True)
_steps = tables.steps.c


class Recorded(Document):
    """Without a channel, it only lets time pass."""

    # So that what `tradewind event show` prints can be used as it is.
    model_config = ConfigDict(extra="ignore")

    channel: str | None = None
    data: Any = None
    after: Pause = "0"


class Ending(Document):
    state: Literal["succeeded", "failed"] = "succeeded"
    result: Any = None
    takes: Pause = "0"


def _listed(given: Any) -> Any:
    return [
        {"state": one} if isinstance(one, str) else one
        for one in (given if isinstance(given, list) else [given])
    ]


class Scenario(Document):
    events: list[Recorded] = Field(max_length=1000)
    # By step, for each time that it is sent. The last repeats, and by default all succeed.
    steps: dict[str, Annotated[list[Ending], BeforeValidator(_listed), Field(min_length=1)]] = {}
    # The runs' states, in the order in which they were begun.
    expect: list[RunState] | None = None


class _AnyConnection(Rights):
    def require_connection(self, caller: Caller, name: str) -> ConnectionView:
        return ConnectionView(name=name, type="http", origin="", users=[], error="")


class _MadeUp(Directory):
    def reload(self, connection: sa.Connection) -> None:
        super().reload(connection)
        self.rights = _AnyConnection(connection)

    def connection(self, connection: sa.Connection, name: str) -> Connection:
        return Connection.model_construct(name=name, type="http")


def rehearse(sandbox: Sandbox, scripts: list[Script], scenario: Scenario) -> list[views.RunView]:
    names = {node.name for script in scripts for node in script.graph.nodes}
    for name in scenario.steps.keys() - names:
        raise Invalid(f"no step is named {name!r}{near_miss(name, names)}")
    with tempfile.TemporaryDirectory() as folder:
        database, key = Database(sqlite_url(Path(folder) / "db")), ServerKey(Path(folder) / "key")
        sa.event.listen(
            database.engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=0")
        )
        metadata.create_all(database.engine)
        try:
            with database.write() as transaction:
                _watch_kinds(transaction, scenario)
                for script in scripts:
                    applying.apply(transaction, script, _TESTER)
            conductor = Conductor(database, sandbox, lambda connection: _MadeUp(connection, key))
            _Stage(database, conductor, scenario).play()
            with database.read() as connection:
                found = views.list_runs(connection, EVERYTHING)
                return [views.run(connection, run.id, _TESTER) for run in reversed(found)]
        finally:
            database.engine.dispose()


def _watch_kinds(transaction: Transaction, scenario: Scenario) -> None:
    """The server's extra kinds are not known here, so those that the scenario has are believed."""
    named = {changes.kind_of(one.channel or "") for one in scenario.events}
    rows = [{"name": kind, "api_version": "v1", "kind": kind} for kind in named if kind]
    transaction.insert(extra_kinds, rows)


class _Stage:
    def __init__(self, database: Database, conductor: Conductor, scenario: Scenario) -> None:
        self._database, self._conductor, self._scenario = database, conductor, scenario
        self._now, self._times = time.time(), Counter[str]()
        self._asked: set[tuple[int, int]] = set()
        self._coming: list[tuple[float, Message | None]] = []
        at = self._now
        for one in scenario.events:
            at += durations.seconds_or_zero(one.after)
            self._coming.append(
                (at, inbox.event(one.channel, "test", one.data) if one.channel else None)
            )

    def play(self) -> None:
        for _ in range(MOST_ROUNDS):
            due = [message for at, message in self._coming if message and at <= self._now]
            self._coming = [one for one in self._coming if one[0] > self._now]
            with self._database.write() as transaction:
                transaction.now = self._now
                inbox.post(transaction, due)
            done = self._conductor.conduct(self._now)
            for errand in done.errands:
                if errand.verb == "start":
                    at, ending = self._ending(errand.step.name)
                    self._coming.append(
                        (
                            self._now,
                            errands.answer(errand, Report("running", ref=str(errand.step.token))),
                        )
                    )
                    self._coming.append(
                        (at, errands.answer(errand, Report(ending.state, result=ending.result)))
                    )
                else:
                    self._coming.append((self._now, errands.answer(errand, Report("running"))))
            if not (self._answer_approvals() or self._coming or done.seconds <= 0):
                return
            self._now = max(
                min([self._now + done.seconds, *(at for at, _ in self._coming)]), self._now
            )
        raise Invalid(
            f"the runs had not ended after {MOST_ROUNDS:,} rounds; one may retry for ever"
        )

    def _ending(self, name: str) -> tuple[float, Ending]:
        listed = self._scenario.steps.get(name, [Ending()])
        ending = listed[min(self._times[name], len(listed) - 1)]
        self._times[name] += 1
        return self._now + durations.seconds_or_zero(ending.takes), ending

    def _answer_approvals(self) -> bool:
        """False if no step is open."""
        with self._database.read() as connection:
            query = sa.select(*_steps["run_id", "number", "name", "kind", "state"])
            found = connection.execute(query.where(tables.STEP_IS_OPEN)).all()
        for run_id, number, name, kind, state in found:
            if (kind, state) == ("approval", "waiting") and (run_id, number) not in self._asked:
                self._asked.add((run_id, number))
                at, ending = self._ending(name)
                command = Command(
                    "approve" if ending.state == "succeeded" else "reject", run_id, number
                )
                self._coming.append((at, inbox.command("test", command)))
        return bool(found)
