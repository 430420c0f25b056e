"""Does the jobs that come over the socket that is its standard input, until that closes."""

import asyncio
import gc
import logging
import os
import socket
from contextlib import suppress

import msgspec
import uvloop

from tradewind import open_files
from tradewind.errors import TradewindError
from tradewind.inventory.cloud import jobs
from tradewind.inventory.cloud.collector import installed
from tradewind.inventory.cloud.jobs import Answer, Call, Differences, Listing
from tradewind.inventory.cloud.policy.budgets import Budgets
from tradewind.inventory.cloud.reader.listing import compare
from tradewind.inventory.cloud.reader.region import BudgetedRegion
from tradewind.inventory.cloud.reader.roles import Roles
from tradewind.protocol.surveys import clipped

LONGEST_READ_SECONDS = 2 * 3600
_decode = msgspec.msgpack.Decoder(tuple[int, Listing | Call]).decode


async def _do(job: Listing | Call, region: BudgetedRegion) -> Answer:
    detailed: Differences = []
    try:
        if isinstance(job, Call):
            return Answer(result=await region.call(job.service, job.action, **job.arguments))
        async with asyncio.timeout(LONGEST_READ_SECONDS):
            return await compare(installed()[job.kind], region, job.names, job.held, detailed)
    except TimeoutError:
        problem = "the read took too long"
    except TradewindError as error:
        problem = str(error)
    except Exception as error:  # its message may quote an answer, which may hold a secret
        problem = f"the answer could not be read: {type(error).__name__}"
    if job.access.external_id:
        problem = problem.replace(job.access.external_id, "(hidden)")
    return Answer(clipped(" ".join(problem.split()), 500), news=detailed)


async def _serve() -> None:
    incoming, outgoing = await asyncio.open_connection(sock=socket.socket(fileno=0))
    roles, under_way = Roles(budgets := Budgets()), set()

    async def answer(ticket: int, job: Listing | Call) -> None:
        found = await _do(job, region := BudgetedRegion(roles, budgets, job.access, job.region))
        found.calls = region.calls
        jobs.send(outgoing, ticket, found)

    with suppress(EOFError, ConnectionError):
        while True:
            task = asyncio.create_task(answer(*_decode(await jobs.receive(incoming))))
            under_way.add(task)
            task.add_done_callback(under_way.discard)
    os._exit(0)  # it has written nothing, so there is nothing to finish


if __name__ == "__main__":
    # Out of Ctrl-C's reach. Not in a session of its own, where Linux may ignore its niceness.
    os.setpgid(0, 0)
    os.nice(10)
    logging.disable()  # botocore's messages quote answers
    open_files.raise_limit()
    gc.set_threshold(100_000)
    uvloop.run(_serve())
