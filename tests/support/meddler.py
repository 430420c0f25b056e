"""A proxy in front of a real API server, which records requests and can interfere with them."""

import asyncio
import json
import socket
import ssl
import threading
from typing import NamedTuple

import aiohttp
from aiohttp import web

from tradewind.kube import credentials
from tradewind.kube.config import Access


class Exchange(NamedTuple):
    method: str
    path: str
    status: int
    body: bytes
    is_write: bool


class Meddler:
    def __init__(self, cluster, folder):
        self.exchanges = []
        # `before(request)` may return a response in the server's place.
        self.before = None
        # `after(exchange)` runs before the client hears the answer.
        self.after = None
        self.tokens = {"proxy"}
        self._cluster = cluster
        self._listener = socket.create_server(("127.0.0.1", 0))
        address = f"https://127.0.0.1:{self._listener.getsockname()[1]}"
        self.access = Access(cluster.access.cluster | {"server": address}, {"token": "proxy"})
        self.kubeconfig = folder / "meddler.kubeconfig"
        self.kubeconfig.write_text(json.dumps(self.access.as_kubeconfig()))

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def writes(self):
        return [exchange for exchange in self.exchanges if exchange.is_write]

    async def _start(self):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        sandbox = self._cluster.kubeconfig.parent
        tls.load_cert_chain(sandbox / "tls.crt", sandbox / "tls.key")
        connector = aiohttp.TCPConnector(ssl=credentials.tls(self._cluster.access), limit=0)
        self._session = aiohttp.ClientSession(connector=connector)
        app = web.Application(client_max_size=2**24)
        app.router.add_route("*", "/{path:.*}", self._forward)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener, ssl_context=tls).start()

    async def _stop(self):
        await self._runner.cleanup()
        await self._session.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _forward(self, request):
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return web.json_response({"message": "Unauthorized"}, status=401)
        if self.before and (answer := await self.before(request)) is not None:
            return answer
        passed = ("Accept", "Content-Type", "Impersonate-User")
        headers = {name: request.headers[name] for name in passed if name in request.headers}
        headers["Authorization"] = f"Bearer {self._cluster.access.user['token']}"
        url, body = self._cluster.access.cluster["server"] + request.raw_path, await request.read()
        async with self._session.request(request.method, url, headers=headers, data=body) as answer:
            is_write = request.method != "GET" and "dryRun" not in request.query
            self.exchanges.append(
                Exchange(request.method, request.path, answer.status, body, is_write)
            )
            if self.after:
                self.after(self.exchanges[-1])
            response = web.StreamResponse(status=answer.status)
            response.headers["Content-Type"] = answer.headers.get("Content-Type", "")
            try:
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
            except ConnectionError:
                pass
            return response
