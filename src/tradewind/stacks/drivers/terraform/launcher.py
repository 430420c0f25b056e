"""Becomes a provider that ends with the server, and cannot read the server's files.

    python -m tradewind.stacks.drivers.terraform.launcher SERVER_PID PROGRAM READABLE...

Many resource types take a file's path, so a template could otherwise upload the server's key.
"""

import ctypes
import os
import resource
import signal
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

if __name__ == "__main__":
    server, program, *named = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a dump would hold the credentials
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SIGNAL_WHEN_PARENT_ENDS, signal.SIGKILL)
        if jail.landlock_version():
            rights = dict.fromkeys(_SETTINGS, jail.READ)
            rights |= dict.fromkeys([*_PROGRAMS, *named, program], jail.READ | jail.EXECUTE)
            jail.restrict(rights | dict.fromkeys([".", os.devnull], jail.ALL), is_online=True)
    if os.getppid() == int(server):
        os.execv(program, [program])
