"""Random faults during rollouts. `make test-faults` gives it the namespace that a mount needs."""

import json
import os
import random
import signal
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from datetime import datetime

import pytest
import sqlalchemy as sa

from tests.faults.balancer import balance
from tests.faults.users import BAKE_SECONDS, Users, persistently
from tests.support.crowd import simulated
from tests.support.fleet import Fleet, eventually
from tradewind.client import Api
from tradewind.engine.replicas import leases, replicas
from tradewind.fleet.clusters import clusters
from tradewind.sandbox.fleet import Sandbox
from tradewind.sandbox.postgres import postgres
from tradewind.storage.database import postgresql_url
from tradewind.transport import Route

pytestmark = [pytest.mark.faults, pytest.mark.timeout(3600)]
FAULTS, SEED = (int(os.environ.get(f"TRADEWIND_{n}", v)) for n, v in [("FAULTS", 200), ("SEED", 1)])
TAKEOVER_SECONDS, CLUSTERS = 10, 40


class Scene:
    """Three replicas behind a balancer, or one server on SQLite. The database has a small disk."""

    def __init__(self, stack, spare, site, is_shared):
        self.random, self.takeovers, self.ids = random.Random(SEED), [], {}
        sandbox = self.sandbox = stack.enter_context(Sandbox())
        self.disk = sandbox.folder / "disk"
        self.disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", self.disk], check=True)
        stack.callback(subprocess.run, ["umount", "--lazy", self.disk])
        self.postgres = is_shared and stack.enter_context(postgres(self.disk / "postgres"))
        options = ["--database", self.postgres.url] if is_shared else []
        sandbox.data = sandbox.data if is_shared else self.disk / "data"
        self.servers = {"server": sandbox.start_server("127.0.0.1", 0, *options)}
        for name in ("server-2", "server-3") if is_shared else ():
            self.servers[name] = sandbox.start_replica(name, *options)

        self.crowd = stack.enter_context(simulated(sandbox.api, apply_seconds=0.4))
        front = self.crowd.do(
            balance, [int(api.server.rpartition(":")[2]) for api in self.servers.values()]
        )
        route = Route(f"http://127.0.0.1:{front.sockets[0].getsockname()[1]}")
        self.api = sandbox.api = self.crowd.simulator.api = Api(route, sandbox.api.token)
        self.fleet = Fleet(sandbox)
        # By service, version and cluster: each attempt, and when it came.
        self.told = defaultdict(dict)
        self.crowd.simulator.on_told = self._note
        self.crowd.add(*(f"c{number}" for number in range(CLUSTERS - 1)))
        self.fleet.join("real", spare)
        self.users = Users(self.fleet, site)
        stack.callback(self.users.stop)

    def _note(self, agent, told):
        self.told[told.service, told.inputs.version, agent.name][told.attempt] = time.time()

    def _await_ready(self):
        self.sandbox.processes.wait_for(
            "the servers", lambda: all(api.get("tokens") for api in self.servers.values())
        )

    def kill_replica(self):
        name = self.random.choice(list(self.servers))
        if self.postgres:
            self._await_takeover(name)
        self.sandbox.restart(name)

    def _await_takeover(self, name):
        """Until its lease is gone, its duties are taken and its clusters are online elsewhere."""
        replica = json.loads(self.sandbox.processes.log(name).read_text().splitlines()[-1])[
            "replica"
        ]
        engine = sa.create_engine(postgresql_url(self.postgres.url), isolation_level="AUTOCOMMIT")
        is_left = sa.or_(
            sa.exists().where(replicas.c.id == replica),
            sa.exists().where(clusters.c.replica == replica),
            ~sa.exists().where(leases.c.duty == "prune"),
        )
        self.sandbox.processes.kill(name)
        started = time.monotonic()
        with engine.connect() as connection:
            eventually(lambda: not connection.scalar(sa.select(is_left)))
        self.takeovers.append(time.monotonic() - started)
        engine.dispose()

    def kill_agent(self):
        self.sandbox.restart("agent-real")
        self.crowd.stop(name := self.random.choice(list(self.crowd.agents)))
        time.sleep(self.random.uniform(0, 1))
        self.crowd.start(name)

    def restart_postgresql(self):
        self.postgres.stop()
        time.sleep(self.random.choice([0, 0, 1, 6]))
        self.postgres.start()

    def freeze_replica(self):
        process = self.sandbox.processes.running[self.random.choice(list(self.servers))]
        process.send_signal(signal.SIGSTOP)
        time.sleep(self.random.uniform(0.5, 9))
        process.send_signal(signal.SIGCONT)

    def fill_disk(self):
        with (self.disk / "ballast").open("wb", buffering=0) as ballast, suppress(OSError):
            while True:
                ballast.write(bytes(2**22))
        time.sleep(self.random.uniform(1, 3))
        (self.disk / "ballast").unlink()
        if self.postgres and not self.postgres.is_running:
            self.postgres.start()

    def suffer(self, count):
        kinds = [self.kill_replica, self.kill_agent, self.freeze_replica, self.fill_disk]
        faults = self.random.choices(
            kinds + [self.restart_postgresql] * bool(self.postgres), k=count
        )
        for fault in faults:
            time.sleep(self.random.uniform(0, 1))
            fault()
            self._await_ready()
            self.users.check()
        self.users.stop()
        self.users.check()
        return Counter(fault.__name__ for fault in faults)


