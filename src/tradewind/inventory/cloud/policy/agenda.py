"""A queue by time, in which each id stands once and can be moved."""

from heapq import heapify, heappop, heappush
from math import inf


class Agenda:
    def __init__(self) -> None:
        self._times: dict[int, float] = {}
        # Moving one leaves its old entry behind, which is passed over.
        self._heap: list[tuple[float, int]] = []

    def __len__(self) -> int:
        return len(self._times)

    def put(self, key: int, at: float) -> None:
        """At infinity, it is taken off."""
        if at == inf:
            self._times.pop(key, None)
        elif self._times.get(key) != at:
            self._times[key] = at
            heappush(self._heap, (at, key))
            if len(self._heap) > 3 * len(self._times) + 100:
                self._heap = [(at, key) for key, at in self._times.items()]
                heapify(self._heap)

    @property
    def first_at(self) -> float:
        heap = self._heap
        while heap and self._times.get(heap[0][1]) != heap[0][0]:
            heappop(heap)
        return heap[0][0] if heap else inf

    def pop(self) -> int:
        """Only after `first_at` has shown that there is one."""
        _, key = heappop(self._heap)
        del self._times[key]
        return key
