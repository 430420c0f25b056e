"""Agents with no cluster behind them. The client, credential and protocol are the real ones."""

import asyncio
from collections.abc import Callable

from msgspec.structs import replace

from tradewind.access.tokens import new_secret
from tradewind.agent.connection import stay_connected
from tradewind.agent.parcels import KeyPair
from tradewind.agent.reconciler import Link
from tradewind.protocol.messages import (
    Answer,
    Assignment,
    Desired,
    Question,
    Report,
    Reports,
    State,
)
from tradewind.transport import Route


class SimulatedAgent:
    """It passes each assignment to `on_told`, and reports only what it is asked to."""

    def __init__(self, name: str, on_told: Callable[["SimulatedAgent", Assignment], None]) -> None:
        self.name = name
        self.keys = KeyPair.generate()
        self.connected = asyncio.Event()
        self.assignments: dict[str, Assignment] = {}
        self._on_told = on_told
        self._reports: dict[str, Report] = {}
        self._link: Link | None = None

    async def run(self, route: Route, join_token: str) -> None:
        await stay_connected(
            self._serve,
            route=route,
            credential=new_secret("twa"),
            join_token=join_token,
            uid="",
            public_key=self.keys.public,
        )

    async def report(self, service: str, state: State, message: str = "") -> None:
        told = self.assignments[service]
        running = told.inputs.version if state == "healthy" else None
        report = Report(service, told.attempt, told.revision, state, message, running, running)
        self._reports[service] = report
        if self._link:
            await self._link.send(Reports([report]))

    async def _serve(self, link: Link) -> None:
        self._link = link
        await link.send(Reports(list(self._reports.values())))
        self.connected.set()
        try:
            async for message in link:
                if isinstance(message, Desired):
                    for assignment in message.assignments:
                        old = self.assignments.get(assignment.service)
                        if not old or assignment != replace(old, parcel=assignment.parcel):
                            self.assignments[assignment.service] = assignment
                            self._on_told(self, assignment)
                elif isinstance(message, Question):
                    await link.send(Answer(message.id))
        finally:
            self._link = None
            self.connected.clear()
