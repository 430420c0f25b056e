"""The `Connection` kind."""

import base64
import binascii
import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from tradewind.documents.fields import Name, Team, checked_by, shaped
from tradewind.documents.models import Document
from tradewind.errors import Invalid

NOTIFIED = ("slack", "webhook")
_HAPPENINGS = (
    *("started", "wave_started", "wave_passed", "waiting", "rolling_back"),
    *("approved", "paused", "resumed", "retried", "clusters_skipped"),
    *("checks_skipped", "freeze_overridden"),
    *("succeeded", "halted", "rolled_back", "aborted", "superseded"),
)
EVENTS = tuple(f"rollout.{name}" for name in _HAPPENINGS)


def _check_url(url: str) -> None:
    """No error quotes it, since a Slack address is itself the secret."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        is_address = bool(parts.scheme in ("http", "https") and host and parts.port != 0)
    except ValueError:
        is_address = False
    if not is_address or re.search(r"[\s#]", url):
        raise Invalid("write an address that starts with http:// or https://")
    if "@" in parts.netloc:
        raise Invalid("give the credentials as `username` and `password`, not in the address")


def _check_printable(text: str) -> None:
    if not (text and text.isprintable()):
        raise Invalid("it must be one line of text")


def _check_event(name: str) -> None:
    if name not in EVENTS:
        raise Invalid(f"{name!r} must be one of {', '.join(EVENTS)}")


def signing_key(secret: str) -> bytes:
    """Standard Webhooks writes a key in base64, after `whsec_`."""
    if not secret.startswith("whsec_"):
        return secret.encode()
    try:
        return base64.b64decode(secret.removeprefix("whsec_"), validate=True)
    except binascii.Error:
        raise Invalid("what follows whsec_ must be base64") from None


_Line = Annotated[str, checked_by(_check_printable)]


class Connection(Document):
    kind: Literal["Connection"] = "Connection"
    name: Name
    type: Literal["prometheus", "http", "slack", "webhook"]
    url: Annotated[str, checked_by(_check_url)] = Field(repr=False)
    token: _Line | None = Field(None, repr=False)
    username: Annotated[_Line, shaped(r"[^:]+", "without ':'")] | None = None
    password: _Line | None = Field(None, repr=False)
    headers: dict[Annotated[str, shaped(r"[A-Za-z0-9_-]+", "a header's name")], _Line] = Field(
        {}, repr=False
    )
    users: list[Team] = []
    secret: Annotated[_Line, checked_by(signing_key)] | None = Field(None, repr=False)
    events: list[Annotated[str, checked_by(_check_event)]] = []
    services: list[str] = []

    @model_validator(mode="after")
    def _fields_fit_together(self) -> Self:
        if self.token and self.username:
            raise ValueError("give either a token or a username")
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if bool(self.secret) != (self.type == "webhook"):
            raise ValueError("a webhook needs a `secret` to sign with, and no other type takes one")
        if (self.events or self.services) and self.type not in NOTIFIED:
            raise ValueError("`events` and `services` are only for the types slack and webhook")
        return self

    @property
    def origin(self) -> str:
        """As much of the address as may be shown."""
        return "://".join(urlsplit(self.url)[:2])
