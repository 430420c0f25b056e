"""Finding a provider's program."""

import platform
import sys
from pathlib import Path

from tradewind import programs
from tradewind.errors import NotFound

_MACHINES = {"x86_64": "amd64", "aarch64": "arm64"}
PLATFORM = f"{sys.platform}_{_MACHINES.get(platform.machine(), platform.machine())}"


def find(name: str, version: str, folder: Path) -> Path:
    """In the folder, or else on conda-forge, which can take minutes."""
    if found := _within(folder, name, version):
        return found
    otherwise = f"put it at {folder / f'terraform-provider-{name}_v{version}'}"
    prefix = programs.installed(f"terraform-provider-{name}={version}", otherwise=otherwise)
    if found := _within(prefix, name, version):
        return found
    raise NotFound(f"conda-forge has no provider {name} of exactly version {version}; {otherwise}")


def _within(folder: Path, name: str, version: str) -> Path | None:
    patterns = (
        f"**/terraform-provider-{name}_v{version}",
        f"**/terraform-provider-{name}_v{version}_x[0-9]",
        f"**/{name}/{version}/{PLATFORM}/terraform-provider-{name}*",
    )
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    ours = (
        path
        for path in found
        if path.is_file() and (path.parent.parent.name != version or path.parent.name == PLATFORM)
    )
    return next((path.resolve() for path in ours), None)
