"""The readers' parsers must give what botocore's own give."""

import json
from typing import Any

import pytest

INSTANCES = """<DescribeInstancesResponse xmlns="http://ec2.amazonaws.com/doc/2016-11-15/">
<requestId>r</requestId><nextToken>more</nextToken><reservationSet><item><instancesSet><item>
<instanceId>i-1</instanceId><dnsName/><novelty>1</novelty><ebsOptimized>true</ebsOptimized>
<instanceState><code>16</code><name>running</name></instanceState><groupSet/>
<launchTime>2026-03-01T12:00:00.000Z</launchTime>
<tagSet><item><key>a</key><value>é &amp; b</value></item><item><key>c</key><value/></item></tagSet>
</item></instancesSet></item></reservationSet></DescribeInstancesResponse>"""
TAGS = """<DescribeTagsResponse><DescribeTagsResult><TagDescriptions><member>
<ResourceArn>a</ResourceArn><Tags><member><Key>k</Key><Value>v</Value></member></Tags>
</member></TagDescriptions></DescribeTagsResult></DescribeTagsResponse>"""
TASK = {"taskArn": "t", "createdAt": 1.5, "group": None, "novelty": 1, "overrides": {}}
TASKS = json.dumps({"tasks": [TASK | {"containers": [{"exitCode": 0, "image": ""}, None]}]})


@pytest.mark.slow  # botocore's models take a second to load
@pytest.mark.parametrize(
    ("service", "action", "body", "key"),
    [
        ("ec2", "DescribeInstances", INSTANCES, "Reservations"),
        ("elbv2", "DescribeTags", TAGS, "TagDescriptions"),
        ("ecs", "DescribeTasks", TASKS, "tasks"),
    ],
    ids=["ec2", "query", "json"],
)
def test_an_answer_is_parsed_as_botocore_parses_it(
    service: str, action: str, body: str, key: str
) -> None:
    import asyncio

    from botocore import parsers, session

    from tradewind.inventory.cloud.reader.parsers import Parsers

    model = session.Session().get_service_model(service)
    response: Any = {"status_code": 200, "headers": {}, "body": body.encode()}
    asked = response, model.operation_model(action).output_shape
    found = asyncio.run(Parsers().create_parser(model.resolved_protocol).parse(*asked))
    assert found[key]
    assert found == parsers.create_parser(model.resolved_protocol).parse(*asked)
