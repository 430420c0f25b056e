"""A proxy in front of moto, which records calls and does what AWS may do but moto does not.

    with AwsFront(moto.url) as front, front.throttle(account=ID, action="DescribeVpcs", times=2):

A fault matches on any of a call's `account`, `region`, `service`, `action` and `is_later_page`.
It lasts for its `with` block, or `times` calls, or until `lift()`.
"""

import http.client
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import aws_wire
from tests.support.aws_wire import Answer, Call

_LONGEST_HANG_SECONDS = 120


class Fault:
    def __init__(self, act, times=float("inf"), **match):
        self.act, self.times, self.match = act, times, match
        self.hits, self.lifted = 0, threading.Event()

    def lift(self):
        self.lifted.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lift()


class AwsFront:
    def __init__(self, moto_url, page_size=None):
        # In order of arrival. One that is not yet answered has no `status`.
        self.calls = []
        # With one, every listing comes in pages of that size.
        self.page_size = page_size
        self._moto = moto_url.removeprefix("http://")
        self._accounts, self._answers, self._faults = {}, {}, []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.answer = self._answer
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.lift()
        self._server.shutdown()
        self._server.server_close()

    def connection(self, name="aws", region="eu-west-1"):
        aws = {"region": region, "accessKeyId": "dummy-key", "secretAccessKey": "dummy-secret"}
        return {"kind": "Connection", "name": name, "type": "aws", "url": self.url, "aws": aws}

    def count(self, **match):
        return sum(_matches(call, match) for call in self.calls.copy())

    def fault(self, act, **match):
        """`act(call)` gives the answer, or None to let the call through."""
        self._faults.append(fault := Fault(act, **match))
        return fault

    def lift(self):
        for fault in self._faults:
            fault.lift()

    def throttle(self, **match):
        return self.fault(aws_wire.throttled, **match)

    def deny(self, **match):
        return self.fault(aws_wire.denied, **match)

    def fail(self, **match):
        return self.fault(lambda call: aws_wire.error(call, 500, "InternalError", "Oh"), **match)

    def fail_later_page(self, **match):
        return self.fail(is_later_page=True, **match)

    def empty(self, **match):
        return self.fault(lambda _: Answer(200, b""), **match)

    def hang(self, **match):
        """Asks moto at once, and keeps that answer back until it is lifted."""

        def act(call):
            answer = self.forward(call)
            fault.lifted.wait(_LONGEST_HANG_SECONDS)
            return answer

        return (fault := self.fault(act, **match))

    def replay(self, **match):
        """Repeats the answer that the same request last had before now."""
        answers = self._answers.copy()
        return self.fault(lambda call: answers.get(_identity(call)), **match)

    def forward(self, call):
        is_paged = self.page_size and call.listing
        path, body = call.unpaged() if is_paged else (call.path, call.body)
        moto = http.client.HTTPConnection(self._moto, timeout=60)
        try:
            moto.request(call.method, path, body, _passed_on(call.headers))
            said = moto.getresponse()
            answer = Answer(said.status, said.read(), _passed_on(said.headers))
        finally:
            moto.close()
        if answer.status == 200 and call.action == "AssumeRole":
            key = re.search(rb"<AccessKeyId>(\w+)<", answer.body)[1].decode()
            self._accounts[key] = call.account
        if answer.status == 200 and is_paged:
            answer = aws_wire.page_of(call, answer, self.page_size)
        self._answers[_identity(call)] = answer
        return answer

    def _answer(self, call):
        is_assuming = call.action == "AssumeRole"
        role = call.arguments["RoleArn"] if is_assuming else None
        call.account = role.split(":")[4] if role else self._accounts.get(call.key, "")
        with self._lock:
            self.calls.append(call)
            active = (
                one for one in self._faults if not one.lifted.is_set() and one.hits < one.times
            )
            if fault := next((one for one in active if _matches(call, one.match)), None):
                fault.hits += 1
        answer = (fault and fault.act(call)) or self.forward(call)
        call.status = answer.status
        return answer


def _matches(call, match):
    return all(getattr(call, key) == value for key, value in match.items())


def _identity(call):
    return call.account, call.region, call.service, call.path, call.body


def _passed_on(headers):
    own = ("content-length", "connection", "transfer-encoding", "x-amz-crc32", "date", "server")
    return {key: value for key, value in headers.items() if key.lower() not in own}


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            super().handle()
        except ConnectionError:  # the server under test, or moto, was killed
            self.close_connection = True

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answer(Call(self.command, self.path, self.headers, body))
        self.send_response_only(answer.status)
        for key, value in (answer.headers | {"Content-Length": len(answer.body)}).items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_POST = do_PUT = do_DELETE = do_GET
