"""Building the package builds its pages, with a pinned Node that is fetched like helm."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PAGES = "src/tradewind/server/dashboard"


class Pages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        _make_importable(root / "src")
        from tradewind.programs import program

        path = os.pathsep.join([str(program("node").parent), os.environ["PATH"]])
        # In a copy, which leaves a developer's node_modules alone.
        with tempfile.TemporaryDirectory() as copy:
            skipped = shutil.ignore_patterns("node_modules")
            for folder in ("ui", "examples"):  # the designer's gallery shows the examples
                shutil.copytree(root / folder, Path(copy, folder), ignore=skipped)
            for arguments in (
                ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
                ["run", "build", "--", "--outDir", str(root / PAGES), "--emptyOutDir"],
            ):
                environment = os.environ | {"PATH": path}
                subprocess.run(
                    ["npm", *arguments], cwd=Path(copy, "ui"), env=environment, check=True
                )
        build_data["artifacts"].append(f"/{PAGES}")


def _make_importable(folder: Path) -> None:
    """For the child that installs Node, too."""
    sys.path.insert(0, str(folder))
    known = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join(known)
