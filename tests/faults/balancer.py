"""A load balancer on loopback. Like a Kubernetes Service, it passes over only what refuses."""

import asyncio
import random
from contextlib import suppress


async def balance(ports):
    async def pipe(reader, writer):
        with suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)
                await writer.drain()
        writer.close()

    async def serve(reader, writer):
        for port in random.sample(ports, len(ports)):
            with suppress(OSError):
                back, forth = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(pipe(reader, forth), pipe(back, writer))
                break
        writer.close()

    return await asyncio.start_server(serve, "127.0.0.1", 0)
