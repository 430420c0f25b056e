"""The WebSocket that agents dial."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from tradewind.errors import Conflict, Unauthenticated
from tradewind.fleet import joining
from tradewind.protocol import messages
from tradewind.server.context import Server
from tradewind.server.guard import bearer
from tradewind.server.refusals import address_of

router = APIRouter()
# Starlette raises RuntimeError for a socket that has closed meanwhile.
_CLOSED = (WebSocketDisconnect, RuntimeError)


@dataclass(frozen=True)
class _SocketPeer:
    socket: WebSocket

    async def __aiter__(self) -> AsyncIterator[messages.ToServer]:
        try:
            while (frame := await self.socket.receive())["type"] == "websocket.receive":
                yield messages.decode_for_server(frame.get("bytes") or b"")
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            await self.close(1007, "not a message of this protocol")

    async def send(self, message: messages.ToAgent) -> None:
        with suppress(*_CLOSED):
            for frame in messages.frames(message):
                await self.socket.send_bytes(frame)

    async def close(self, code: int, reason: str) -> None:
        with suppress(*_CLOSED):
            await self.socket.close(code, reason[:120])  # a close frame holds no more


@router.websocket(messages.PATH)
async def agent(socket: WebSocket) -> None:
    server: Server = socket.app.state.server
    headers, peer = socket.headers, _SocketPeer(socket)
    applicant = joining.Applicant(
        credential=bearer(headers),
        join_token=headers.get(messages.JOIN_HEADER, ""),
        uid=headers.get(messages.UID_HEADER, "")[:64] or None,
        public_key=headers.get(messages.KEY_HEADER, "")[:100] or None,
        address=address_of(socket),
    )

    def is_admitted() -> bool:
        with server.database.read() as connection:
            return joining.is_admitted(connection, applicant.credential)

    try:
        cluster_id, public_key = await asyncio.to_thread(joining.admit, server.database, applicant)
    except (Unauthenticated, Conflict) as error:
        await server.refusals.record(socket, f"an agent was refused: {error}")
        # A close code reaches the agent as ours. A proxy could be the one answering 403.
        await socket.accept()
        return await peer.close(messages.REFUSED, str(error))
    await socket.accept()
    return await server.hub.serve(cluster_id, peer, public_key, is_admitted)
