"""The client's side of signing in: through a browser, or as a CI job."""

import json
import os
import secrets
import sys
import threading
import time
import webbrowser
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import Request, urlopen

from tradewind.cli.output import note
from tradewind.client import Api
from tradewind.errors import Invalid, Unauthenticated, Unavailable
from tradewind.signin.pkce import challenge_of

PATIENCE_SECONDS = 600


class _Return(HTTPServer):
    """Where the server sends the browser, once the provider is done with it."""

    timeout = 1

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.state = ""
        self.result: dict[str, str] = {}


class _Handler(BaseHTTPRequestHandler):
    server: _Return
    timeout = 2  # browsers open connections that they never use

    def do_GET(self) -> None:
        result = dict(parse_qsl(urlsplit(self.path).query))
        if result.get("state") != self.server.state:
            return self.send_error(404)
        self.server.result = result
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"You can close this page, and go back to the terminal.")
        return None

    def log_message(self, format: str, *args: object) -> None:
        pass


def in_browser(api: Api, connection: str | None, *, is_here: bool) -> str:
    """Returns a token."""
    verifier = secrets.token_urlsafe(48)
    leg = {"connection": connection, "redirectUri": f"{api.server}/api/v1/login/callback"}
    with _Return() as back:
        back.state = f"{back.server_port if is_here else 0}.{secrets.token_urlsafe(32)}"
        url = api.post("login", "start", state=back.state, challenge=challenge_of(verifier), **leg)[
            "url"
        ]
        if not url.startswith(("https://", "http://")):
            raise Invalid("the provider's address is not a web page")
        note(f"To sign in, open:\n  {url}")
        result = _await_return(back, url) if is_here else _ask_for_return()
    if result.get("state") != back.state:
        raise Invalid("that is not the line of this sign-in")
    if "code" not in result:
        raise Unauthenticated(f"the provider refused the sign-in: {result.get('error')}")
    return str(api.post("login", "finish", code=result["code"], verifier=verifier, **leg)["token"])


def _await_return(back: _Return, url: str) -> dict[str, str]:
    threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not back.result:
        if time.monotonic() > deadline:
            raise Unavailable("the browser did not return; if it is elsewhere, use --no-browser")
        back.handle_request()
    return back.result


def _ask_for_return() -> dict[str, str]:
    note("Then paste the line that the last page shows:")
    return dict(parse_qsl(sys.stdin.readline().strip()))


def job_id_token(audience: str) -> str:
    """GitLab puts it in a variable. GitHub Actions hands one out on request."""
    if given := os.environ.get("TRADEWIND_ID_TOKEN", "").strip():
        return given
    if not (url := os.environ.get("ACTIONS_ID_TOKEN_REQUEST_URL")):
        raise Invalid(
            "this job has no ID token: on GitHub Actions give it `permissions: {id-token: write}`, "
            "and elsewhere put one in TRADEWIND_ID_TOKEN"
        )
    request = Request(f"{url}&{urlencode({'audience': audience})}")
    bearer = os.environ.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    request.add_unredirected_header("Authorization", f"Bearer {bearer}")
    try:
        with urlopen(request, timeout=30) as answer:
            return str(json.load(answer)["value"])
    except (OSError, ValueError, KeyError) as error:
        raise Unavailable(f"GitHub Actions gave no ID token: {error}") from None
