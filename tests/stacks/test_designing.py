"""What the designer asks of the server."""

import json
from pathlib import Path

import pytest

from tests.support.yard import ADMIN
from tradewind.access.callers import Caller
from tradewind.errors import Invalid, NotFound
from tradewind.stacks.designing import checking, palette
from tradewind.stacks.designing.fields import described
from tradewind.stacks.designing.node_types import node_types
from tradewind.stacks.drivers import registry
from tradewind.stacks.templates.files import Bundle

TOSCA = (Path(__file__).parents[2] / "examples/stacks/tosca-app.yaml").read_text()


def type_named(name):
    return described(name, registry.schema_of(name))


def test_an_aws_type_says_what_is_required_allowed_and_replaced():
    subnet = type_named("AWS::EC2::Subnet")
    fields = subnet.properties.fields
    assert (fields["VpcId"].required, fields["VpcId"].replaces, fields["VpcId"].format) == (
        True,
        "always",
        "AWS::EC2::VPC.Id",
    )
    assert (fields["Ipv6CidrBlock"].replaces, fields["Tags"].replaces) == ("maybe", "never")
    assert fields["Tags"].item.fields["Key"].required
    assert subnet.ref == "SubnetId" and type_named("AWS::EC2::EIP").ref == "PublicIp"
    assert "SubnetId" in subnet.attributes and "SubnetId" not in fields
    assert (
        "Enabled"
        in type_named("AWS::S3::Bucket")
        .properties.fields["VersioningConfiguration"]
        .fields["Status"]
        .allowed
    )


@pytest.mark.parametrize("step", [100, pytest.param(1, marks=pytest.mark.slow)])
def test_every_type_can_be_described_in_bounded_space(step):
    names = registry.types()
    assert len(names) > 1500 and "Kubernetes::Object" in names
    for name in [*names[::step], "AWS::WAFv2::WebACL", "AWS::QuickSight::Dashboard"]:
        assert len(type_named(name).model_dump_json(exclude_defaults=True)) < 2**20, name


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
async def test_a_provider_s_types_are_for_its_connection_s_users(yard):
    yard.connect(
        "dice", "terraform", provider={"name": "random", "version": "3.9.0"}, users=["team:pay"]
    )
    mine, theirs = (
        yard.read(palette.sources_of_types, yard.key, Caller("c", teams=[team]))
        for team in ("pay", "ads")
    )
    assert (palette.built_in(mine).connections, palette.built_in(theirs).connections) == (
        ["dice"],
        [],
    )
    with pytest.raises(NotFound):
        await palette.describe("Terraform::random_password", theirs, yard.host.folder)
    try:
        assert (
            "Terraform::random_pet" in (await palette.through("dice", mine, yard.host.folder)).types
        )
        password = await palette.describe("Terraform::random_password", mine, yard.host.folder)
    finally:
        await registry.shut_down()
    length = password.properties.fields["length"]
    assert (length.kind, length.required, length.replaces) == ("number", True, "unknown")
    assert "length" in length.description and password.attributes["result"].secret


def test_a_half_written_template_gives_its_faults_and_all_that_can_be_read():
    text = "Parameters:\n  P: {Type: Number, Default: 1}\n"
    text += "Resources:\n  A:\n    Type: Custom::X\n    DependsOn: B\n"
    found = checking.check(Bundle("a:1: b", {"a:1: b": text}), {})
    assert [(one.severity, one.file, one.line) for one in found.problems] == [
        ("error", "a:1: b", 6),
        ("warning", "a:1: b", 5),
    ]
    assert ([one.line for one in found.resources], found.parameters[0].default) == ([4], 1)
    broken = checking.check(Bundle("t", {"t": text + "  B: [\n"}), {})
    assert broken.resources is None and "not valid YAML" in broken.problems[0].message


def test_tosca_s_node_types_come_with_what_can_meet_their_requirements():
    types = {one.name: one for one in node_types(Bundle("t", {"t": TOSCA}))}
    app = types["tradewind.kubernetes.Application"]
    assert app.properties.fields["image"].required and "resource_type" not in app.properties.fields
    assert "Retain" in app.properties.fields["deletion_policy"].allowed
    needs = {one.name: one for one in app.requirements}
    assert sorted(needs["host"].targets) == [
        "tradewind.kubernetes.Cluster",
        "tradewind.kubernetes.Namespace",
    ]
    assert needs["environment"].many and types["tosca.nodes.Compute"].objection


def test_a_template_that_takes_long_is_given_up(monkeypatch):
    monkeypatch.setattr(checking, "MAX_SECONDS", 0.1)
    slow = {"Type": "String", "AllowedPattern": "(a|aa)+", "Default": "a" * 80 + "!"}
    text = json.dumps({"Parameters": {f"P{n}": slow for n in range(2000)}, "Resources": {}})
    [problem] = checking.check(Bundle("t", {"t": text}), {}).problems
    assert "more than the limit of 0.1 s" in problem.message


def test_node_types_cannot_grow_without_bound():
    needs = [{f"r{n}": "tosca.capabilities.Node"} for n in range(40)]
    types = {"B": {"requirements": needs}} | {
        f"{'Long' * 9}{n}": {"derived_from": "B"} for n in range(400)
    }
    text = json.dumps({"tosca_definitions_version": "tosca_simple_yaml_1_3", "node_types": types})
    with pytest.raises(Invalid, match="8 MiB"):
        node_types(Bundle("t", {"t": text}))


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
async def test_a_provider_s_types_are_checked(yard, monkeypatch):
    monkeypatch.setattr(palette, "PATIENCE_SECONDS", 120)
    yard.connect("dice", "terraform", provider={"name": "random", "version": "3.9.0"})
    text = """Resources:
      A: {Type: Terraform::random_pets}
      B: {Type: Terraform::random_password, Properties: {length: 9, uper: true}}
      C: {Type: Terraform::other_thing, Properties: {x: !GetAtt B.reslt}}"""
    bundle, sources = Bundle("t", {"t": text}), yard.read(palette.sources_of_types, yard.key, ADMIN)
    try:
        found = checking.check(
            bundle, {}, await palette.schemas_for(bundle, sources, yard.host.folder)
        )
    finally:
        await registry.shut_down()
    hints = [one.message.partition("did you mean ")[2] for one in found.problems]
    assert hints == ["'Terraform::random_pet'?", "'upper'?", "'result'?"]
