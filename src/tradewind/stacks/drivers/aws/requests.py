"""Cloud Control's calls. Each change is a request, which runs on after it has been accepted."""

import asyncio
import json
import time
from collections.abc import Callable, Iterator
from typing import Any

from msgspec import Struct

from tradewind.connections.aws import Account, Refused
from tradewind.errors import Invalid

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 10.0
MAX_DOCUMENT = 262_144
type Say = Callable[[str], None]


class Event(Struct, frozen=True):
    token: str
    status: str
    # Cloud Control gives one that the properties settle even if it has made nothing.
    identifier: str = ""
    code: str = ""
    message: str = ""
    # In seconds since the epoch.
    ask_after: float = 0

    @classmethod
    def of(cls, answer: dict[str, Any]) -> Event:
        event = answer["ProgressEvent"]
        return cls(
            event["RequestToken"],
            event["OperationStatus"],
            event.get("Identifier", ""),
            event.get("ErrorCode", ""),
            event.get("StatusMessage", ""),
            event["RetryAfter"].timestamp() if "RetryAfter" in event else 0,
        )

    @property
    def is_over(self) -> bool:
        return self.status in ("SUCCESS", "FAILED", "CANCEL_COMPLETE", "FORGOTTEN")

    @property
    def failure(self) -> str:
        """Of one that is over."""
        if self.status == "FAILED":
            return f"AWS says {self.code}: {self.message}"
        endings = {"CANCEL_COMPLETE": "was cancelled", "FORGOTTEN": "is no longer known to AWS"}
        return f"the request {self.token} {endings[self.status]}" if self.status in endings else ""


def pauses() -> Iterator[float]:
    pause = FIRST_PAUSE
    while True:
        yield pause
        pause = min(pause * 1.5, LONGEST_PAUSE)


def document(value: Any) -> str:
    if len(text := json.dumps(value, sort_keys=True, separators=(",", ":"))) > MAX_DOCUMENT:
        raise Invalid(f"Cloud Control takes at most {MAX_DOCUMENT:,} characters of properties")
    return text


class Requests:
    """About things of one type."""

    def __init__(self, account: Account, type: str, say: Say) -> None:
        self._account, self._type, self._say = account, type, say

    async def get(self, identifier: str) -> tuple[str, dict[str, Any]] | None:
        """Its primary identifier and its properties."""
        about = {"TypeName": self._type, "Identifier": identifier}
        if not (found := await self._account.find("cloudcontrol", "get_resource", **about)):
            return None
        described = found["ResourceDescription"]
        return described["Identifier"], json.loads(described["Properties"])

    async def start(self, action: str, **arguments: str) -> Event:
        return Event.of(
            await self._account.call("cloudcontrol", action, TypeName=self._type, **arguments)
        )

    async def start_in_turn(self, action: str, **arguments: str) -> Event:
        """An earlier one may be running whose token was lost in a crash."""
        waits = pauses()
        while True:
            try:
                return await self.start(action, **arguments)
            except Refused as error:
                if not error.code.startswith(("Concurrent", "ResourceConflict")):
                    raise
            self._say("another request is changing it")
            await asyncio.sleep(next(waits))

    async def status(self, token: str) -> Event:
        try:
            return Event.of(
                await self._account.call(
                    "cloudcontrol", "get_resource_request_status", RequestToken=token
                )
            )
        except Refused as error:
            if error.code != "RequestTokenNotFoundException":
                raise
            return Event(token, "FORGOTTEN")

    async def end_of(self, token: str) -> Event:
        waits = pauses()
        while not (event := await self.status(token)).is_over:
            self._say(event.message or f"AWS is at work on the request {token}")
            await asyncio.sleep(max(next(waits), min(event.ask_after - time.time(), 60)))
        return event
