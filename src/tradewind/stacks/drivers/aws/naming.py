"""What a thing is called: by Cloud Control, by `Ref`, and among others of its type."""

import re
from typing import Any

from tradewind.documents.scalars import as_text
from tradewind.stacks.drivers.aws.shapes import Kind, Path, values_at

# Of these, `Ref` gives one part of a composite identifier: the generated one, or else the last.
_REFER_BY_OWN_PART = re.compile(
    r"(ApiGateway(V2)?|AppConfig|ElasticBeanstalk|EMR|GuardDuty|OpenSearchServerless)::(?!Method).*"
    r"|(ApplicationAutoScaling::ScalingPolicy|AutoScaling::.*|CodeDeploy::DeploymentGroup)"
    r"|Cognito::UserPool(Client|Domain|Group|IdentityProvider|ResourceServer|User)"
    r"|EC2::(ClientVpnTargetNetworkAssociation|VPCCidrBlock)|ECS::(Service|TaskSet)"
    r"|Glue::(Connection|Table)|Lambda::Permission|Logs::(LogStream|MetricFilter)"
    r"|SES::ReceiptRule|SSM::MaintenanceWindow(Target|Task)|ServiceDiscovery::Instance"
)
_REFER_BY_PROPERTY = {
    "AppSync::ApiKey": "Arn",
    "Athena::PreparedStatement": "StatementName",
    "Batch::JobDefinition": "JobDefinitionArn",
    "Config::AggregationAuthorization": "AggregationAuthorizationArn",
    "EC2::EIP": "PublicIp",
    "Logs::SubscriptionFilter": "FilterName",
    "Route53::RecordSet": "Name",
}
# Their identifiers are generated, but two cannot have these properties in common.
_UNIQUE_BY = {
    "EC2::LaunchTemplate": ["LaunchTemplateName"],
    "EC2::Route": ["RouteTableId", "DestinationCidrBlock"],
    "EC2::SecurityGroup": ["VpcId", "GroupName"],
    "EC2::SubnetRouteTableAssociation": ["SubnetId"],
    "EKS::Nodegroup": ["ClusterName", "NodegroupName"],
    "ElasticLoadBalancingV2::LoadBalancer": ["Name"],
    "ElasticLoadBalancingV2::TargetGroup": ["Name"],
    "IAM::ManagedPolicy": ["ManagedPolicyName"],
    "SNS::Topic": ["TopicName"],
    "SQS::Queue": ["QueueName"],
    "SecretsManager::Secret": ["Name"],
    "StepFunctions::StateMachine": ["StateMachineName"],
}
_GLOBAL = ("CloudFront::", "IAM::", "Organizations::", "Route53::", "S3::Bucket")
_LASTING = re.compile(
    r"(Arn|ARN|Id|ID|Name|Url|URL|Uri)$|^(PrivateIp|Default(Network|Security).*)$"
)
_FLEETING = re.compile(r"Version|Revision|Latest|Last|Current|Active|Public|JobDefinition")


def identifier(kind: Kind, values: dict[str, Any]) -> str:
    """Empty unless the values settle it."""
    return _joined(kind, kind.identifier, values)


def identity(kind: Kind, account: str, region: str, values: dict[str, Any], id: str) -> str:
    unique: list[Path] = [(name,) for name in _UNIQUE_BY.get(kind.name, [])]
    name = _joined(kind, unique, values) or id
    place = "" if kind.name.startswith(_GLOBAL) else region
    return name and f"aws/{account}/{place}/{kind.name}/{name}"


def ref(kind: Kind, id: str, values: dict[str, Any]) -> Any:
    if kind.name in _REFER_BY_PROPERTY:
        return values.get(_REFER_BY_PROPERTY[kind.name])
    if kind.name == "Events::Rule":  # its name, after its bus's unless that is the default
        return id.partition(":rule/")[2].replace("/", "|")
    parts = id.split("|", len(kind.identifier) - 1)
    if len(parts) == len(kind.identifier) and _REFER_BY_OWN_PART.fullmatch(kind.name):
        return parts[_own_part(kind)]
    return id


def referred(kind: Kind) -> str:
    """The property that `Ref` gives, if it gives just one."""
    if kind.name in _REFER_BY_PROPERTY:
        return _REFER_BY_PROPERTY[kind.name]
    is_one = len(kind.identifier) == 1 or (
        kind.identifier and _REFER_BY_OWN_PART.fullmatch(kind.name)
    )
    return (
        ".".join(kind.identifier[_own_part(kind)]) if is_one and kind.name != "Events::Rule" else ""
    )


def _own_part(kind: Kind) -> int:
    return next((n for n, path in enumerate(kind.identifier) if path in kind.read_only), -1)


def lasting(kind: Kind, before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    """The attributes that an update leaves alone. No schema tells, so their names must."""
    has_same_port = all(before.get(name) == after.get(name) for name in ("Port", "DBPort"))
    return {
        name: value
        for name, value in before.items()
        if after.get(name) == value
        and (
            (name,) in kind.create_only
            or (name,) in kind.identifier
            or (_LASTING.search(name) and not _FLEETING.search(name))
            or (name.endswith("Endpoint") and has_same_port)
        )
    }


def _joined(kind: Kind, paths: list[Path], values: dict[str, Any]) -> str:
    parts = []
    for path in paths:
        match values_at(values, path):
            case [str() | int() as part] if part != "":
                is_lowered = kind.transforms.get(path) == f"$lowercase({'.'.join(path)})"
                parts.append(as_text(part).lower() if is_lowered else as_text(part))
            case _:
                return ""
    return "|".join(parts)
