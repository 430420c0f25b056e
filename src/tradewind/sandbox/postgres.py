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


@contextmanager
def postgres() -> Iterator[str]:
    """Yields the address of its `postgres` database."""
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="tradewind-postgres-") as scratch:
        folder, [port], password = Path(scratch), free_ports(1), secrets.token_hex(16)
        (folder / "password").write_text(password)
        # That user cannot read root's cache, and the programs do not work if they are moved.
        programs = program("postgres", folder if user else None).parent
        if user:
            shutil.chown(folder, user)
        data = f"--pgdata={folder / 'data'}"
        options = ["--username=postgres", "--auth=scram-sha-256", "--pwfile=password", "--no-sync"]
        subprocess.run(
            [programs / "initdb", data, *options, "--encoding=UTF8", "--no-locale"],
            user=user, cwd=folder, check=True, capture_output=True,
        )  # fmt: skip
        processes = Processes(folder)
        address = ["-h", "127.0.0.1", "-p", str(port)]
        processes.start(
            "postgres",
            programs / "postgres",
            "-D",
            folder / "data",
            *address,
            "-k",
            folder,
            user=user,
        )
        try:
            probe = [str(programs / "pg_isready"), "--quiet", *address]
            processes.wait_for("PostgreSQL", lambda: subprocess.call(probe) == 0)
            yield f"postgresql://postgres:{password}@127.0.0.1:{port}/postgres"
        finally:
            if server := processes.running.get("postgres"):
                server.send_signal(signal.SIGQUIT)  # unlike SIGKILL, it takes its children with it
                server.wait()
