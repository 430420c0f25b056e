"""Requests that fail, hang, get no answer or are forgotten."""

import asyncio

import pytest

from tests.support.aws_templates import changed, one
from tests.support.yard import actions
from tradewind.stacks.drivers.aws import driver
from tradewind.stacks.running import crew
from tradewind.stacks.running.brake import Brake

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
VPC, LOGS, FUNCTION = "AWS::EC2::VPC", "AWS::Logs::LogGroup", "AWS::Lambda::Function"


async def until(probe):
    async with asyncio.timeout(10):
        while not probe():
            await asyncio.sleep(0.005)


async def begun(yard, cloud, template, **asked):
    """An apply whose request is under way, and its brake."""
    cloud.held.add(template["Resources"]["It"]["Type"])
    cloud.calls.clear()
    brake = Brake()
    running = asyncio.create_task(yard.finish(yard.submit("apply", template, **asked), brake))
    await until(lambda: cloud.asked("GetResourceRequestStatus"))
    return running, brake


async def stopped(yard, cloud, template):
    running, brake = await begun(yard, cloud, template, rollback=False)
    brake.pull("stopped by the test")
    assert (await running).state != "succeeded"


@pytest.mark.parametrize("upset", ["lose", "ThrottlingException", "NetworkFailureException"])
async def test_a_create_is_repeated_with_its_token_and_makes_one(yard, cloud, upset):
    cloud.upsets["CreateResource"] = [upset]
    await yard.apply(one(LOGS, LogGroupName="a"))
    first, second = cloud.asked("CreateResource")
    assert first == second and len(cloud.requests) == 1
    assert list(cloud.of(LOGS)) == [yard.ids()["It"]]


async def test_a_create_whose_token_has_expired_is_uncertain(yard, cloud, monkeypatch):
    monkeypatch.setattr(driver, "TOKEN_SECONDS", -1)
    cloud.upsets["CreateResource"] = ["lose"]
    await yard.apply(one(VPC), ends=None)
    [shown] = yard.show().resources
    assert shown.state == "uncertain" and "its id is its VpcId" in shown.message
    assert len(cloud.asked("CreateResource")) == 1


async def test_a_create_that_cannot_be_asked_about_is_found_by_the_next_apply(yard, cloud):
    cloud.upsets["CreateResource"] = ["lose", "AccessDeniedException"]
    await yard.apply(one(VPC), ends=None)
    assert yard.show().resources[0].state == "uncertain"
    await yard.apply(one(VPC))
    assert list(cloud.of(VPC)) == [yard.ids()["It"]] and len(cloud.requests) == 1


async def test_throttled_reads_and_polls_are_repeated(yard, cloud):
    await yard.apply(one(VPC))
    cloud.upsets |= {"GetResource": ["ThrottlingException"], "GetResourceRequestStatus": ["lose"]}
    await yard.apply(one(VPC, EnableDnsSupport=False))
    assert cloud.only(VPC)["EnableDnsSupport"] is False


async def test_a_read_that_is_denied_does_not_mean_that_it_is_gone(yard, cloud):
    await yard.apply(one(VPC))
    cloud.upsets["GetResource"] = ["AccessDeniedException"]
    assert "AccessDenied" in await yard.refusal()
    cloud.things.clear()
    assert actions(await yard.plan()) == {"It": "create"}


async def test_an_endpoint_that_is_down_is_named(yard, cloud, monkeypatch):
    monkeypatch.setattr(crew, "PLANNING_SECONDS", 0)
    await cloud.__aexit__()
    assert "AWS did not answer" in await yard.refusal(one(VPC))


@pytest.mark.parametrize(
    "failure", [None, ("GeneralServiceException", "The name is already in use", False)]
)
async def test_what_another_has_made_meanwhile_is_never_deleted(yard, cloud, failure):
    running, _ = await begun(yard, cloud, one(LOGS, LogGroupName="a"))
    cloud.things[LOGS, "a"] = {"LogGroupName": "a"}
    cloud.failures |= {LOGS: failure} if failure else {}
    cloud.held.clear()
    ended = await running
    assert ended.state == "rolled_back" and "--import It=a" in ended.message
    assert cloud.asked("DeleteResource") == [] and yard.ids() in ({}, {"It": ""})


