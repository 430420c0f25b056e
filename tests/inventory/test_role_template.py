"""The templates in deploy/aws."""

import json
import subprocess
import sys

import pytest

from tests.support.aws_deploy import FOLDER, allowed, pattern
from tests.support.aws_events import MAPPED, call, entry, event
from tests.support.fleet import run_cli
from tradewind.inventory.cloud.collector import installed
from tradewind.sandbox.fleet import Sandbox

TEMPLATES = sorted(FOLDER.glob("*.yaml"))


def test_the_role_allows_what_the_collectors_need_and_no_more():
    needed = {action for one in installed().values() for action in one.actions}
    assert allowed() == sorted(needed)
    assert all(
        action.partition(":")[2].startswith(("Describe", "List", "Get")) for action in needed
    )


def test_the_manual_has_each_kind_with_its_actions():
    rows = (FOLDER.parents[1] / "docs/collectors.md").read_text().splitlines()
    for one in installed().values():
        said = " ".join(row for row in rows if row.startswith(f"| `{one.kind}` |"))
        assert all(action.partition(":")[2] in said for action in one.actions), one.kind


@pytest.mark.slow
def test_cfn_lint_and_tradewind_accept_them():
    assert len(TEMPLATES) == 3
    linter = [sys.executable, "-c", "from cfnlint.runner import main; main()"]
    linted = subprocess.run([*linter, "-c", "I", "-t", *TEMPLATES], capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
    for path in TEMPLATES:
        assert not run_cli("stack", "validate", path).stderr


@pytest.mark.slow
def test_both_rules_pass_every_event_that_is_mapped(monkeypatch):
    from tests.support.moto import Moto

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with Sandbox() as sandbox:
        moto = Moto(sandbox.processes)
        events, sqs = moto.client("events"), moto.client("sqs")
        others = [call("s3", "CreateBucket"), event("ec2", "EBS Volume Notification", {})]
        for name, passed in [("forwarding", len(MAPPED)), ("queue", len(MAPPED) + len(others))]:
            queue = sqs.create_queue(QueueName=name)["QueueUrl"]

            def attribute(key, queue=queue):
                return sqs.get_queue_attributes(QueueUrl=queue, AttributeNames=[key])["Attributes"][
                    key
                ]

            events.put_rule(Name=name, EventPattern=json.dumps(pattern(name)))
            events.put_targets(Rule=name, Targets=[{"Id": "q", "Arn": attribute("QueueArn")}])
            for sent, _ in MAPPED:
                events.put_events(Entries=[entry(sent)])
            assert attribute("ApproximateNumberOfMessages") == str(len(MAPPED))
            events.put_events(Entries=[entry(sent) for sent in others])
            assert attribute("ApproximateNumberOfMessages") == str(passed)
