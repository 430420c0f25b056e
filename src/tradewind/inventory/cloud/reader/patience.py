"""Making one call within its budget, and again if it may yet work."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from tradewind.errors import Unavailable, Unreached
from tradewind.inventory.cloud.policy.budgets import Api, Budgets

# Past these the read fails, and the scheduler decides when to try it again.
MOST_THROTTLED, MOST_UNANSWERED = 6, 2


async def patiently(
    call: Callable[[], Awaitable[Any]], budgets: Budgets, api: Api, share: float
) -> Any:
    throttled = unanswered = 0
    while True:
        if wait := budgets.reserve(api, share, time.monotonic()):
            await asyncio.sleep(wait)
        try:
            return await call()
        except Unavailable as error:
            if isinstance(error, Unreached) and error.pause_seconds:
                budgets.note_throttling(api, share, time.monotonic())
                throttled += 1
            else:
                unanswered += 1
            if throttled >= MOST_THROTTLED or unanswered >= MOST_UNANSWERED:
                raise
