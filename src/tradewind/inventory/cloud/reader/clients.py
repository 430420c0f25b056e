"""One set of clients for all the accounts that a connection reaches.

A client takes up to a megabyte and 15 ms to make, so each request brings its own credentials.
"""

from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from aiobotocore.config import AioConfig

from tradewind.connections.aws import Account
from tradewind.inventory.cloud.reader.parsers import Parsers

_signer = ContextVar[Any]("signer", default=None)
# With no limit on connections, since those of a slow account would hold up the others.
_CONFIG = AioConfig(max_pool_connections=0, read_timeout=30, parameter_validation=False)


class Clients(Account):
    async def call_as(
        self, credentials: Any, region: str, service: str, action: str, arguments: dict[str, Any]
    ) -> Any:
        """With no credentials, as the connection itself."""
        with _signer.set(credentials):
            return await self.call(service, action, region=region, **arguments)

    def _new_session(self) -> Any:
        session = super()._new_session()
        session.set_default_client_config(session.get_default_client_config().merge(_CONFIG))
        session.register("before-call", _sign_as_asked)
        session.register_component("response_parser_factory", Parsers(timestamp_parser=_time))
        return session


def _sign_as_asked(context: dict[str, Any], **_: Any) -> None:
    if credentials := _signer.get():
        context.setdefault("signing", {})["request_credentials"] = credentials


def _time(said: str | float) -> datetime:
    """botocore's own parser takes 40% of the time of a listing."""
    return (
        datetime.fromisoformat(said) if isinstance(said, str) else datetime.fromtimestamp(said, UTC)
    )
