import pytest

from tests.support.fleet import Fleet, eventually
from tests.support.objects import config_map, deployment, secret, uid
from tradewind.sandbox.fleet import Sandbox

pytestmark = pytest.mark.slow


def kill(own, name):
    own.sandbox.restart(name)
    own.sandbox.await_server()


@pytest.mark.parametrize("victim", ["server", "agent-c1"])
def test_a_kill_in_an_apply_and_in_a_destroy_loses_and_doubles_nothing(
    own, spare, stack_on, victim
):
    own.join("c1", spare)
    stack = stack_on(own)
    unnamed = config_map() | {"metadata": {"generateName": "map-"}}
    template = {f"Map{n}": stack.inside(unnamed) for n in range(150)}

    def made():
        found = spare.get(stack.path("configmaps"))["items"]
        return {one["metadata"]["name"]: uid(one) for one in found if "key" in one["data"]}

    number = stack.start("apply", template | {"Home": stack.home(DeletionPolicy="Retain")})
    eventually(made)
    own.sandbox.processes.kill(victim)
    early = made()
    kill(own, victim)
    assert len(early) < 150
    stack.finish(number)
    held = {one["id"].split("/")[-1] for one in own.api.get("stacks", stack.name)["resources"]}
    assert (len(made()), made().keys()) == (150, held - {stack.name})
    assert early.items() <= made().items()
    number = stack.start("destroy")
    eventually(lambda: len(made()) < 150)
    kill(own, victim)
    stack.finish(number)
    assert made() == {}


def test_a_deployment_starts_one_rollout_though_the_server_is_killed(own, spare, stack_on):
    own.join("c1", spare)
    waves = {"waves": [{"count": 1, "approval": True}]}
    service, stack = (
        own.service(groups={"main": {"clusters": "*", "rollout": waves}}),
        stack_on(own),
    )
    properties = {"Service": service.name, "Version": service.publish(deployment())}
    template = {"App": {"Type": "Tradewind::Deployment", "Properties": properties}}
    number = stack.start("apply", template, outputs={"Rollout": {"Fn::GetAtt": "App.Rollout"}})
    eventually(lambda: "approv" in stack.told(number))
    kill(own, "server")
    own.sandbox.await_online()
    own.cli("rollout", "approve", 1)
    assert str(stack.finish(number)["outputs"]["Rollout"]) == "1"
    assert len(own.api.get("rollouts")) == 1
    number = stack.start("destroy")
    eventually(lambda: "approv" in stack.told(number))
    kill(own, "server")
    own.sandbox.await_online()
    own.cli("rollout", "approve", 2)
    stack.finish(number)
    assert len(own.api.get("rollouts")) == 2
    assert not spare.get(service.path("deployments", "web"))


def test_a_secret_goes_by_way_of_another_replica(postgres_url, spare, stack_on):
    with Sandbox() as sandbox:
        sandbox.start_server("127.0.0.1", 0, "--database", postgres_url)
        (first := Fleet(sandbox)).join("c1", spare)
        second = Fleet(sandbox, sandbox.start_replica("server-2", "--database", postgres_url))
        # Either replica may run a stack, and only the first has the agent.
        for stack in [stack_on(fleet) for fleet in (first, second) * 2]:
            stack.apply({"It": stack.object(secret(stack.name, a="far-travelled"))})
            assert spare.get(f"/api/v1/namespaces/default/secrets/{stack.name}")
            stack.run("destroy")
        assert "Traceback" not in first.all_logs()
