import base64
import json
import random

import pytest

from tests.support import objects
from tests.support.fleet import eventually, helm, stays
from tests.support.objects import (
    CRDS,
    claim,
    config_map,
    crd,
    decoded,
    deployment,
    image_of,
    item,
    job,
    secret,
    uid,
    version,
    widget,
)
from tradewind.agent.records import SECRETS
from tradewind.documents.writer import dump
from tradewind.kube import health

RECREATE = {"tradewind/recreate": "true"}
ASKS_CLUSTER = config_map(has='{{ .Capabilities.APIVersions.Has "GROUP/v1" }}')


def fields_of_crd(cluster, group):
    schema = cluster.get(f"{CRDS}/widgets.{group}")["spec"]["versions"][0]["schema"]
    return set(schema["openAPIV3Schema"]["properties"]["spec"]["properties"])


def test_a_crd_goes_before_its_instance_and_a_webhook_last(app, c1):
    group = f"{app.name}.example.test"
    app.ship(
        objects.webhook(app.name, app.name),
        widget(group),
        config_map(),
        crd(group),
        clusterWide=True,
    )
    assert c1.get(app.path("widgets", "one", f"{group}/v1"))["spec"] == {"size": "small"}
    assert app.names(c1, "configmaps") == {"settings"}
    app.do("remove")


@pytest.mark.parametrize("folder", ["crds", "templates"])
def test_a_chart_that_asks_the_cluster_can_bring_its_own_crd(app, c1, folder):
    group = f"{app.name}.example.test"
    asks = dump([ASKS_CLUSTER]).replace("GROUP", group)
    app.ship(
        asks, widget(group), chart={f"{folder}/crd.yaml": dump([crd(group)])}, clusterWide=True
    )
    assert c1.get(app.path("widgets", "one", f"{group}/v1"))
    assert c1.get(app.path("configmaps", "settings"))["data"] == {"has": "true"}


def test_two_charts_may_ship_the_same_file_in_crds(fleet, app):
    shared = {"crds/crd.yaml": dump([crd(f"{app.name}.example.test")])}
    for service in (app, fleet.service(groups=app.spec["groups"])):
        service.ship(config_map(), chart=shared, clusterWide=True)
        assert service.status()["state"] == "healthy"


@pytest.mark.parametrize("way_back", [{"verb": "rollback"}, {"version": "1"}])
def test_going_back_does_not_downgrade_a_crd(app, c1, way_back):
    group = f"{app.name}.example.test"
    app.ship(crd(group), config_map(v="1"), clusterWide=True)
    app.ship(crd(group, ["size", "colour"]), config_map(v="2"))
    app.do(**way_back)
    assert c1.get(app.path("configmaps", "settings"))["data"] == {"v": "1"}
    stays(lambda: fields_of_crd(c1, group) == {"size", "colour"}, 0.5)


@pytest.mark.slow
def test_an_800_kb_crd_in_a_5_mb_release(app, c1):
    noise = random.Random(1)  # so that it does not compress
    big = [
        config_map(f"big{n}", blob=base64.b64encode(noise.randbytes(530_000)).decode())
        for n in range(6)
    ]
    group = f"{app.name}.example.test"
    app.ship(crd(group, description=noise.randbytes(400_000).hex()), *big, clusterWide=True)
    assert not c1.get(f"{CRDS}/widgets.{group}")["metadata"].get("annotations")

    def stored():
        return [s for s in c1.get(SECRETS)["items"] if app.name in s["metadata"]["name"]]

    assert len(stored()) > 3
    assert all(len(json.dumps(record)) < 2**20 for record in stored())
    c1.delete(app.path("configmaps", "big3"))
    assert eventually(lambda: c1.get(app.path("configmaps", "big3")))["data"] == big[3]["data"]
    app.ship(config_map())
    assert len(stored()) == 1


