"""The example, with the real server, command and aws provider, against moto."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.moto import Moto

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
EXAMPLE = Path(__file__).parents[3] / "examples/stacks/three-tier.yaml"
REGIONS = {"shop": "eu-west-1", "copy": "us-east-2"}
PASSWORD = "correct-horse-battery"
SCALING = {"MinCapacity": 1, "MaxCapacity": 16, "AutoPause": True, "SecondsUntilAutoPause": 300}
SCALING |= {"TimeoutAction": "RollbackCapacityChange", "SecondsBeforeTimeout": 300}


def contents(moto, stack):
    ec2, ecs, rds, ssm = (
        moto.client(name, REGIONS[stack]) for name in ("ec2", "ecs", "rds", "ssm")
    )
    networks = [one["VpcId"] for one in ec2.describe_vpcs()["Vpcs"] if not one["IsDefault"]]
    subnets = [one for one in ec2.describe_subnets()["Subnets"] if one["VpcId"] in networks]
    clusters = ecs.describe_clusters(clusters=[stack])["clusters"]
    services = [
        ecs.describe_services(cluster=stack, services=["web"])["services"][0]
        for cluster in clusters
        if cluster["status"] == "ACTIVE"
    ]
    tasks = [ecs.describe_task_definition(taskDefinition=one["taskDefinition"]) for one in services]
    parameters = ssm.get_parameters_by_path(Path=f"/{stack}", WithDecryption=True)["Parameters"]
    roles = moto.client("iam").list_roles()["Roles"]
    return {
        "networks": networks,
        "subnets": sorted((one["CidrBlock"], one["AvailabilityZone"]) for one in subnets),
        "databases": [one["Endpoint"] for one in rds.describe_db_clusters()["DBClusters"]],
        "passwords": [one["Value"] for one in parameters],
        "replicas": [one["desiredCount"] for one in services],
        "images": [one["taskDefinition"]["containerDefinitions"][0]["image"] for one in tasks],
        "roles": [one["RoleName"] for one in roles if one["RoleName"].startswith(stack)],
    }


def expected(stack, outputs, replicas, image):
    region = REGIONS[stack]
    return {
        "networks": [outputs["Network"]],
        "subnets": [(f"10.0.{n}.0/24", region + zone) for n, zone in enumerate("abc")],
        "databases": [outputs["DatabaseHost"]],
        "passwords": [PASSWORD],
        "replicas": [replicas],
        "images": [image],
        "roles": [f"{stack}-{region}"],
    }


def test_it_is_created_changed_copied_and_destroyed(bare):
    moto, shown = Moto(bare.sandbox.processes), []
    bare.api.post("apply", documents=[moto.connection(region) for region in REGIONS.values()])

    def run(verb, stack, *arguments, **parameters):
        options = [f"--param={name}={value}" for name, value in parameters.items()]
        shown.append(found := bare.json("stack", verb, stack, *arguments, *options))
        return found

    made = run("apply", "shop", EXAMPLE, "--yes", DatabasePassword=PASSWORD)["outputs"]
    assert contents(moto, "shop") == expected("shop", made, 2, "nginx:1.29")
    assert made["Account"] == "123456789012"
    # Unlike AWS, moto gives this cluster a blank scaling configuration, which reads as drift.
    moto.client("rds").modify_db_cluster(DBClusterIdentifier="shop", ScalingConfiguration=SCALING)
    assert run("plan", "shop")["changes"] == []

    changed = run("apply", "shop", "--yes", Replicas=3, Image="nginx:1.30")
    actions = {change["name"]: change["action"] for change in changed["changes"]}
    assert actions == {"Task": "replace", "Service": "update"}
    assert contents(moto, "shop") == expected("shop", made, 3, "nginx:1.30")

    copy = run(
        "apply", "copy", "--like=shop", "--yes", Region="us-east-2", DatabasePassword=PASSWORD
    )
    assert contents(moto, "copy") == expected("copy", copy["outputs"], 2, "nginx:1.29")
    assert contents(moto, "shop") == expected("shop", made, 3, "nginx:1.30")

    with ThreadPoolExecutor() as threads:  # the provider waits long before it looks at a database
        list(threads.map(lambda stack: run("destroy", stack, "--yes"), REGIONS))
    for stack, region in REGIONS.items():
        assert not any(contents(moto, stack).values())
        kept = moto.client("rds", region).describe_db_cluster_snapshots(SnapshotType="manual")
        [snapshot] = kept["DBClusterSnapshots"]
        assert snapshot["DBClusterSnapshotIdentifier"].startswith(f"{stack}-final-")
    assert PASSWORD not in str(shown)
    assert PASSWORD.encode() not in bare.stored()
