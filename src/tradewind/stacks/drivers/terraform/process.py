"""A provider's process, and the gRPC channel to it."""

import asyncio
import os
import re
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import grpc

from tradewind.connections.clouds import Provider, texts_in
from tradewind.errors import Invalid, Unavailable
from tradewind.stacks.drivers.terraform import messages
from tradewind.stacks.drivers.terraform.messages import Method

START_SECONDS, MAX_MESSAGE_BYTES = 60, 256 * 2**20
# A provider refuses to run without this, which is the same for all and no secret.
_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
_INHERITED = re.compile(r"PATH|SSL_CERT_(FILE|DIR)|(?i:(https?|no)_proxy)")
_GREETING = re.compile(rb"1\|([56])\|unix\|([^|]+)\|grpc\b")
_LAST_WORDS = re.compile(rb"^(?:panic|fatal error|\w+Error): .{1,300}", re.MULTILINE)
_LOST = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


class Process:
    protocol: int

    def __init__(self, name: str, child: asyncio.subprocess.Process) -> None:
        self._name, self._child, self._last_words = name, child, ""
        self._stubs: dict[Method, Any] = {}
        self._is_lost = False

    @property
    def is_alive(self) -> bool:
        return self._child.returncode is None and not self._is_lost

    async def call(self, method: Method, **fields: Any) -> Any:
        """Its diagnostics are left to the caller."""
        classes = messages.classes(self.protocol)
        if method not in self._stubs:
            self._stubs[method] = self._channel.unary_unary(method.path(self.protocol))
        try:
            answer = await self._stubs[method](
                classes[method.request](**fields).SerializeToString()
            )
        except grpc.RpcError as error:
            self._is_lost |= error.code() in _LOST
            cause = f"stopped{self._last_words}" if self._is_lost else f"failed: {error.details()}"
            raise Unavailable(f"the provider {self._name} {cause}") from None
        return classes[method.response].FromString(answer)

    async def _connect(self, ending: AsyncExitStack) -> None:
        assert self._child.stdout
        ending.callback((listening := asyncio.create_task(self._listen())).cancel)
        line = b""
        with suppress(TimeoutError):
            async with asyncio.timeout(START_SECONDS):
                if not (line := await self._child.stdout.readline()):
                    await listening
        if not (greeting := _GREETING.match(line)):
            raise Invalid(
                f"the provider {self._name} did not start with protocol 5 or 6{self._last_words}"
            )
        self.protocol = int(greeting[1])
        self._channel = await ending.enter_async_context(
            grpc.aio.insecure_channel(
                f"unix:{greeting[2].decode()}",
                options=[("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)],
            )
        )
        ending.callback(asyncio.create_task(self._discard_output()).cancel)

    async def _listen(self) -> None:
        """Its log may hold credentials, so all is dropped but the cause of a crash."""
        assert self._child.stderr
        while chunk := await self._child.stderr.read(2**16):
            if found := _LAST_WORDS.search(chunk):
                self._last_words = f" ({found[0].decode(errors='replace')})"

    async def _discard_output(self) -> None:
        """A provider that prints would block once nobody has taken a pipe's worth."""
        with suppress(grpc.RpcError):
            async for _ in self._channel.unary_stream("/plugin.GRPCStdio/StreamStdio")(b""):
                pass


@asynccontextmanager
async def started(binary: Path, provider: Provider) -> AsyncIterator[Process]:
    async with AsyncExitStack() as ending:
        # Only our user can enter it, and so reach the socket that the provider makes there.
        home = ending.enter_context(tempfile.TemporaryDirectory(prefix="tradewind-provider-"))
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-I", "-m", f"{__package__}.launcher"),
            *(str(os.getpid()), str(binary), *_named_paths(provider)),
            cwd=home,
            env=_variables(provider, home),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the server, which lets calls finish first
        )
        ending.push_async_callback(_end, child)
        await (process := Process(provider.name, child))._connect(ending)
        yield process


async def _end(child: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        child.kill()
    await child.wait()


def _named_paths(provider: Provider) -> list[str]:
    """It may read the files and folders that its connection names, such as a key file."""
    texts = [*texts_in(provider.config), *provider.environment.values()]
    texts += [os.environ.get(name, "") for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")]
    return [text for text in texts if re.match(r"/\w", text) and Path(text).exists()]


def _variables(provider: Provider, home: str) -> dict[str, str]:
    own_log = f"TF_LOG_PROVIDER_{provider.name.upper().replace('-', '_')}"
    return {
        **{name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)},
        # Unless told, it formats a trace of every call, which costs more than most calls.
        **dict.fromkeys(["TF_LOG_SDK", "TF_LOG_PROVIDER", own_log], "off"),
        "HOME": home,
        **provider.environment,
        "TMPDIR": home,
        "PLUGIN_UNIX_SOCKET_DIR": home,
        "PLUGIN_PROTOCOL_VERSIONS": "5,6",
        "TF_PLUGIN_MAGIC_COOKIE": _COOKIE,
        "CHECKPOINT_DISABLE": "1",
    }
