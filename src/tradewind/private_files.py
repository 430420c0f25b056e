"""Writing a file that holds a credential."""

import os
import tempfile
from pathlib import Path


def write_private(path: Path, text: str) -> None:
    """Readable only by this user, and either whole or not there."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(file.fileno())
    put_in_place(Path(file.name), path)


def put_in_place(written: Path, path: Path) -> None:
    """The new name is on disk too when this returns, since a database may be about to need it."""
    written.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
