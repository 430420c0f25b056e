"""The `Region` that collectors are handed."""

from collections.abc import AsyncIterator
from typing import Any

from tradewind.connections.aws import Refused
from tradewind.errors import Unavailable
from tradewind.inventory.cloud.collector import Item
from tradewind.inventory.cloud.jobs import Access
from tradewind.inventory.cloud.policy.budgets import Api, Budgets
from tradewind.inventory.cloud.reader.patience import patiently
from tradewind.inventory.cloud.reader.roles import Roles

MOST_PAGES = 10_000
# What an answer calls the token for the next page, and what the request for that calls it.
_TOKENS = {
    "NextToken": "NextToken",
    "nextToken": "nextToken",
    "NextMarker": "Marker",
    "Marker": "Marker",
    "PaginationToken": "PaginationToken",
}
_LAPSED = ("ExpiredToken", "RequestExpired", "InvalidClientTokenId", "AuthFailure")


class BudgetedRegion:
    def __init__(self, roles: Roles, budgets: Budgets, access: Access, name: str) -> None:
        self._roles, self._budgets, self._access, self._name = roles, budgets, access, name
        self.calls = 0

    async def call(self, service: str, action: str, **arguments: Any) -> Item:
        roles, access = self._roles, self._access
        clients, credentials = roles.clients(access), await roles.credentials(access)
        region = self._name or clients.region

        async def once() -> Any:
            self.calls += 1
            return await clients.call_as(credentials, region, service, action, arguments)

        api = Api.of(access.account, region, service, action)
        try:
            answer: Item = await patiently(once, self._budgets, api, access.share)
        except Refused as error:
            if error.code.startswith(_LAPSED):
                roles.forget(access)
            raise
        return answer

    async def pages(
        self, service: str, action: str, key: str, **arguments: Any
    ) -> AsyncIterator[list[Any]]:
        """botocore's paginators would not wait for the budget, nor go on after a throttling."""
        onward: dict[str, str] = {}
        for _ in range(MOST_PAGES):
            page = await self.call(service, action, **arguments, **onward)
            if key not in page:
                raise Unavailable(f"the answer to {action} has no {key}")
            yield page[key]
            former, onward = (
                onward,
                {to: page[name] for name, to in _TOKENS.items() if page.get(name)},
            )
            if not onward:
                return
            if onward == former:
                break
        raise Unavailable(f"the pages of {action} do not end")
