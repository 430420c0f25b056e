"""Plans and applies of AWS's types, against the fake Cloud Control."""

import json

import pytest

from tests.support.aws_templates import changed, one
from tests.support.cloud_control import ACCOUNT
from tests.support.yard import actions

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
QUEUE, ROLE, GROUP = "AWS::SQS::Queue", "AWS::IAM::Role", "AWS::EC2::SecurityGroup"
DATABASE, FUNCTION = "AWS::RDS::DBInstance", "AWS::Lambda::Function"
TRUST = {"Statement": [{"Effect": "Allow", "Action": ["sts:AssumeRole"]}]}
NETWORK = """
Parameters:
  Hostnames: {Type: String, Default: "false"}
  Cidr: {Type: String, Default: 10.0.0.0/16}
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: !Ref Cidr, EnableDnsHostnames: !Ref Hostnames}}
  Subnet: {Type: AWS::EC2::Subnet, Properties: {VpcId: !GetAtt Vpc.VpcId, CidrBlock: 10.0.0.0/24}}
Outputs:
  Vpc: {Value: !Ref Vpc}
  Place: {Value: !Sub "${AWS::Partition} ${AWS::AccountId} ${AWS::Region} ${AWS::URLSuffix}"}
"""


def tags(**values):
    return [{"Key": key, "Value": value} for key, value in values.items()]


async def test_a_network_is_created_changed_replaced_and_destroyed(yard, cloud):
    outputs = (await yard.apply(NETWORK)).outputs
    assert outputs["Place"] == f"aws {ACCOUNT} eu-west-1 amazonaws.com"
    assert cloud.only("AWS::EC2::Subnet")["VpcId"] == outputs["Vpc"] == yard.ids()["Vpc"]
    assert (await yard.plan()).changes == []

    ended = await yard.apply(parameters={"Hostnames": "true"})
    assert actions(ended) == {"Vpc": "update"} and ("Vpc", "waiting") in yard.story(ended)
    assert cloud.only("AWS::EC2::VPC")["EnableDnsHostnames"] is True

    ended = await yard.apply(parameters={"Cidr": "10.0.0.0/20"})
    assert {c.name: c.replaced_because for c in ended.changes} == {
        "Vpc": ["CidrBlock"],
        "Subnet": ["VpcId"],
    }
    assert cloud.only("AWS::EC2::Subnet")["VpcId"] == ended.outputs["Vpc"] != outputs["Vpc"]

    await yard.destroy()
    assert cloud.things == {}


async def test_values_take_the_types_of_the_schema(yard, cloud):
    await yard.apply(
        one(QUEUE, DelaySeconds="05", FifoQueue="True", RedrivePolicy='{"a": 1}', Tags=tags(n=7))
    )
    assert json.loads(cloud.asked("CreateResource")[0]["DesiredState"]) == {
        "DelaySeconds": 5,
        "FifoQueue": True,
        "RedrivePolicy": {"a": 1},
        "Tags": tags(n="7"),
    }


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ({"DelaySeconds": "soon"}, "DelaySeconds: expected a whole number"),
        ({"FifoQueue": "maybe"}, "FifoQueue: expected true or false"),
        ({"Arn": "mine"}, "Arn: this can only be read"),
        ({"QueueName": "q" * 300_000}, "at most 262,144 characters"),
        ({"QueueName": "{{resolve:vault:x}}"}, "vault is none of ssm"),
    ],
)
async def test_what_does_not_fit_is_refused_in_the_plan(yard, cloud, properties, cause):
    assert cause in await yard.refusal(one(QUEUE, **properties))


