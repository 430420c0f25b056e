"""Becomes a provider that ends with the server, and cannot read the server's files.

    python -m tradewind.stacks.drivers.terraform.launcher SERVER_PID PROGRAM READABLE...

Many resource types take a file's path, so a template could otherwise upload the server's key.
"""

import ctypes
import os
import resource
import signal
import struct
import sys

from tradewind.render import jail

_SIGNAL_WHEN_PARENT_ENDS = 1
# Not all of /etc or /usr, where a server's own settings and folder may be.
_PROGRAMS = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec"),
    *("/usr/local/bin", "/usr/local/lib"),
)
_SETTINGS = (
    *("/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/services", "/etc/passwd"),
    *("/etc/ssl/certs", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/usr/share/ca-certificates"),
    *("/usr/local/share/ca-certificates", "/usr/share/zoneinfo", "/etc/ld.so.cache"),
    "/dev/urandom",
)
_EXECUTE, _READ, _ALL, _OF_FILES = 1, 4 | 8, jail._FILES_IN_VERSION_1, 1 | 2 | 4


def _restrict(rights: dict[str, int]) -> None:
    call, handled = jail._libc.syscall, struct.pack("QQ", _ALL, 0)
    ruleset = jail._checked(call(jail._CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    for path in filter(os.path.exists, rights):
        allowed = rights[path] & (_ALL if os.path.isdir(path) else _OF_FILES)  # noqa: PTH112
        rule = struct.pack("=Qi", allowed, os.open(path, os.O_PATH))
        jail._checked(call(jail._ADD_RULE, ruleset, 1, rule, 0))
    jail._checked(jail._libc.prctl(jail._NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))))
    jail._checked(call(jail._RESTRICT_SELF, ruleset, 0))


if __name__ == "__main__":
    server, program, *named = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the credentials
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SIGNAL_WHEN_PARENT_ENDS, signal.SIGKILL)
        if jail.landlock_version():
            rights = dict.fromkeys(_SETTINGS, _READ)
            rights |= dict.fromkeys([*_PROGRAMS, *named, program], _READ | _EXECUTE)
            _restrict(rights | dict.fromkeys([".", os.devnull], _ALL))
    if os.getppid() == int(server):
        os.execv(program, [program])
