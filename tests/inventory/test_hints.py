import json
import os
from collections import Counter
from pathlib import Path

import pytest

from tests.support.aws_events import ACCOUNT, CALL, INSTANCE, MAPPED, REGION, call, event, tagging
from tradewind.errors import Invalid
from tradewind.inventory.cloud.collector import installed
from tradewind.inventory.cloud.hints import hints_in

GOOD = call("ec2", "StopInstances", {"instanceId": INSTANCE})


def stale(sent):
    return {hint.kind: list(hint.names) for hint in hints_in(json.dumps(sent))}


def test_an_event_names_the_kinds_and_resources_that_it_may_have_changed():
    for sent, expected in MAPPED:
        assert stale(sent) == expected, sent
    assert {kind for _, kinds in MAPPED for kind in kinds} == set(installed())
    assert list(hints_in(json.dumps(GOOD))) == [(ACCOUNT, REGION, "Instance", (INSTANCE,))]


def test_what_changes_nothing_is_ignored():
    for sent in [
        call("ec2", "StopInstances", {"instanceId": INSTANCE}, errorCode="Client.Unauthorized"),
        call("ec2", "StopInstances", {"instanceId": INSTANCE}, readOnly=True),
        call("autoscaling", "DescribeAutoScalingGroup"),
        call("ec2", "CreateTags", tagging("vol-0123abcd")),
        call("rds", "CreateCluster"),
        event("ec2", "EBS Volume Notification", {"instance-id": INSTANCE}),
    ]:
        assert stale(sent) == {}, sent


def test_the_whole_scope_is_stale_if_the_names_are_too_many_or_odd():
    many = tagging(*(f"i-{number:08x}" for number in range(51)))
    assert stale(call("ec2", "CreateTags", many)) == {"Instance": []}
    for odd in (None, [], "text", {"loadBalancerName": 7}, {"loadBalancerName": "a\0b"}):
        sent = call("elasticloadbalancing", "ConfigureHealthCheck", odd)
        assert stale(sent) == {"ClassicLoadBalancer": []}, odd


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"\xff", "malformed"),
        ("[]", "Expected `object`"),
        (json.dumps(GOOD | {"account": "me"}), "account"),
        (json.dumps(GOOD | {"region": "eu\0"}), "region"),
        (json.dumps({"Type": "Notification", "Message": json.dumps(GOOD)}), "account"),
        ('{"detail": {"a": ' + "[" * 500_000, "not an EventBridge event"),
    ],
    ids=range(6),
)
def test_another_body_is_refused_with_the_cause(body, cause):
    with pytest.raises(Invalid, match=cause):
        list(hints_in(body))


@pytest.mark.corpus
def test_the_public_samples():
    folder = Path(os.environ["TRADEWIND_CORPUS"], "cloud-custodian/cloud-custodian/tests/data/cwe")
    found, forms = {}, Counter()
    for path in sorted(folder.glob("*.json")):
        sent, form = json.loads(path.read_text()), "event"
        if "eventSource" in sent:  # as CloudTrail stores it, which EventBridge puts under `detail`
            sent, form = event(sent["eventSource"].split(".")[0], CALL, sent), "record"
        try:
            if kinds := stale(sent):
                found[path.stem.removeprefix("event-").removeprefix("cloud-trail-")] = kinds
        except Invalid:
            form = "refused"
            assert "configRuleId" in sent
        forms[form] += 1
    assert forms == {"event": 21, "record": 14, "refused": 2}
    # The others are about things that are not collected.
    assert {
        name: {kind: len(names) for kind, names in kinds.items()} for name, kinds in found.items()
    } == {
        "appelb-add-tags": {"LoadBalancer": 1},
        "asg-instance-failed": {"AutoScalingGroup": 1},
        "instance-state": {"Instance": 1},
        "run-instance-creator": {"Instance": 1},
        "run-instance-creator-assumed": {"Instance": 1},
        "run-instances": {"Instance": 2},
    }
