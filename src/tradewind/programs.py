"""The outside programs that Tradewind runs, installed from conda-forge into the user's cache."""

import asyncio
import fcntl
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from tradewind.errors import Unavailable

PACKAGES = {
    "helm": "kubernetes-helm=4.2.0",
    "kustomize": "kustomize=5.8.1",
    "etcd": "etcd=3.4.16",
    "kube-apiserver": "kubernetes-server=1.34.3",
    "kube-controller-manager": "kubernetes-server=1.34.3",
    "node": "nodejs=26.10.0",
    "age": "age=1.3.1",
    "prometheus": "prometheus=2.34.0",
    "temporal": "temporalio-cli=1.7.0",
    "postgres": "postgresql=17.10",
    "gitea": "gitea=1.25.5",
    "rabbitmq-server": "rabbitmq-server=4.2.5",
    "tofu": "opentofu=1.11.5",
}


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tradewind"


@cache
def program(name: str, folder: Path | None = None) -> Path:
    """The path of a pinned program. The first call on a machine downloads it."""
    variable = "TRADEWIND_" + name.upper().replace("-", "_")
    if chosen := os.environ.get(variable):
        return Path(chosen)
    otherwise = f"set {variable} to its path"
    return installed(PACKAGES[name], folder, otherwise=otherwise) / "bin" / name


def installed(package: str, folder: Path | None = None, *, otherwise: str) -> Path:
    """The folder of a package like `etcd=3.4.16`. `otherwise` says how to do without it."""
    prefix = (folder or cache_folder() / "programs") / package.replace("=", "-")
    done = prefix / ".complete"
    if not done.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                print(f"Installing {package} into {prefix}", file=sys.stderr)
                # In a child, so that the solver's memory does not stay with a long-lived agent.
                command = [sys.executable, "-P", "-m", __name__, package, str(prefix)]
                result = subprocess.run(command, capture_output=True, text=True)
                if result.returncode:
                    cause = result.stderr.strip().rpartition("\n")[2]
                    raise Unavailable(
                        f"cannot install {package} from conda-forge ({cause}); "
                        f"to use a copy of your own, {otherwise}"
                    )
                done.touch()
    return prefix


async def _install(package: str, prefix: str) -> None:
    import rattler

    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(_install(*sys.argv[1:]))
    os._exit(0)  # the installer's threads can crash an orderly interpreter shutdown
