"""kill -9 at any point of a deploy: it finishes, nothing is orphaned, and no hook runs twice."""

import itertools
import random
import time
from collections import Counter

import pytest

from tests.support.fleet import eventually, stays
from tests.support.objects import config_map, deployment, hook, item, job


def release(number):
    before, after = (
        f"{when}-install,{when}-upgrade,{when}-rollback,{when}-delete" for when in ("pre", "post")
    )
    migration = job("migrate", annotations=hook(before, 1, "hook-succeeded"))
    account = item("v1", "ServiceAccount", "helper", hook(f"{before},{after}", 0, "hook-succeeded"))
    notice = job("notify", annotations=hook(after), ttlSecondsAfterFinished=0)
    return [
        account,
        migration,
        notice,
        config_map(f"only-{number}"),
        deployment(image=f"web:{number}"),
    ]


def check_finished(own, app, rollout, meddler, spare, version):
    assert own.wait(rollout)["state"] == "succeeded"
    assert app.names(spare, "configmaps") == ({f"only-{version}"} if version else set())
    created = Counter(
        w.path.rpartition("/")[2] for w in meddler.writes if "/jobs/" in w.path and w.status == 201
    )
    assert created == {"migrate": 1, "notify": 1}
    eventually(lambda: not app.names(spare, "jobs") and not app.names(spare, "serviceaccounts"))


def kill_agent_at_write(own, meddler, number):
    """The write reaches the cluster, and the agent dies before it hears so."""
    killed = []

    def kill(exchange):
        if exchange.is_write and len(meddler.writes) == number:
            own.sandbox.processes.kill("agent-solo")
            killed.append(exchange)

    meddler.exchanges.clear()
    meddler.after = kill
    return killed


def live_with_kills(own, meddler, spare, points):
    """An install, an upgrade, a rollback and a removal. Returns how many were cut short."""
    app, kills = own.service(), 0
    for number in (1, 2):
        app.publish(*release(number))
    steps = [
        ({"version": "1"}, 1),
        ({"version": "2"}, 2),
        ({"verb": "rollback"}, 1),
        ({"verb": "remove"}, None),
    ]
    for (command, version), point in zip(steps, points, strict=True):
        killed = kill_agent_at_write(own, meddler, point)
        rollout = app.start(**command)
        eventually(lambda k=killed, r=rollout: k or own.api.get("rollouts", r["id"])["ended_at"])
        meddler.after = None
        if killed:
            kills += 1
            own.sandbox.restart("agent-solo")
        check_finished(own, app, rollout, meddler, spare, version)
    return kills


@pytest.mark.slow
def test_the_agent_is_killed_at_a_few_points(own, meddler, spare):
    own.join("solo", meddler)
    assert live_with_kills(own, meddler, spare, [7, 10, 5, 9]) == 4


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_the_agent_is_killed_after_every_single_write(own, meddler, spare):
    own.join("solo", meddler)
    points = (n for n in itertools.count(1) if not live_with_kills(own, meddler, spare, [n] * 4))
    assert next(points) > 15


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_the_server_is_killed_in_mid_deploy(own, meddler, spare):
    kills = 20
    own.join("solo", meddler)
    app, moments = own.service(), random.Random(1)
    for number in range(1, kills + 1):
        app.publish(*release(number))
        meddler.exchanges.clear()
        rollout = app.start()
        time.sleep(moments.choice([0, 0.02, moments.uniform(0, 4)]))
        own.sandbox.restart("server")
        check_finished(own, app, rollout, meddler, spare, number)


def test_objects_of_an_interrupted_apply_are_not_orphaned(own, meddler, spare):
    own.join("solo", meddler)
    app = own.service()
    app.ship(config_map())
    app.publish(*(config_map(f"half{n}") for n in range(30)))

    def kill(exchange):
        if exchange.is_write and exchange.path.endswith("/half8"):
            own.sandbox.processes.kill("agent-solo")

    meddler.after = kill
    app.start()
    app.await_state("offline")
    meddler.after = None
    assert 1 < len(app.names(spare, "configmaps")) < 30
    app.publish(config_map("next"))
    rollout = app.start()
    own.sandbox.restart("agent-solo")
    assert own.wait(rollout)["state"] == "succeeded"
    assert app.names(spare, "configmaps") == {"next"}


@pytest.mark.slow
def test_with_the_server_down_versions_stay_and_drift_is_repaired(own, spare):
    own.join("solo", spare)
    app, paused = own.service(), own.service()
    for service in (app, paused):
        service.ship(config_map())
    paused.start("suspend")
    path = app.path("configmaps", "settings")
    time.sleep(0.5)
    own.sandbox.processes.kill("server")
    spare.patch(path, {"data": {"key": "edited"}})
    eventually(lambda: spare.get(path)["data"] == {"key": "value"})

    own.sandbox.processes.kill("agent-solo")
    for service in (app, paused):
        spare.delete(service.path("configmaps", "settings"))
    own.sandbox.restart("agent-solo")
    eventually(lambda: spare.get(path))
    stays(lambda: not paused.names(spare, "configmaps"), 1)

    own.sandbox.restart("server")
    own.sandbox.await_server()
    app.await_state("healthy")
    eventually(lambda: app.events("drift.repaired"))
    assert app.events("drift.repaired")[-1]["data"]["cause"] == "deleted"
