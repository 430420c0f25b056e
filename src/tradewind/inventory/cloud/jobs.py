"""What a server asks of its reader processes, and what they answer."""

import asyncio
from typing import Any

import msgspec
from msgspec import Struct

from tradewind.protocol.surveys import Summary

# Each resource that differs from what is held, with its digest. None is one that is gone.
Differences = list[tuple[str, Summary | None, int]]


class Access(Struct, frozen=True, array_like=True):
    # The `aws` of a connection, as JSON, and its `url`.
    aws: str
    url: str
    role: str
    external_id: str
    # Of AWS's rate limits, from 0 to 1.
    share: float

    def __repr__(self) -> str:
        return f"Access({self.role})"

    @property
    def account(self) -> str:
        return self.role.split(":")[4]


class Listing(Struct, tag=True, array_like=True):
    access: Access
    region: str
    kind: str
    # Only these, if any.
    names: tuple[str, ...]
    # The digests of those that are stored.
    held: dict[str, int]


class Call(Struct, tag=True, array_like=True):
    access: Access
    region: str
    service: str
    action: str
    arguments: dict[str, Any]


class Answer(Struct, array_like=True):
    # With one, nothing is gone, and the news is only of the details that were fetched before it.
    problem: str = ""
    calls: int = 0
    news: Differences = []
    settling: list[str] = []
    # Of a `Call`.
    result: Any = None


def send(stream: asyncio.StreamWriter, ticket: int, message: Listing | Call | Answer) -> None:
    data = msgspec.msgpack.encode((ticket, message))
    stream.write(len(data).to_bytes(4) + data)


async def receive(stream: asyncio.StreamReader) -> bytes:
    return await stream.readexactly(int.from_bytes(await stream.readexactly(4)))
