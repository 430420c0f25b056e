"""What a line between two resources can stand for, with the server's own types."""

from pathlib import Path

import pytest

from tests.designer.node import Refused, designer, type_named
from tradewind.stacks.designing.node_types import node_types
from tradewind.stacks.templates.files import Bundle

pytestmark = pytest.mark.slow
TEXT = {"kind": "text"}
TERRAFORM = {
    "Terraform::aws_vpc": {"properties": {}, "attributes": {"id": TEXT, "arn": TEXT}, "ref": "id"},
    "Terraform::aws_iam_role": {
        "properties": {},
        "attributes": {"id": TEXT, "arn": TEXT},
        "ref": "id",
    },
    "Terraform::aws_flow_log": {"properties": {"fields": {"vpc_id": TEXT, "iam_role_arn": TEXT}}},
}
NAMESPACE = "Kubernetes::Object, Properties: {Manifest: {kind: Namespace}}"
CONFIG = "Kubernetes::Object, Properties: {Manifest: {kind: ConfigMap}}"
POD = "Kubernetes::Object, Properties: {Manifest: {spec: {envFrom: [configMapRef: {name: ''}]}}}"


@pytest.fixture(scope="module")
def ask():
    with designer() as asking:
        yield asking


@pytest.mark.parametrize(
    ("source", "target", "best"),
    [
        ("AWS::EC2::Subnet", "AWS::EC2::VPC", "VpcId: !Ref B"),
        ("AWS::Lambda::Function", "AWS::IAM::Role", "Role: !GetAtt B.Arn"),
        ("AWS::Lambda::Function", "AWS::EC2::Subnet", "VpcConfig.SubnetIds: [!Ref B]"),
        ("AWS::EC2::NatGateway", "AWS::EC2::EIP", "AllocationId: !GetAtt B.AllocationId"),
        ("AWS::SQS::Queue", "AWS::SQS::Queue", "DependsOn"),
        ("Terraform::aws_flow_log", "Terraform::aws_vpc", "vpc_id: !Ref B"),
        ("Terraform::aws_flow_log", "Terraform::aws_iam_role", "iam_role_arn: !GetAtt B.arn"),
        (CONFIG, NAMESPACE, "Manifest.metadata.namespace: !Ref B"),
        (CONFIG, "Tradewind::Cluster", "Cluster: !Ref B"),
        (POD, CONFIG, "Manifest.spec.envFrom.0.configMapRef.name: !Ref B"),
    ],
)
def test_a_property_that_fits_comes_first(ask, source, target, best):
    ask("open", f"Resources:\n  A: {{Type: {source}}}\n  B: {{Type: {target}}}\n", "a.yaml")
    names = [one.partition(",")[0] for one in (source, target)]
    joints = ask("joints", "A", "B", {n: TERRAFORM.get(n) or type_named(n) for n in names})
    assert (joints[0]["label"], joints[-1]["label"]) == (best, "DependsOn")
    assert best.rpartition(": ")[2] in joints[0]["text"]


def test_a_property_that_takes_only_an_arn_leaves_no_choice(ask):
    names = ["AWS::Lambda::Function", "AWS::IAM::Role"]
    ask("open", "Resources:\n  A:\n    Type: {}\n  B:\n    Type: {}\n".format(*names), "a.yaml")
    joints = ask("joints", "A", "B", {name: type_named(name) for name in names})
    assert [one["label"] for one in joints] == ["Role: !GetAtt B.Arn", "DependsOn"]


def test_a_cycle_is_refused_with_its_path(ask):
    ask("open", "Resources: {A: {}, B: {DependsOn: C}, C: {Properties: {X: !Ref A}}}", "a.yaml")
    with pytest.raises(Refused, match="cycle: A → B → C → A"):
        ask("joints", "A", "B", {})
    with pytest.raises(Refused, match="B already depends on C"):
        ask("joints", "B", "C", {})


def test_a_requirement_is_offered_for_the_types_that_meet_it(ask):
    text = (Path(__file__).parents[2] / "examples/stacks/tosca-app.yaml").read_text()
    types = {one.name: one.model_dump(mode="json") for one in node_types(Bundle("a", {"a": text}))}
    # `settings` copies a property of `entrance`, which needs `web`. That is no cycle.
    ask("open", text.replace("        - environment: settings\n", ""), "a.yaml")
    joints = ask("joints", "web", "settings", types)
    assert [one["label"] for one in joints] == ["environment: settings", "dependency: settings"]
    assert "credentials\n        - environment: settings\n\n" in joints[0]["text"]
    assert ask("joints", "web", "cluster", types)[0]["label"] == "host: cluster, in place of space"
