"""Database work for background tasks, which have no caller to pass a failure to."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import exc

log = logging.getLogger(__name__)
Result = TypeVar("Result")
DATABASE_IS_AWAY = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)


async def persistently(call: Callable[..., Result], *arguments: Any) -> Result:
    while True:
        try:
            return await asyncio.to_thread(call, *arguments)
        except DATABASE_IS_AWAY as error:
            log.error("the database failed; trying again: %s", error)
            await asyncio.sleep(1)
