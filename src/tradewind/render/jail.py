"""Becomes a program with little memory, only its own folder to read, and perhaps no network.

    python -I -S jail.py MEMORY_BYTES online|offline PROGRAM ARGUMENT...

It uses Linux's Landlock, which needs no privilege. As a script, it imports nothing of ours.
"""

import ctypes
import os
import resource
import struct
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_NO_NEW_PRIVILEGES = 38
EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
READ = _READ_FILE | _READ_FOLDER
# The rights that Landlock's first version knows.
ALL = (1 << 13) - 1
_TCP, _TCP_SINCE_VERSION = 0b11, 4
_ALWAYS = ("/dev/null", "/usr/share/zoneinfo")
_TO_CONNECT = (
    *("/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf"),
    *("/etc/ssl/certs", "/etc/pki/ca-trust", "/usr/share/ca-certificates"),
)
_libc = ctypes.CDLL(None, use_errno=True)


def landlock_version() -> int:
    return max(int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)), 0)


def is_complete() -> bool:
    """Whether this kernel can shut off both files and the network."""
    return landlock_version() >= _TCP_SINCE_VERSION


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), "cannot enter the jail")
    return result


def restrict(paths: dict[str, int], *, is_online: bool) -> None:
    """From now on, it has only these rights to these paths."""
    handled = struct.pack("QQ", ALL, _TCP if is_complete() and not is_online else 0)
    ruleset = _checked(_libc.syscall(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    for path in filter(os.path.exists, paths):
        is_folder = os.path.isdir(path)  # noqa: PTH112
        rights = paths[path] & (ALL if is_folder else EXECUTE | _WRITE_FILE | _READ_FILE)
        rule = struct.pack("=Qi", rights, os.open(path, os.O_PATH))
        _checked(_libc.syscall(_ADD_RULE, ruleset, 1, rule, 0))
    _checked(_libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))


if __name__ == "__main__":
    memory, network, *command = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_DATA, (int(memory), int(memory)))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the secrets
    if landlock_version():
        is_online = network == "online"
        readable = dict.fromkeys([".", *_ALWAYS, *(_TO_CONNECT * is_online)], READ)
        restrict(readable | {command[0]: READ | EXECUTE}, is_online=is_online)
    os.execv(command[0], command)
