"""Answering what a template asks of the world, such as its region or another stack's export."""

import asyncio
import hmac
import uuid
from typing import Any

import sqlalchemy as sa

from tradewind.errors import Invalid, near_miss
from tradewind.stacks import exports, store
from tradewind.stacks.drivers import registry
from tradewind.stacks.drivers.links import Host
from tradewind.stacks.running.wiring import Wiring
from tradewind.stacks.templates.functions import text
from tradewind.stacks.templates.values import revealed

PATIENCE_SECONDS = 120


class Facts:
    """It is made on the server's loop, and asked from a thread."""

    def __init__(self, host: Host, wiring: Wiring) -> None:
        self._host, self._wiring, self._loop = host, wiring, asyncio.get_running_loop()
        self._answers: dict[str, Any] = {}
        self.imported: dict[str, Any] = {}

    def ask(self, name: str, arguments: list[Any], connections: list[str]) -> Any:
        if (question := repr((name, arguments, connections))) not in self._answers:
            self._answers[question] = self._answer(name, arguments, connections)
        return self._answers[question]

    def _answer(self, name: str, arguments: list[Any], connections: list[str]) -> Any:
        wiring, signals = self._wiring, self._wiring.signals
        match name:
            case "AWS::StackName":
                return signals.stack
            case "AWS::StackId":
                unique = uuid.UUID(bytes=hmac.digest(signals.seed, b"id", "sha256")[:16], version=4)
                return f"tradewind:stack/{signals.stack}/{unique}"
            case "AWS::NotificationARNs":
                return []
            case "signal url":
                return signals.url(*arguments)
            case "Fn::ImportValue":
                with self._host.database.read() as connection:
                    value = exports.value_of(connection, export := text(*arguments), signals.stack)
                return self.imported.setdefault(export, value)
            case "Fn::GetStackOutput":
                with self._host.database.read() as connection:
                    return self._output(connection, *arguments)
        chosen = wiring.first(
            connections, lambda one: registry.driver_for(one.type).knows(name, one), name
        )
        driver = wiring.driver(registry.driver_for(wiring.connection(chosen).type), chosen)
        asking = asyncio.wait_for(driver.fact(name, arguments), PATIENCE_SECONDS)
        try:
            return asyncio.run_coroutine_threadsafe(asking, self._loop).result()
        except TimeoutError:
            raise Invalid(f"the connection {chosen} did not answer") from None

    def _output(self, connection: sa.Connection, asked: Any) -> Any:
        if not (isinstance(asked, dict) and asked.keys() == {"StackName", "OutputName"}):
            raise Invalid("it takes StackName and OutputName; Region and RoleArn are not supported")
        stack, name = text(asked["StackName"]), text(asked["OutputName"])
        if not (found := store.find(connection, self._host.key, stack)):
            raise store.missing(connection, stack)
        if name not in (outputs := found.settings.outputs):
            raise Invalid(f"the stack {stack} has no output {name}{near_miss(name, outputs)}")
        if revealed(outputs[name])[1]:
            raise Invalid(f"the output {name} of the stack {stack} is secret")
        return outputs[name]
