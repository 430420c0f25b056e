"""What Git knows of the files that are being published."""

import subprocess
from contextlib import suppress
from pathlib import Path


def origin_of(
    path: Path, *, commit: str | None, build: str | None, message: str | None
) -> dict[str, str | None]:
    """What is not given comes from the checkout that holds `path`, if there is one."""
    folder = path if path.is_dir() else path.parent
    command = [
        "git",
        "-C",
        str(folder),
        "show",
        "--no-patch",
        "--no-show-signature",
        "--format=%H %s",
    ]
    with suppress(OSError, subprocess.CalledProcessError):
        said = subprocess.check_output(
            [*command, "--end-of-options", f"{commit or 'HEAD'}^{{commit}}"],
            stderr=subprocess.DEVNULL,
            text=True,
            errors="replace",
        )
        found, _, subject = said.strip().partition(" ")
        commit, message = commit or found, message or subject[:1000]
    return {"commit": commit, "build": build, "message": message}
