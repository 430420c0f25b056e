"""Putting a config's files and archives on this machine."""

import base64
import json
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

from tradewind.documents.scalars import as_text
from tradewind.stacks.machines.configs import File

TIMEOUT_SECONDS = 300


def write(path: Path, wanted: File) -> bool:
    """Whether its content has changed. Nobody sees it half-written, or with a wider mode."""
    data, mode = _content(wanted), int(wanted.mode[-4:], 8) if wanted.mode else None
    is_link = len(wanted.mode or "") == 6 and str(wanted.mode).startswith("120")
    path.parent.mkdir(parents=True, exist_ok=True)
    if is_link:
        is_same = path.is_symlink() and bytes(path.readlink()) == data
    else:
        is_same = (path := path.resolve()).is_file() and path.read_bytes() == data
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "draft")
        if is_link:
            draft.symlink_to(data.decode())
        else:
            draft.write_bytes(data)
            before = path.stat() if path.exists() else draft.stat()
            shutil.chown(draft, wanted.owner or before.st_uid, wanted.group or before.st_gid)
            draft.chmod(before.st_mode if mode is None else mode)
        draft.replace(path)
    return not is_same


def unpack(folder: Path, url: str) -> None:
    with TemporaryDirectory() as scratch:
        archive = Path(scratch, "archive")
        with urlopen(url, timeout=TIMEOUT_SECONDS) as answer, archive.open("wb") as file:
            shutil.copyfileobj(answer, file)
        shutil.unpack_archive(archive, folder, "zip" if zipfile.is_zipfile(archive) else "tar")


def _content(wanted: File) -> bytes:
    if wanted.source:
        with urlopen(wanted.source, timeout=TIMEOUT_SECONDS) as answer:
            return bytes(answer.read())
    if isinstance(wanted.content, dict | list):
        return json.dumps(wanted.content, indent=2).encode()
    text = as_text(wanted.content)
    return base64.b64decode(text) if wanted.encoding == "base64" else text.encode()
