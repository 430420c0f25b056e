"""Waiting, on the server's loop, for a transaction's signal."""

import asyncio
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import chain


class Followers:
    def __init__(self) -> None:
        self._waiting: dict[Hashable, set[asyncio.Event]] = {}

    def hear(self, signals: set[Hashable]) -> None:
        for signal in signals & self._waiting.keys():
            for changed in self._waiting[signal]:
                changed.set()

    def wake_all(self) -> None:
        for changed in chain.from_iterable(self._waiting.values()):
            changed.set()

    @contextmanager
    def following(self, signal: Hashable) -> Iterator[asyncio.Event]:
        waiting = self._waiting.setdefault(signal, set())
        waiting.add(changed := asyncio.Event())
        try:
            yield changed
        finally:
            waiting.discard(changed)
            if not waiting:
                del self._waiting[signal]
