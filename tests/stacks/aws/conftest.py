import pytest

from tests.support.cloud_control import FakeCloudControl
from tradewind.stacks.drivers.aws import requests
from tradewind.stacks.drivers.aws.driver import CloudControl


@pytest.fixture
async def cloud(yard, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setattr(requests, "FIRST_PAUSE", 0.005)
    monkeypatch.setattr(requests, "LONGEST_PAUSE", 0.02)
    async with FakeCloudControl() as fake:
        keys = {"accessKeyId": "dummy-key", "secretAccessKey": "dummy-secret"}
        fake.account = {"region": "eu-west-1"} | keys
        yard.connect("aws", "aws", url=fake.url, aws=fake.account)
        yield fake
        await CloudControl.shut_down()
