"""Finding a cycle, as a path that can be shown."""

from collections.abc import Collection, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

MAX_CYCLES = 10


def cycles(needs: Mapping[str, Collection[str]]) -> Iterator[list[str]]:
    """Each starts and ends with the same name, and each name needs the next."""
    left = dict(needs)
    for _ in range(MAX_CYCLES):
        try:
            TopologicalSorter(left).prepare()
            return
        except CycleError as error:
            yield (path := error.args[1][::-1])
            left = {name: others for name, others in left.items() if name not in path}


def without_cycles(needs: dict[str, set[str]]) -> dict[str, set[str]]:
    """A rollback that fails halfway can leave the dependencies of two templates in one stack."""
    while cycle := next(cycles(needs), None):
        needs[cycle[0]].discard(cycle[1])
    return needs
