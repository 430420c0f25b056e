"""Database work for background tasks, which have no caller to pass a failure to."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

from tradewind.storage.database import DATABASE_IS_AWAY, Database, cause_of

log = logging.getLogger(__name__)
# They take turns anyway, and while they wait they must not have the readers' threads.
_WRITERS = ThreadPoolExecutor(1)


async def persistently[Result](
    call: Callable[..., Result], *arguments: Any, threads: Executor | None = None
) -> Result:
    while True:
        try:
            return await asyncio.get_running_loop().run_in_executor(threads, call, *arguments)
        except DATABASE_IS_AWAY as error:
            log.error("the database failed; trying again: %s", cause_of(error))
            await asyncio.sleep(1)


async def persistently_read[Result](
    database: Database, query: Callable[..., Result], *arguments: Any
) -> Result:
    def read() -> Result:
        with database.read() as connection:
            return query(connection, *arguments)

    return await persistently(read)


async def persistently_write[Result](
    database: Database, change: Callable[..., Result], *arguments: Any
) -> Result:
    def write() -> Result:
        with database.write() as transaction:
            return change(transaction, *arguments)

    return await persistently(write, threads=_WRITERS)
