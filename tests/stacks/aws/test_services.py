"""What goes to other services than Cloud Control, which moto stands in for."""

import json

import pytest

from tests.support.aws_templates import changed, one
from tradewind.sandbox.processes import Processes

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database", ["sqlite"], indirect=True)]
DATABASE, FUNCTION = "AWS::RDS::DBInstance", "AWS::Lambda::Function"
LOGIN = {"MasterUsername": "owner", "MasterUserPassword": "long-enough"}


@pytest.fixture(scope="module")
def running_moto(tmp_path_factory):
    from tests.support.moto import Moto

    processes = Processes(tmp_path_factory.mktemp("moto"))
    yield Moto(processes)
    processes.kill_all()


@pytest.fixture
def moto(running_moto, cloud):
    running_moto.reset()
    cloud.others = running_moto.url
    return running_moto


def function(**variables):
    return one(FUNCTION, Role="r", Code={"ZipFile": "z"}, Environment={"Variables": variables})


async def test_a_role_is_assumed(yard, cloud, moto):
    role = {"roleArn": "arn:aws:iam::210987654321:role/stacks", "externalId": "outside"}
    yard.connect("aws", "aws", url=cloud.url, aws=cloud.account | role)
    outputs = {"Outputs": {"Account": {"Value": {"Ref": "AWS::AccountId"}}}}
    assert (await yard.apply(one("AWS::EC2::VPC") | outputs)).outputs == {"Account": "210987654321"}
    assert [key[:4] for key in cloud.signers] == ["ASIA"]


async def test_parameters_rules_and_zones_are_looked_up(yard, moto):
    ec2 = moto.client("ec2")
    vpc = ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"]
    ec2.create_tags(Resources=[vpc], Tags=[{"Key": "Team", "Value": "shop"}])
    subnet = ec2.create_subnet(VpcId=vpc, CidrBlock="10.0.0.0/24")["Subnet"]["SubnetId"]
    moto.client("ssm").put_parameter(Name="/names", Value="a,b", Type="StringList")
    template = """
    Parameters:
      Vpc: {Type: AWS::EC2::VPC::Id}
      Subnets: {Type: List<AWS::EC2::Subnet::Id>}
      Names: {Type: AWS::SSM::Parameter::Value<List<String>>, Default: /names}
    Rules:
      Network:
        Assertions:
          - Assert: !EachMemberEquals [!ValueOf [Subnets, VpcId], !Ref Vpc]
            AssertDescription: the subnets are elsewhere
          - Assert: !Contains [!RefAll AWS::EC2::VPC::Id, !Ref Vpc]
          - Assert: !Contains [!ValueOfAll [AWS::EC2::VPC::Id, Tags.Team], shop]
          - Assert: !Not [!Equals [!ValueOf [Vpc, DefaultSecurityGroup], ""]]
          - Assert: !Not [!Equals [!ValueOf [Vpc, DefaultNetworkAcl], ""]]
    Resources: {It: {Type: AWS::EC2::VPC}}
    Outputs:
      Names: {Value: !Join [" ", !Ref Names]}
      Here: {Value: !Select [1, !GetAZs ""]}
      There: {Value: !Select [0, !GetAZs us-west-2]}
    """
    ended = await yard.apply(template, parameters={"Vpc": vpc, "Subnets": subnet})
    assert ended.outputs == {"Names": "a b", "Here": "eu-west-1b", "There": "us-west-2a"}
    elsewhere = next(one for one in ec2.describe_subnets()["Subnets"] if one["VpcId"] != vpc)
    assert "are elsewhere" in await yard.refusal(parameters={"Subnets": elsewhere["SubnetId"]})
    assert "there is no subnet-0" in await yard.refusal(parameters={"Subnets": "subnet-0"})
    assert "has no /other" in await yard.refusal(parameters={"Names": "/other"})


async def test_dynamic_references_are_resolved_and_the_secure_ones_hidden(yard, cloud, moto):
    ssm, secrets = moto.client("ssm"), moto.client("secretsmanager")
    ssm.put_parameter(Name="/host", Value="first", Type="String")
    ssm.put_parameter(Name="/pin", Value="hush-pin", Type="SecureString")
    arn = secrets.create_secret(Name="login", SecretString=json.dumps({"word": "hush-1"}))["ARN"]
    wanted = function(
        Host="https://{{resolve:ssm:/host}}/{{resolve:ssm:/host:1}}",
        Pin="{{resolve:ssm-secure:/pin}}",
        Word=f"{{{{resolve:secretsmanager:{arn}:SecretString:word}}}}",
    )
    first = await yard.apply(wanted)
    assert cloud.only(FUNCTION)["Environment"]["Variables"] == {
        "Host": "https://first/first",
        "Pin": "hush-pin",
        "Word": "hush-1",
    }
    assert (await yard.plan()).changes == []

    ssm.put_parameter(Name="/host", Value="second", Type="String", Overwrite=True)
    secrets.put_secret_value(SecretId="login", SecretString=json.dumps({"word": "hush-2"}))
    second = await yard.apply()
    assert changed(second) == {
        "Environment.Variables.Host": ("https://first/first", "https://second/first"),
        "Environment.Variables.Word": ("(hidden)", "(hidden)"),
    }
    cloud.failures[FUNCTION] = ("InvalidRequest", "hush-pin is wrong", False)
    failed = await yard.apply(function(Other="{{resolve:ssm-secure:/pin}}"), ends="rolled_back")
    assert "hush" not in f"{first} {second} {failed} {yard.show()}"
    assert "is secret; write" in await yard.refusal(function(Pin="{{resolve:ssm:/pin}}"))


