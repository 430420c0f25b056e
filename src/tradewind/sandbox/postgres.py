"""A throwaway PostgreSQL on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tradewind.programs import program
from tradewind.sandbox.processes import Processes, free_ports


class Postgres:
    def __init__(self, folder: Path, data: Path) -> None:
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        [port], password = free_ports(1), secrets.token_hex(16)
        self.url = f"postgresql://postgres:{password}@127.0.0.1:{port}/postgres"
        self._address = ["-h", "127.0.0.1", "-p", str(port)]
        self._places = ["-D", data, "-k", folder]
        self._processes = Processes(folder)
        (folder / "password").write_text(password)
        # That user cannot read root's cache, and the programs do not work if they are moved.
        self._programs = program("postgres", folder if self._user else None).parent
        if self._user:
            shutil.chown(folder, self._user)
        options = ["--username=postgres", "--auth=scram-sha-256", "--pwfile=password", "--no-sync"]
        subprocess.run(
            [self._programs / "initdb", data, *options, "--encoding=UTF8", "--no-locale"],
            user=self._user, cwd=folder, check=True, capture_output=True,
        )  # fmt: skip

    @property
    def is_running(self) -> bool:
        return any(process.poll() is None for process in self._processes.running.values())

    def start(self) -> None:
        command = [self._programs / "postgres", *self._places, *self._address]
        self._processes.start("postgres", *command, user=self._user)
        probe = [str(self._programs / "pg_isready"), "--quiet", *self._address]
        self._processes.wait_for("PostgreSQL", lambda: subprocess.call(probe) == 0)

    def stop(self) -> None:
        """As in a crash: it recovers from its log when it starts again."""
        if server := self._processes.running.pop("postgres", None):
            server.send_signal(signal.SIGQUIT)  # unlike SIGKILL, it takes its children with it
            server.wait()


@contextmanager
def postgres(data: Path | None = None) -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory(prefix="tradewind-postgres-") as scratch:
        server = Postgres(Path(scratch), data or Path(scratch) / "data")
        try:
            server.start()
            yield server
        finally:
            server.stop()
