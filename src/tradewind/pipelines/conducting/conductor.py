"""A round: read what is new, decide outside the writers' turn, and commit if nobody else has."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

import sqlalchemy as sa
from msgspec import Struct, structs

from tradewind.connections.spec import EVENTS
from tradewind.events import log
from tradewind.pipelines import changes, inbox, tables
from tradewind.pipelines.channels import OWN, STACK_ENDS
from tradewind.pipelines.conducting import routing
from tradewind.pipelines.conducting.books import Books
from tradewind.pipelines.conducting.directory import Directory
from tradewind.pipelines.conducting.matching import Shapes
from tradewind.pipelines.conducting.rounds import Errand, Round
from tradewind.pipelines.inbox import Message
from tradewind.pipelines.language.graph import SCHEDULE
from tradewind.pipelines.language.sandbox import Sandbox
from tradewind.pipelines.scripts import next_time
from tradewind.pipelines.systems import stacks
from tradewind.pipelines.systems.delivery import report_of
from tradewind.pipelines.tables import progress, steps
from tradewind.storage.database import DATABASE_IS_AWAY, Database, Transaction, now_of
from tradewind.storage.signals import Signal

logger = logging.getLogger(__name__)
BATCH = 250
# What is left of its batch after this waits for the next round, so that errands go out in time.
ROUND_SECONDS = 0.5
ROLLOUT_ENDS = EVENTS[-5:]
# These end steps, so they are heard though no pipeline listens.
_ENDS = {*ROLLOUT_ENDS, *STACK_ENDS}
_NEW = sa.select(tables.inbox).where(tables.inbox.c.id > sa.bindparam("cursor"))
_NEW = _NEW.order_by(tables.inbox.c.id).limit(BATCH)
_TIMERS = sa.select(*steps.c["due_at", "run_id", "number"]).where(steps.c.due_at.is_not(None))
_DUE = _TIMERS.where(steps.c.due_at <= sa.bindparam("now")).order_by(steps.c.due_at).limit(BATCH)
_NEXT = _TIMERS.order_by(steps.c.due_at).limit(1)
_CLAIM = progress.update().where(progress.c.revision == sa.bindparam("seen"))


class RunsChanged(Signal, frozen=True):
    pass


class Overtaken(Exception):
    """Another conductor has committed since this one read."""


class Progress(Struct):
    revision: int
    inbox_cursor: int
    log_cursor: int
    last_run: int
    scheduled_until: float
    change_cursor: int = 0


class Conducted(NamedTuple):
    errands: list[Errand]
    # Until there is more to do, unless a message comes.
    seconds: float


class Conductor:
    """After any error, make a new one."""

    def __init__(
        self, database: Database, sandbox: Sandbox, directory: Callable[[sa.Connection], Directory]
    ) -> None:
        self._database, self._sandbox = database, sandbox
        # Taking a new revision shuts out one that was frozen in a round.
        with database.write() as transaction:
            stored = transaction.execute(sa.select(*progress.c[Progress.__struct_fields__])).first()
            fresh = (0, 0, log.last_id(transaction.connection), 0, transaction.now)
            self._progress = Progress(*(stored or fresh))
            self._progress.revision += 1
            transaction.upsert(progress, [structs.asdict(self._progress) | {"id": 1}])
        with database.read() as connection:
            self._directory = directory(connection)
        self._next_schedule = self._next_timer = -inf
        self.listens_to, self._listened = self._types(), set[str]()
        # Set from outside, when the event log has one of those, and when rights have changed.
        self.has_log_news, self.has_new_rights = True, False
        # Likewise, when the inventory has been written to while `follows_inventory`.
        self.has_changes, self.follows_inventory = True, bool(self._directory.followed)
        self._careful_rounds, self._gives_up = 0, False

    def conduct(self, now: float | None = None) -> Conducted:
        """After a fault of ours it takes one thing at a time, and sets aside the one that fails."""
        try:
            done = self._round(now)
        except (Overtaken, *DATABASE_IS_AWAY):
            raise
        except Exception:
            if self._gives_up:
                raise
            logger.exception("a round failed, after the message %d", self._progress.inbox_cursor)
            self._gives_up, self._careful_rounds = bool(self._careful_rounds), 2 * BATCH
            self.has_log_news = self.has_changes = True
            self._next_schedule = self._next_timer = -inf
            return Conducted([], 0)
        self._gives_up, self._careful_rounds = False, max(self._careful_rounds - 1, 0)
        return done

    def _round(self, now: float | None) -> Conducted:
        size = 1 if self._careful_rounds else BATCH
        before, after = self._progress, structs.replace(self._progress)
        with self._database.read() as connection:
            # PostgreSQL would end a transaction that is idle while slow scripts run.
            if self._database.is_shared:
                connection.execution_options(isolation_level="AUTOCOMMIT")
            if self._directory.shapes.is_bloated:
                self._directory.shapes = Shapes(connection)
            now = now or now_of(connection)
            # First, so that any pipeline that was applied before this change is heard of below.
            newest_change = self._newest_change(connection, before)
            messages = inbox.read(connection, _NEW, cursor=before.inbox_cursor)[:size]
            if self.has_new_rights:
                self.has_new_rights = False
                self._directory.reload(connection)
            # Timers wait for the messages, one of which may have been in time.
            is_behind = len(messages) == size
            is_due = self._next_timer <= now and not is_behind
            due = connection.execute(_DUE, {"now": now}).all()[:size] if is_due else []
            books = Books(connection, before.last_run, messages)
            turn = Round(books, self._directory, self._sandbox, now, cursor=before.inbox_cursor)
            is_behind |= not self._decide(turn, messages, due)
            if any(not one.channel and one.data["verb"] == "reload" for one in messages):
                self._next_schedule = -inf
            self.listens_to = self._types()
            posts = self._own_events(connection, after) + self._schedules(now, after)
            posts += self._changes(connection, after, newest_change, is_behind=is_behind)
            if is_due:
                self._next_timer = connection.scalar(_NEXT) or inf
        if messages or due or posts:
            after.inbox_cursor, after.last_run = turn.cursor, books.last_run
            with self._database.write() as transaction:
                self._commit(transaction, turn, after, posts)
        self._progress = after
        timers = (step.due_at for listed in books.steps.values() for step in listed)
        self._next_timer = min([self._next_timer, *filter(None, timers)])
        is_busy = is_behind or posts or self.has_log_news
        is_busy = is_busy or (self.has_changes and self.follows_inventory)
        return Conducted(
            turn.errands, 0 if is_busy else min(self._next_timer, self._next_schedule) - now
        )

    def _decide(self, turn: Round, messages: list[Message], due: Sequence[Any]) -> bool:
        """False if it has left some for the next round."""
        books = turn.books
        keys = {key for message in messages for key in routing.keys_of(turn, message)}
        commanded = [message.data["run"] for message in messages if not message.channel]
        books.open(filter(None, [*books.concerned(keys), *commanded, *(row.run_id for row in due)]))
        if self._gives_up:
            routing.set_aside(turn, messages)
            return False
        work = [partial(routing.hear, turn, message) for message in messages]
        work += [partial(routing.remind, turn, books.steps[run][number]) for _, run, number in due]
        deadline = time.monotonic() + ROUND_SECONDS
        while work and time.monotonic() < deadline:
            work.pop(0)()
        routing.close(turn)
        return not work

    def _commit(
        self, transaction: Transaction, turn: Round, after: Progress, posts: list[Message]
    ) -> None:
        transaction.now = max(transaction.now, turn.now)  # a rehearsal's clock runs ahead
        seen, after.revision = after.revision, after.revision + 1
        if not transaction.execute(_CLAIM, structs.asdict(after) | {"seen": seen}).rowcount:
            raise Overtaken
        if turn.books.save(transaction):
            transaction.signals.add(RunsChanged())
        ends = (
            log.event(
                f"run.{run.state}",
                actor=log.SERVER,
                run=run.id,
                pipeline=run.pipeline,
                depth=run.depth,
            )
            for run in turn.ended_runs
            if run.ended_at
        )
        log.append(transaction, *ends)
        if posts:
            inbox.post(transaction, posts)

    def _types(self) -> set[str]:
        return self._directory.own_events.union(_ENDS if self._directory.current else ())

    def _own_events(self, connection: sa.Connection, after: Progress) -> list[Message]:
        if not (self.has_log_news or self.listens_to - self._listened):
            return []
        new, listened = self.listens_to - self._listened - _ENDS, self._directory.listened
        self.has_log_news, self._listened = False, self.listens_to
        last, types = log.last_id(connection), self.listens_to
        found = (
            log.read(connection, after=after.log_cursor, types=types, limit=BATCH) if types else []
        )
        self.has_log_news |= len(found) == BATCH
        after.log_cursor = (
            found[-1].id if len(found) == BATCH else max([last, *(e.id for e in found)])
        )
        # The cursor moves only when it must, so it may be from before anyone listened.
        since = {f"{OWN}.{name}": listened.get(f"{OWN}.{name}", 0) for name in new}
        return [one for one in map(_as_message, found) if one.at >= since.get(one.channel, 0)]

    def _newest_change(self, connection: sa.Connection, before: Progress) -> int:
        if not (self.follows_inventory and self.has_changes):
            return before.change_cursor
        self.has_changes = False
        return changes.newest(connection)

    def _changes(
        self, connection: sa.Connection, after: Progress, newest: int, *, is_behind: bool
    ) -> list[Message]:
        """A flood waits in the history, and not in the inbox ahead of other events."""
        followed, posts = self._directory.followed, list[Message]()
        was_told, self.follows_inventory = self.follows_inventory, bool(followed)
        if followed and not is_behind and after.change_cursor < newest:
            posts, after.change_cursor = changes.read(
                connection, followed, after.change_cursor, newest
            )
        if after.change_cursor < newest or not was_told:
            self.has_changes = True
        return posts

    def _schedules(self, now: float, after: Progress) -> list[Message]:
        """Times that were missed while the server was down count as one."""
        if now < self._next_schedule:
            return []
        posts, self._next_schedule = [], inf
        for script, number in self._directory.starters.get(SCHEDULE, ()):
            handler, name = script.graph.handlers[number], script.pipeline
            if not handler.schedule:
                continue
            since = max(after.scheduled_until, self._directory.enabled_at[name], script.applied_at)
            if (at := next_time(handler.schedule, since)) <= now:
                data = {"handler": handler.name, "schedule": handler.schedule, "time": at}
                posts.append(
                    Message(channel=SCHEDULE, sender=OWN, data=data, pipeline=name, at=now)
                )
            self._next_schedule = min(self._next_schedule, next_time(handler.schedule, now))
        after.scheduled_until = now
        return posts


def _as_message(one: log.Event) -> Message:
    data = one.data | {"actor": one.actor, "service": one.service, "cluster": one.cluster}
    # The log's view rounds its times.
    message = Message(
        channel=f"{OWN}.{one.type}", sender=OWN, data=data, at=one.at.timestamp() + 0.001
    )
    if one.type in STACK_ENDS:
        ending = (one.data[name] for name in ("stack", "operation", "state", "message", "outputs"))
        return inbox.with_report(message, stacks.report_of(*ending))
    if one.type not in ROLLOUT_ENDS:
        return message
    state = one.type.removeprefix("rollout.")
    return inbox.with_report(
        message, report_of(one.data["rollout"], state, one.data.get("message", ""))
    )