async def test_a_rotated_password_replaces_nothing(yard, moto):
    secrets = moto.client("secretsmanager")
    secrets.create_secret(Name="word", SecretString="hush-1")
    about = {"Name": "a.example", "Size": "Small", "VpcSettings": {"VpcId": "v", "SubnetIds": []}}
    await yard.apply(
        one("AWS::DirectoryService::SimpleAD", Password="{{resolve:secretsmanager:word}}", **about)
    )
    secrets.put_secret_value(SecretId="word", SecretString="hush-2")
    assert (await yard.plan()).changes == []


async def test_a_reference_that_is_missing_may_be_made_by_the_apply(yard, cloud, moto):
    wanted = function(Host="{{resolve:ssm:/host}}")
    assert "has no /host" in (await yard.apply(wanted, ends="rolled_back")).message
    wanted["Resources"]["It"]["DependsOn"] = "Host"
    stored = {"Name": "/host", "Type": "String", "Value": "made"}
    wanted["Resources"]["Host"] = {"Type": "AWS::SSM::Parameter", "Properties": stored}
    cloud.habits["AWS::SSM::Parameter"] = lambda _: moto.client("ssm").put_parameter(**stored)
    await yard.apply(wanted)
    assert cloud.only(FUNCTION)["Environment"]["Variables"] == {"Host": "made"}


STORES = {
    DATABASE: (
        "rds",
        "db_instance",
        "db_snapshot",
        {"DBInstanceIdentifier": "shop", "Engine": "postgres", "DBInstanceClass": "db.t3.micro"},
    ),
    "AWS::RDS::DBCluster": (
        "rds",
        "db_cluster",
        "db_cluster_snapshot",
        {"DBClusterIdentifier": "shop", "Engine": "aurora-mysql"} | LOGIN,
    ),
    "AWS::Neptune::DBCluster": (
        "neptune",
        "db_cluster",
        "db_cluster_snapshot",
        {"DBClusterIdentifier": "shop"},
    ),
    "AWS::DocDB::DBCluster": (
        "docdb",
        "db_cluster",
        "db_cluster_snapshot",
        {"DBClusterIdentifier": "shop"} | LOGIN,
    ),
    "AWS::Redshift::Cluster": (
        "redshift",
        "cluster",
        "cluster_snapshot",
        {
            "ClusterIdentifier": "shop",
            "ClusterType": "single-node",
            "NodeType": "ra3.large",
            "DBName": "d",
        }
        | LOGIN,
    ),
}


def listed(client, noun):
    answer = getattr(client, f"describe_{noun}s")()
    return next(value for value in answer.values() if isinstance(value, list))


@pytest.mark.parametrize("type", STORES)
async def test_a_database_is_deleted_with_a_last_snapshot(yard, moto, type):
    service, noun, snapshot, properties = STORES[type]
    client, wanted = moto.client(service), one(type, **properties)
    engine = {"Engine": "neptune"} if service in ("neptune", "docdb") else {}  # moto lacks docdb
    getattr(client, f"create_{noun}")(**properties, **engine)
    if service != "rds":
        wanted["Resources"]["It"]["DeletionPolicy"] = "Snapshot"
    await yard.apply(wanted)
    await yard.destroy()
    assert listed(client, noun) == []
    assert sum("tradewind-it-" in str(one) for one in listed(client, snapshot)) == 1


async def test_a_database_that_refuses_its_snapshot_stays(yard, cloud, moto):
    rds, properties = moto.client("rds"), STORES[DATABASE][3]
    rds.create_db_instance(**properties, DeletionProtection=True)
    await yard.apply(one(DATABASE, **properties))
    assert "protect" in (await yard.destroy(ends="failed")).message.lower()
    assert len(listed(rds, "db_instance")) == 1 and cloud.asked("DeleteResource") == []


async def test_a_volume_is_deleted_after_its_snapshot(yard, cloud, moto):
    ec2, properties = moto.client("ec2"), {"AvailabilityZone": "eu-west-1a", "Size": 1}
    id = ec2.create_volume(**properties)["VolumeId"]
    cloud.habits["AWS::EC2::Volume"] = lambda volume: volume.update(VolumeId=id)
    wanted = one("AWS::EC2::Volume", **properties)
    wanted["Resources"]["It"]["DeletionPolicy"] = "Snapshot"
    await yard.apply(wanted)
    await yard.destroy()
    taken = ec2.describe_snapshots(Filters=[{"Name": "volume-id", "Values": [id]}])["Snapshots"]
    assert len(taken) == 1 and cloud.things == {}