async def test_the_ways_of_a_service_are_no_changes_but_drift_is(yard, cloud):
    def habit(role):
        role.setdefault("MaxSessionDuration", 3600)
        role["Description"] = role["Description"].strip()
        role["Tags"] = [*reversed(role["Tags"]), *tags(**{"aws:by": "aws"})]
        statement = {"Action": "sts:AssumeRole", "Effect": "Allow"}
        role["AssumeRolePolicyDocument"] = json.dumps({"Statement": statement})

    cloud.habits[ROLE] = habit
    await yard.apply(
        one(ROLE, AssumeRolePolicyDocument=TRUST, Description="a ", Tags=tags(a="1", b="2"))
    )
    assert (await yard.plan()).changes == []

    cloud.habits.clear()
    role = cloud.only(ROLE)
    role["Description"], role["Tags"][0]["Value"] = "by hand", "3"
    assert changed(await yard.run("drift")) == {
        "Description": ("a ", "by hand"),
        "Tags.0.Value": ("2", "3"),
    }
    await yard.apply()
    assert cloud.only(ROLE)["Tags"][:2] == tags(b="2", a="1")


async def test_what_is_added_to_a_policy_is_drift(yard, cloud):
    await yard.apply(one(ROLE, AssumeRolePolicyDocument=TRUST))
    cloud.only(ROLE)["AssumeRolePolicyDocument"]["Statement"][0]["Principal"] = "*"
    assert changed(await yard.plan()) == {
        "AssumeRolePolicyDocument.Statement.0.Principal": ("*", None)
    }


async def test_a_property_that_leaves_the_template_is_removed(yard, cloud):
    cloud.habits[QUEUE] = lambda queue: queue.setdefault("DelaySeconds", 0)
    await yard.apply(one(QUEUE, DelaySeconds=5, Tags=tags(a="1")))
    await yard.apply(one(QUEUE))
    assert cloud.only(QUEUE)["DelaySeconds"] == 0 and "Tags" not in cloud.only(QUEUE)
    assert (await yard.plan()).changes == []


async def test_rules_that_other_resources_have_added_stay(yard, cloud):
    def group(*ports):
        rules = [{"IpProtocol": 6, "FromPort": port} for port in ports]
        return one(GROUP, GroupDescription="web", SecurityGroupIngress=rules)

    def habit(group):
        for rule in group["SecurityGroupIngress"]:
            rule["IpProtocol"] = "tcp"

    cloud.habits[GROUP] = habit
    await yard.apply(group(80, 22))
    cloud.only(GROUP)["SecurityGroupIngress"].append({"IpProtocol": "tcp", "FromPort": 5432})
    assert (await yard.plan()).changes == []
    await yard.apply(group(443, 80))
    assert [r["FromPort"] for r in cloud.only(GROUP)["SecurityGroupIngress"]] == [80, 443, 5432]


async def test_write_only_properties_are_compared_with_the_last_and_sent_again(yard, cloud):
    await yard.apply(one(FUNCTION, Role="r", Code={"ZipFile": "one"}, Timeout=3))
    assert (await yard.plan()).changes == []
    ended = await yard.apply(one(FUNCTION, Role="r", Code={"ZipFile": "one"}, Timeout=4))
    assert changed(ended) == {"Timeout": (3, 4)}
    assert cloud.only(FUNCTION)["Code"] == {"ZipFile": "one"}
    ended = await yard.apply(one(FUNCTION, Role="r", Code={"ZipFile": "two"}, Timeout=4))
    assert changed(ended) == {"Code.ZipFile": ("one", "two")}
    assert cloud.only(FUNCTION)["Code"] == {"ZipFile": "two"}


async def test_one_that_can_be_neither_read_nor_changed_is_not_sent_again(yard, cloud):
    await yard.apply(one("AWS::EC2::VPC", Ipv4IpamPoolId="a"))
    await yard.apply(one("AWS::EC2::VPC", Ipv4IpamPoolId="a", EnableDnsSupport=True))
    assert actions(await yard.plan(one("AWS::EC2::VPC", Ipv4IpamPoolId="b"))) == {"It": "replace"}


