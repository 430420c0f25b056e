import base64
import json

import pytest

from tests.support import objects
from tests.support.fleet import AT_ONCE, eventually, stays
from tests.support.objects import (
    RBAC,
    claim,
    config_map,
    crd,
    deployment,
    image_of,
    item,
    job,
    secret,
    version,
    widget,
)
from tradewind.sandbox.certificates import loopback_certificate

MARKED = "hunter2-very-secret"
FORMS = (MARKED, base64.b64encode(MARKED.encode()).decode())


@pytest.mark.parametrize(
    ("workload", "reason"),
    [
        (deployment(image="crash"), "CrashLoopBackOff"),
        (deployment(image="missing"), "ImagePullBackOff"),
        (deployment(image="crash", kind="StatefulSet"), "CrashLoopBackOff"),
        (deployment(image="crash", kind="DaemonSet"), "CrashLoopBackOff"),
        (job(image="crash"), "exit code 1"),
    ],
)
def test_a_clear_failure_gives_the_pods_reason_at_once(app, workload, reason):
    assert reason in app.fail(workload)
    assert (app.status()["applied"], app.status()["running"]) == ("1", None)


def test_the_pods_of_a_bad_version_do_not_fail_its_fix(app, fleet):
    app.ship(deployment())
    app.fail(deployment(image="crash:2"))
    assert "would have run: crash:2" in fleet.cli("logs", app.name, "c1").stdout
    app.ship(deployment(image="web:3"))
    assert "is failing" in fleet.cli("logs", app.name, "c1").stdout


