import asyncio
import json
import secrets
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from tests.support.crowd import simulated
from tests.support.fleet import eventually
from tests.support.objects import CRDS, config_map, crd, deployment, item, job, pod_template, secret
from tests.support.sockets import dial, hear
from tradewind.access.tokens import new_secret
from tradewind.agent.inventory import follower
from tradewind.agent.inventory.follower import Follower
from tradewind.agent.inventory.ledger import Ledger
from tradewind.errors import Unavailable
from tradewind.inventory.surveys import REFUSED
from tradewind.kube import client
from tradewind.kube.cluster import Cluster, Discovery
from tradewind.protocol import messages
from tradewind.protocol.surveys import Coverage, Findings, decode_summary, pack


def namespace_in(cluster):
    name = f"n{secrets.token_hex(4)}"
    cluster.create("/api/v1/namespaces", item("v1", "Namespace", name))
    return name


def by_kind(fleet, namespace, **query):
    rows = fleet.api.get("inventory", "resources", namespace=namespace, **query)
    return {row["kind"]: row for row in rows}


def test_what_others_deployed_is_seen_with_its_changes_and_without_its_secrets(fleet, c1, app):
    app.ship(deployment(image=f"acme/{app.name}:1"))
    space, hidden = namespace_in(c1), secrets.token_hex(8)
    apps, batch, core = (
        f"/{api}/namespaces/{space}" for api in ("apis/apps/v1", "apis/batch/v1", "api/v1")
    )
    container = {"env": [{"name": "PASSWORD", "value": hidden}], "args": [hidden]}
    c1.create(
        f"{apps}/deployments",
        deployment("theirs", f"acme/{app.name}:2", annotations={"a": hidden}, container=container),
    )
    template = {"spec": {"template": pod_template("t", "task:1", restartPolicy="Never")}}
    nightly = item(
        "batch/v1", "CronJob", "nightly", spec={"schedule": "0 0 1 1 *", "jobTemplate": template}
    )
    owner = c1.create(f"{batch}/cronjobs", nightly)["metadata"]
    run = job("nightly-1")
    run["metadata"]["ownerReferences"] = [
        {"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "uid": owner["uid"]}
    ]
    c1.create(f"{batch}/jobs", run)
    c1.create(f"{core}/services", item("v1", "Service", "front", spec={"ports": [{"port": 80}]}))
    door = item("networking.k8s.io/v1", "Ingress", "door", spec={"rules": [{"host": "shop.test"}]})
    c1.create(f"/apis/networking.k8s.io/v1/namespaces/{space}/ingresses", door)
    c1.create(f"{core}/secrets", secret(annotations={"a": hidden}, password=hidden))
    c1.create(f"{core}/configmaps", config_map(key=hidden))
    fleet.cli("inventory", "watch", "v1", "Secret")
    try:
        eventually(
            lambda: (
                len(found := by_kind(fleet, space)) == 5 and found["Deployment"]["ready"] == "1/1"
            )
        )
    finally:
        fleet.cli("inventory", "unwatch", "Secret")
    found = by_kind(fleet, space, fresh=True)
    assert sorted(found) == ["CronJob", "Deployment", "Ingress", "Secret", "Service"]
    assert (
        found["CronJob"]["images"] == ["task:1"]
        and found["Service"]["details"]["ports"] == "80/TCP"
    )
    assert found["Ingress"]["details"] == {"hosts": "shop.test"}
    assert [row["kind"] for row in found.values() if row["stale"]] == ["Secret"]
    [node] = fleet.json("inventory", "search", "--kind", "nodes", "--cluster", "c1")
    assert node["state"] == "healthy"

    running = fleet.json("inventory", "search", "--image", f"acme/{app.name}")
    assert {(row["name"], row["location"], row["service"]) for row in running} == {
        ("web", "c1", app.name),
        ("theirs", "c1", ""),
    }
    assert f"acme/{app.name}:2  1" in fleet.cli("inventory", "images", app.name).stdout

    cursor = fleet.api.get("inventory", "changes", limit=1)[0]["id"]
    c1.delete(f"{apps}/deployments/theirs")
    assert "Deployment" not in by_kind(fleet, space, fresh=True, cluster="c1")
    [change] = fleet.json("inventory", "changes", "--after", cursor, "-n", space)
    assert (change["action"], change["name"]) == ("removed", "theirs")
    assert f"acme/{app.name}:2 -> (none)" in fleet.cli("inventory", "history", "theirs").stdout
    assert hidden.encode() not in fleet.stored()


@pytest.mark.slow
def test_an_agent_that_was_away_catches_up_and_an_agentless_cluster_is_seen_too(own, spare):
    space, group = namespace_in(spare), f"{secrets.token_hex(4)}.example.com"
    path = f"/apis/apps/v1/namespaces/{space}/deployments"
    for name in ("stays", "goes"):
        spare.create(path, deployment(name, replicas=0))
    spare.create(CRDS, crd(group))
    widgets = f"/apis/{group}/v1/namespaces/{space}/widgets"
    eventually(lambda: spare.get(widgets))
    spare.create(widgets, item(f"{group}/v1", "Widget", "custom", spec={"size": "hidden"}))
    for api_version in (f"{group}/v1", "unserved.example.com/v1"):
        own.api.post("inventory", "kinds", apiVersion=api_version, kind="Widget")

    def seen(**query):
        rows = own.api.get("inventory", "resources", namespace=space, **query)
        return {row["name"]: row["freshness"] for row in rows}

    own.join("c", spare)
    assert seen(fresh=True) == dict.fromkeys(["stays", "goes", "custom"], "live")
    assert own.json("inventory", "freshness", "--stale") == []
    cursor = own.api.get("inventory", "changes")[-1]["id"]
    own.sandbox.processes.kill("agent-c")
    spare.delete(f"{path}/goes")
    spare.create(path, deployment("comes", replicas=0))
    eventually(lambda: seen() == dict.fromkeys(["stays", "goes", "custom"], "stale"))
    assert "is stale" in own.cli("inventory", "search", "goes").stderr
    with pytest.raises(Unavailable, match="is offline"):
        seen(fresh=True, cluster="c")

    own.api.post("clusters", "c", "access", kubeconfig=json.loads(spare.kubeconfig.read_text()))
    eventually(lambda: seen() == dict.fromkeys(["stays", "comes", "custom"], "live"))
    changes = own.api.get("inventory", "changes", after=cursor, namespace=space)
    assert sorted(
        (one["action"], one["name"]) for one in changes if one["action"] != "changed"
    ) == [
        ("added", "comes"),
        ("removed", "goes"),
    ]
    spare.delete(f"{CRDS}/widgets.{group}")


def test_a_survey_that_cannot_be_filed_troubles_no_deploy_and_no_other_cluster(bare):
    app = bare.service()
    token = bare.api.post("clusters", name="bad")["join_token"]
    with dial(bare, new_secret("twa"), token) as socket, simulated(bare.api, resources=10) as crowd:
        hear(socket)
        socket.send(messages.encode(messages.Reports([])))
        socket.send(messages.encode(pack(Findings({"Node": Coverage(0)}, {}))))
        assert hear(socket) == messages.Filed()
        socket.send(messages.encode(messages.Survey(1, b"junk")))
        crowd.add("good")
        bare.sandbox.await_online()
        app.publish(config_map())
        app.start()
        assert hear(socket).assignments[0].service == app.name
        eventually(lambda: len(bare.api.get("inventory", "resources")) == 11)
        [stale] = bare.api.get("inventory", "freshness", stale=True)
        assert (stale["location"], stale["reason"]) == ("bad", REFUSED)
        assert "of bad is stale" in bare.cli("inventory", "images", "nowhere").stderr


async def until(probe):
    async with asyncio.timeout(30):
        while not probe():
            await asyncio.sleep(0.02)


@asynccontextmanager
async def following(access, has_room=lambda: True):
    async with client.connect(lambda: access) as api:
        ledger = Ledger(lambda: None)
        kind = ("v1", "ConfigMap")
        task = asyncio.create_task(
            Follower(Cluster(api, Discovery(api)), kind, ledger, has_room).run()
        )
        try:
            yield ledger
        finally:
            task.cancel()


@pytest.mark.parametrize("trouble", ["churn", "expiry", "refusal"])
async def test_a_watch_that_cannot_keep_up_gives_way_to_polling(
    trouble, meddler, spare, monkeypatch
):
    monkeypatch.setattr(follower, "MOST_EVENTS", 10)
    monkeypatch.setattr(follower, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(follower, "POLLING_SPELL_SECONDS", 1.5)
    monkeypatch.setattr(follower, "LONGEST_PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(follower, "WINDOW_SECONDS", 1.5)
    space = namespace_in(spare)
    path = f"/api/v1/namespaces/{space}/configmaps"
    spare.create(path, config_map())

    async def break_watches(request):
        if trouble != "churn" and "watch" in request.query:
            return web.json_response({"message": "no"}, status=410 if trouble == "expiry" else 403)
        return None

    async def label(value):
        await asyncio.to_thread(
            spare.patch, f"{path}/settings", {"metadata": {"labels": {"n": value}}}
        )

    meddler.before = break_watches
    async with following(meddler.access) as ledger:
        async with asyncio.timeout(30):
            while not ledger.is_polled:
                await label(secrets.token_hex(4))
        await label("last")
        key = f"{space}/settings"
        await until(lambda: decode_summary(ledger.summaries[key]).labels == {"n": "last"})
        meddler.before = None
        await until(lambda: not (ledger.is_polled or ledger.problem))


async def test_a_kind_that_has_no_room_is_given_up_and_says_so(spare):
    async with following(spare.access, has_room=lambda: False) as ledger:
        await until(lambda: "too many objects" in ledger.problem)
        assert (ledger.summaries, ledger.coverage.digest) == ({}, None)