@pytest.mark.parametrize(
    ("make", "plural", "field"),
    [
        (lambda v, **more: deployment("it", label=v, **more), "deployments", "spec.selector"),
        (lambda v, **more: job("it", image=v, **more), "jobs", "spec.template"),
    ],
)
def test_an_immutable_field_fails_unless_the_object_opts_in(app, c1, make, plural, field):
    app.ship(make("a"))
    before = uid(c1.get(app.path(plural, "it")))
    message = app.fail(make("b"))
    assert f"{field}: field is immutable" in message
    assert "tradewind/recreate" in message
    assert uid(c1.get(app.path(plural, "it"))) == before
    app.ship(make("b", annotations=RECREATE))
    assert uid(c1.get(app.path(plural, "it"))) != before


def test_a_volume_claim_is_never_recreated(app, c1):
    app.ship(claim(annotations=RECREATE))
    before = uid(c1.get(app.path("persistentvolumeclaims", "data")))
    assert "never recreated" in app.fail(claim(annotations=RECREATE, accessModes=["ReadWriteMany"]))
    assert uid(c1.get(app.path("persistentvolumeclaims", "data"))) == before


def test_an_invalid_object_is_not_mistaken_for_an_immutable_one(app, c1):
    app.ship(deployment(annotations=RECREATE))
    before = uid(c1.get(app.path("deployments", "web")))
    assert "spec.replicas" in app.fail(deployment(label="other", annotations=RECREATE, replicas=-1))
    assert uid(c1.get(app.path("deployments", "web"))) == before


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [("Deployment", "strategy", "Recreate"), ("StatefulSet", "updateStrategy", "OnDelete")],
)
def test_a_strategy_can_be_switched_and_switched_back(app, c1, kind, field, value):
    path = app.path(f"{kind.lower()}s", "web")
    app.ship(deployment(kind=kind))
    before = uid(c1.get(path))
    app.publish(deployment(kind=kind, **{field: {"type": value}}))
    assert app.diff()["groups"][0]["error"] is None
    app.do()
    assert (c1.get(path)["spec"][field], uid(c1.get(path))) == ({"type": value}, before)
    app.ship(deployment(kind=kind))
    assert c1.get(path)["spec"][field]["type"] == "RollingUpdate"


def test_replicas_that_an_autoscaler_sets_stay(app, c1):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    scaler = item(
        "autoscaling/v2",
        "HorizontalPodAutoscaler",
        "web",
        spec={"scaleTargetRef": target, "maxReplicas": 9},
    )
    path = app.path("deployments", "web")
    app.ship(deployment(replicas=2), scaler)
    assert c1.get(path)["spec"]["replicas"] == 2
    c1.patch(f"{path}/scale", {"spec": {"replicas": 5}})
    stays(lambda: c1.get(path)["spec"]["replicas"] == 5)
    app.ship(deployment(image="web:2", replicas=2), scaler)
    assert (c1.get(path)["spec"]["replicas"], image_of(c1.get(path))) == (5, "web:2")
    assert not app.events("drift.repaired")
    app.ship(deployment(replicas=3))
    assert c1.get(path)["spec"]["replicas"] == 3


def test_the_live_count_stays_when_replicas_is_dropped(app, c1):
    app.ship(deployment(replicas=3))
    for image in ("web:2", "web:3"):
        app.ship(deployment(image=image))
        assert c1.get(app.path("deployments", "web"))["spec"]["replicas"] == 3


def test_the_last_of_two_env_entries_wins(app, c1):
    env = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}, {"name": "A", "value": "3"}]
    app.ship(deployment(container={"env": env}), chart={})
    [container] = c1.get(app.path("deployments", "web"))["spec"]["template"]["spec"]["containers"]
    assert container["env"] == env[1:]


def test_a_key_dropped_from_string_data_is_gone(app, c1):
    app.ship(secret(a="1", b="2"))
    app.ship(secret(a="1"))
    assert decoded(c1.get(app.path("secrets", "login"))) == {"a": "1"}


