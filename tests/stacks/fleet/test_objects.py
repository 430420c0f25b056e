import base64
import json

import pytest

from tests.support.fleet import eventually
from tests.support.objects import (
    CRDS,
    RBAC,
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

APPS = "/apis/apps/v1"
TEMPLATE = """
Parameters: {Cluster: {Type: String}}
Resources:
  Settings:
    Type: Kubernetes::Object
    Properties:
      Cluster: !Ref Cluster
      Manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: !Ref AWS::StackName}}
Outputs: {Uid: {Value: !GetAtt Settings.metadata.uid}, Name: {Value: !Ref Settings}}
"""


def test_an_object_is_made_and_destroyed_from_the_command_line(fleet, stack, c2, tmp_path):
    (file := tmp_path / "t.yaml").write_text(TEMPLATE)
    done = fleet.json("stack", "apply", stack.name, file, "--param", "Cluster=c2", "--yes")
    live = c2.get(path := f"/api/v1/namespaces/default/configmaps/{stack.name}")
    assert done["outputs"] == {"Uid": uid(live), "Name": stack.name}
    assert list(live["metadata"]["annotations"]) == ["tradewind/stack"]
    assert "labels" not in live["metadata"]
    stack.run("destroy")
    assert not c2.get(path)


def test_changes_and_drift_are_only_in_the_fields_that_the_manifest_sets(stack, c1):
    def template(**data):
        return {"Home": stack.home(DeletionPolicy="Retain"), "It": stack.inside(config_map(**data))}

    stack.apply(template(a="1", b="2"))
    c1.patch(path := stack.path("configmaps", "settings"), {"data": {"other": "x"}})
    assert stack.changes(kind="drift") == stack.changes() == {}
    before = version(c1.patch(path, {"data": {"a": "edited"}}))
    assert stack.changes(kind="drift") == {"It": ("drifted", {"Manifest.data.a": ("1", "edited")})}
    assert stack.changes(template(a="3")) == {
        "It": ("update", {"Manifest.data.a": ("edited", "3"), "Manifest.data.b": ("2", None)})
    }
    assert version(c1.get(path)) == before
    stack.apply(template(a="3"))
    assert c1.get(path)["data"] == {"a": "3", "other": "x"}
    c1.delete(path)
    assert stack.changes(kind="drift") == {"It": ("missing", {})}


def test_a_workload_that_fails_says_why_and_is_rolled_back(stack, c1):
    def template(image):
        return {"Home": stack.home(), "Web": stack.inside(deployment(image=image))}

    ready = {"Ready": {"Fn::GetAtt": "Web.status.availableReplicas"}}
    assert str(stack.apply(template("web:1"), outputs=ready)["outputs"]["Ready"]) == "1"
    failed = stack.apply(template("missing:2"), ends="rolled_back")
    assert "ImagePullBackOff: cannot pull missing:2" in failed["message"]
    assert image_of(c1.get(stack.path("deployments", "web", APPS))) == "web:1"
    assert stack.changes(kind="drift") == {}


def test_what_exists_is_never_taken_over_but_can_be_imported(stack, stack_on, fleet, c1):
    c1.create("/api/v1/namespaces", {"metadata": {"name": stack.name}})
    made = c1.create(stack.path("configmaps"), config_map(a="theirs", b="kept"))

    def template(**more):
        return {"It": stack.object(config_map(namespace=stack.name, a="ours"), **more)}

    assert "exists already" in stack.refusal(template())
    imports = {"It": f"c1/{stack.name}/ConfigMap/settings"}
    assert imports["It"] in stack.refusal(template(), imports={"It": "settings"})
    stack.apply(template(DeletionPolicy="Retain"), imports=imports)
    live = c1.get(path := stack.path("configmaps", "settings"))
    assert (uid(live), live["data"]) == (uid(made), {"a": "ours", "b": "kept"})
    other = stack_on(fleet)
    assert f"belongs to the stack {stack.name}" in other.refusal(template(), imports=imports)
    stack.run("destroy")
    other.apply(template(), imports=imports)
    other.run("destroy")
    assert not c1.get(path)


@pytest.mark.slow
def test_what_kubectl_had_set_too_can_be_removed_after_an_import(stack, c1):
    def web(*names, **spec):
        env = [{"name": name, "value": "1"} for name in names]
        return deployment(stack.name, container={"env": env}, **spec)

    path = f"{APPS}/namespaces/default/deployments"
    made = c1.create(f"{path}?fieldManager=kubectl-create", web("KEPT", "DROPPED", "THEIRS"))
    imports = {"Web": f"c1/default/Deployment/{stack.name}"}
    stack.apply({"Web": stack.object(web("KEPT", "DROPPED"))}, imports=imports)
    assert c1.get(f"{path}/{stack.name}")["spec"] == made["spec"]
    stack.apply({"Web": stack.object(web("KEPT", strategy={"type": "Recreate"}))})
    spec = c1.get(f"{path}/{stack.name}")["spec"]
    assert [one["name"] for one in spec["template"]["spec"]["containers"][0]["env"]] == [
        "KEPT",
        "THEIRS",
    ]
    assert spec["strategy"] == {"type": "Recreate"}
    stack.run("destroy")


@pytest.mark.slow
def test_what_appears_after_the_plan_is_neither_overwritten_nor_rolled_back(stack, c1):
    first = stack.object(deployment(stack.name, image="hang:1"))
    number = stack.start("apply", {"First": first, "Home": stack.home(DependsOn="First")})
    eventually(lambda: "running but not ready" in stack.told(number))
    theirs = c1.create("/api/v1/namespaces", {"metadata": {"name": stack.name}})
    c1.patch(f"{APPS}/namespaces/default/deployments/{stack.name}", {"spec": {"replicas": 0}})
    assert (
        f"--import Home=c1/Namespace/{stack.name}" in stack.finish(number, "rolled_back")["message"]
    )
    assert c1.get(f"/api/v1/namespaces/{stack.name}") == theirs


def test_a_secrets_values_are_shown_and_stored_nowhere(stack, fleet, c1):
    def template(**data):
        return {"Home": stack.home(), "Login": stack.inside(secret(**data))}

    values = ["first-password", "second-password", "dropped-password"]
    outputs = {"Leak": {"Fn::GetAtt": "Login.data.a"}}
    seen = [stack.apply(template(a=values[0], b=values[2]), outputs=outputs)]
    seen += [stack.apply(template(a=values[1])), fleet.api.get("stacks", stack.name)]
    assert decoded(c1.get(stack.path("secrets", "login"))) == {"a": values[1]}
    assert "Manifest.stringData.a" in json.dumps(seen)
    everything = json.dumps(seen).encode() + fleet.stored()
    for value in map(str.encode, values):
        assert value not in everything
        assert base64.b64encode(value) not in everything


@pytest.mark.parametrize(
    ("manifest", "cluster", "cause"),
    [
        (config_map(), "c11", "did you mean 'c1'"),
        (item("v1", "ConfigMpa", "x"), "c1", "did you mean 'ConfigMap'"),
        (item("v1", "ConfigMap", "x", dtaa={}), "c1", ".dtaa: field not declared"),
        (item("v1", "ConfigMap", 12), "c1", "Manifest.metadata.name must be text"),
        (item("v1", "ConfigMap", None), "c1", "Manifest.metadata.name is required"),
        (item("v1", "Secret", "x", data={"a": "?"}), "c1", "data.a is not base64"),
    ],
)
def test_a_wrong_object_is_refused_by_the_plan(stack, manifest, cluster, cause):
    assert cause in stack.refusal({"It": stack.object(manifest, cluster)})


def test_a_namespace_that_nothing_makes_is_an_error(stack, c1):
    template = {"It": stack.object(config_map(namespace=stack.name))}
    assert "not found" in stack.apply(template, ends="rolled_back")["message"]
    assert not c1.get(f"/api/v1/namespaces/{stack.name}")


@pytest.mark.slow
def test_custom_kinds_come_with_their_crd_and_change_their_version_in_place(stack, c1):
    group = f"{stack.name}.example.test"

    def template(api, fields, **spec):
        placed = widget(group, api, **spec)
        placed["metadata"]["namespace"] = stack.name
        return {
            "Home": stack.home(),
            "Kind": stack.object(crd(group, fields, versions=("v1", "v2"))),
            "One": stack.object(placed, **{"DependsOn": "Kind"} if api == "v2" else {}),
        }

    stack.apply(template("v1", ["size"], size="small"))
    first = c1.get(path := stack.path("widgets", "one", f"/apis/{group}/v1"))
    assert stack.changes() == {}
    assert stack.changes(template("v2", ["size"], size="small")) == {
        "One": ("update", {"Manifest.apiVersion": (f"{group}/v1", f"{group}/v2")})
    }
    stack.apply(template("v2", ["size", "colour"], colour="red"))
    assert (uid(c1.get(path)), c1.get(path)["spec"]) == (uid(first), {"colour": "red"})
    stack.run("destroy")
    assert not c1.get(f"{CRDS}/widgets.{group}")
    assert not c1.get(f"/api/v1/namespaces/{stack.name}")


@pytest.mark.slow
def test_an_immutable_field_another_name_or_another_cluster_is_a_replacement(stack, c1, c2):
    def template(image="task:1", cluster="c1", **metadata):
        role = item(RBAC, "ClusterRole", stack.name, namespace="ignored")
        task = job(image=image) | {"metadata": metadata}
        return {
            "Home": stack.home(),
            "Job": stack.inside(task),
            "Role": stack.object(role, cluster),
        }

    def jobs():
        found = c1.get(stack.path("jobs", prefix="/apis/batch/v1"))["items"]
        return {one["metadata"]["name"]: image_of(one) for one in found}

    stack.apply(template(name="task"))
    cause = stack.refusal(template("task:2", name="task"))
    assert "a change of Manifest.spec.template needs a replacement" in cause
    done = stack.apply(template(cluster="c2", generateName="task-"))
    assert {one["name"]: one["replaced_because"] for one in done["changes"]} == {
        "Job": ["Manifest.metadata.name"],
        "Role": ["Cluster"],
    }
    role = f"/apis/{RBAC}/clusterroles/{stack.name}"
    assert (bool(c1.get(role)), bool(c2.get(role))) == (False, True)
    [earlier] = jobs()
    assert stack.changes() == {}
    stack.apply(template("task:2", "c2", generateName="task-"))
    assert (earlier in jobs(), list(jobs().values())) == (False, ["task:2"])


@pytest.mark.slow
def test_a_namespace_is_not_deleted_with_what_is_retained_or_someone_elses(
    stack, stack_on, fleet, app, c1
):
    kept = stack.inside(config_map("kept"), DeletionPolicy="Retain")
    stack.apply({"Home": stack.home(), "Kept": kept, "Web": stack.inside(deployment())})
    cause = stack.run("destroy", ends="failed")["message"]
    assert f"ConfigMap {stack.name}/kept, which the stack {stack.name} has retained" in cause
    c1.delete(stack.path("configmaps", "kept"))
    (other := stack_on(fleet)).apply({"It": other.object(config_map(namespace=stack.name))})
    assert f"the stack {other.name}" in stack.run("destroy", ends="failed")["message"]
    app.spec["namespace"] = stack.name
    assert f"belongs to the stack {other.name}" in app.fail(config_map(), adopt=True)
    other.run("destroy")
    app.ship(config_map("theirs"))
    assert f"the service {app.name}" in stack.run("destroy", ends="failed")["message"]
    assert f"belongs to the service {app.name}" in other.refusal(
        {"It": other.object(config_map("theirs", namespace=stack.name))},
        imports={"It": f"c1/{stack.name}/ConfigMap/theirs"},
    )
    app.do("remove")
    stack.run("destroy")
    assert not c1.get(f"/api/v1/namespaces/{stack.name}")


@pytest.mark.slow
def test_a_crd_is_not_deleted_with_a_retained_instance(stack, c1):
    group = f"{stack.name}.example.test"
    one = stack.object(widget(group), DependsOn="Kind", DeletionPolicy="Retain")
    stack.apply({"Kind": stack.object(crd(group)), "One": one})
    assert "Widget default/one" in stack.run("destroy", ends="failed")["message"]
    assert c1.get(f"/apis/{group}/v1/namespaces/default/widgets/one")


@pytest.mark.slow
def test_a_delete_waits_for_finalizers_and_spares_a_newer_object(stack, c1):
    held, swapped = config_map(f"{stack.name}-held"), config_map(f"{stack.name}-swapped")
    held["metadata"]["finalizers"] = ["example.test/hold"]
    stack.apply({"Held": stack.object(held), "Swapped": stack.object(swapped)})
    path = "/api/v1/namespaces/default/configmaps"
    c1.delete(f"{path}/{stack.name}-swapped")
    c1.create(path, swapped)
    number = stack.start("destroy")
    eventually(lambda: "waiting for example.test/hold" in stack.told(number))
    c1.patch(f"{path}/{stack.name}-held", {"metadata": {"finalizers": None}})
    stack.finish(number)
    assert c1.get(f"{path}/{stack.name}-swapped")


def test_a_field_that_an_update_leaves_alone_replaces_nothing(stack):
    def template(other):
        named = item("v1", "ConfigMap", {"Fn::GetAtt": "Conf.data.app"})
        conf = config_map(app="web", other=other)
        return {"Home": stack.home(), "Conf": stack.inside(conf), "Named": stack.inside(named)}

    stack.apply(template("1"))
    assert list(stack.changes(template("2"))) == ["Conf"]


def test_a_forgotten_secret_can_be_imported_by_another_stack(stack, stack_on, fleet):
    login = stack.object(secret(name := f"{stack.name}-postgres", user="postgres"))
    assert stack.apply({"It": login}, outputs={"N": {"Ref": "It"}})["outputs"] == {"N": name}
    stack.run("destroy", forget=["It"])
    stack_on(fleet).apply({"It": login}, imports={"It": f"c1/default/Secret/{name}"})
