import pytest

from tests.support.fleet import AT_ONCE, eventually
from tests.support.objects import config_map, deployment


@pytest.fixture
def service(fleet):
    """Its one group has c1 and c2."""
    service = fleet.service()
    for version in ("1.10", "2"):
        service.publish(config_map(), version=version)
    return service


def deploying(service, version="1.10", **scope):
    properties = {"Service": service.name, "Version": version} | scope
    return {"App": {"Type": "Tradewind::Deployment", "Properties": properties}}


def where(service):
    rows = service.fleet.api.get("status", service=service.name)
    return {row["cluster"]: row["running"] for row in rows}


def test_it_deploys_shows_drift_and_removes(stack, service, c1):
    stack.apply(deploying(service))
    assert where(service) == {"c1": "1.10", "c2": "1.10"}
    assert stack.changes() == {}
    service.do(version="2", clusters=["c2"])
    assert stack.changes(kind="drift") == {"App": ("drifted", {"Version": ("1.10", "2")})}
    stack.apply()
    assert where(service) == {"c1": "1.10", "c2": "1.10"}
    stack.run("destroy")
    assert where(service) == {}
    assert not c1.get(service.path("configmaps", "settings"))


@pytest.mark.slow
@pytest.mark.parametrize("scope", [{"Group": "main"}, {"Clusters": ["c1", "c2"]}])
def test_it_never_uninstalls_what_was_running_before(stack, service, scope):
    service.do(version="1.10", clusters=["c1"])
    stack.apply(deploying(service, 2, **scope))
    stack.run("destroy")
    assert where(service) == {"c1": "2"}


@pytest.mark.slow
def test_a_change_of_scope_moves_only_what_enters_or_leaves(stack, service, c1):
    stack.apply(deploying(service, Cluster="c1"))
    before = c1.get(path := service.path("configmaps", "settings"))
    stack.apply(deploying(service, Group="main"))
    assert where(service) == {"c1": "1.10", "c2": "1.10"}
    stack.apply(deploying(service, Cluster="c1"))
    assert (where(service), c1.get(path)) == ({"c1": "1.10"}, before)
    stack.run("destroy")
    assert where(service) == {}


@pytest.mark.slow
def test_a_resource_that_takes_over_from_another_keeps_the_service(stack, stack_on, service):
    stack.apply(deploying(service, Clusters=["c1", "c2"]))
    taken = stack_on(stack.fleet).refusal(deploying(service, Clusters=["c2", "c1"]))
    assert f"it is App of the stack {stack.name}" in taken
    stack.apply({"Renamed": deploying(service, Cluster="c1")["App"]})
    assert where(service) == {"c1": "1.10"}


@pytest.mark.slow
@pytest.mark.parametrize("first", [{}, {"clusters": ["c1"]}])
def test_a_rollback_brings_back_the_version_that_was_there(stack, service, first):
    service.do(version="1.10", **first)
    before = where(service)
    broken = stack.object(deployment(stack.name, image="missing:1"), DependsOn="App")
    stack.apply(deploying(service, "2") | {"Broken": broken}, ends="rolled_back")
    assert where(service) == before


@pytest.mark.slow
def test_a_rollout_that_fails_fails_the_resource(stack, service):
    stack.apply(deploying(service, Cluster="c1"))
    service.publish(deployment(image="missing:1"), version="bad")
    failed = stack.apply(deploying(service, "bad", Cluster="c1"), ends="rolled_back")
    assert "is halted" in failed["message"]
    assert "ImagePullBackOff" in failed["message"]
    assert where(service) == {"c1": "1.10"}


@pytest.mark.slow
def test_a_cancelled_apply_stops_its_rollout_and_its_removal_needs_approval_too(stack, fleet):
    waves = AT_ONCE | {"waves": [{"count": 1}, {"count": 1, "approval": True}]}
    service = fleet.service(groups={"main": {"clusters": "*", "rollout": waves}})
    service.publish(config_map(), version="1.10")
    number = stack.start("apply", deploying(service))
    eventually(lambda: "approv" in stack.told(number))
    fleet.api.post("stack-operations", number, "cancel")
    removal = eventually(
        lambda: [
            r for r in fleet.api.get("rollouts", service=service.name) if r["kind"] == "remove"
        ]
    )
    fleet.cli("rollout", "approve", removal[0]["id"])
    stack.finish(number, "rolled_back")
    assert where(service) == {}
    states = [one["state"] for one in fleet.api.get("rollouts", service=service.name)]
    assert sorted(states) == ["aborted", "succeeded"]


def test_the_plan_refuses_what_the_deploy_would(stack, service):
    assert "1.1" in stack.refusal(deploying(service, "1.1"))
    assert "did you mean 'main'" in stack.refusal(deploying(service, Group="mian"))
    assert "at least one name" in stack.refusal(deploying(service, Clusters=[]))
    assert f"may act on {service.name}" in stack.refusal(deploying(service), owners=["team:web"])
