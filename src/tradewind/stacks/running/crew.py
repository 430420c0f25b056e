"""Calling drivers: in turns, with patience, and with errors that hold no secret."""

import asyncio
import logging
import time
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from tradewind.documents import durations
from tradewind.errors import TradewindError, Unavailable, Unreached
from tradewind.stacks.drivers import registry
from tradewind.stacks.drivers.base import Driver, Failed, Physical, Proposal, Task, Uncertain
from tradewind.stacks.instances import Instance, Terms
from tradewind.stacks.running.brake import Brake, Stopped
from tradewind.stacks.running.ledger import Ledger, Suspended
from tradewind.stacks.running.wiring import Wiring
from tradewind.stacks.templates.masking import scrubbed
from tradewind.stacks.templates.values import pack

log = logging.getLogger(__name__)
# For how long what is unavailable is tried again: while someone waits for a plan, and afterwards.
PLANNING_SECONDS, CHANGING_SECONDS = 15, 120


class Unanswered(TradewindError):
    """The call may or may not have had its effect."""


class Overdue(Unanswered):
    """We have stopped waiting, and it may still be going on."""


class Crew:
    def __init__(
        self, wiring: Wiring, ledger: Ledger, brake: Brake, parallelism: int | None
    ) -> None:
        self.wiring, self.ledger, self.brake = wiring, ledger, brake
        self.parallelism = parallelism
        self._for_all = asyncio.Semaphore(parallelism) if parallelism else None
        self._places: dict[Driver, asyncio.Semaphore] = {}

    def hand(self, instance: Instance, terms: Terms | None = None) -> Hand:
        """For the terms that it has, unless others are given."""
        driver = self.wiring.driver(registry.driver_of(instance.type), instance.connection)
        if driver not in self._places:
            self._places[driver] = self._for_all or asyncio.Semaphore(driver.at_once)
        return Hand(self, driver, self._places[driver], instance, terms or instance.terms)


class Hand:
    """One driver at work on one instance."""

    def __init__(
        self,
        crew: Crew,
        driver: Driver,
        places: asyncio.Semaphore,
        instance: Instance,
        terms: Terms,
    ) -> None:
        self._crew, self.driver, self._places, self._instance = crew, driver, places, instance
        self._secrets, self._said = [*terms.secrets], ""
        self._seconds = terms.timeout or driver.timeout_seconds
        has_been_applied = instance.physical and instance.state != "imported"
        self._properties = terms.properties
        self._former = instance.terms.properties if has_been_applied else None

    @property
    def task(self) -> Task:
        its = self._instance
        return Task(
            name=its.name,
            type=its.type,
            mark=its.mark,
            properties=self._properties,
            former=self._former,
            since=its.since,
            say=self.say,
        )

    def say(self, text: str) -> None:
        if (text := self.clean(text)) != self._said:
            self._said = text
            self._crew.ledger.tell(self._instance.name, "waiting", text)

    def clean(self, text: str) -> str:
        connection = self.driver.link.connection
        text = scrubbed(text, [*self._secrets, *self._instance.secrets])
        return connection.scrubbed(text) if connection else text

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Intent is recorded inside a turn, so that a crash leaves in doubt only what had begun."""
        async with self._places:
            self._crew.brake.check()
            yield

    async def plan(self, physical: Physical | None) -> Proposal:
        proposal = await self.call(self.driver.plan, physical)
        self._secrets += proposal.secrets
        return proposal

    async def call[Result](
        self, method: Callable[..., Awaitable[Result]], *arguments: Any
    ) -> Result:
        """One that changes nothing, or may be cut short."""
        async with self._crew.brake.waiting():
            return await self.finish(method, *arguments)

    async def finish[Result](
        self,
        method: Callable[..., Awaitable[Result]],
        *arguments: Any,
        again_after: type[Unavailable] | tuple[()] = Unavailable,
    ) -> Result:
        patience = CHANGING_SECONDS if self._crew.ledger.is_begun else PLANNING_SECONDS
        deadline, pause = None, 0.25
        while True:
            try:
                return await self._once(method, arguments)
            except Unavailable as error:
                deadline = deadline or time.monotonic() + min(patience, self._seconds)
                if not isinstance(error, again_after) or time.monotonic() > deadline:
                    kind = TradewindError if isinstance(error, Unreached) else Unanswered
                    raise kind(str(error)) from None
                self.say(str(error))
                pause = max(min(pause * 2, 5), getattr(error, "pause_seconds", 0))
            async with self._crew.brake.waiting():
                await asyncio.sleep(pause)

    async def _once[Result](
        self, method: Callable[..., Awaitable[Result]], arguments: tuple[Any, ...]
    ) -> Result:
        try:
            async with asyncio.timeout(self._seconds):
                result = await method(self.task, *arguments)
            if isinstance(result, Physical):
                pack(result)  # or it would fail in the ledger, each time that is written
            return result
        except TradewindError as error:
            self._secrets += error.physical.secrets if isinstance(error, Failed) else []
            error.args = (self.clean(str(error)),)
            raise
        except TimeoutError:
            raise Overdue(
                ": ".join(
                    filter(None, [f"not done after {durations.spelled(self._seconds)}", self._said])
                )
            ) from None
        except Exception as error:  # a plug-in's fault must not stop the others
            log.error(
                "the driver of %s failed: %s",
                self._instance.type,
                self.clean(traceback.format_exc()),
            )
            raise Unanswered(
                self.clean(f"its driver failed: {type(error).__name__}: {error}")
            ) from None

    async def settle_doubt(self, cause: str, *, may_go_on: bool = False) -> bool:
        """After a create that gave no answer. False if it made nothing; then it is dropped."""
        instance, ledger = self._instance, self._crew.ledger
        try:
            instance.physical = await self.finish(self.driver.recover)
            if may_go_on and not instance.physical:
                raise Uncertain("it is not there yet, and the next apply looks again")
        except (TradewindError, Stopped) as error:
            if self._crew.brake.is_suspended:
                raise Suspended from None
            name = instance.name
            advice = f"if it exists, apply with --import {name}=ID, and else with --forget {name}"
            ledger.put(
                instance,
                "uncertain",
                "; ".join(filter(None, [f"it may have been created: {cause}", str(error), advice])),
            )
            return True
        if not instance.physical:
            ledger.drop(instance)
            return False
        ledger.put(instance, "waiting")
        return True
