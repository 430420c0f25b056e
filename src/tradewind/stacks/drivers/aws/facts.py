"""What a template may ask of an AWS account."""

from typing import Any, NamedTuple

from tradewind.connections.aws import Account
from tradewind.errors import Invalid
from tradewind.stacks.drivers.aws.references import stored_parameter
from tradewind.stacks.templates.functions import text

KNOWN = (
    *("AWS::AccountId", "AWS::Partition", "AWS::Region", "AWS::URLSuffix", "stored parameter"),
    *("Fn::GetAZs", "Fn::RefAll", "Fn::ValueOf", "Fn::ValueOfAll"),
)


class _Listing(NamedTuple):
    action: str
    answer: str
    key: str
    filter: str
    attributes: tuple[str, ...] = ()


_VPC = "AWS::EC2::VPC::Id"
_LISTINGS = {
    _VPC: _Listing(
        "describe_vpcs", "Vpcs", "VpcId", "vpc-id", ("DefaultNetworkAcl", "DefaultSecurityGroup")
    ),
    "AWS::EC2::Subnet::Id": _Listing(
        "describe_subnets", "Subnets", "SubnetId", "subnet-id", ("AvailabilityZone", "VpcId")
    ),
    "AWS::EC2::SecurityGroup::Id": _Listing(
        "describe_security_groups", "SecurityGroups", "GroupId", "group-id", ("VpcId",)
    ),
}
_DEFAULTS = {
    "DefaultNetworkAcl": _Listing(
        "describe_network_acls", "NetworkAcls", "NetworkAclId", "default"
    ),
    "DefaultSecurityGroup": _LISTINGS["AWS::EC2::SecurityGroup::Id"]._replace(filter="group-name"),
}


async def answer(account: Account, name: str, arguments: list[Any]) -> Any:
    match name, arguments:
        case "AWS::Region", _:
            return account.region
        case "AWS::AccountId", _:
            return await account.id()
        case "AWS::Partition" | "AWS::URLSuffix", _:
            return (await account.partition())["name" if name == "AWS::Partition" else "dnsSuffix"]
        case "stored parameter", [key]:
            return await stored_parameter(account, text(key))
        case "Fn::GetAZs", [region]:
            return await _zones(account, text(region or ""))
        case "Fn::RefAll", [type]:
            listing = _listing(type)
            return sorted(one[listing.key] for one in await _all(account, listing))
        case "Fn::ValueOfAll", [type, attribute]:
            found = await _all(account, listing := _listing(type))
            values = [await _value(account, listing, one, text(attribute)) for one in found]
            return [value for value in values if value is not None]
        case "Fn::ValueOf", [type, given, attribute]:
            ids = given if isinstance(given, list) else [given]
            values = [await _value_of(account, _listing(type), text(id), attribute) for id in ids]
            return values if isinstance(given, list) else values[0]
    raise Invalid(f"{name} does not take these arguments")


async def _zones(account: Account, region: str) -> list[str]:
    """As in CloudFormation: those with a default subnet, or all if none has one."""
    asked = _filters({"zone-type": "availability-zone"})
    zones = await account.call("ec2", "describe_availability_zones", region=region, Filters=asked)
    asked = _filters({"default-for-az": "true"})
    subnets = await account.call("ec2", "describe_subnets", region=region, Filters=asked)
    names = {zone["ZoneName"] for zone in zones["AvailabilityZones"]}
    return sorted(names & {subnet["AvailabilityZone"] for subnet in subnets["Subnets"]} or names)


def _listing(type: Any) -> _Listing:
    if (name := text(type).removeprefix("List<").removesuffix(">")) not in _LISTINGS:
        raise Invalid(f"the type must be one of {', '.join(_LISTINGS)}")
    return _LISTINGS[name]


def _filters(values: dict[str, str]) -> list[dict[str, Any]]:
    return [{"Name": name, "Values": [value]} for name, value in values.items()]


async def _all(account: Account, listing: _Listing, where: dict[str, str] | None = None) -> Any:
    return (await account.pages("ec2", listing.action, Filters=_filters(where or {})))[
        listing.answer
    ]


async def _value_of(account: Account, listing: _Listing, id: str, attribute: str) -> Any:
    found = await _all(account, listing, {listing.filter: id})
    if not (one := next((one for one in found if one[listing.key] == id), None)):
        raise Invalid(f"there is no {id} in {account.region}")
    return await _value(account, listing, one, attribute) or ""


async def _value(account: Account, listing: _Listing, one: dict[str, Any], attribute: str) -> Any:
    if attribute.startswith("Tags."):
        return {tag["Key"]: tag["Value"] for tag in one.get("Tags", [])}.get(attribute[5:])
    if attribute not in listing.attributes:
        raise Invalid(f"the attribute must be one of {', '.join(listing.attributes)} and Tags.KEY")
    if not (default := _DEFAULTS.get(attribute)):
        return one[attribute]
    mark = "true" if default.filter == "default" else "default"
    found = await _all(account, default, {"vpc-id": one["VpcId"], default.filter: mark})
    return found[0][default.key] if found else None
