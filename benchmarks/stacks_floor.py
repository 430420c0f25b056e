"""The resources that stacks.py makes, and the fewest provider calls that can make them."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from rollout import require

from tradewind.connections.clouds import Provider
from tradewind.stacks.drivers.terraform import session, wire
from tradewind.stacks.drivers.terraform.conforming import conform
from tradewind.stacks.drivers.terraform.states import Intent, State

PARALLELISM = 10
TRUST = {
    "Effect": "Allow",
    "Action": "sts:AssumeRole",
    "Principal": {"Service": "ec2.amazonaws.com"},
}
TYPES = ("aws_iam_role", "aws_ssm_parameter", "aws_cloudwatch_log_group")


def type_of(number: int) -> str:
    return TYPES[number % len(TYPES)]


def properties(number: int, arn_of: Callable[[int], Any]) -> dict[str, Any]:
    """Each parameter holds the ARN of the role before it."""
    own = {
        "aws_iam_role": lambda: {
            "assume_role_policy": json.dumps({"Version": "2012-10-17", "Statement": [TRUST]})
        },
        "aws_ssm_parameter": lambda: {"type": "String", "value": arn_of(number - 1)},
        "aws_cloudwatch_log_group": lambda: {"retention_in_days": 7},
    }
    return {"name": f"r{number:05}", "tags": {"team": "shop"}} | own[type_of(number)]()


async def measure(
    provider: Provider, folder: Path, size: int, check: Callable[[int], None]
) -> dict[str, float]:
    """With a running provider, no validation and no record."""
    states: dict[int, State] = {}
    configs: dict[int, bytes] = {}
    async with session.opened(provider, folder) as running:
        kinds = {name: await running.catalog.resources.get(name) for name in TYPES}

        async def create(number: int) -> None:
            kind = kinds[type_of(number)]
            asked = properties(number, lambda role: wire.unpack(states[role].value)["arn"])
            config = configs[number] = wire.pack(conform(kind.shape, asked))
            planned = await running.plan(kind, Intent(wire.NULL, config, config, b""))
            intent = Intent(wire.NULL, planned.value, config, planned.private)
            states[number], said = await running.apply(kind, intent)
            require(not said, said)

        async def plan(number: int) -> None:
            state = await running.read(kind := kinds[type_of(number)], states[number])
            await running.plan(
                kind, Intent(state.value, state.value, configs[number], state.private)
            )

        async def destroy(number: int) -> None:
            state = await running.read(kind := kinds[type_of(number)], states[number])
            await running.apply(kind, Intent(state.value, wire.NULL, wire.NULL, state.private))

        async def timed(step: Callable[[int], Awaitable[None]], left: int) -> float:
            """A role and its parameter go to one worker, so that none ever waits for another."""
            numbers = list(range(size))
            jobs = iter([numbers[n : n + 2] for n in numbers[::3]] + [[n] for n in numbers[2::3]])

            async def work() -> None:
                for job in jobs:
                    for number in job:
                        await step(number)

            started = time.perf_counter()
            await asyncio.gather(*(work() for _ in range(PARALLELISM)))
            taken = time.perf_counter() - started
            check(left)
            return taken

        return {
            "apply": await timed(create, size),
            "plan": await timed(plan, size),
            "destroy": await timed(destroy, 0),
        }