async def test_a_failure_that_names_what_may_have_been_there_deletes_nothing(yard, cloud):
    cloud.things[LOGS, "a"] = {"LogGroupName": "a"}
    cloud.upsets["GetResource"] = ["AccessDeniedException"] * 2
    cloud.failures[LOGS] = ("AccessDenied", "not allowed", False)
    await yard.apply(one(LOGS, LogGroupName="a"), ends="rolled_back")
    assert cloud.asked("DeleteResource") == []


@pytest.mark.parametrize("template", [one(VPC), one(LOGS, LogGroupName="a")])
async def test_what_a_failed_create_has_left_is_deleted(yard, cloud, template):
    cloud.failures[template["Resources"]["It"]["Type"]] = ("NotStabilized", "too slow", True)
    assert "too slow" in (await yard.apply(template, ends="rolled_back")).message
    assert cloud.things == {} and len(cloud.asked("DeleteResource")) == 1


async def test_a_failed_create_that_has_left_nothing_is_made_anew(yard, cloud):
    cloud.failures[VPC] = ("ServiceLimitExceeded", "too many", False)
    await yard.apply(one(VPC), rollback=False, ends="failed")
    assert actions(await yard.apply()) == {"It": "create"} and len(cloud.things) == 1


async def test_a_create_that_is_under_way_is_awaited_and_then_changed(yard, cloud):
    await stopped(yard, cloud, one(VPC, CidrBlock="10.0.0.0/16"))
    wanted = one(VPC, CidrBlock="10.0.0.0/16", EnableDnsSupport=False)
    assert changed(await yard.plan(wanted)) == {"EnableDnsSupport": (None, False)}
    cloud.held.clear()
    next(iter(cloud.requests.values())).polls_left = 3
    await yard.apply(wanted)
    assert cloud.only(VPC)["EnableDnsSupport"] is False and len(cloud.client_tokens) == 1


async def test_a_create_that_is_under_way_is_awaited_and_then_deleted(yard, cloud):
    await stopped(yard, cloud, one(VPC))
    cloud.held.clear()
    next(iter(cloud.requests.values())).polls_left = 3
    await yard.destroy()
    assert cloud.things == {} and len(cloud.asked("DeleteResource")) == 1


async def test_a_create_that_aws_has_forgotten_is_not_made_twice(yard, cloud):
    await stopped(yard, cloud, one(VPC))
    cloud.finish(cloud.requests.popitem()[1])
    cloud.held.clear()
    assert "--forget" in await yard.refusal()
    await yard.apply(forget=["It"], imports={"It": next(iter(cloud.of(VPC)))})
    assert len(cloud.things) == 1


@pytest.mark.parametrize("rollback", [True, False])
async def test_after_a_failed_update_what_cannot_be_read_is_sent_again(yard, cloud, rollback):
    await yard.apply(one(FUNCTION, Role="r", Code={"ZipFile": "one"}))
    cloud.failures[FUNCTION] = ("NotStabilized", "too slow", rollback)
    wanted = one(FUNCTION, Role="r", Code={"ZipFile": "two"}, Timeout=9)
    await yard.apply(wanted, rollback=rollback, ends="rolled_back" if rollback else "failed")
    assert cloud.only(FUNCTION)["Code"] == {"ZipFile": "one"}
    assert "Timeout" not in cloud.only(FUNCTION)
    await yard.apply(wanted)
    assert cloud.only(FUNCTION)["Code"] == {"ZipFile": "two"}


@pytest.mark.parametrize("operation", ["UpdateResource", "DeleteResource"])
async def test_a_request_whose_token_was_lost_is_waited_out(yard, cloud, operation):
    await yard.apply(one(VPC))
    cloud.upsets[operation] = ["lose"]
    is_update = operation == "UpdateResource"
    running = asyncio.create_task(
        yard.apply(one(VPC, EnableDnsSupport=False)) if is_update else yard.destroy()
    )
    await until(lambda: len(cloud.asked(operation)) > 2)
    cloud.finish(list(cloud.requests.values())[-1])
    await running
    assert [vpc["EnableDnsSupport"] for vpc in cloud.of(VPC).values()] == [False] * is_update


async def test_a_delete_that_fails_keeps_the_thing_in_the_stack(yard, cloud):
    await yard.apply(one(VPC))
    cloud.failures[VPC] = ("InvalidRequest", "it has dependencies", False)
    assert "it has dependencies" in (await yard.destroy(ends="failed")).message
    await yard.destroy()
    assert cloud.things == {}