def whole_log(api):
    events = []
    while page := api.get("events", after=events[-1]["id"] if events else 0, limit=10_000):
        events += page
    return events


def check_waves(scene, rollout, events):
    """Against what the agents saw, and not only what the server says."""
    steps = [
        e
        for e in events
        if e["type"].startswith("rollout.wave_") and e["data"]["rollout"] == rollout["id"]
    ]
    numbers = range(1, len(rollout["waves"]) + 1)
    wanted = [(f"rollout.wave_{what}", n) for n in numbers for what in ("started", "passed")]
    assert [(e["type"], e["data"]["wave"]) for e in steps] == wanted * (len(numbers) > 1)
    times = [datetime.fromisoformat(e["at"]).timestamp() for e in steps]
    for wave, started, passed in zip(rollout["waves"], times[::2], times[1::2], strict=False):
        for cluster in set(wave["clusters"]) - {"real"}:
            key = (rollout["service"], rollout["version"], cluster)
            assert len(scene.told[key]) <= 1, f"{key} was deployed twice"
            for told_at in scene.told[key].values():
                assert told_at > started - 0.001, f"{key} was told early"
                # Its apply takes 0.2 s at least.
                assert not passed - 0.2 < told_at < passed, f"the wave did not wait for {key}"
        if wave["number"] < len(numbers):
            told = (scene.told[rollout["service"], rollout["version"], c] for c in wave["clusters"])
            first = min((at for one in told for at in one.values()), default=0)
            assert "real" in wave["clusters"] or first + 0.2 + BAKE_SECONDS < passed


@pytest.mark.parametrize("database", ["postgresql", "sqlite"])
def test_nothing_acknowledged_is_lost_and_no_wave_runs_twice_or_early(database, spare, site):
    with ExitStack() as stack:
        scene = Scene(stack, spare, site, is_shared=database == "postgresql")
        faults = scene.suffer(FAULTS if scene.postgres else FAULTS // 5)
        api, users = scene.api, scene.users
        latest = {(service.name, service.version, "healthy") for service in users.services}
        eventually(
            lambda: (
                {(r["service"], r["running"], r["state"]) for r in persistently(api.all, "status")}
                == latest
            ),
            60,
        )
        for service in users.services:
            assert set(scene.crowd.versions(service).values()) == {service.version}
            [name] = service.names(spare, "configmaps")
            assert spare.get(service.path("configmaps", name))["data"] == {
                "version": service.version
            }
            assert len(api.all("services", service.name, "versions")) == int(service.version)
        assert set(users.tokens) <= {token["name"] for token in api.all("tokens")}
        events = whole_log(api)
        assert events[: len(users.events)] == users.events
        for rollout_id in users.rollouts:
            check_waves(scene, api.get("rollouts", rollout_id), events)
        figures = {"rollouts": len(users.rollouts), "other writes": len(users.tokens)}
        slowest = max(scene.takeovers, default=0)
        print(json.dumps({database: faults | figures | {"slowest takeover": round(slowest, 1)}}))
        assert slowest < TAKEOVER_SECONDS and len(users.rollouts) > len(users.services)
