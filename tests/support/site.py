"""A web server on loopback, to be scraped, checked or notified."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes
    status: int


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pages = self.server.pages
        status, text, *headers = pages.get(self.path) or pages.get(
            self.path.partition("?")[0], (200, "")
        )
        self.server.requests.append(Request(self.path, dict(self.headers), sent, status))
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text if isinstance(text, bytes) else text.encode())

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.pages = {}  # path: status, text and any headers
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def taken(self, path):
        return [one for one in self.requests if one.path == path and one.status == 200]
