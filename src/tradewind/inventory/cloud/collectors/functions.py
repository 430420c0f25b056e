"""Lambda's functions."""

from operator import itemgetter

from tradewind.inventory.cloud.collector import Collector, Item, Region
from tradewind.inventory.cloud.collectors.listings import listed, tagged
from tradewind.inventory.cloud.collectors.summaries import summary_of, tail


async def _with_image(region: Region, item: Item) -> Item:
    if item.get("PackageType") != "Image":
        return item
    said = await region.call("lambda", "get_function", FunctionName=item["FunctionName"])
    return item | {"ImageUri": said["Code"].get("ImageUri")}


# It has no state: the listing leaves that out, and gives no sign when it changes.
FUNCTION = Collector(
    kind="Function",
    service="lambda",
    actions=("lambda:ListFunctions", "lambda:GetFunction", "tag:GetResources"),
    items=tagged(
        listed("lambda", "list_functions", "Functions", MaxItems=50),
        "lambda:function",
        "FunctionArn",
    ),
    name=itemgetter("FunctionName"),
    summary=lambda item: summary_of(
        item,
        images=[item.get("ImageUri")],
        runtime=item.get("Runtime"),
        handler=item.get("Handler"),
        memory=item.get("MemorySize"),
        timeout=item.get("Timeout"),
        architecture=item.get("Architectures"),
        role=tail(item.get("Role", "")),
        vpc=item.get("VpcConfig", {}).get("VpcId"),
        code=item.get("CodeSha256"),
        modified=item.get("LastModified"),
    ),
    detail=_with_image,
    events="lambda:((Create|Delete)Function|UpdateFunction(Code|Configuration)|tags:function)",
)
