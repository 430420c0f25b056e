"""With the real restapi provider, which speaks protocol 6, and an API of our own on loopback."""

import json

import psutil
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.yard import actions

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database", ["sqlite"], indirect=True)]


class Things(dict):
    after_create = None

    async def handle(self, request):
        id = request.match_info.get("id")
        if request.method == "POST":
            thing = await request.json()
            self[thing["id"]] = thing
            if self.after_create:
                await self.after_create(request)
            return web.json_response(thing)
        if id not in self:
            raise web.HTTPNotFound
        if request.method == "PUT":
            self[id] = await request.json()
        return web.json_response(self.pop(id) if request.method == "DELETE" else self[id])


@pytest.fixture
async def things(yard):
    things, application = Things(), web.Application()
    application.router.add_route("*", "/things", things.handle)
    application.router.add_route("*", "/things/{id}", things.handle)
    async with TestServer(application, host="127.0.0.1") as server:
        config = {"uri": f"http://127.0.0.1:{server.port}", "write_returns_object": True}
        provider = {"name": "restapi", "version": "3.0.0", "config": config}
        yard.connect("api", "terraform", provider=provider)
        yield things


def thing(color, **more):
    properties = {"path": "/things", "data": json.dumps({"color": color, "id": "a"})} | more
    return {
        "Resources": {"It": {"Type": "Terraform::restapi_object", "Properties": properties}},
        "Outputs": {"Color": {"Value": {"Fn::GetAtt": "It.api_data.color"}}},
    }


async def test_a_thing_is_updated_in_place_and_its_drift_repaired(yard, things):
    await yard.apply(thing("red"))
    assert not (await yard.plan()).changes
    assert actions(await yard.apply(thing("blue"))) == {"It": "update"}
    assert (things["a"]["color"], yard.show().outputs) == ("blue", {"Color": "blue"})

    things["a"]["color"] = "green"
    assert actions(await yard.run("drift")) == {"It": "drifted"}
    await yard.apply()
    assert things["a"]["color"] == "blue"

    await yard.destroy()
    assert not things


async def test_nested_attributes_are_checked(yard, things):
    said = await yard.refusal(thing("red", read_search={"search_kye": "id"}))
    assert "read_search.search_kye: there is no such property" in said
    assert "read_search.search_value: this is required" in said


async def kill_the_provider(_):
    [provider] = (one for one in psutil.Process().children() if "restapi" in one.exe())
    provider.kill()


async def hang_up(request):
    request.transport.abort()


@pytest.mark.parametrize("mishap", [kill_the_provider, hang_up])
async def test_a_create_without_an_answer_is_uncertain_until_imported(yard, things, mishap):
    things.after_create = mishap
    await yard.apply(thing("red"), ends=None)
    [shown] = yard.show().resources
    assert shown.state == "uncertain"
    assert "look for a new restapi_object" in shown.message

    await yard.apply(thing("red"), imports={"It": "/things/a"})
    assert [(one.state, one.id) for one in yard.show().resources] == [("ready", "a")]
    assert list(things) == ["a"]
