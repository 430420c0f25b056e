"""Calling the server at a resource's signal address."""

import time
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from tradewind.client import Api
from tradewind.errors import Invalid, Unavailable
from tradewind.transport import Route

_PATH = "/api/v1/signals/"
# A machine's network may be slow to come up, and the server may be restarting.
PATIENCE_SECONDS = 300


class Address:
    def __init__(self, url: str) -> None:
        server, _, rest = url.strip().partition(_PATH)
        self._query: dict[str, object] = dict(parse_qsl(urlsplit(rest).query))
        if "proof" not in self._query:
            raise Invalid("that is no signal address; see Tradewind::SignalUrl in the docs")
        self._api, self._path = Api(Route.from_environment(server)), urlsplit(rest).path.split("/")

    def signal(self, *, is_success: bool, sender: str, reason: str = "", data: str = "") -> None:
        status = "SUCCESS" if is_success else "FAILURE"
        self._call(
            "PUT", {"Status": status, "UniqueId": sender, "Reason": reason[:4096], "Data": data}
        )

    def metadata(self) -> Any:
        return self._call("GET", None)

    def _call(self, method: str, body: Any) -> Any:
        deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.25
        while True:
            try:
                return self._api.call(method, "signals", *self._path, body=body, query=self._query)
            except Unavailable:
                if time.monotonic() > deadline:
                    raise
                time.sleep(pause := min(pause * 2, 10))
