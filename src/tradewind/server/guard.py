"""What every HTTP request passes first: who is calling, and how much they may send."""

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tradewind.access import tokens
from tradewind.errors import Unauthenticated
from tradewind.render.source import MAX_PACKED_BYTES
from tradewind.server.context import Server

# A route for `anyone` must be below one of these too.
PUBLIC = ("/healthz", "/openapi.json", "/api/v1/login")
MAX_BODY_BYTES, MAX_PUBLIC_BODY_BYTES = MAX_PACKED_BYTES, 64 * 2**10


def bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class Guard:
    def __init__(self, app: ASGIApp, server: Server) -> None:
        self._app = app
        self._server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, is_public = HTTPConnection(scope), scope["path"].startswith(PUBLIC)
        limit, received = MAX_PUBLIC_BODY_BYTES if is_public else MAX_BODY_BYTES, 0
        too_large = f"the request is larger than the limit of {limit:,} bytes"
        refusal = None if is_public else await self._identify(request)
        if not refusal and int(request.headers.get("content-length", 0)) > limit:
            refusal = JSONResponse({"detail": too_large}, 413)
        if refusal:
            return await refusal(scope, receive, send)

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limit:
                raise HTTPException(413, too_large)
            return message

        return await self._app(scope, receive_within_limit, send)

    async def _identify(self, request: HTTPConnection) -> JSONResponse | None:
        """Returns the refusal, if the caller is unknown."""
        token = bearer(request.headers)
        try:
            request.state.caller = await self._server.read(
                lambda db: tokens.authenticate(db, token)
            )
        except Unauthenticated as error:
            await self._server.refusals.record(request, str(error))
            return JSONResponse({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
        return None
