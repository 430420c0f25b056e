"""Listing the members of each organization."""

import asyncio
from collections.abc import Hashable
from contextlib import suppress

import sqlalchemy as sa

from tradewind.connections.registry import ConnectionChanged
from tradewind.errors import Unavailable
from tradewind.inventory.cloud import accounts, declaring
from tradewind.inventory.cloud.declaring import Declared, Opened
from tradewind.inventory.cloud.spec import Account
from tradewind.inventory.tables import declarations
from tradewind.server.context import Server
from tradewind.storage.database import Transaction
from tradewind.storage.retrying import persistently_read, persistently_write

PAUSE_SECONDS, FIRST_RETRY_SECONDS = 600, 5
MOST_PAGES = 5000
_UNREADABLE = ("SUSPENDED", "CLOSED", "PENDING_ACTIVATION")


class Enrolling:
    name = "enrol"

    def __init__(self, server: Server) -> None:
        self._server = server
        self._has_news: dict[str, asyncio.Event] = {}

    def subjects(self, connection: sa.Connection) -> list[str]:
        query = sa.select(declarations.c.name).where(declarations.c.is_organization)
        return list(connection.scalars(query))

    def hear(self, signal: Hashable) -> str | None:
        # It may have given a member back, or have mended the credentials.
        if isinstance(signal, Declared | ConnectionChanged):
            for has_news in self._has_news.values():
                has_news.set()
        return signal.name if isinstance(signal, Declared) else None

    async def perform(self, subject: str) -> None:
        database, retry = self._server.database, FIRST_RETRY_SECONDS
        has_news = self._has_news.setdefault(subject, asyncio.Event())
        while opened := await persistently_read(
            database, declaring.open_one, subject, self._server.key
        ):
            try:
                members = await self._members(opened)
            except Unavailable as error:
                await persistently_write(
                    database, declaring.note, subject, "members_problem", str(error)
                )
                pause, retry = retry, min(2 * retry, PAUSE_SECONDS)
            else:
                await persistently_write(database, self._enrol, opened.account, members)
                pause, retry = PAUSE_SECONDS, FIRST_RETRY_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(has_news.wait(), pause)
            has_news.clear()

    async def _members(self, opened: Opened) -> dict[str, str]:
        readers, members, onward = self._server.cloud.collecting.readers, {}, dict[str, str]()
        for _ in range(MOST_PAGES):
            page = await readers.call(opened.access, "", "organizations", "list_accounts", **onward)
            if "Accounts" not in page:
                break
            for one in page["Accounts"]:
                if one.get("State", one.get("Status")) not in _UNREADABLE:
                    members[one["Id"]] = one.get("Name", "")
            if page.get("NextToken"):
                onward = {"NextToken": page["NextToken"]}
            elif opened.account.id in members:  # only a member may list them
                return members
            else:
                break
        raise Unavailable("AWS's list of the members is not complete")

    def _enrol(self, transaction: Transaction, declared: Account, members: dict[str, str]) -> None:
        is_current = (
            declaring.find(transaction.connection, declared.name, self._server.key) == declared
        )
        if is_current and declared.organization:
            accounts.enrol(transaction, declared, members)
            declaring.note(transaction, declared.name, "members_problem", "")
