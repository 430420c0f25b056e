"""The least that a server could do between two waves: hear, commit once, and send."""

import sqlite3
import sys

import uvloop
from websockets.asyncio.server import ServerConnection, serve

from tradewind.protocol import messages


async def main(port: int, wave: int) -> None:
    database = sqlite3.connect("floor.db")
    database.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (id PRIMARY KEY, attempt)"
    )
    sockets: list[ServerConnection] = []
    heard = rounds = 0

    async def send_next() -> None:
        nonlocal rounds
        rounds += 1
        with database:
            database.executemany("REPLACE INTO t VALUES (?, ?)", [(n, rounds) for n in range(wave)])
        inputs = messages.Inputs("1", messages.Policy("app"))
        told = messages.Desired([messages.Assignment("app", str(rounds), 1, "install", inputs)])
        for socket in sockets:
            await socket.send(messages.encode(told))
        if rounds % (messages.REPORT_WINDOW - 2) == 0:
            for socket in sockets:
                await socket.send(messages.encode(messages.Recorded(rounds)))

    async def listen(socket: ServerConnection) -> None:
        nonlocal heard
        sockets.append(socket)
        async for _ in socket:
            if (heard := heard + 1) % wave == 0:
                await send_next()

    async with serve(listen, "127.0.0.1", port, compression=None, backlog=4096) as server:
        await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(main(*map(int, sys.argv[1:])))
