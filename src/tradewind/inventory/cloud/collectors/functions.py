"""Lambda's functions."""

from collections.abc import AsyncIterator
from operator import itemgetter

from tradewind.inventory.cloud.collector import Collector, Item, Region
from tradewind.inventory.cloud.collectors.listings import every, found_by, tagged, unless_gone
from tradewind.inventory.cloud.collectors.summaries import summary_of, tail


async def _functions(region: Region, names: tuple[str, ...]) -> AsyncIterator[Item]:
    for name in names:
        with unless_gone():
            yield (await region.call("lambda", "get_function", FunctionName=name))["Configuration"]
    if not names:
        async for item in every(region, "lambda", "list_functions", "Functions", MaxItems=50):
            yield item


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
    items=tagged(_functions, "lambda:function", "FunctionArn"),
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
    names=found_by(r"(?:'functionName': '(?=[\w-]+')|:function:)([\w-]{1,64})"),
)
