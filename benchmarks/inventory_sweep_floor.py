"""The calls that the stub saw in a sample of accounts, made again by a bare aiobotocore loop."""

import asyncio
import time
from contextlib import AsyncExitStack
from typing import Any

from aiobotocore.config import AioConfig
from aiobotocore.credentials import AioCredentials
from aiobotocore.session import AioSession
from botocore import xform_name

AT_ONCE = 64


def _arguments(asked: dict[str, Any]) -> dict[str, Any]:
    """As botocore takes them, from a form's fields."""
    lists = {"Owner": "Owners", "LaunchTemplateVersion": "Versions", "ResourceArns": "ResourceArns"}
    found: dict[str, Any] = {}
    for key, value in asked.items():
        if "." in key:
            found.setdefault(lists[key.partition(".")[0]], []).append(value)
        elif key != "Version":
            found[key] = value
    return found


async def cpu_seconds(url: str, calls: list[Any]) -> float:
    """With one client for each service, made beforehand. Nothing is summarised or stored."""
    session, config = AioSession(), AioConfig(max_pool_connections=0, parameter_validation=False)
    # Each request names its account by its key, as the readers' do.

    def take_account(params: dict[str, Any], context: dict[str, Any], **_: Any) -> None:
        account, region = params.pop("place")
        keys = AioCredentials(account, "secret", "t" * 800)
        context["signing"] = {"request_credentials": keys, "region": region}

    session.set_credentials("unused", "unused")
    session.register("provide-client-params", take_account)
    async with AsyncExitStack() as stack:
        clients = {
            service: await stack.enter_async_context(
                session.create_client(service, "us-east-1", endpoint_url=url, config=config)
            )
            for service in {action.split()[0] for _, _, action, _ in calls}
        }
        left, before = iter(calls), time.process_time()

        async def work() -> None:
            for account, region, action, asked in left:
                service, name = action.split()
                call = getattr(clients[service], xform_name(name))
                await call(place=(account, region), **_arguments(asked))

        await asyncio.gather(*(work() for _ in range(AT_ONCE)))
        return time.process_time() - before
