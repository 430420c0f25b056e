"""The conductor with real errands, to a web server."""

import asyncio

import pytest

from tests.pipelines.test_runs import one_step
from tradewind.errors import Invalid
from tradewind.pipelines import intake
from tradewind.pipelines.errands import Errands
from tradewind.pipelines.plugins import Incoming

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


async def carry_out(podium):
    errands = Errands(podium.desk.database, podium.desk.key, None)
    while podium.errands:
        if message := await errands.run(podium.errands.pop(0), asyncio.get_running_loop().time()):
            podium.post(message)


@pytest.mark.parametrize(("lookup", "starts"), [("true", 2), ("false", 1)])
async def test_a_timeout_is_on_time_and_is_retried_only_if_the_build_was_seen(
    podium, site, lookup, starts
):
    podium.connect("ci", url=site.url, options={"lookup": lookup})
    site.pages["/a"] = (303, "")
    podium.apply(one_step('job("a", "ci/a", timeout="30s", retries=1, backoff="0")'))
    podium.send()
    site.pages[f"/a/{podium.errands[0].step.token}"] = (200, '{"state": "running", "url": null}')
    await carry_out(podium)
    podium.wait(30)
    await carry_out(podium)
    assert podium.run().steps[0].message.startswith("it timed out after 30s")
    assert [one.path for one in site.requests].count("/a") == starts


async def test_a_system_that_asks_for_a_pause_gets_it(podium, site):
    podium.connect("ci", url=site.url)
    site.pages["/a"] = (429, "", ("Retry-After", "120"))
    podium.apply(one_step('job("a", "ci/a")'))
    podium.send()
    [first] = podium.errands
    await carry_out(podium)
    podium.wait(119)
    assert not podium.errands
    podium.wait(1)
    assert len(podium.take()) == 1
    with pytest.raises(Invalid, match="callback is not as expected"):
        intake.message_of(first.to, Incoming("job", {"id": first.step.token, "state": "success"}))


async def test_a_request_stays_within_what_is_allowed_and_brings_back_no_credential(podium, site):
    podium.connect(
        "jira",
        type="jira",
        url=f"{site.url}?key=s3cret-key",
        token="s3cret-token",
        requests=["GET /issue/*"],
    )
    podium.connect("ci", type="jenkins", url=site.url)
    site.pages["/issue/X%201"] = (200, '{"echo": "s3cret-key s3cret-token"}')
    podium.apply(one_step('request("r", event["to"], event["path"], event["method"])'))
    for to, method, path in [
        ("jira", "GET", "/issue/X 1"),
        ("jira", "DELETE", "/issue/X"),
        ("jira", "GET", "/issue/..;/admin"),
        ("jira", "GET", "/issue/../admin"),
        ("ci", "GET", "/job/other/config.xml"),
    ]:
        podium.send(to=to, method=method, path=path)
    await carry_out(podium)
    assert (podium.states(), len(site.requests)) == (["succeeded"] + ["failed"] * 4, 1)
    assert podium.step("r").result["body"] == {"echo": "(hidden) (hidden)"}


async def test_a_short_header_is_no_secret_and_does_not_spoil_an_answer(podium, site):
    podium.connect("ci", url=site.url, headers={"Api-Version": "2", "Api-Key": "s3cret-key"})
    site.pages["/gate"] = (200, '{"open": 2, "key": "s3cret-key"}')
    podium.apply(one_step('request("r", "ci", "/gate")'))
    podium.send()
    await carry_out(podium)
    assert podium.step("r").result["body"] == {"open": 2, "key": "(hidden)"}
