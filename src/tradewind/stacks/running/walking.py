"""Visiting each node of a graph the moment that those it needs are done."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping


async def walk(
    needs: Mapping[str, Collection[str]], visit: Callable[[str], Awaitable[bool]]
) -> set[str]:
    """Returns those done. One is not visited if it needs a node that failed, or is missing."""
    lacking = {node: len(set(others)) for node, others in needs.items()}
    needed_by, done = defaultdict[str, list[str]](list), set[str]()
    for node, others in needs.items():
        for other in set(others):
            needed_by[other].append(node)

    async def run(node: str) -> None:
        if await visit(node):
            done.add(node)
            for waiting in needed_by[node]:
                lacking[waiting] -= 1
                if not lacking[waiting]:
                    tasks.create_task(run(waiting))

    try:
        async with asyncio.TaskGroup() as tasks:
            for count, node in enumerate([node for node, left in lacking.items() if not left], 1):
                tasks.create_task(run(node))
                if count % 50 == 0:  # the server has other work
                    await asyncio.sleep(0)
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return done
