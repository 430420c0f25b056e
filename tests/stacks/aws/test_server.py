"""The driver in a real server."""

import asyncio
import json
from urllib.parse import urlsplit

import pytest

from tests.support.aws_templates import one
from tests.support.cloud_control import FakeCloudControl
from tests.support.fleet import eventually

pytestmark = pytest.mark.slow
VPC = "AWS::EC2::VPC"


def kill_during_a_create(bare, cloud, file):
    keys = {"region": "eu-west-1", "accessKeyId": "dummy-key", "secretAccessKey": "dummy-secret"}
    about = {"kind": "Connection", "name": "aws", "type": "aws", "url": cloud.url, "aws": keys}
    bare.api.post("apply", documents=[about])
    cloud.held.add(VPC)
    bare.cli("stack", "apply", "net", file, "--yes", "--no-wait")
    eventually(lambda: cloud.requests)
    bare.sandbox.processes.kill("server")
    cloud.held.clear()
    bare.sandbox.start_server(port=urlsplit(bare.api.route.url).port)
    eventually(lambda: bare.json("stack", "show", "net")["state"] == "succeeded", 60)
    assert [made["id"] for made in bare.json("stack", "show", "net")["resources"]] == [
        *cloud.of(VPC)
    ]
    bare.cli("stack", "destroy", "net", "--yes")


async def test_a_server_that_is_killed_during_a_create_makes_one_thing(bare, tmp_path):
    (file := tmp_path / "net.json").write_text(json.dumps(one(VPC, CidrBlock="10.0.0.0/16")))
    async with FakeCloudControl() as cloud:
        await asyncio.to_thread(kill_during_a_create, bare, cloud, file)
    assert len(cloud.client_tokens) == 1 and cloud.things == {}
