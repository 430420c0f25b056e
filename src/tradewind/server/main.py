"""The server as a process."""

import asyncio
import fcntl
import gc
import logging
import socket
import ssl
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn
import uvloop
from sqlalchemy.exc import DBAPIError

from tradewind.access import tokens
from tradewind.access.callers import Caller
from tradewind.delivery.ticking import HANDLERS
from tradewind.engine import runner
from tradewind.errors import Conflict, Invalid, Unavailable
from tradewind.events.log import append, event
from tradewind.fleet import clusters
from tradewind.private_files import write_private
from tradewind.protocol.messages import MAX_MESSAGE_BYTES
from tradewind.server.agentless import Agentless
from tradewind.server.app import create_app
from tradewind.server.checker import Checker
from tradewind.server.context import Server
from tradewind.server.hub import Hub
from tradewind.server.notifier import Notifier
from tradewind.server.refusals import Refusals
from tradewind.storage.database import Database, postgresql_url, sqlite_url
from tradewind.storage.keys import ServerKey
from tradewind.storage.migrate import migrate
from tradewind.transport import is_loopback

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options:
    data: Path
    host: str
    port: int
    database_url: str | None
    key: Path | None
    tls_certificate: Path | None
    tls_key: Path | None
    trusted_proxies: list[str]
    allowed_commands: list[str]


def main(options: Options) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("alembic").setLevel(logging.WARNING)
    data, tls = options.data, _tls(options)
    with _claim(data), _listen(options.host, options.port) as listener:
        key = ServerKey(options.key or data / "key")
        database = _open(data, options.database_url, key)
        server = Server(
            database=database,
            key=key,
            hub=Hub(database, key),
            refusals=Refusals(database),
            allowed_commands=frozenset(options.allowed_commands),
        )
        with runner.running(database, HANDLERS):
            host, port = listener.getsockname()[:2]
            log.info("listening on %s://%s:%d", "https" if tls else "http", host, port)
            if not (tls or is_loopback(host)):
                log.warning("without --tls-cert, only a proxy that ends TLS should reach this")
            uvloop.run(_serve(server, listener, tls, options.trusted_proxies))


def _tls(options: Options) -> ssl.SSLContext | None:
    if not options.tls_certificate:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(options.tls_certificate, options.tls_key, password="")
    except OSError as error:
        raise Invalid(
            f"--tls-cert and --tls-key must be a PEM certificate and its unencrypted key: {error}"
        ) from None
    return context


@contextmanager
def _claim(data: Path) -> Iterator[None]:
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (data / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(f"another server is using {data}") from None
        yield


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=4096)
    except OSError as error:
        raise Invalid(f"cannot listen on {host}:{port}: {error.strerror}") from None


def _open(data: Path, url: str | None, key: ServerKey) -> Database:
    if not url:
        (data / "tradewind.db").touch(mode=0o600)
    database = Database(postgresql_url(url) if url else sqlite_url(data / "tradewind.db"))
    try:
        migrate(database)
    except DBAPIError as error:
        raise Unavailable(f"cannot open the database: {error.orig}") from None
    with database.write("(server)") as transaction:
        if former := key.open(transaction):
            append(
                transaction,
                event("key.rotated", actor="(key file)", before=former, after=key.public),
            )
        if not tokens.has_admin(transaction):
            first = tokens.issue(transaction, Caller("admin", admin=True), None, actor="server")
            # Written before the commit: a crash in between must not lock everyone out.
            write_private(data / "admin-token", first.token)
            log.info("the administrator's token is in %s", data / "admin-token")
        everyone = (cluster.id for cluster in clusters.active(transaction.connection))
        transaction.now = database.up_since  # which tells these from clusters that leave later
        clusters.set_online(transaction, dict.fromkeys(everyone, False))
    return database


async def _serve(
    server: Server, listener: socket.socket, tls: ssl.SSLContext | None, trusted_proxies: list[str]
) -> None:
    loop = asyncio.get_running_loop()
    agentless = Agentless(server.database, server.hub, server.key)
    workers = (server.hub, agentless, Checker(server), Notifier(server))

    def hear(signals: set[Hashable]) -> None:
        for part in (*workers, server.followers):
            part.hear(signals)

    def after_commit(signals: set[Hashable]) -> None:
        loop.call_soon_threadsafe(hear, signals)

    config = uvicorn.Config(
        create_app(server),
        log_config=None,
        log_level="warning",
        access_log=False,
        lifespan="off",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
        ssl_context_factory=(lambda *_: tls) if tls else None,
        proxy_headers=bool(trusted_proxies),
        forwarded_allow_ips=trusted_proxies,
    )
    gc.freeze()
    # Above what a wave of thousands allocates, or each would pause for a pass that finds nothing.
    gc.set_threshold(200_000)
    server.database.after_commit.append(after_commit)
    try:
        async with asyncio.TaskGroup() as tasks:
            background = [tasks.create_task(worker.run()) for worker in workers]
            await uvicorn.Server(config).serve([listener])
            for task in background:
                task.cancel()
    finally:
        server.database.after_commit.remove(after_commit)
