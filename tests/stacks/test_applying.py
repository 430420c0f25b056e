import asyncio

import pytest
from toy_driver import Toy

from tests.support.toys import ref, template, toy
from tests.support.yard import actions
from tradewind.errors import NotFound

pytestmark = pytest.mark.usefixtures("world")
TIERS = {"Net": toy(Zone="a"), "Db": toy("Net", Size=1), "App": toy("Db", "Net")}


async def test_it_creates_in_order_changes_only_what_differs_and_deletes_in_reverse(yard, world):
    made = await yard.apply(template({"Url": {"Fn::GetAtt": "App.Url"}}, **TIERS))
    ids = yard.ids()
    assert made.outputs == {"Url": f"toy://{ids['App']}"}
    assert [name for name, state in yard.story(made) if state == "created"] == ["Net", "Db", "App"]
    assert made.changes[1].unknown == ["Needs.0"]

    assert (await yard.apply()).changes == []
    changed = await yard.apply(template(**TIERS | {"Db": toy("Net", Size=2)}))
    [change] = changed.changes
    assert [tuple(dict(c).values()) for c in change.changes] == [("Size", 1, 2)]
    assert yard.ids() == ids

    gone = await yard.destroy()
    assert [name for name, state in yard.story(gone) if state == "deleted"] == ["App", "Db", "Net"]
    assert world.things() == {}
    with pytest.raises(NotFound):
        yard.show()


async def test_a_resource_waits_only_for_its_own_dependencies(yard):
    made = await yard.apply(template(Slow=toy(Delay=0.4), A=toy(), B=toy("A"), C=toy("B", "Slow")))
    assert [name for name, state in yard.story(made) if state == "created"] == [
        "A",
        "B",
        "Slow",
        "C",
    ]


async def test_parallelism_limits_the_calls_under_way(yard, monkeypatch):
    counts, create = [0], Toy.create

    async def counted(*arguments):
        counts.append(counts[-1] + 1)
        made = await create(*arguments)
        counts.append(counts[-1] - 1)
        return made

    monkeypatch.setattr(Toy, "create", counted)
    await yard.apply(template(**{f"R{n}": toy(Delay=0.1) for n in range(5)}), parallelism=2)
    assert max(counts) == 2


async def test_a_replacement_is_created_and_used_before_the_old_one_goes(yard, world):
    await yard.apply(template(**TIERS))
    old = yard.ids()
    made = await yard.apply(template(**TIERS | {"Net": toy(Zone="b")}))
    assert actions(made) == {"Net": "replace", "Db": "update", "App": "update"}
    assert (made.changes[0].replaced_because, made.changes[0].fate) == (["Zone"], "deleted")
    assert yard.story(made)[-1] == ("Net", "deleted")
    assert world.things().keys() == set(yard.ids().values()) and old["Net"] not in world.things()


async def test_name_clashes_are_found_in_the_plan(yard, world):
    await yard.apply(template(A=toy(Name="a", Zone="1")))
    assert "their names would clash" in await yard.refusal(template(A=toy(Name="a", Zone="2")))
    assert "clash with that of" in await yard.refusal(
        template(A=toy(Name="a", Zone="1"), B=toy(Name="b"), C=toy(Name="b"))
    )
    world.put("theirs", {"Name": "t"})
    assert "--import T=ID" in await yard.refusal(template(T=toy(Name="t")))
    assert "A of the stack s" in await yard.refusal(
        template(B=toy(Name="a", Zone="1")), stack="other", imports={"B": yard.ids()["A"]}
    )
    assert len(world.things()) == 2


async def test_a_renamed_resource_keeps_its_thing(yard, world):
    await yard.apply(template(Old=toy(Name="n"), User=toy("Old")))
    ids = yard.ids()
    assert actions(await yard.apply(template(New=toy(Name="n"), User=toy("New")))) == {
        "New": "update"
    }
    assert yard.ids() == {"New": ids["Old"], "User": ids["User"]} and len(world.things()) == 2


async def test_a_saved_plan_applies_as_shown_and_only_once(yard, world):
    planned = await yard.plan(template(**TIERS))
    assert world.things() == {}
    assert (await yard.apply(plan=planned.id)).changes == planned.changes
    assert "stale" in await yard.refusal(plan=planned.id)


@pytest.mark.parametrize("meddling", ["apply", "drift"])
async def test_a_saved_plan_goes_stale(yard, world, meddling):
    await yard.apply(template(A=toy(Size=1)))
    planned = await yard.plan(template(A=toy(Size=2)))
    if meddling == "apply":
        await yard.apply()
    else:
        world.put(yard.ids()["A"], {"Size": 5}, resource="A")
    assert "stale" in await yard.refusal(plan=planned.id)
    assert world.by_resource()["A"]["Size"] != 2


async def test_drift_is_shown_and_an_apply_repairs_it(yard, world):
    await yard.apply(template(A=toy(Size=1), B=toy(), C=toy()))
    world.put(yard.ids()["A"], {"Size": 5})
    world.remove(yard.ids()["B"])
    found = await yard.run("drift")
    assert (actions(found), found.unchanged) == ({"A": "drifted", "B": "missing"}, 1)
    assert dict(found.changes[0].changes[0]) == {"path": "Size", "before": 1, "after": 5}
    assert actions(await yard.apply()) == {"A": "update", "B": "create"}
    assert (await yard.run("drift")).changes == []


