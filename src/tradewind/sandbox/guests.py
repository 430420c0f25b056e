"""Borrowing a user's own cluster for the demo."""

import asyncio
from pathlib import Path

from tradewind.agent.records import load_all
from tradewind.errors import Conflict
from tradewind.kube import client, config


def check_unmanaged(kubeconfig: Path) -> None:
    """A second agent would take up the first one's services."""

    async def services() -> list[str]:
        async with client.connect(lambda: config.load(kubeconfig)) as api:
            return [name async for name, _ in load_all(api)]

    if names := [name for name in asyncio.run(services()) if name != "hello"]:
        raise Conflict(f"{kubeconfig}: Tradewind already manages {names[0]} in this cluster")
