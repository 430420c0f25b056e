"""Each connection is an open file, and the usual limit is 1,024."""

import resource
from contextlib import suppress


def raise_limit() -> int:
    """Returns the new one."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):  # macOS names a limit that it does not grant
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
