"""What the aws provider can tell a template of its account and region."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tradewind.stacks.drivers.terraform.session import Session

# Each one's data source and attribute.
SOURCES = {
    "AWS::Region": ("aws_region", "name"),
    "AWS::Partition": ("aws_partition", "partition"),
    "AWS::URLSuffix": ("aws_partition", "dns_suffix"),
    "AWS::AccountId": ("aws_caller_identity", "account_id"),
    "Fn::GetAZs": ("aws_availability_zones", "names"),
}
# Local and Wavelength Zones are left out, as CloudFormation does.
_ORDINARY = {"state": "available", "filter": {"name": "zone-type", "values": ["availability-zone"]}}


async def answer(session: Session, name: str, arguments: list[Any]) -> Any:
    (source, attribute), asked = SOURCES[name], dict[str, Any]()
    if name == "Fn::GetAZs":
        is_elsewhere = any(arguments) and arguments[0] != await answer(session, "AWS::Region", [])
        asked = _ORDINARY | ({"region": arguments[0]} if is_elsewhere else {})
    return (await session.look_up(source, asked))[attribute]
