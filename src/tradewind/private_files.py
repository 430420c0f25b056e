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
    Path(file.name).replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)  # the database may be about to depend on it
    os.close(folder)
