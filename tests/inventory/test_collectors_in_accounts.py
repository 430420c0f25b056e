"""Twenty accounts of an organization in moto, read by a real server."""

import base64
import json
import re
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.aws_deploy import FOLDER, allowed
from tests.support.aws_direct import direct_listing
from tests.support.aws_estate import PLANTED, Estate
from tests.support.aws_front import AwsFront
from tests.support.aws_trail import Trail
from tests.support.aws_wire import LISTINGS
from tests.support.fleet import eventually, write_files
from tradewind.inventory.cloud.collector import GROUP, installed
from tradewind.sandbox.fleet import Sandbox

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
MANAGER = "222222222222"
THROTTLED = "sts sqs organizations ec2 autoscaling elb elbv2 ecs acm lambda tagging"


def plug_in(folder):
    """The one in the manual."""
    manual = (FOLDER.parents[1] / "docs/collectors.md").read_text()
    files = {
        "acme_collectors.py": re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1],
        "acme-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: acme\nVersion: 1\n",
        "acme-1.dist-info/entry_points.txt": f"[{GROUP}]\nVolume = acme_collectors:VOLUME\n",
    }
    return str(write_files(folder, files))


@pytest.fixture(scope="module")
def world():
    from tests.support.moto import Moto

    with Sandbox() as sandbox, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("MOTO_EC2_LOAD_DEFAULT_AMIS", "false")  # a second for each account
        patch.setenv("PYTHONPATH", plug_in(sandbox.folder / "plug-in"))
        moto, api = Moto(sandbox.processes), sandbox.start_server()
        moto.keep_tasks_running()
        organizations, sqs = (moto.client_in(MANAGER, one) for one in ("organizations", "sqs"))
        organizations.create_organization()
        for number in range(19):
            organizations.create_account(
                Email=f"{number}@example.com", AccountName=f"team {number}"
            )
        estates = [Estate(moto, one["Id"]) for one in organizations.list_accounts()["Accounts"]]
        shops = [estate.create("shop") for estate in estates]
        carts = [estate.create("cart") for estate in estates[::3]]
        queue = sqs.create_queue(QueueName="events")["QueueUrl"]
        account = {"kind": "Account", "name": "acme", "connection": "aws", "organization": {}}
        account |= {"role": f"arn:aws:iam::{MANAGER}:role/reader", "regions": ["eu-west-1"]}
        account |= {"share": 100, "events": {"queue": queue}}
        with AwsFront(moto.url, page_size=1) as front:
            faults = [front.throttle(service=one, times=2) for one in THROTTLED.split()]
            faults.append(front.throttle(service="ec2", is_later_page=True, times=2))
            api.post("apply", documents=[front.connection(), account])
            world = SimpleNamespace(
                sandbox=sandbox,
                api=api,
                front=front,
                faults=faults,
                sqs=sqs,
                queue=queue,
                estates=estates,
                shops=shops,
                carts=carts,
            )
            world.at_first = await_agreement(world)
            yield world


def stored(world):
    """From the database, since asking the server would make it read."""
    [path] = world.sandbox.data.glob("*.db")
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        rows = database.execute(
            "SELECT account, kind, name, ready, images, labels, details FROM resources"
            " JOIN inventory_scopes ON scope_id = inventory_scopes.id WHERE kind != 'Volume'"
        )
        return {
            (account, kind, name): json.loads(details)
            | {"ready": ready, "images": " ".join(json.loads(images)), "labels": json.loads(labels)}
            for account, kind, name, ready, images, labels, details in rows
        }


def await_agreement(world):
    expected = {
        (estate.account, *key): facts
        for estate in world.estates
        for key, facts in direct_listing(estate).items()
    }

    def differences():
        held = stored(world)
        found = {key: {fact: held[key].get(fact) for fact in expected.get(key, ())} for key in held}
        keys = held.keys() | expected.keys()
        return {
            key: (found.get(key), expected.get(key))
            for key in keys
            if found.get(key) != expected.get(key)
        }

    with suppress(AssertionError):
        eventually(lambda: time.sleep(0.5) or not differences(), 60)
    assert differences() == {}
    return expected


def test_every_collector_matches_a_direct_listing_through_paging_and_throttling(world):
    found, front = world.at_first, world.front
    assert front.count(is_later_page=True, status=503) == 2
    assert len({account for account, _, _ in found}) == 20
    assert len({(account, kind) for account, kind, _ in found}) == 20 * len(installed())
    assert [fault.hits for fault in world.faults] == [2] * len(world.faults)
    paged = {f"{call.service}:{call.action}" for call in front.calls if call.is_later_page}
    assert set(LISTINGS) - paged <= {"ecs:ListServices", "ecs:ListTasks", "tagging:GetResources"}


def test_events_bring_in_creates_changes_and_deletes(world):
    before = world.at_first
    world.front.page_size = 2
    throttles = [world.front.throttle(service=one, times=2) for one in ("ec2", "lambda")]
    doomed = {cart.aws: cart for cart in world.carts}
    for number, (estate, shop) in enumerate(zip(world.estates, world.shops, strict=True)):
        trail = Trail(estate)
        if number % 3 == 0:
            doomed[estate].delete()
            trail.note_scaling(doomed[estate])
        elif number % 3 == 1:
            shop.change()
            trail.note_scaling(shop)
        else:
            trail.note_scaling(estate.create("blog"))
        trail.deliver(world.sqs, world.queue)
    after = await_agreement(world)
    changed = {key for key in before.keys() & after.keys() if before[key] != after[key]}
    for keys in (after.keys() - before.keys(), changed, before.keys() - after.keys()):
        assert {kind for _, kind, _ in keys} == set(installed())
    assert all(fault.hits for fault in throttles)


def test_a_plug_in_is_read_like_the_others(world):
    estate = world.estates[0]
    made = estate.ec2.create_volume(Size=77, AvailabilityZone="eu-west-1a")["VolumeId"]
    found = world.api.get(
        "inventory", "resources", account=estate.account, kind="Volume", fresh=True
    )
    assert [one["name"] for one in found if one["details"]["size"] == "77"] == [made]


def test_the_role_allows_every_call_and_each_of_its_actions_is_used(world):
    made = {call.permission.removesuffix("Batch") for call in world.front.calls if call.account}
    others = {"sts:AssumeRole", "ec2:DescribeVolumes", "sqs:DeleteMessage"}
    assert made | others == set(allowed(with_options=True)) | others


def test_no_secret_is_in_the_database_or_the_log(world):
    said = world.shops[0].aws.functions.list_functions()
    assert PLANTED in str(said)
    log = world.sandbox.processes.log("server")
    assert "Traceback" not in log.read_text()
    for path in [log, *filter(Path.is_file, world.sandbox.data.rglob("*"))]:
        for form in (PLANTED.encode(), base64.b64encode(PLANTED.encode())):
            assert form not in path.read_bytes(), path
