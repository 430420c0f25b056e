"""Applying a config to this machine, in CloudFormation's order."""

import os
import pwd
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tarfile import TarError
from typing import Any
from zipfile import BadZipFile

from tradewind.errors import Invalid
from tradewind.stacks.machines import files
from tradewind.stacks.machines.configs import Command, Config, Manager, Service

# In the order of their use: how each installs, how it joins a name to a version, and how it tells
# what is installed.
_MANAGERS: dict[Manager, tuple[str, str, str]] = {
    "rpm": ("rpm -U --replacepkgs", "", "rpm -q"),
    "apt": ("apt-get install -y", "=", "dpkg-query -W"),
    "yum": ("yum install -y", "-", "rpm -q"),
    "dnf": ("dnf install -y", "-", "rpm -q"),
    "zypper": ("zypper -n install", "=", "rpm -q"),
    "rubygems": ("gem install", ":", "gem list -e"),
    "python": ("python3 -m pip install", "==", "python3 -m pip show"),
}


class Run:
    def __init__(self, config: Config, say: Callable[[str], None]) -> None:
        self._config, self._say = config, say
        # Each is a section and a name in it.
        self._changed: set[tuple[str, str]] = set()

    def apply(self) -> None:
        config = self._config
        for manager in (name for name in _MANAGERS if config.packages.get(name)):
            with self._step(f"packages of {manager}"):
                self._install(manager, config.packages[manager])
        self._add_accounts()
        for folder, url in config.sources.items():
            with self._step(f"source {folder}"):
                files.unpack(Path(folder), url)
                self._changed.add(("sources", folder))
        for path, file in sorted(config.files.items()):
            with self._step(f"file {path}"):
                self._changed.update([("files", path)] * files.write(Path(path), file))
        for name, command in sorted(config.commands.items()):
            with self._step(f"command {name}"):
                self._changed.update([("commands", name)] * _has_run(command))
        for name, service in (
            pair for listed in config.services.values() for pair in listed.items()
        ):
            with self._step(f"service {name}"):
                self._tend(name, service)

    @contextmanager
    def _step(self, what: str) -> Iterator[None]:
        """No error quotes a command, which may hold a secret."""
        self._say(what)
        try:
            yield
        except subprocess.CalledProcessError as error:
            raise Invalid(f"{what} failed with the exit code {error.returncode}") from None
        except (OSError, LookupError, ValueError, TarError, BadZipFile) as error:
            raise Invalid(f"{what} failed: {error}") from None

    def _install(self, manager: Manager, packages: dict[str, Any]) -> None:
        install, between, query = _MANAGERS[manager]

        def installed() -> dict[str, bytes]:
            return {
                name: subprocess.run([*query.split(), name], capture_output=True).stdout
                for name in packages
            }

        before, wanted = installed(), list[str]()
        for name, given in packages.items():
            versions = [given] if given and isinstance(given, str) else given or []
            wanted += [name + between + v if between else v for v in versions] or [name]
        if manager == "apt":
            _call(["apt-get", "update"])
        _call([*install.split(), *wanted], env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
        self._changed |= {
            (manager, name) for name, now in installed().items() if now != before[name]
        }

    def _add_accounts(self) -> None:
        for name, group in self._config.groups.items():
            with self._step(f"group {name}"):
                _call(["groupadd", "-f", "-r", *_option("-g", group.gid), name])
        for name, user in self._config.users.items():
            is_there = any(entry.pw_name == name for entry in pwd.getpwall())
            command = (
                ["usermod", *["-a"] * bool(user.groups)]
                if is_there
                else ["useradd", "-r", "-s", "/sbin/nologin"]
            )
            options = [
                *_option("-u", user.uid),
                *_option("-d", user.home_dir),
                *_option("-G", ",".join(user.groups) or None),
            ]
            with self._step(f"user {name}"):
                if options or not is_there:
                    _call([*command, *options, name])

    def _tend(self, name: str, service: Service) -> None:
        watched = {"files": service.files, "sources": service.sources, "commands": service.commands}
        is_due = any(
            (kind, one) in self._changed
            for kind, listed in (watched | service.packages).items()
            for one in listed
        )
        if service.enabled is not None:
            _call(["systemctl", "enable" if service.enabled else "disable", name])
        if service.ensure_running is False:
            _call(["systemctl", "stop", name])
        elif is_due:
            _call(["systemctl", "daemon-reload"])
            _call(["systemctl", "restart" if service.ensure_running else "try-restart", name])
        elif service.ensure_running:
            _call(["systemctl", "start", name])


def _has_run(command: Command) -> bool:
    options: dict[str, Any] = {
        "env": command.env,
        "cwd": command.cwd and Path(command.cwd).expanduser(),
    }
    if command.test and _call(command.test, check=False, **options):
        return False
    _call(command.command, check=not command.ignore_errors, **options)
    return True


def _call(command: str | list[str], *, check: bool = True, **options: Any) -> int:
    options |= {
        "shell": isinstance(command, str),
        "stdin": subprocess.DEVNULL,
        "stdout": sys.stderr,
    }
    return subprocess.run(command, check=check, **options).returncode


def _option(flag: str, value: object) -> list[str]:
    return [] if value is None else [flag, str(value)]
