"""Putting refused requests on record, at a rate that cannot fill the disk."""

import asyncio
import logging
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy.exc import SQLAlchemyError
from starlette.requests import HTTPConnection

from tradewind.events import audit
from tradewind.events.log import NOBODY
from tradewind.storage.database import Database, cause_of

log = logging.getLogger(__name__)
# For each caller. Those with no valid token count as one, and one address gets only a share.
A_MINUTE, A_MINUTE_FROM_ONE_STRANGER = 600, 200


def address_of(request: HTTPConnection) -> str:
    return request.client.host if request.client else "unknown"


class Refusals:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._thread = ThreadPoolExecutor(1)  # so that they can never take the readers' threads
        self._minute = 0
        self._counts = Counter[tuple[str, str]]()

    async def record(
        self, request: HTTPConnection, reason: str, cause: Exception | None = None
    ) -> None:
        caller, address = getattr(request.state, "caller", None), address_of(request)
        actor = caller.name if caller else getattr(cause, "actor", None) or NOBODY
        if (room := self._take_room(actor if caller else NOBODY, address)) < 0:
            return
        if room == 0:
            reason += " (no more of their refusals are recorded in this minute)"
        about = {
            "request": f"{request.scope.get('method', 'CONNECT')} {request.scope['path']}",
            "service": request.path_params.get("service", getattr(cause, "service", None)),
            "cluster": request.path_params.get("cluster"),
        }

        def write() -> None:
            with self._database.write(address) as transaction:
                audit.record_refusal(transaction, actor, **about, reason=reason)

        try:
            await asyncio.get_running_loop().run_in_executor(self._thread, write)
        except SQLAlchemyError as error:  # the request is refused all the same
            log.error("cannot record a refusal: %s", cause_of(error))

    def _take_room(self, actor: str, address: str) -> int:
        """How many more may follow this one. Below zero, there was no room for it."""
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute, self._counts = minute, Counter()
        limits = {(actor, ""): A_MINUTE}
        if actor == NOBODY:
            limits[actor, address] = A_MINUTE_FROM_ONE_STRANGER
        if (room := min(limit - self._counts[key] for key, limit in limits.items()) - 1) >= 0:
            self._counts.update(limits.keys())
        return room
