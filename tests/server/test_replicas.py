"""Two servers on one PostgreSQL."""

import signal
from contextlib import contextmanager

import pyrage
import pytest
import sqlalchemy as sa

from tests.support.crowd import simulated
from tests.support.fleet import Fleet, eventually, run_cli
from tests.support.objects import config_map
from tests.support.sockets import dial, hear, refusal
from tradewind.access.tokens import new_secret
from tradewind.engine.replicas import leases
from tradewind.errors import Conflict, Unavailable
from tradewind.protocol import messages
from tradewind.sandbox.fleet import Sandbox
from tradewind.storage.database import Database, postgresql_url

SECRET = "whsec_" + "a" * 32


@pytest.fixture
def pair(postgres_url):
    with Sandbox() as sandbox:
        sandbox.start_server("127.0.0.1", 0, "--database", postgres_url)
        second = sandbox.start_replica("server-2", "--database", postgres_url)
        yield Fleet(sandbox), Fleet(sandbox, second)
        assert "Traceback" not in Fleet(sandbox).all_logs()


@contextmanager
def frozen(process):
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def holders(url):
    database = Database(postgresql_url(url))
    with database.read() as connection:
        found = {row.duty: row.replica for row in connection.execute(sa.select(leases))}
    database.engine.dispose()
    return found


def test_either_replica_serves_any_cluster(pair, site):
    one, other = pair
    one.connection("webhook", f"{site.url}/hook", secret=SECRET, events=["rollout.succeeded"])
    check = {"name": "job", "when": ["after"], "job": {"image": "check"}}
    rollout = {"waves": [{"count": 1, "bake": "1s"}], "checks": [check]}
    app = one.service(groups={"all": {"clusters": "*", "rollout": rollout}})
    with simulated(one.api) as crowd:
        crowd.add("a", via=one.api)
        crowd.add("b", via=other.api)
        one.sandbox.await_online()
        app.publish(config_map())
        assert other.wait(app.start())["counts"] == {"healthy": 2}
        for fleet, cluster in [(one, "b"), (other, "a")]:
            assert "simulated" in fleet.json("logs", app.name, cluster)["log"]
    eventually(lambda: site.taken("/hook"))
    assert len(site.taken("/hook")) == 1

    token, credential = one.api.post("clusters", name="c")["join_token"], new_secret("twa")
    with dial(one, credential, token) as first, dial(other, credential) as second:
        for socket in (first, second):
            hear(socket)
            socket.send(messages.encode(messages.Reports([])))
            eventually(lambda: one.api.get("clusters", "c")["online"])
        assert refusal(first)[0] == messages.REPLACED
        one.api.call("DELETE", "clusters", "c")
        assert refusal(second)[0] == messages.REFUSED


@pytest.mark.slow
def test_a_peer_takes_over_from_a_killed_replica(pair, site, spare, postgres_url):
    one, other = pair
    other.sandbox.processes.running["server-2"].terminate()  # so that the first has every duty
    assert other.sandbox.processes.running.pop("server-2").wait() == 0
    [first] = one.json("replicas")
    one.connection("webhook", f"{site.url}/hook", secret=SECRET, events=["rollout.succeeded"])
    one.cli("cluster", "add", "agentless", "--kubeconfig", spare.kubeconfig)
    app = one.service(
        groups={"all": {"clusters": "*", "rollout": {"waves": [{"count": 1, "bake": "3s"}]}}}
    )
    with simulated(one.api) as crowd:
        crowd.add("a")
        one.sandbox.await_online()
        assert holders(postgres_url) == dict.fromkeys(
            ["agentless", "conduct", "notify", "prune"], first["id"]
        )
        one.sandbox.restart("server-2")
        one.sandbox.processes.wait_for("it", lambda: other.api.get("replicas"))
        app.publish(config_map())
        started = app.start()
        one.sandbox.processes.kill("server")
        crowd.stop("a")
        crowd.start("a", via=other.api)
        assert other.wait(started)["counts"] == {"healthy": 2}
    assert first["id"] not in [
        *holders(postgres_url).values(),
        *other.api.get("replicas")[0].values(),
    ]
    eventually(lambda: site.taken("/hook"))


@pytest.mark.slow
def test_a_frozen_replica_cannot_keep_the_lock_and_comes_back(pair, postgres_url):
    one, other = pair
    app, engine = other.service(), sa.create_engine(postgresql_url(postgres_url))
    lock = sa.select(sa.func.pg_advisory_xact_lock(int.from_bytes(b"tradewnd")))
    waiting = sa.text("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
    with simulated(one.api) as crowd, engine.connect() as connection:
        crowd.add("a")
        one.sandbox.await_online()
        connection.execute(lock)
        crowd.do(crowd.agents["a"].drop)  # so that the first replica wants to write
        eventually(lambda: connection.scalar(waiting))
        with frozen(one.sandbox.processes.running["server"]):
            connection.rollback()
            app.publish(config_map())
            eventually(lambda: len(other.api.get("replicas")) == 1)
            assert not other.api.get("clusters", "a")["online"]
        assert app.do()["counts"] == {"healthy": 1}
        assert len(other.api.get("replicas")) == 2
    engine.dispose()


@pytest.mark.slow
def test_replicas_share_one_key(pair, postgres_url, tmp_path):
    one, other = pair
    start = ("server", "--data", tmp_path, "--listen", "127.0.0.1:0", "--database", postgres_url)
    assert "key is missing" in run_cli(*start, code=1).stderr
    with pytest.raises(Conflict, match="several replicas"):
        one.api.post("key", "rotation")
    name, new = (
        one.connection("http", "http://127.0.0.1:1", token="t"),
        pyrage.x25519.Identity.generate(),
    )
    with (one.sandbox.data / "key").open("a") as file:
        print(new, file=file)
    one.sandbox.restart("server")
    one.sandbox.await_server()
    assert other.api.get("key")["public_key"] == str(new.to_public())
    other.cli("connection", "remove", name, "--yes")


@pytest.mark.slow
def test_an_earlier_agents_late_connection_does_not_end_the_present_one(pair):
    one, other = pair
    token, credential = one.api.post("clusters", name="c")["join_token"], new_secret("twa")
    with (
        dial(one, credential, token, Instance="2") as present,
        dial(other, credential, Instance="1") as late,
    ):
        for socket in (present, late):
            hear(socket)
            socket.send(messages.encode(messages.Reports([])))
            eventually(lambda: one.api.get("clusters", "c")["online"])
        assert refusal(present)[0] == messages.RECONNECT


@pytest.mark.slow
def test_a_replica_that_has_lost_the_database_sends_its_agents_away(
    pair, postgres_url, postgres_server
):
    one, _ = pair
    engine, name = (
        sa.create_engine(postgresql_url(postgres_server)),
        postgres_url.rpartition("/")[2],
    )
    token = one.api.post("clusters", name="c")["join_token"]
    with dial(one, new_secret("twa"), token) as socket, engine.connect() as connection:
        hear(socket)
        connection.execution_options(isolation_level="AUTOCOMMIT")
        connection.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        connection.exec_driver_sql(
            f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{name}'"
        )
        assert refusal(socket) == (messages.RECONNECT, "the server has lost its database")
        with pytest.raises(Unavailable):
            one.api.get("clusters")
        connection.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    engine.dispose()
    one.sandbox.await_server()
    for log in one.sandbox.folder.glob("server*.log"):  # DBOS logs its failures with tracebacks
        log.unlink()
