"""Replicas on one PostgreSQL share the accounts."""

import signal
import urllib.request
from urllib.error import HTTPError

import pytest
import sqlalchemy as sa
from websockets.exceptions import InvalidStatus

from tests.support.fleet import Fleet, eventually, stays
from tests.support.sockets import dial
from tests.support.tenants import moto_behind_a_front, served
from tradewind.client import Api
from tradewind.delivery import catch_up
from tradewind.engine.replicas import leases, replicas
from tradewind.engine.ticks import Tick, ticks, wake_at
from tradewind.errors import Invalid, Unauthenticated, Unavailable
from tradewind.sandbox.fleet import TRADEWIND
from tradewind.sandbox.processes import free_ports
from tradewind.storage.database import Database, postgresql_url
from tradewind.transport import Route

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def aws():
    with moto_behind_a_front() as running:
        yield running


@pytest.fixture
def landlord(aws, postgres_url):
    with served(aws, "--database", postgres_url) as running:
        yield running


def rows(url, table):
    database = Database(postgresql_url(url))
    with database.read() as connection:
        found = connection.execute(sa.select(table)).all()
    database.engine.dispose()
    return found


def owners(tenants):
    return {one.freshness()["replica"] for one in tenants}


def calls_made(api):
    request = urllib.request.Request(f"{api.server}/metrics")
    request.add_header("Authorization", f"Bearer {api.token}")
    with urllib.request.urlopen(request) as answer:
        lines = answer.read().decode().splitlines()
    return next(float(one.split()[1]) for one in lines if one.startswith("tradewind_cloud_calls_t"))


def all_see(tenants, name, api=None):
    """Through an event."""
    for one in tenants:
        one.add(name)
        one.hook(api=api)
    eventually(lambda: all(name in one.names() for one in tenants))


def test_replicas_share_accounts_and_take_over_from_a_frozen_or_a_killed_one(
    landlord, postgres_url
):
    sandbox = landlord.sandbox
    second = sandbox.start_replica("second", "--database", postgres_url)
    stays(lambda: len(rows(postgres_url, replicas)) == 2)
    tenants = [landlord.tenant()]
    while len(owners(tenants)) < 2:
        tenants.append(landlord.tenant())
    assert calls_made(landlord.api) and calls_made(second)
    for api in (landlord.api, second):
        for one in tenants:
            before = one.reads()
            assert one.search(api, fresh=True) and one.reads() == before + 1
    all_see(tenants, "a", second)
    all_see(tenants, "b")
    with pytest.raises((Unauthenticated, Invalid)):
        tenants[0].hook(name="a\0b")

    sandbox.processes.running["second"].send_signal(signal.SIGSTOP)
    all_see(tenants, "c")
    assert len(owners(tenants)) == 1
    eventually(lambda: len(rows(postgres_url, replicas)) == 1)
    sandbox.processes.running["second"].send_signal(signal.SIGCONT)
    eventually(lambda: len(owners(tenants)) == 2)
    all_see(tenants, "d", second)

    sandbox.processes.kill("second")
    for one in tenants:
        one.add("e")
    for one in tenants:
        assert len(one.search(fresh=True)) == 6
        assert [change["action"] for change in one.history()] == ["added"] * 5 + ["found"]


def test_a_replica_that_only_collects_takes_all_accounts_and_does_nothing_else(
    landlord, postgres_url
):
    sandbox, tenants = landlord.sandbox, [landlord.tenant() for _ in range(3)]
    address, key = f"127.0.0.1:{free_ports(1)[0]}", sandbox.data / "key"
    where = ("--data", sandbox.folder / "collector", "--key", key, "--database", postgres_url)
    command = (*TRADEWIND, "server", *where, "--listen", address, "--collect-only")
    sandbox.processes.start("collector", *command)
    api = Api(Route(f"http://{address}"), landlord.api.token)
    sandbox.processes.wait_for("it", lambda: urllib.request.urlopen(f"{api.server}/readyz").read())
    [collector] = (one.id for one in rows(postgres_url, replicas) if one.collects_only)
    stays(lambda: owners(tenants) == {collector})
    before = calls_made(landlord.api)
    all_see(tenants, "a")
    assert all(one.search(fresh=True) for one in tenants)
    assert calls_made(api) >= 6 and calls_made(landlord.api) == before

    with pytest.raises(Unavailable, match="this replica only collects"):
        api.get("tokens")
    with pytest.raises(HTTPError, match="503") as page:
        urllib.request.urlopen(api.server)
    page.value.close()
    with pytest.raises(InvalidStatus, match="503"), dial(Fleet(sandbox, api), "token"):
        pass

    server = sandbox.processes.running.pop("server")
    server.terminate()
    server.wait()
    database = Database(postgresql_url(postgres_url))
    with database.write() as transaction:
        wake_at(transaction, Tick(catch_up.TICK, 1), 0)
    database.engine.dispose()
    stays(lambda: not rows(postgres_url, leases) and rows(postgres_url, ticks)[0].due_at == 0, 3)
    sandbox.restart("server")
    sandbox.await_server()
    eventually(lambda: not rows(postgres_url, ticks))
    sandbox.processes.kill("collector")
    all_see(tenants, "b")
