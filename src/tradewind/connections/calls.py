"""Calling a connection over HTTP."""

import base64
from collections.abc import Mapping
from typing import Any, NamedTuple

import aiohttp

from tradewind.connections.spec import Connection
from tradewind.errors import Unavailable

TIMEOUT_SECONDS = 30
MAX_ANSWER_BYTES = 8 * 2**20


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


async def call(
    to: Connection,
    method: str,
    path: str = "",
    *,
    headers: Mapping[str, str] | None = None,
    **options: Any,
) -> Response:
    """`options` are aiohttp's. A redirect is not followed, or credentials could go elsewhere."""
    base, mark, query = to.url.partition("?")
    url = f"{base.rstrip('/')}{path}{mark}{query}" if path else to.url
    sent = {**_credentials(to), **to.headers, **(headers or {})}
    timeout = aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
    try:
        async with (
            aiohttp.ClientSession(timeout=timeout, trust_env=True) as session,
            session.request(method, url, headers=sent, allow_redirects=False, **options) as answer,
        ):
            body = bytearray()
            async for chunk in answer.content.iter_any():
                body += chunk
                if len(body) > MAX_ANSWER_BYTES:
                    raise Unavailable(f"{to.name} answered with over {MAX_ANSWER_BYTES >> 20} MiB")
            return Response(answer.status, answer.headers, bytes(body))
    except (aiohttp.ClientError, OSError, ValueError) as error:
        # Other errors quote the whole address.
        cause = error if isinstance(error, aiohttp.ClientConnectorError) else type(error).__name__
        raise Unavailable(f"cannot reach {to.name}: {cause}") from None


def _credentials(to: Connection) -> dict[str, str]:
    if to.username:
        pair = f"{to.username}:{to.password or ''}".encode()
        return {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}
    return {"Authorization": f"Bearer {to.token}"} if to.token else {}
