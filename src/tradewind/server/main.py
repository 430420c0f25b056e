"""The server as a process."""

import asyncio
import gc
import logging
import os
import secrets
import signal
import socket
import ssl
import sys
import threading
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

import anyio.to_thread
import uvicorn
import uvloop
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from tradewind import open_files
from tradewind.config import revisions
from tradewind.delivery import membership, retention
from tradewind.delivery.placements import Reassigned
from tradewind.delivery.ticking import HANDLERS
from tradewind.engine import runner
from tradewind.engine.followers import Followers
from tradewind.engine.presence import Presence, Rejoined
from tradewind.errors import Invalid
from tradewind.pipelines.language.sandbox import Sandbox
from tradewind.protocol import messages
from tradewind.server import logs, pages
from tradewind.server.agents.door import Door
from tradewind.server.agents.frames import LimitedFrames
from tradewind.server.agents.hub import Hub
from tradewind.server.app import create_app
from tradewind.server.cloud.cloud import Cloud
from tradewind.server.context import THREADS, Server
from tradewind.server.duties.agentless import Agentless
from tradewind.server.duties.checker import Checker
from tradewind.server.duties.conducting import Conducting
from tradewind.server.duties.consumer import Consumer
from tradewind.server.duties.enrolling import Enrolling
from tradewind.server.duties.listening import Listening
from tradewind.server.duties.notifier import Notifier
from tradewind.server.duties.pruner import Pruner
from tradewind.server.duties.roster import Duty, Roster
from tradewind.server.duties.stacking import Stacking
from tradewind.server.guard import PROBES
from tradewind.server.installation import Installation
from tradewind.server.post_office import PostOffice
from tradewind.server.refusals import Refusals
from tradewind.stacks.drivers.links import Host
from tradewind.storage.database import DATABASE_IS_AWAY
from tradewind.transport import is_loopback

log = logging.getLogger(__name__)
# For the requests that are under way, and then for the reports that have arrived.
FINISH_SECONDS = 10
STOP_SECONDS = 25
# Connections not yet accepted. A TLS handshake can cost 5 ms, and at the end of a longer queue
# each would be made for an agent that has given up, so that none ever got in.
BACKLOG, BACKLOG_WITH_TLS = 4096, 512
_NOT_PAGES = ("/api/", "/agent/", "/metrics", "/openapi.json", *PROBES)


@dataclass(frozen=True, kw_only=True)
class Options:
    installation: Installation
    host: str
    port: int
    public_url: str | None
    tls_certificate: Path | None
    tls_key: Path | None
    trusted_proxies: list[str]
    allowed_commands: list[str]
    log_style: logs.Style
    drain_seconds: int
    collects_only: bool
    retention: retention.Limits


def main(options: Options) -> None:
    replica = f"{socket.gethostname()[:40]}-{secrets.token_hex(4)}"
    logs.configure(options.log_style, replica)
    installation, tls = options.installation, _tls(options)
    with (
        installation.claim(),
        _listen(options.host, options.port) as listener,
        Sandbox() as sandbox,
    ):
        key, database = installation.key(), installation.open(replica)
        with database.write("(server)") as transaction:
            installation.prepare(transaction, key)
        hub, followers = Hub(database, key, replica), Followers()
        server = Server(
            database=database,
            key=key,
            replica=replica,
            hub=hub,
            cloud=Cloud(database, key, replica, followers, hub.filer.give_way),
            followers=followers,
            refusals=Refusals(database),
            post_office=PostOffice(database, key),
            sandbox=sandbox,
            history_seconds=options.retention.history,
            folder=installation.data,
            allowed_commands=frozenset(options.allowed_commands),
        )
        presence = Presence(
            database, replica, membership.cut_off, collects_only=options.collects_only
        )
        with (
            nullcontext() if options.collects_only else runner.running(database, HANDLERS, replica)
        ):
            with presence.kept():
                host, port = listener.getsockname()[:2]
                log.info("listening on %s://%s:%d", "https" if tls else "http", host, port)
                if not (tls or is_loopback(host)):
                    log.warning("without --tls-cert, only a proxy that ends TLS should reach this")
                uvloop.run(_serve(server, listener, tls, options))
            with suppress(*DATABASE_IS_AWAY):  # then it expires
                presence.leave()
        log.info("stopped")


def _tls(options: Options) -> ssl.SSLContext | None:
    if not options.tls_certificate:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.num_tickets = 0  # no agent resumes a session
    try:
        context.load_cert_chain(options.tls_certificate, options.tls_key, password="")
    except OSError as error:
        raise Invalid(
            f"--tls-cert and --tls-key must be a PEM certificate and its unencrypted key: {error}"
        ) from None
    return context


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise Invalid(f"cannot listen on {host}:{port}: {error.strerror}") from None