@pytest.mark.parametrize("server_side", ["true", "false"])
def test_a_helm_release_is_refused_then_adopted_and_can_be_rolled_back_to(app, c1, server_side):
    stage = config_map("stage", upgrade="{{ .Release.IsUpgrade }}")
    folder = app.write(
        deployment(), config_map(old="1", both="1"), config_map("dropped"), stage, chart={}
    )
    helm(
        "install",
        app.name,
        folder,
        "-n",
        app.name,
        "--create-namespace",
        f"--server-side={server_side}",
        cluster=c1,
    )
    restart = {"spec": {"template": {"metadata": {"annotations": {"restartedAt": "earlier"}}}}}
    c1.patch(app.path("deployments", "web") + "?fieldManager=kubectl-rollout", restart)
    eventually(
        lambda: (
            len(app.names(c1, "replicasets")) == 2
            and len(app.names(c1, "pods")) == 1
            and health.judge(c1.get(app.path("deployments", "web"))).state == "healthy"
        )
    )
    [pod] = eventually(lambda: len(found := app.names(c1, "pods")) == 1 and found)
    on_install = config_map("installed", objects.hook("pre-install"))
    new = [deployment(), config_map(both="2"), stage, on_install]

    assert "adopt: true" in app.fail(*new, chart={})
    assert c1.get(app.path("configmaps", "settings"))["data"] == {"old": "1", "both": "1"}

    app.ship(*new, chart={}, adopt=True)
    assert c1.get(app.path("configmaps", "settings"))["data"] == {"both": "2"}
    assert c1.get(app.path("configmaps", "stage"))["data"] == {"upgrade": "true"}
    assert app.names(c1, "configmaps") == {"settings", "stage"}
    assert app.names(c1, "pods") == {pod}
    assert helm("list", "-q", "-n", app.name, cluster=c1) == ""

    app.do("rollback")
    assert c1.get(app.path("configmaps", "settings"))["data"] == {"old": "1", "both": "1"}
    assert (app.status()["running"], app.names(c1, "pods")) == ("(adopted)", {pod})
    assert "dropped" in app.names(c1, "configmaps")


def test_a_broken_aggregated_api_stops_nothing_else(app, c1):
    group, services = f"{app.name}.example.test", "/apis/apiregistration.k8s.io/v1/apiservices"
    spec = {"group": group, "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec |= {"service": {"namespace": "default", "name": "nobody"}, "insecureSkipTLSVerify": True}
    c1.create(services, item("apiregistration.k8s.io/v1", "APIService", f"v1.{group}", spec=spec))
    try:
        eventually(lambda: group in c1.text("/apis"))
        app.ship(ASKS_CLUSTER, deployment(), chart={})
        app.ship(config_map())
        assert app.names(c1, "deployments") == set()
    finally:
        c1.delete(f"{services}/v1.{group}")


def test_an_unknown_field_is_a_permanent_failure_that_names_it(app):
    assert ".spec.replicaz: field not declared in schema" in app.fail(deployment(replicaz=2))
    group = f"{app.name}.example.test"
    assert ".spec.sise" in app.fail(crd(group), widget(group, sise="big"), clusterWide=True)


def test_an_unknown_kind_fails_before_anything_is_applied(app, c1):
    assert "does not serve Widget" in app.fail(config_map(), widget("nowhere.example.test"))
    assert not app.names(c1, "configmaps")


def test_an_ignored_field_is_set_once_and_then_left_alone(app, c1):
    path = app.path("configmaps", "settings")
    app.ship(
        config_map(theirs="first", ours="1"),
        ignoreFields=[{"kind": "ConfigMap", "path": "/data/theirs"}],
    )
    edited = c1.patch(path, {"data": {"theirs": "edited"}})
    stays(lambda: version(c1.get(path)) == version(edited))
    app.ship(config_map(theirs="first", ours="2"))
    assert c1.get(path)["data"] == {"theirs": "edited", "ours": "2"}


def test_rolling_back_an_unfinished_upgrade_does_not_downgrade_its_crd(app, c1):
    group = f"{app.name}.example.test"
    app.ship(config_map(), chart={"crds/crd.yaml": dump([crd(group)])}, clusterWide=True)
    stuck = job(image="hang", annotations=objects.hook("pre-upgrade"))
    app.publish(
        config_map(), stuck, chart={"crds/crd.yaml": dump([crd(group, ["size", "colour"])])}
    )
    app.start()
    eventually(lambda: app.names(c1, "jobs"))
    app.do("rollback")
    stays(lambda: fields_of_crd(c1, group) == {"size", "colour"}, 0.5)