async def test_an_import_is_shown_and_can_be_repeated(yard, world):
    world.put("theirs", {"Name": "t", "Size": 1})
    wanted = template(T=toy(Name="t", Size=2))
    assert "differs" in await yard.refusal(template(T=toy(Name="u")), imports={"T": "theirs"})
    assert actions(await yard.apply(wanted, imports={"T": "theirs"})) == {"T": "import"}
    assert world.things()["theirs"]["properties"]["Size"] == 2
    assert (await yard.apply(wanted, imports={"T": "theirs"})).changes == []


async def test_parameters_keep_their_values_and_a_copy_takes_its_own(yard, world):
    await yard.apply(
        template(parameters={"Zone": {"Type": "String"}}, A=toy(Zone=ref("Zone"))),
        parameters={"Zone": "eu"},
    )
    assert (await yard.apply()).changes == []
    assert "--param Zone=" in await yard.refusal(stack="copy", like="s")
    await yard.apply(stack="copy", like="s", parameters={"Zone": "us"})
    assert sorted(one["properties"]["Zone"] for one in world.things().values()) == ["eu", "us"]
    assert "did you mean 'Zone'" in await yard.refusal(parameters={"Zones": "x"})


async def test_nested_stacks_join_the_graph(yard, world):
    inner = {
        "Parameters": {
            "Net": {"Type": "String", "MinLength": 3},
            "Extra": {"Type": "String", "Default": ""},
        },
        "Conditions": {"HasNet": {"Fn::Not": [{"Fn::Equals": [ref("Net"), ""]}]}},
        "Resources": {"Db": toy("Net", attributes={"Condition": "HasNet"})},
        "Outputs": {"Id": {"Value": ref("Db")}},
    }
    nested = {
        "Type": "Tradewind::Stack",
        "Properties": {"Template": "inner.yaml", "Parameters": {"Net": ref("Net")}},
    }
    outer = template(Net=toy(), Data=nested, App=toy(Needs=[{"Fn::GetAtt": "Data.Outputs.Id"}]))
    await yard.apply(outer, files={"inner": inner})
    ids = yard.ids()
    assert world.by_resource() == {
        "Net": {},
        "Data/Db": {"Needs": [ids["Net"]]},
        "App": {"Needs": [ids["Data/Db"]]},
    }
    assert (await yard.apply()).changes == []
    await yard.destroy()
    assert world.things() == {}


async def test_an_export_that_is_imported_can_neither_change_nor_go(yard, world):
    def exporting(zone):
        return template(Net=toy(Zone=zone)) | {
            "Outputs": {"Id": {"Value": ref("Net"), "Export": {"Name": "net"}}}
        }

    await yard.apply(exporting("a"))
    await yard.apply(template(App=toy(Needs=[{"Fn::ImportValue": "net"}])), stack="app")
    assert "already exports net" in await yard.refusal(exporting("a"), stack="other")
    assert "cannot go while the stack app" in await yard.refusal(kind="destroy")
    assert "cannot change" in (await yard.apply(exporting("b"), ends="rolled_back")).message
    assert len(world.things()) == 2
    await yard.destroy(stack="app")
    await yard.destroy()


async def test_it_shows_what_each_resource_waits_for(yard):
    running = asyncio.create_task(yard.apply(template(A=toy(Fail="hang"), B=toy("A"))))
    async with asyncio.timeout(10):
        while True:
            await asyncio.sleep(0.02)
            try:
                seen = [(r.name, r.state, r.message) for r in yard.show().resources]
            except NotFound:
                continue
            if seen == [("A", "waiting", "for ever"), ("B", "pending", "waits for A")]:
                break
    running.cancel()


async def test_an_import_renames_what_the_stack_has_and_takes_nothing_of_another(yard, world):
    await yard.apply(template(Old=toy()))
    [id] = world.things()
    assert "Old of the stack s" in await yard.refusal(
        template(A=toy()), stack="other", imports={"A": id}
    )
    assert "clash" in await yard.refusal(template(Old=toy(), A=toy()), imports={"A": id})
    await yard.apply(template(New=toy()), imports={"New": id})
    assert yard.ids() == {"New": id} and world.get(id)


async def test_a_create_that_gives_the_old_id_does_not_lead_to_its_deletion(
    yard, world, monkeypatch
):
    async def upsert(self, task, proposal):
        world.put("only", task.properties)
        return self._seen("only")

    monkeypatch.setattr(Toy, "create", upsert)
    await yard.apply(template(Old=toy()))
    for _ in range(2):
        assert "may be one thing" in (await yard.apply(template(New=toy()), ends="failed")).message
    await yard.apply(forget=["Old"])
    assert world.get("only")


async def test_the_plan_that_made_a_stack_is_stale_after_its_destroy(yard):
    planned = await yard.plan(template(A=toy()))
    await yard.apply(plan=planned.id)
    await yard.destroy()
    assert "stale" in await yard.refusal(plan=planned.id)
