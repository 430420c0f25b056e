"""Last snapshots, by each service's own API, since Cloud Control cannot be asked for one."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from tradewind.connections.aws import Account, Refused
from tradewind.errors import TradewindError, Unavailable
from tradewind.stacks.drivers.aws.requests import pauses
from tradewind.stacks.drivers.base import Task

NONE_TAKEN = "(none: it is gone, and has left none)"
VOLUME = "AWS::EC2::Volume"


class _Store(NamedTuple):
    """A service whose delete takes the snapshot itself, so that no write falls in between."""

    service: str
    # As in `delete_db_instance` and `describe_db_snapshots`, each with the argument that names one.
    noun: str
    key: str
    snapshot_noun: str
    snapshot_key: str
    final_key: str = "FinalDBSnapshotIdentifier"
    skip_key: str = "SkipFinalSnapshot"


_CLUSTER = (
    "db_cluster",
    "DBClusterIdentifier",
    "db_cluster_snapshot",
    "DBClusterSnapshotIdentifier",
)
STORES = {
    "AWS::RDS::DBInstance": _Store(
        "rds", "db_instance", "DBInstanceIdentifier", "db_snapshot", "DBSnapshotIdentifier"
    ),
    "AWS::RDS::DBCluster": _Store("rds", *_CLUSTER),
    "AWS::DocDB::DBCluster": _Store("docdb", *_CLUSTER),
    "AWS::Neptune::DBCluster": _Store("neptune", *_CLUSTER),
    "AWS::Redshift::Cluster": _Store(
        "redshift",
        "cluster",
        "ClusterIdentifier",
        "cluster_snapshot",
        "SnapshotIdentifier",
        "FinalClusterSnapshotIdentifier",
        "SkipFinalClusterSnapshot",
    ),
}


def usual_policy(task: Task) -> str:
    """As in CloudFormation. RDS takes no last snapshot of a cluster's member or of a replica."""
    sources = ("DBClusterIdentifier", "SourceDBClusterIdentifier", "SourceDBInstanceIdentifier")
    has_own_data = task.type == "AWS::RDS::DBInstance" and not any(
        map(task.properties.get, sources)
    )
    return "Snapshot" if has_own_data or task.type == "AWS::RDS::DBCluster" else "Delete"


async def delete_store(account: Account, task: Task, id: str, properties: dict[str, Any]) -> str:
    store, name = STORES[task.type], _name(task)

    async def is_there() -> bool:
        return bool(await account.find(store.service, f"describe_{store.noun}s", **{store.key: id}))

    async def has_snapshot() -> bool:
        action = f"describe_{store.snapshot_noun}s"
        found = await account.find(store.service, action, **{store.snapshot_key: name}) or {}
        return any(isinstance(listed, list) and listed for listed in found.values())

    if await is_there() and not await has_snapshot():
        arguments: dict[str, Any] = {store.key: id, store.final_key: name, store.skip_key: False}
        if store.service == "rds" and "DeleteAutomatedBackups" in properties:
            arguments["DeleteAutomatedBackups"] = properties["DeleteAutomatedBackups"]
        try:
            await account.call(store.service, f"delete_{store.noun}", **arguments)
        except Refused as error:
            raise (Unavailable(str(error)) if "State" in error.code else error) from None
    await _while(is_there, task, f"AWS is taking the snapshot {name}, and then deletes it")
    return name if await has_snapshot() else NONE_TAKEN


async def of_volume(account: Account, task: Task, id: str) -> str:
    """Returns once it is complete."""
    tag = {"Key": "Name", "Value": _name(task)}
    filters = [
        {"Name": "tag:Name", "Values": [tag["Value"]]},
        {"Name": "volume-id", "Values": [id]},
    ]
    listed = await account.pages("ec2", "describe_snapshots", OwnerIds=["self"], Filters=filters)
    taken = sorted(listed["Snapshots"], key=lambda one: one["StartTime"])
    if not await account.find("ec2", "describe_volumes", VolumeIds=[id]):
        return str(taken[-1]["SnapshotId"]) if taken else NONE_TAKEN
    # One from an earlier try would lack what was written since.
    tags = [{"ResourceType": "snapshot", "Tags": [tag]}]
    made = await account.call("ec2", "create_snapshot", VolumeId=id, TagSpecifications=tags)
    snapshot: str = made["SnapshotId"]

    async def is_pending() -> bool:
        found = await account.find("ec2", "describe_snapshots", SnapshotIds=[snapshot])
        if (state := found["Snapshots"][0]["State"] if found else "pending") == "error":
            raise TradewindError(f"its snapshot {snapshot} has failed")
        return state != "completed"

    await _while(is_pending, task, f"AWS is taking the snapshot {snapshot}")
    return snapshot


def _name(task: Task) -> str:
    return "-".join(["tradewind", *re.findall("[a-z0-9]+", task.name.lower()[-20:]), task.mark])


async def _while(holds: Callable[[], Awaitable[bool]], task: Task, news: str) -> None:
    waits = pauses()
    while await holds():
        task.say(news)
        await asyncio.sleep(next(waits))
