"""A provider's types. Each is parsed when it is first used, since there may be thousands."""

import asyncio
import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from tradewind.errors import Invalid, near_miss
from tradewind.private_files import put_in_place
from tradewind.stacks.drivers.terraform import messages, shapes
from tradewind.stacks.drivers.terraform.process import Process
from tradewind.stacks.drivers.terraform.shapes import Shape


class Type(NamedTuple):
    name: str
    version: int
    shape: Shape


class Types:
    def __init__(self, protocol: int, schemas: Iterable[tuple[str, bytes]]) -> None:
        self._protocol, self._schemas = protocol, dict(schemas)
        self._parsed: dict[str, Type] = {}
        self._turn = asyncio.Lock()

    @property
    def names(self) -> list[str]:
        return sorted(self._schemas)

    async def get(self, name: str) -> Type:
        if name not in self._parsed:
            async with self._turn:
                if name not in self._parsed:
                    self._parsed[name] = await asyncio.to_thread(self._parse, name)
        return self._parsed[name]

    def _parse(self, name: str) -> Type:
        if name not in self._schemas:
            raise Invalid(f"the provider has no type {name}{near_miss(name, self._schemas)}")
        schema = messages.classes(self._protocol)["Schema"].FromString(self._schemas[name])
        return Type(name, schema.version, shapes.of_block(schema.block))


class Catalog:
    def __init__(self, protocol: int, answer: Any) -> None:
        self.resources = Types(protocol, ((one.name, one.schema) for one in answer.resources))
        self.data_sources = Types(protocol, ((one.name, one.schema) for one in answer.data_sources))
        schema = messages.classes(protocol)["Schema"].FromString(answer.provider)
        self.settings = shapes.of_block(schema.block)
        self.plans_destroy: bool = answer.abilities.plans_destroy


async def load(process: Process, binary: Path, folder: Path) -> Catalog:
    """The aws provider takes seconds to answer, so an answer is kept where the provider allows."""
    found = binary.stat()
    key = f"{binary} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns} {process.protocol}"
    file = folder / hashlib.sha256(key.encode()).hexdigest()
    if file.exists():
        kept = await asyncio.to_thread(file.read_bytes)
        answer = messages.classes(process.protocol)["Schemas"].FromString(kept)
    else:
        answer = await process.call(messages.SCHEMAS)
        if said := messages.complaints(answer):
            raise Invalid(f"the provider gave no schema: {said}")
        if answer.abilities.needs_no_schema_call:
            await asyncio.to_thread(_keep, file, answer)
    return await asyncio.to_thread(Catalog, process.protocol, answer)


def _keep(file: Path, answer: Any) -> None:
    file.parent.mkdir(exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(answer.SerializeToString())
        draft.flush()
        os.fsync(draft.fileno())
    put_in_place(Path(draft.name), file)
