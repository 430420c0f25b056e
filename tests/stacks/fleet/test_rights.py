import json

import pytest

from tests.support.fleet import eventually
from tests.support.objects import RBAC, config_map, deployment, item


@pytest.fixture
def team(fleet, stack_on):
    """A stack of a team that has the namespace of the stack's name, on c1."""
    stack = stack_on(fleet)
    stack.fleet = fleet.acting_as(stack.name, stack.name)
    fleet.grant(stack.name, clusters="region=eu", namespaces=[stack.name])
    return stack


def settings(stack, cluster="c1", **data):
    return {"It": stack.object(config_map(namespace=stack.name, **data), cluster)}


def test_a_team_uses_only_what_its_grants_allow(team, fleet, c1):
    assert "has the cluster c2" in team.refusal(settings(team, "c2"))
    assert "has the namespace default" in team.refusal({"It": team.object(config_map())})
    assert "has Namespace in its `clusterKinds`" in team.refusal({"It": team.home()})
    disguised = item(RBAC, "ClusterRole", team.name, namespace=team.name)
    assert "has ClusterRole in its" in team.refusal({"It": team.object(disguised)})
    team.run("plan", settings(team))
    assert not c1.get(home := f"/api/v1/namespaces/{team.name}")
    team.apply(settings(team))
    assert c1.get(home)["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == "baseline"
    fleet.grant(team.name, clusters="region=eu", namespaces=["elsewhere"])
    for kind in ("drift", "destroy"):
        assert f"has the namespace {team.name}" in team.refusal(kind=kind)
    assert c1.get(team.path("configmaps", "settings"))


def test_kubernetes_itself_keeps_a_team_from_giving_itself_more(team, c1):
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
    binding = item(RBAC, "RoleBinding", "more", namespace=team.name, roleRef=role)
    failed = team.apply({"It": team.object(binding)}, ends="rolled_back")
    assert f'user "tradewind:namespace:{team.name}"' in failed["message"]
    assert not c1.get(team.path("rolebindings", "more", f"/apis/{RBAC}"))


@pytest.mark.slow
def test_a_team_makes_the_cluster_scoped_kinds_that_it_is_granted(team, fleet, c1):
    kinds = ["PriorityClass", "Namespace"]
    fleet.grant(team.name, clusters="region=eu", namespaces=[team.name], clusterKinds=kinds)
    foreign = team.object(item("v1", "Namespace", "someone-elses"))
    assert "has the namespace someone-elses" in team.refusal({"It": foreign})
    priority = team.object(item("scheduling.k8s.io/v1", "PriorityClass", team.name, value=1))
    team.apply(settings(team) | {"Home": team.home(), "Priority": priority})
    assert c1.get(path := f"/apis/scheduling.k8s.io/v1/priorityclasses/{team.name}")
    team.run("destroy")
    assert not c1.get(path)
    assert not c1.get(f"/api/v1/namespaces/{team.name}")


@pytest.mark.slow
def test_a_team_deploys_its_service_and_a_workload_beside_it(team, c1, tmp_path):
    groups = {"main": {"clusters": "region=eu"}}
    service = team.fleet.service(namespace=team.name, owners=[f"team:{team.name}"], groups=groups)
    service.publish(config_map(), version="1.10")
    web = team.object(deployment(replicas=2), DependsOn="App")
    web["Properties"]["Manifest"]["metadata"]["namespace"] = team.name
    (file := tmp_path / "t.yaml").write_text(f"""
Resources:
  App: {{Type: Tradewind::Deployment, Properties: {{Service: {service.name}, Version: 1.10}}}}
  Web: {json.dumps(web)}
""")
    team.fleet.cli("stack", "apply", team.name, file, "--yes")
    assert service.status()["running"] == "1.10"
    path = team.path("deployments", "web", "/apis/apps/v1")
    assert c1.get(path)["status"]["availableReplicas"] == 2
    team.run("destroy")
    assert (service.status(), c1.get(path)) == (None, None)


def test_a_team_puts_nothing_beside_the_service_of_another(team, fleet):
    (theirs := fleet.service(namespace=team.name, owners=["team:other"])).publish(config_map())
    assert f"may put an object beside {theirs.name}" in team.refusal(settings(team))


def test_a_stack_is_no_way_round_a_compulsory_approval(team, fleet):
    team.apply(settings(team))
    place = {"clusters": "region=eu", "namespaces": [team.name]}
    fleet.grant(team.name, **place, approval={"clusters": "env=prod", "approvers": ["team:sre"]})
    assert "makes approval compulsory on c1" in team.refusal(settings(team, a="b"))
    assert "makes approval compulsory" in team.run("destroy", ends="failed")["message"]
    assert team.changes(kind="drift") == {}


@pytest.mark.slow
def test_a_freeze_stops_changes_but_neither_reads_nor_a_rollback(stack, fleet, c1):
    stack.apply(template := settings(stack, a="1") | {"Home": stack.home()})
    slow = stack.inside(deployment(image="hang:1"), DependsOn="It")
    number = stack.start("apply", template | settings(stack, a="2") | {"Slow": slow})
    eventually(lambda: "running but not ready" in stack.told(number))
    path = stack.path("configmaps", "settings")
    fleet.cli("freeze", "add", stack.name, "--clusters", "region=eu", "--reason", "sale")
    try:
        fleet.api.post("stack-operations", number, "cancel")
        stack.finish(number, "rolled_back")
        assert c1.get(path)["data"] == {"a": "1"}
        assert "held by the freeze" in stack.refusal(template | settings(stack, a="3"))
        c1.patch(path, {"data": {"a": "edited"}})
        assert list(stack.changes(kind="drift")) == ["It"]
        assert "held by the freeze" in stack.run("destroy", ends="failed")["message"]
        assert c1.get(path)
    finally:
        fleet.cli("freeze", "lift", stack.name)
