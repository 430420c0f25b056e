from typing import Annotated

import anyio
from fastapi import APIRouter, Path
from pydantic import Field, JsonValue

from tradewind.documents.models import Document
from tradewind.server.context import Call
from tradewind.server.rules import needs
from tradewind.stacks.asking import TemplateFiles
from tradewind.stacks.designing import checking, palette
from tradewind.stacks.designing.fields import ResourceType
from tradewind.stacks.designing.node_types import node_types

router = APIRouter(tags=["stacks"])
# Anyone may ask, at each pause in their typing, and the interpreter has other work.
_READERS = anyio.CapacityLimiter(2)


class ToCheck(Document):
    template: TemplateFiles
    parameters: dict[str, JsonValue] = Field({}, max_length=2000)


@router.get("/resource-types", **needs("viewer", "list the types of resource"))
async def list_resource_types(call: Call, connection: str | None = None) -> palette.Palette:
    """Those that are built in, or else those of one connection."""
    server = call.server
    sources = await server.read(lambda db: palette.sources_of_types(db, server.key, call.caller))
    if connection:
        return await palette.through(connection, sources, server.folder)
    return await anyio.to_thread.run_sync(palette.built_in, sources)


@router.get(
    "/resource-types/{type}",
    response_model_exclude_defaults=True,
    **needs("viewer", "describe a type of resource"),
)
async def show_resource_type(
    call: Call, name: Annotated[str, Path(alias="type", max_length=200)]
) -> ResourceType:
    server = call.server
    sources = await server.read(lambda db: palette.sources_of_types(db, server.key, call.caller))
    return await palette.describe(name, sources, server.folder)


@router.post("/templates/check", **needs("viewer", "check a template"))
async def check_template(call: Call, asked: ToCheck) -> checking.CheckedTemplate:
    """As `stack validate` does. Nothing is stored."""
    return await anyio.to_thread.run_sync(
        checking.check, asked.template.bundle, asked.parameters, limiter=_READERS
    )


@router.post(
    "/templates/node-types",
    response_model_exclude_defaults=True,
    **needs("viewer", "list a TOSCA template's node types"),
)
async def list_node_types(call: Call, template: TemplateFiles) -> list[ResourceType]:
    return await anyio.to_thread.run_sync(node_types, template.bundle, limiter=_READERS)