def test_what_cannot_become_ready_by_itself_does_not_block(app, c1):
    classes = "/apis/storage.k8s.io/v1/storageclasses"
    waiting = {"provisioner": "example.test/none", "volumeBindingMode": "WaitForFirstConsumer"}
    c1.create(classes, item("storage.k8s.io/v1", "StorageClass", app.name, **waiting))
    others = [
        claim(storageClassName=app.name),
        item("v1", "Service", "front", spec={"type": "LoadBalancer", "ports": [{"port": 80}]}),
        item(
            "batch/v1",
            "CronJob",
            "nightly",
            spec={"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job()["spec"]}},
        ),
    ]
    for image in ("web:1", "web:2"):
        app.ship(
            *others,
            deployment(image=image, kind="StatefulSet", updateStrategy={"type": "OnDelete"}),
        )
    assert app.status()["running"] == "2"


def test_a_custom_kind_follows_its_conditions_for_the_present_generation(app, fleet, c1):
    group = f"{app.name}.example.test"

    def set_status(generation, **conditions):
        found = [
            {"type": kind, "status": holds, "reason": 503} for kind, holds in conditions.items()
        ]
        status = {"observedGeneration": generation, "conditions": found}
        c1.patch(app.path("widgets", "one/status", f"{group}/v1"), {"status": status})

    app.ship(crd(group), widget(group), clusterWide=True)
    set_status(1, Ready="True")
    app.publish(crd(group), widget(group, size="large"))
    rollout = app.start()
    eventually(lambda: "has not seen this change" in app.status()["message"])
    assert (app.status()["state"], app.status()["running"]) == ("progressing", "1")
    set_status(2, Ready="False")
    eventually(lambda: "not ready: 503" in app.status()["message"])
    set_status(2, Ready="True")
    assert fleet.wait(rollout)["state"] == "succeeded"
    set_status(2, Ready="False", Stalled="True")
    app.await_state("failed")


def test_a_services_own_health_rule(app, c1):
    group = f"{app.name}.example.test"
    rule = {
        "kind": "Widget",
        "healthy": "object.status.phase == 'Up'",
        "failed": "object.status.phase == 'Down'",
    }
    app.publish(crd(group), widget(group), clusterWide=True, health=[rule])
    app.start()
    eventually(lambda: "waiting for `object.status" in app.status()["message"])
    for phase, state in [("Up", "healthy"), ("Down", "failed")]:
        c1.patch(app.path("widgets", "one/status", f"{group}/v1"), {"status": {"phase": phase}})
        app.await_state(state)


def test_a_newer_version_interrupts_the_wait_for_health(app, fleet):
    app.publish(deployment(image="hang"))
    first = app.start()
    eventually(lambda: "running but not ready" in app.status()["message"])
    app.ship(deployment())
    assert fleet.wait(first)["state"] == "superseded"


def test_a_wait_that_runs_out_says_what_it_waited_for(app, fleet):
    app.publish(
        deployment(image="hang"),
        groups={"main": {"clusters": "region=eu", "rollout": AT_ONCE | {"timeout": "3s"}}},
    )
    rollout = fleet.wait(app.start())
    assert rollout["state"] == "halted"
    assert f"timed out after 3 s: Deployment {app.name}/web" in rollout["message"]


def test_edits_and_deletions_are_repaired_and_recorded(app, c1):
    app.ship(config_map(a="1", b="2"), deployment(replicas=2))
    settings, web = app.path("configmaps", "settings"), app.path("deployments", "web")
    harms = [
        lambda: c1.patch(f"{settings}?fieldManager=someone", {"data": {"a": "edited"}}),
        lambda: c1.patch(settings, {"data": {"b": None}}),
        lambda: c1.patch(settings, {"metadata": {"labels": None}}),
        lambda: c1.delete(settings),
        lambda: c1.patch(f"{web}/scale", {"spec": {"replicas": 0}}),
        lambda: c1.patch(web, {"spec": {"template": deployment(image="evil")["spec"]["template"]}}),
    ]
    for count, harm in enumerate(harms, 1):
        harm()
        eventually(lambda count=count: len(app.events("drift.repaired")) == count)
        assert c1.get(settings)["data"] == {"a": "1", "b": "2"}
        assert (c1.get(web)["spec"]["replicas"], image_of(c1.get(web))) == (2, "web:1")
    first = app.events("drift.repaired")[0]["data"]
    assert first == {"object": f"ConfigMap {app.name}/settings", "cause": "changed by someone"}


@pytest.mark.slow
def test_a_deleted_namespace_comes_back_with_its_objects(app, c1):
    app.ship(config_map())
    before = objects.uid(c1.get(f"/api/v1/namespaces/{app.name}"))
    c1.delete(f"/api/v1/namespaces/{app.name}")
    eventually(
        lambda: (ns := c1.get(f"/api/v1/namespaces/{app.name}")) and objects.uid(ns) != before, 60
    )
    assert eventually(lambda: c1.get(app.path("configmaps", "settings")))["data"] == {
        "key": "value"
    }


def test_a_suspended_service_is_neither_repaired_nor_upgraded(app, fleet, c1):
    path = app.path("configmaps", "settings")
    app.ship(config_map(v="1"))
    fleet.cli("suspend", app.name)
    assert app.status()["state"] == "suspended"
    c1.patch(path, {"data": {"v": "edited"}})
    stays(lambda: c1.get(path)["data"] == {"v": "edited"})
    fleet.cli("resume", app.name, "--cluster", "c1")
    eventually(lambda: c1.get(path)["data"] == {"v": "1"})

    app.start("suspend")
    app.publish(config_map(v="2"))
    rollout = app.start()
    stays(lambda: c1.get(path)["data"] == {"v": "1"})
    app.start("resume")
    assert (fleet.wait(rollout)["state"], c1.get(path)["data"]) == ("succeeded", {"v": "2"})


def test_a_suspended_object_is_reported_as_drifted(app, c1):
    path = app.path("configmaps", "settings")
    app.ship(config_map())
    c1.patch(
        path,
        {"metadata": {"annotations": {"tradewind/suspend": "true"}}, "data": {"key": "edited"}},
    )
    assert "tradewind/suspend" in app.await_state("drifted")["message"]
    assert c1.get(path)["data"] == {"key": "edited"}
    c1.patch(path, {"metadata": {"annotations": None}})
    app.await_state("healthy")
    assert c1.get(path)["data"] == {"key": "value"}


def test_fields_that_controllers_fill_in_are_not_drift(own, meddler, spare):
    own.join("solo", meddler)
    app = own.service(clusterWide=True)
    selectors = [{"matchLabels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}]
    role = item(
        RBAC, "ClusterRole", app.name, aggregationRule={"clusterRoleSelectors": selectors}, rules=[]
    )
    shipped = [role, objects.webhook(app.name, "nowhere", caBundle="Cg=="), deployment()]
    app.ship(*shipped)
    path = f"/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/{app.name}"
    eventually(lambda: spare.get(f"/apis/{RBAC}/clusterroles/{app.name}")["rules"])
    bundle = base64.b64encode(loopback_certificate()[0]).decode()
    injection = [{"op": "replace", "path": "/webhooks/0/clientConfig/caBundle", "value": bundle}]
    injected = spare.patch(
        f"{path}?fieldManager=injector", injection, "application/json-patch+json"
    )
    stays(lambda: version(spare.get(path)) == version(injected))
    app.ship(*shipped, config_map())
    assert spare.get(path)["webhooks"][0]["clientConfig"]["caBundle"] == bundle

    # An idle agent writes nothing, not even when it starts.
    meddler.exchanges.clear()
    own.sandbox.restart("agent-solo")
    eventually(lambda: any("deployments" in exchange.path for exchange in meddler.exchanges))
    stays(lambda: not meddler.writes, 3)
    assert (app.status()["state"], app.events("drift.repaired")) == ("healthy", [])


def test_a_fight_over_a_field_is_given_up_and_reported(app, c1):
    path = app.path("configmaps", "settings")
    app.ship(config_map())
    for _ in range(11):
        eventually(lambda: c1.get(path)["data"] == {"key": "value"})
        c1.patch(f"{path}?fieldManager=operator", {"data": {"key": "theirs"}})
    assert "changed by operator again and again" in app.await_state("drifted")["message"]
    app.do("remove")


def test_a_secret_reaches_no_diff_log_event_or_error(app, fleet):
    said = []
    app.publish(secret(password="the-first-password"))
    said.append(app.diff())
    app.do()
    app.publish(secret(password=MARKED), deployment(image="crash", container={"args": [MARKED]}))
    said.append(app.diff())
    assert {"path": "data.password", "before": "***", "after": "***"} in said[-1]["groups"][0][
        "changes"
    ][0]["fields"]
    said.append(fleet.cli("render", app.folder, "--cluster", "c1").stdout)
    fleet.wait(app.start())
    said.append(fleet.cli("logs", app.name, "c1").stdout)
    assert "would have run: crash ***" in said[-1]
    invalid = [
        item("v1", "Secret", "login", data={"password": MARKED}),
        secret(password=[MARKED]),
        secret("pull", **{".dockerconfigjson": MARKED})
        | {"type": "kubernetes.io/dockerconfigjson"},
        secret("odd", password=MARKED) | {"immutable": MARKED},
    ]
    for bad in invalid:
        said += [app.fail(bad), app.diff()]
        assert "Secret" in said[-2]
    everything = json.dumps([said, fleet.api.get("events", service=app.name)]) + fleet.all_logs()
    assert not [form for form in (*FORMS, "the-first-password") if form in everything]


def test_drift_does_not_pass_an_unhealthy_version_off_as_done(app, fleet, c1):
    app.publish(config_map(), deployment(image="hang"))
    rollout = app.start()
    eventually(lambda: "not ready" in app.status()["message"])
    edit = {"metadata": {"annotations": {"tradewind/suspend": "true"}}, "data": {"key": "edited"}}
    c1.patch(app.path("configmaps", "settings"), edit)
    stays(lambda: fleet.api.get("rollouts", rollout["id"])["state"] == "running")
