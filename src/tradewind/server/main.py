"""The server as a process."""

import asyncio
import fcntl
import gc
import logging
import socket
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn
import uvloop
from sqlalchemy.exc import DBAPIError

from tradewind.access import tokens
from tradewind.delivery.ticking import HANDLERS
from tradewind.engine import runner
from tradewind.errors import Conflict, Invalid, Unavailable
from tradewind.fleet import clusters
from tradewind.protocol.messages import MAX_MESSAGE_BYTES
from tradewind.server.agentless import Agentless
from tradewind.server.app import create_app
from tradewind.server.checker import Checker
from tradewind.server.context import Server
from tradewind.server.hub import Hub
from tradewind.server.notifier import Notifier
from tradewind.storage.database import Database, postgresql_url, sqlite_url
from tradewind.storage.keys import ServerKey, write_private
from tradewind.storage.migrate import migrate

log = logging.getLogger(__name__)


def main(
    *, data: Path, host: str, port: int, database_url: str | None, allowed_commands: list[str]
) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("alembic").setLevel(logging.WARNING)
    with _claim(data), _listen(host, port) as listener:
        database = _open(data, database_url)
        server = Server(
            database=database,
            key=ServerKey(data / "key"),
            hub=Hub(database),
            allowed_commands=frozenset(allowed_commands),
        )
        with runner.running(database, HANDLERS):
            log.info("listening on http://%s:%d", *listener.getsockname()[:2])
            uvloop.run(_serve(server, listener))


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


def _open(data: Path, url: str | None) -> Database:
    if not url:
        (data / "tradewind.db").touch(mode=0o600)
    database = Database(postgresql_url(url) if url else sqlite_url(data / "tradewind.db"))
    try:
        migrate(database)
    except DBAPIError as error:
        raise Unavailable(f"cannot open the database: {error.orig}") from None
    with database.write() as transaction:
        if not tokens.has_admin(transaction.connection):
            first = tokens.NewToken(name="admin", admin=True)
            # Written before the commit: a crash in between must not lock everyone out.
            write_private(data / "admin-token", tokens.create(transaction, first, actor="server"))
            log.info("the administrator's token is in %s", data / "admin-token")
        everyone = (cluster.id for cluster in clusters.active(transaction.connection))
        transaction.now = database.up_since  # which tells these from clusters that leave later
        clusters.set_online(transaction, dict.fromkeys(everyone, False))
    return database


async def _serve(server: Server, listener: socket.socket) -> None:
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