def _tune() -> None:
    open_files.raise_limit()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(16))
    anyio.to_thread.current_default_thread_limiter().total_tokens = THREADS
    # A read waits for the interpreter after each row, behind a thread that plans a rollout.
    sys.setswitchinterval(0.0003)
    gc.freeze()
    # Above what a wave of thousands allocates, or each would pause for a pass that finds nothing.
    gc.set_threshold(200_000)
    gc.enable()


def _application(server: Server) -> ASGIApp:
    api, door, files = create_app(server), Door(server), pages.application()

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            target: ASGIApp = door if scope["path"] == messages.PATH else api
        else:
            target = api if scope["path"].startswith(_NOT_PAGES) else files
        await target(scope, receive, send)

    return application


def _only_probes(server: Server) -> ASGIApp:
    api, refusal = create_app(server), JSONResponse({"detail": "this replica only collects"}, 503)

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        is_probe = scope["type"] == "http" and scope["path"] in ("/metrics", *PROBES)
        await (api if is_probe else refusal)(scope, receive, send)

    return application


def _host(server: Server, listener: socket.socket, options: Options) -> Host:
    address, port = listener.getsockname()[:2]
    address = f"[{address}]" if ":" in address else address
    return Host(
        database=server.database,
        key=server.key,
        followers=server.followers,
        ask_agent=server.hub.ask,
        url=options.public_url or f"http{'s' * bool(options.tls_certificate)}://{address}:{port}",
        folder=server.folder,
        allowed_commands=server.allowed_commands,
    )


class _Listener(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, server: Server) -> None:
        super().__init__(config)
        self._server = server

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("stopping")
        # A database that hangs must not keep the process. Nothing acknowledged is lost by this.
        last_resort = threading.Timer(self.config.timeout_lame_duck + STOP_SECONDS, os._exit, [1])
        last_resort.daemon = True
        last_resort.start()
        self._server.hub.is_stopping = self._server.cloud.demand.is_stopping = True
        self._server.followers.wake_all()
        self._server.news.end()
        await super().shutdown(sockets)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._server.hub.recorder.finish(), FINISH_SECONDS)


async def _serve(
    server: Server, listener: socket.socket, tls: ssl.SSLContext | None, options: Options
) -> None:
    loop, database = asyncio.get_running_loop(), server.database
    duties: list[Duty] = [Agentless(server), Checker(server), Notifier(server), Conducting(server)]
    stacking = Stacking(_host(server, listener, options))
    duties += [Consumer(server), stacking, Pruner(database, options.retention)]
    duties += [Enrolling(server), Listening(server)]
    rosters = [
        Roster(database, server.replica, duty) for duty in duties if not options.collects_only
    ]

    def hear(signals: set[Hashable]) -> None:
        server.hub.hear(signals)
        others = {one for one in signals if type(one) is not Reassigned}
        server.followers.hear(others)
        server.news.hear(others)
        server.post_office.hear(others)
        server.cloud.collecting.hear(others)
        for roster in rosters:
            roster.hear(others)
        if Rejoined() in others:
            revisions.forget_cached()

    def after_commit(signals: set[Hashable]) -> None:
        loop.call_soon_threadsafe(hear, signals)

    config = uvicorn.Config(
        _only_probes(server) if options.collects_only else _application(server),
        log_config=None,
        log_level="warning",
        access_log=False,
        lifespan="off",
        backlog=BACKLOG_WITH_TLS if tls else BACKLOG,
        ws=LimitedFrames,
        ws_max_size=messages.MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_lame_duck=options.drain_seconds,
        timeout_graceful_shutdown=FINISH_SECONDS,
        ssl_context_factory=(lambda *_: tls) if tls else None,
        proxy_headers=bool(options.trusted_proxies),
        forwarded_allow_ips=options.trusted_proxies,
    )
    _tune()
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises it again, before we are done
        signal.signal(number, lambda *_: None)
    database.after_commit.append(after_commit)
    try:
        async with asyncio.TaskGroup() as tasks:
            background = [tasks.create_task(roster.run()) for roster in rosters]
            background.append(tasks.create_task(server.hub.run()))
            background.append(tasks.create_task(server.cloud.collecting.run()))
            await _Listener(config, server).serve([listener])
            for task in background:
                task.cancel()
        await stacking.finish()
    finally:
        database.after_commit.remove(after_commit)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
