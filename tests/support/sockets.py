"""Speaking to the server as an agent."""

from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tradewind.protocol import messages


@contextmanager
def dial(own, credential, join_token="", public_key="", **more):
    headers = {"Authorization": f"Bearer {credential}", messages.JOIN_HEADER: join_token}
    headers[messages.KEY_HEADER] = public_key
    headers |= {f"Tradewind-{name}": value for name, value in more.items()}
    with connect(
        own.api.server.replace("http", "ws") + messages.PATH, additional_headers=headers
    ) as socket:
        yield socket


def hear(socket):
    return messages.decode_for_agent(socket.recv(timeout=30))


def refusal(socket):
    with pytest.raises(ConnectionClosed) as closed:
        hear(socket)
    return closed.value.rcvd.code, closed.value.rcvd.reason
