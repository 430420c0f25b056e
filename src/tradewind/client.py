"""Calling the REST API. On the standard library, whose import takes a tenth of aiohttp's."""

import json
import os
from dataclasses import dataclass
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from tradewind import errors

DEFAULT_SERVER = "http://127.0.0.1:8420"
TIMEOUT_SECONDS = 180
_ERRORS = {
    401: errors.Unauthenticated,
    403: errors.Forbidden,
    404: errors.NotFound,
    409: errors.Conflict,
    **dict.fromkeys([502, 503, 504], errors.Unavailable),
}


@dataclass(frozen=True)
class Api:
    server: str
    token: str

    @classmethod
    def from_environment(cls) -> "Api":
        server = os.environ.get("TRADEWIND_SERVER", "").strip() or DEFAULT_SERVER
        token = os.environ.get("TRADEWIND_TOKEN", "").strip()
        if not server.startswith(("http://", "https://")):
            raise errors.Invalid(f"TRADEWIND_SERVER must look like {DEFAULT_SERVER}")
        if not (token and token.isascii() and token.isprintable()):
            raise errors.Unauthenticated(
                "set TRADEWIND_TOKEN; a new server writes one to admin-token in its data folder"
            )
        return cls(server.rstrip("/"), token)

    def get(self, *path: object, **query: object) -> Any:
        return self.call("GET", *path, query=query)

    def post(self, *path: object, **body: object) -> Any:
        return self.call("POST", *path, body=body)

    def call(
        self, method: str, *path: object, body: Any = None, query: dict[str, object] | None = None
    ) -> Any:
        url = "/".join([self.server, "api/v1", *(quote(str(step), safe="") for step in path)])
        if given := {key: value for key, value in (query or {}).items() if value is not None}:
            url += "?" + urlencode(given)
        is_raw = isinstance(body, bytes)
        request = Request(
            url, body if is_raw or body is None else json.dumps(body).encode(), method=method
        )
        request.add_header(
            "Content-Type", "application/octet-stream" if is_raw else "application/json"
        )
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            with urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                return json.loads(response.read() or "null")
        except HTTPError as error:
            raise _ERRORS.get(error.code, errors.Invalid)(_detail(error)) from None
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            raise errors.Unavailable(f"cannot reach the server at {self.server}: {cause}") from None
        except ValueError:
            raise errors.Invalid(f"{self.server} does not answer like a Tradewind server") from None


def _detail(error: HTTPError) -> str:
    try:
        return str(json.load(error)["detail"])
    except (ValueError, KeyError, TypeError, OSError):
        return f"the server answered HTTP {error.code} {error.reason}"
