"""Assuming roles, and keeping their credentials for a while."""

import asyncio
import time
from collections import OrderedDict
from typing import Any

from aiobotocore.credentials import AioCredentials

from tradewind.connections.aws import Refused
from tradewind.connections.clouds import Aws
from tradewind.errors import Invalid
from tradewind.inventory.cloud.jobs import Access
from tradewind.inventory.cloud.policy.budgets import Api, Budgets
from tradewind.inventory.cloud.reader.clients import Clients
from tradewind.inventory.cloud.reader.patience import patiently

MOST_ROLES, MOST_CONNECTIONS = 5000, 20
# They are good for an hour. A refusal stands for the other scopes of its account too.
KEPT_SECONDS, REFUSAL_KEPT_SECONDS = 50 * 60, 3
# Calls that are under way on clients that are no longer kept have so long to end.
_CLOSE_SECONDS = 120


class Roles:
    def __init__(self, budgets: Budgets) -> None:
        self._budgets = budgets
        self._clients = OrderedDict[tuple[str, str], Clients]()
        self._assumed = OrderedDict[Access, tuple[asyncio.Task[Any], float]]()

    def clients(self, access: Access) -> Clients:
        if (key := (access.aws, access.url)) not in self._clients:
            self._clients[key] = Clients(Aws.model_validate_json(access.aws), access.url)
            if len(self._clients) > MOST_CONNECTIONS:
                _, oldest = self._clients.popitem(last=False)
                loop = asyncio.get_running_loop()
                loop.call_later(_CLOSE_SECONDS, lambda: loop.create_task(oldest.close()))
        self._clients.move_to_end(key)
        return self._clients[key]

    async def credentials(self, access: Access) -> Any:
        assuming, at = self._assumed.pop(access, (None, 0))
        has_failed = assuming and assuming.done() and assuming.exception()
        kept = REFUSAL_KEPT_SECONDS if has_failed else KEPT_SECONDS
        if not assuming or time.time() > at + kept:
            assuming, at = asyncio.create_task(self._assume(access)), time.time()
        self._assumed[access] = assuming, at
        if len(self._assumed) > MOST_ROLES:
            self._assumed.popitem(last=False)
        return await asyncio.shield(assuming)

    def forget(self, access: Access) -> None:
        self._assumed.pop(access, None)

    async def _assume(self, access: Access) -> Any:
        clients, asked = self.clients(access), {"RoleArn": access.role}
        asked |= {"RoleSessionName": "tradewind"}
        asked |= {"ExternalId": access.external_id} if access.external_id else {}
        try:
            answer = await patiently(
                lambda: clients.call_as(None, clients.region, "sts", "assume_role", asked),
                self._budgets,
                Api.of("", clients.region, "sts", ""),  # the limit is the caller's
                access.share,
            )
        except Refused as error:
            raise Invalid(f"cannot assume {access.role}: {error}") from None
        given = answer["Credentials"]
        return AioCredentials(given["AccessKeyId"], given["SecretAccessKey"], given["SessionToken"])
