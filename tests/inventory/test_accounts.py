"""A real server reads accounts in moto, through a proxy that fails as AWS may."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.support.aws_wire import Answer, error
from tests.support.fleet import eventually, stays
from tests.support.readings import REGION
from tests.support.tenants import EXTERNAL_ID, HOOK_SECRET, Tenant, moto_behind_a_front, served
from tradewind.errors import Conflict, Invalid, NotFound, Unauthenticated, Unavailable
from tradewind.inventory.cloud.declaring import UNLISTED

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def landlord():
    with moto_behind_a_front() as aws, served(aws) as running:
        yield running


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("deny", "UnauthorizedOperation"),
        ("fail", "InternalError"),
        ("empty", ""),
        ("fail_later_page", "InternalError"),
    ],
)
def test_a_bad_listing_deletes_nothing_and_shows_its_cause_until_it_recovers(
    landlord, fault, cause
):
    tenant = Tenant(landlord)
    ids = [tenant.ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"] for _ in range(6)]
    tenant.declare(kinds=["Vpc"])
    count = len(tenant.search(fresh=True))
    tenant.ec2.delete_vpc(VpcId=ids[0])
    with getattr(landlord.front, fault)(account=tenant.id, action="DescribeVpcs"):
        with pytest.raises(Unavailable, match=f"{tenant.name}, Vpc in {REGION}: .*{cause}"):
            tenant.search(fresh=True)
        found = tenant.search()
        assert len(found) == count > 5 and {one["freshness"] for one in found} == {"stale"}
        assert found[0]["reason"] and cause in tenant.freshness()["reason"]
    if fault != "deny":  # one case waits for the retry
        tenant.search(fresh=True)
    eventually(lambda: tenant.freshness()["freshness"] == "polled")
    assert len(tenant.search()) == count - 1


def test_hanging_and_broken_accounts_delay_no_other_and_give_away_no_secret(landlord):
    front, slow, refused = landlord.front, Tenant(landlord), Tenant(landlord)
    regions = [REGION, "us-east-1", "us-west-2"]
    with (
        front.hang(account=slow.id, action="AssumeRole") as hanging,
        front.fault(lambda call: error(call, 403, "AccessDenied", EXTERNAL_ID), account=refused.id),
    ):
        slow.declare(kinds=None, regions=regions)
        refused.declare()
        eventually(lambda: hanging.hits)
        (sound := landlord.tenant()).add("second")
        assert len(sound.search(fresh=True)) == 2
        with pytest.raises(Unavailable, match=r"cannot assume .*AccessDenied") as raised:
            refused.search(fresh=True)
        assert EXTERNAL_ID not in str(raised.value)
        assert (slow.freshness()["cause"], refused.freshness()["cause"]) == ("unread", "role")
        for one in (slow, refused):
            landlord.api.call("DELETE", "accounts", one.name)


def test_a_late_answer_does_not_overwrite_a_newer_one(landlord):
    tenant, front = landlord.tenant(), landlord.front
    with front.hang(account=tenant.id, action="DescribeKeyPairs", times=1) as late:
        tenant.hook()
        eventually(lambda: late.hits)
        stays(lambda: tenant.names() == ["first"], 0.3)
        tenant.add("second")
        tenant.declare(share=30)  # then its scopes start anew, beside the read that hangs
        assert len(tenant.search(fresh=True)) == 2
    stays(lambda: [one["action"] for one in tenant.history()] == ["added", "found"], 1)


def test_a_burst_makes_few_reads_and_an_answer_that_lags_is_caught(landlord):
    tenant = landlord.tenant()
    before, began = tenant.reads(), time.monotonic()
    with landlord.front.replay(account=tenant.id, action="DescribeKeyPairs", times=2) as lagging:
        tenant.add("second")
        for _ in range(50):
            tenant.hook()
        eventually(lambda: tenant.names() == ["first", "second"], 40)
    assert lagging.hits == 2 and tenant.reads() - before <= time.monotonic() - began + 2


def test_the_webhook_takes_only_events_that_bear_its_secret(landlord):
    tenant, without = landlord.tenant(), landlord.tenant(events={})
    for secret, name in [
        *((one, tenant.name) for one in ("", HOOK_SECRET[:-1], landlord.api.token)),
        *((HOOK_SECRET, one) for one in ("nobody", without.name)),
        ("", without.name),
    ]:
        with pytest.raises(Unauthenticated, match="no account of that name vouches"):
            tenant.hook(secret=secret, name=name)
    for body in (b"{", b"\xff", [1], tenant.event() | {"account": "12"}, b"[" * 100_000):
        with pytest.raises(Invalid, match="not an EventBridge event"):
            tenant.hook(body)
    with pytest.raises((Invalid, Unavailable), match=r"larger than|cannot reach"):
        tenant.hook(tenant.event() | {"padding": "x" * 3 * 2**20})
    for unknown in ({"account": "9" * 12}, {"region": "ap-south-1"}, {"source": "aws.s3"}):
        tenant.hook(tenant.event() | unknown)
    assert tenant.freshness()["event_at"] is None
    tenant.hook()
    assert tenant.freshness()["event_at"]


def test_an_event_from_the_queue_starts_a_pipeline_and_a_bad_message_is_dropped(landlord, tmp_path):
    tenant = Tenant(landlord)
    sqs = tenant.client("sqs")
    url = sqs.create_queue(QueueName="changes")["QueueUrl"]
    is_its = f'e["account"] == "{tenant.id}"'
    (script := tmp_path / "keys.py").write_text(
        f'@start("tradewind.inventory.keypair.added", when=lambda e: {is_its})\n'
        "def note(run, change):\n    pass\n"
    )
    landlord.cli("pipeline", "apply", script)
    tenant.add("first")
    with landlord.front.deny(account=tenant.id, action="ReceiveMessage"):
        tenant.declare(events={"queue": url})
        eventually(lambda: "AccessDenied" in tenant.freshness()["reason"])
    tenant.add("second")
    for body in ("rubbish", json.dumps(tenant.event())):
        sqs.send_message(QueueUrl=url, MessageBody=body)
    eventually(lambda: [one["state"] for one in landlord.api.get("runs")] == ["succeeded"])
    left = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    eventually(
        lambda: (
            set(sqs.get_queue_attributes(QueueUrl=url, AttributeNames=left)["Attributes"].values())
            == {"0"}
        )
    )
    sqs.send_message(QueueUrl=url, MessageBody=json.dumps(tenant.event()))
    stays(lambda: "a message was dropped" in tenant.freshness()["reason"], 1)
    landlord.api.call("DELETE", "accounts", tenant.name)


def test_callers_share_a_live_read_that_began_after_they_asked(landlord):
    tenant = landlord.tenant()
    with ThreadPoolExecutor(20) as pool:
        with landlord.front.hang(account=tenant.id, action="DescribeKeyPairs", times=1) as older:
            first = pool.submit(tenant.search, fresh=True)
            eventually(lambda: older.hits)
            stays(lambda: not first.done(), 0.3)
            tenant.add("second")
            before, asked = (
                tenant.reads(),
                [pool.submit(tenant.search, fresh=True) for _ in range(19)],
            )
            stays(lambda: not any(one.done() for one in asked), 1)
        assert [len(one.result()) for one in asked] == [2] * 19
    assert tenant.reads() - before <= 2


def test_a_search_keeps_its_scopes_fresh(landlord):
    seen, unseen = landlord.tenant(), landlord.tenant()
    for one in (seen, unseen):
        one.add("second")
    assert len(seen.search()) == 1
    eventually(lambda: seen.names() == ["first", "second"])
    assert unseen.names() == ["first"]


def test_regions_kinds_and_the_connection_can_be_changed(landlord):
    tenant, front = landlord.tenant(), landlord.front
    tenant.add("far", "us-east-1")
    tenant.declare(regions=["us-east-1"], kinds=["KeyPair", "Vpc"])
    found = {one["name"]: one["freshness"] for one in tenant.search(kind="KeyPair", fresh=True)}
    assert found == {"first": "stale", "far": "polled"} and tenant.search(kind="Vpc", fresh=True)

    landlord.apply(front.connection("other") | {"url": "http://127.0.0.1:1"})
    tenant.declare(connection="other")
    with pytest.raises(Unavailable, match=tenant.name):
        tenant.search(fresh=True)
    landlord.apply(front.connection("other"))
    eventually(lambda: tenant.freshness()["freshness"] == "polled")
    assert {one["action"] for one in tenant.history()} == {"found"}

    with pytest.raises(Conflict, match=f"{tenant.name} is read through"):
        landlord.api.call("DELETE", "connections", "other")
    with pytest.raises(Conflict, match=f"{tenant.name} is read through"):
        landlord.apply({"kind": "Connection", "name": "other", "type": "http", "url": front.url})


def test_a_removed_account_is_hidden_at_once_and_is_read_again_when_it_is_back(landlord):
    tenant = landlord.tenant()
    landlord.api.call("DELETE", "accounts", tenant.name)
    with pytest.raises(NotFound):
        tenant.search()
    with pytest.raises(Unauthenticated):
        tenant.hook()
    assert tenant.id not in {one["account"] for one in landlord.api.all("inventory", "resources")}
    tenant.add("second")
    tenant.declare()
    eventually(lambda: tenant.names() == ["first", "second"], 20)


def test_an_organization_follows_its_members(landlord):
    head, api, shares = Tenant(landlord), landlord.api, iter(range(21, 99))
    (aws := head.client("organizations")).create_organization()

    def create(name):
        made = aws.create_account(Email="a@example.com", AccountName=name)
        (member := Tenant(landlord, made["CreateAccountStatus"]["AccountId"])).add("first")
        return member

    def declare(**organization):
        """Any change has the members listed again."""
        head.declare(name="org", organization=organization, share=next(shares))

    def members():
        return {one["id"]: one for one in api.all("accounts", organization="org")}

    a, b, *_, last = (create(f"Team {name}") for name in "AABCDE")
    declare()
    assert len(last.search(fresh=True)) == 1 and len(members()) == 7
    names = [members()[one.id]["name"] for one in sorted((a, b), key=lambda one: one.id)]
    assert names == ["team-a", f"team-a-{max(a.id, b.id)}"]
    with pytest.raises(Conflict, match="the name team-a is that of"):
        Tenant(landlord).declare(name="team-a")
    with pytest.raises(Conflict, match="`exclude`"):
        api.call("DELETE", "accounts", "team-a")

    front, listing = landlord.front, {"account": head.id, "action": "ListAccounts"}
    nobody = Answer(200, b'{"Accounts": []}')
    for fault in (front.fail_later_page, front.empty, partial(front.fault, lambda _: nobody)):
        with fault(**listing):
            declare()
            eventually(lambda: api.get("accounts", "org")["problem"] not in ("", UNLISTED))
            assert api.get("accounts", "org")["members"] == 7

    aws.remove_account_from_organization(AccountId=b.id)
    new = create("New")
    declare(exclude=[last.id])
    assert len(new.search(fresh=True)) == 1 and last.id not in members()
    assert b.freshness()["cause"] == "left" and b.search()[0]["freshness"] == "stale"

    a.declare()
    assert a.id not in members() and len(a.search(fresh=True)) == 1
    api.call("DELETE", "accounts", a.name)
    a.add("second")
    eventually(lambda: a.id in members() and a.names() == ["first", "second"], 20)
    api.call("DELETE", "accounts", "org")
    assert not members()
