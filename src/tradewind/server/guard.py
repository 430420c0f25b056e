"""What every HTTP request passes first: who is calling, and how much they may send."""

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tradewind.access import tokens
from tradewind.errors import Unauthenticated
from tradewind.render.source import MAX_PACKED_BYTES
from tradewind.server.context import Server

PUBLIC = ("/healthz", "/openapi.json")
MAX_BODY_BYTES = MAX_PACKED_BYTES
_TOO_LARGE = f"the request is larger than the limit of {MAX_BODY_BYTES >> 20} MiB"


def bearer(headers: Headers) -> str:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


class Guard:
    """Denies by default, so that a new route cannot forget to ask."""

    def __init__(self, app: ASGIApp, server: Server) -> None:
        self._app = app
        self._server = server

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in PUBLIC:
            return await self._app(scope, receive, send)
        if refusal := await self._refusal(scope):
            return await refusal(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await self._app(scope, receive_within_limit, send)

    async def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        try:
            caller = await self._server.read(lambda db: tokens.authenticate(db, bearer(headers)))
        except Unauthenticated as error:
            return JSONResponse({"detail": str(error)}, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return JSONResponse({"detail": _TOO_LARGE}, 413)
        scope.setdefault("state", {})["caller"] = caller
        return None
