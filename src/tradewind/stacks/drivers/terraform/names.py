"""Which things cannot exist twice. No schema says so, so only well-known types are listed."""

import json
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tradewind.errors import Invalid, NotFound

if TYPE_CHECKING:
    from tradewind.stacks.drivers.terraform.catalog import Type
    from tradewind.stacks.drivers.terraform.session import Session

# The attributes that are unique together, within a connection and region.
_TYPES_BY_KEY = {
    "name": "aws_iam_role aws_iam_user aws_iam_group aws_iam_policy aws_iam_instance_profile "
    "aws_sqs_queue aws_sns_topic aws_dynamodb_table aws_cloudwatch_log_group aws_ssm_parameter "
    "aws_secretsmanager_secret aws_ecr_repository aws_ecs_cluster aws_eks_cluster aws_kms_alias "
    "aws_db_subnet_group aws_db_parameter_group aws_rds_cluster_parameter_group aws_lb "
    "aws_lb_target_group aws_launch_template aws_autoscaling_group aws_kinesis_stream "
    "aws_elasticache_subnet_group aws_sfn_state_machine aws_cloudwatch_event_bus "
    "google_storage_bucket azurerm_resource_group azurerm_storage_account",
    "bucket": "aws_s3_bucket aws_s3_bucket_policy aws_s3_bucket_acl aws_s3_bucket_versioning "
    "aws_s3_bucket_public_access_block aws_s3_bucket_server_side_encryption_configuration "
    "aws_s3_bucket_lifecycle_configuration aws_s3_bucket_cors_configuration aws_s3_bucket_logging "
    "aws_s3_bucket_website_configuration aws_s3_bucket_ownership_controls "
    "aws_s3_bucket_notification alicloud_oss_bucket huaweicloud_obs_bucket",
    "bucket key": "aws_s3_object",
    "identifier": "aws_db_instance aws_rds_cluster_instance",
    "cluster_identifier": "aws_rds_cluster aws_docdb_cluster aws_neptune_cluster "
    "aws_redshift_cluster",
    "function_name": "aws_lambda_function",
    "key_name": "aws_key_pair",
    "alarm_name": "aws_cloudwatch_metric_alarm",
    "dashboard_name": "aws_cloudwatch_dashboard",
    "event_bus_name name": "aws_cloudwatch_event_rule",
    "queue_url": "aws_sqs_queue_policy",
    "arn": "aws_sns_topic_policy",
    "repository": "aws_ecr_repository_policy aws_ecr_lifecycle_policy",
    "role name": "aws_iam_role_policy",
    "role policy_arn": "aws_iam_role_policy_attachment",
    "cluster name": "aws_ecs_service",
    "cluster_name node_group_name": "aws_eks_node_group",
    "vpc_id name": "aws_security_group",
    "vpc_id cidr_block": "aws_subnet",
    "subnet_id": "aws_route_table_association",
    "route_table_id destination_cidr_block": "aws_route",
    "project name": "google_compute_network google_compute_firewall google_pubsub_topic "
    "google_pubsub_subscription google_sql_database_instance",
    "filename": "local_file local_sensitive_file",
}
KEYS = {name: key.split() for key, names in _TYPES_BY_KEY.items() for name in names.split()}
# A create of these silently takes over what has that name. Each has its import id, or else None
# if the data source of its name finds it.
_UPSERTED = {
    "aws_s3_bucket_policy": "{bucket}",
    "aws_s3_object": "{bucket}/{key}",
    "aws_iam_role_policy": "{role}:{name}",
    "aws_ecs_cluster": "{name}",
    "aws_cloudwatch_metric_alarm": "{alarm_name}",
    "aws_cloudwatch_dashboard": "{dashboard_name}",
    "aws_cloudwatch_event_rule": "{event_bus_name}/{name}",
    "aws_sqs_queue": None,
    "aws_sns_topic": None,
}
_TAKEN = re.compile(r"(?i)already|exists\b|duplicate|conflict|in ?use")


def key_of(type_name: str, values: dict[str, Any]) -> dict[str, str]:
    """Empty unless all of it is known."""
    key: dict[str, Any] = {name: values.get(name) for name in KEYS.get(type_name, ())}
    return key if all(isinstance(value, str) and value for value in key.values()) else {}


def identity(connection: str, kind: Type, values: dict[str, Any]) -> str:
    """An id alone will not do, since many are unique only within a parent."""
    id, arn, region = values.get("id"), values.get("arn"), values.get("region") or ""
    if kind.name in KEYS:
        parts = [*key_of(kind.name, values).values()]
    elif arn and not (kind.shape.fields["arn"].optional or kind.shape.fields["arn"].required):
        parts = [id or "", arn]
    else:
        parts = [str(id)] if str(id).startswith(("/subscriptions/", "projects/")) else []
    if not (parts and all(isinstance(part, str) for part in [region, *parts])):
        return ""
    return json.dumps(["terraform", connection, kind.name, region, *parts])


async def is_taken(session: Session, kind: Type, values: dict[str, Any]) -> bool:
    if kind.name not in _UPSERTED or not (key := key_of(kind.name, values)):
        return False
    # Since version 6, each resource may have its own.
    where = {"region": values["region"]} if "region" in values else {}
    if not all(isinstance(region, str) for region in where.values()):
        return False
    with suppress(Invalid, NotFound):  # providers do not tell "not found" from other errors
        if spelling := _UPSERTED[kind.name]:
            await session.imported(kind, "@".join([spelling.format(**key), *where.values()]))
        else:
            await session.look_up(kind.name, key | where)
        return True
    return False


async def may_be_left(session: Session, kind: Type, asked: dict[str, Any], error: str) -> bool:
    """Some providers report no state though only a later part of their create has failed."""
    if len(key := key_of(kind.name, asked)) != 1 or _TAKEN.search(error):
        return False
    with suppress(Invalid, NotFound):
        await session.imported(kind, *key.values())
        return True
    return False