@pytest.mark.parametrize(
    ("type", "name", "old", "new", "action"),
    [
        ("AWS::EC2::VPC", "InstanceTenancy", "dedicated", "default", "update"),
        ("AWS::EC2::VPC", "InstanceTenancy", "default", "dedicated", "replace"),
        (DATABASE, "BackupRetentionPeriod", 1, 7, "update"),
        ("AWS::EC2::KeyPair", "KeyName", "a", "b", "replace"),
    ],
)
async def test_what_needs_a_replacement(yard, cloud, type, name, old, new, action):
    await yard.apply(one(type, **{name: old}))
    assert actions(await yard.plan(one(type, **{name: new}))) == {"It": action}


@pytest.mark.parametrize(
    ("type", "named", "change"),
    [
        (ROLE, {"RoleName": "r", "AssumeRolePolicyDocument": TRUST}, {"Path": "/other/"}),
        (QUEUE, {"QueueName": "q"}, {"FifoQueue": True}),
    ],
)
async def test_a_replacement_of_the_same_name_is_refused(yard, cloud, type, named, change):
    await yard.apply(one(type, **named))
    assert "names would clash" in await yard.refusal(one(type, **named, **change))


async def test_ref_gives_the_part_of_an_identifier_that_cloudformation_does(yard, cloud):
    ended = await yard.apply("""
    Resources:
      Stage: {Type: AWS::ApiGateway::Stage, Properties: {RestApiId: api, StageName: live}}
      Deployment: {Type: AWS::ApiGateway::Deployment, Properties: {RestApiId: api}}
      Address: {Type: AWS::EC2::EIP}
    Outputs: {All: {Value: !Sub "${Stage} ${Deployment} ${Address}"}}
    """)
    deployment = cloud.only("AWS::ApiGateway::Deployment")["DeploymentId"]
    assert ended.outputs["All"] == f"live {deployment} {cloud.only('AWS::EC2::EIP')['PublicIp']}"
    assert yard.ids()["Stage"] == "api|live"


async def test_a_database_is_imported_as_rds_spells_it(yard, cloud):
    cloud.things[DATABASE, "shop"] = {
        "DBInstanceIdentifier": "shop",
        "Engine": "mysql",
        "EngineVersion": "8.0.35",
        "StorageEncrypted": True,
    }
    wanted = one(DATABASE, DBInstanceIdentifier="Shop", Engine="MySQL", EngineVersion="8.0")
    assert "--import It=ID" in await yard.refusal(wanted)
    assert "there is no" in await yard.refusal(wanted, imports={"It": "other"})
    assert actions(await yard.apply(wanted, imports={"It": "shop"})) == {"It": "import"}
    assert cloud.asked("UpdateResource") == [] and (await yard.plan()).changes == []
    assert yard.show().resources[0].deletion_policy == "Snapshot"


async def test_a_member_of_a_cluster_has_no_snapshot_policy(yard, cloud):
    await yard.apply(one(DATABASE, DBClusterIdentifier="c"))
    assert yard.show().resources[0].deletion_policy == "Delete"


async def test_passwords_are_hidden_and_other_write_only_texts_are_not(yard, cloud):
    def database(password):
        return one(DATABASE, MasterUserPassword=password, SourceRegion="eu-north-1")

    first = await yard.apply(database("first-word"))
    cloud.failures[DATABASE] = ("InvalidRequest", "second-word is too weak", False)
    failed = await yard.apply(database("second-word"), ends="rolled_back")
    assert changed(failed) == {"MasterUserPassword": ("(hidden)", "(hidden)")}
    assert "-word" not in f"{first} {failed} {yard.show()}" and "eu-north-1" in str(first)


async def test_a_field_that_leaves_an_item_of_an_unordered_list_is_removed(yard, cloud):
    def group(**more):
        rules = [{"IpProtocol": "udp"}, {"IpProtocol": "tcp"} | more]
        return one(GROUP, GroupDescription="web", SecurityGroupEgress=rules)

    await yard.apply(group(Description="old"))
    assert changed(await yard.apply(group())) == {
        "SecurityGroupEgress.1.Description": ("old", None)
    }
    assert cloud.only(GROUP)["SecurityGroupEgress"][1] == {"IpProtocol": "tcp"}
