import pytest

from tests.support.toys import template, toy
from tests.support.yard import actions

RETAIN = {"DeletionPolicy": "Retain"}
pytestmark = [
    pytest.mark.usefixtures("world"),
    pytest.mark.parametrize("database", ["sqlite"], indirect=True),
]


async def test_a_change_of_policy_alone_is_a_change_and_outlives_the_template(yard, world):
    await yard.apply(template(A=toy()))
    [change] = (await yard.apply(template(A=toy(attributes=RETAIN)))).changes
    assert [c.path for c in change.changes] == ["DeletionPolicy"]
    [change] = (await yard.apply(template())).changes
    assert (change.action, change.fate) == ("delete", "retained")
    assert yard.ids() == {} and list(world.by_resource()) == ["A"]


async def test_protection_holds_until_an_apply_of_its_own_lifts_it(yard, world):
    await yard.apply(template(A=toy(Zone="a", attributes={"Protected": True})))
    for attempt in (template(), template(A=toy(Zone="b"))):
        assert "protected" in await yard.refusal(attempt)
    assert "protected" in await yard.refusal(kind="destroy")
    await yard.apply(template(A=toy(Zone="a")))
    await yard.destroy()
    assert world.things() == {}


async def test_the_apply_that_replaces_cannot_drop_the_replace_policy(yard, world):
    await yard.apply(template(A=toy(Zone="a", attributes={"UpdateReplacePolicy": "Retain"})))
    assert (await yard.apply(template(A=toy(Zone="b")))).changes[0].fate == "retained"
    assert len(world.things()) == 2


async def test_a_database_gets_a_snapshot_unasked(yard, world):
    await yard.apply(template(Db=toy(type="Database", Zone="a")))
    await yard.apply(template(Db=toy(type="Database", Zone="b")))
    await yard.destroy()
    assert len(list(world.folder.glob("*.snapshot"))) == 2 and world.things() == {}


async def test_a_snapshot_that_cannot_be_taken_refuses_the_delete(yard, world):
    await yard.apply(template(A=toy(attributes={"DeletionPolicy": "Snapshot"})))
    assert "none can be taken" in await yard.refusal(kind="destroy")
    assert actions(await yard.destroy(forget=["A"])) == {"A": "forget"}
    assert len(world.things()) == 1


async def test_a_retained_nested_stack_keeps_all_that_is_in_it(yard, world):
    nested = {"Type": "Tradewind::Stack", "Properties": {"Template": "inner.yaml"}} | RETAIN
    await yard.apply(template(In=nested, Out=toy()), files={"inner": template(A=toy())})
    await yard.destroy()
    assert list(world.by_resource()) == ["In/A"]


async def test_protection_holds_from_the_apply_that_brings_it(yard):
    await yard.apply(template(A=toy(Zone="a")))
    assert "protected" in await yard.refusal(
        template(A=toy(Zone="b", attributes={"Protected": True}))
    )


async def test_a_protected_thing_that_never_came_up_wedges_nothing(yard, world):
    def wanted(is_protected):
        return template(A=toy(Fail="ready", attributes={"Protected": is_protected}))

    await yard.apply(wanted(True), ends="rolled_back")
    assert world.things() == {}
    await yard.apply(wanted(True), rollback=False, ends="failed")
    assert "and --no-rollback" in await yard.refusal(kind="destroy")
    await yard.apply(wanted(False), rollback=False, ends="failed")
    await yard.destroy()


async def test_a_failure_that_stays_keeps_policies_it_has_not_reached_and_its_imports(yard, world):
    await yard.apply(template(A=toy(), B=toy()))
    world.put("theirs", {})
    wanted = template(A=toy("B", attributes=RETAIN), B=toy(Fail="update"), T=toy())
    await yard.apply(wanted, imports={"T": "theirs"}, rollback=False, ends="failed")
    await yard.destroy()
    assert world.by_resource().keys() == {"A", "T"}


async def test_a_snapshot_policy_reaches_into_a_nested_stack(yard):
    nested = {
        "Type": "Tradewind::Stack",
        "Properties": {"Template": "inner.yaml"},
        "DeletionPolicy": "Snapshot",
    }
    await yard.apply(template(In=nested), files={"inner": template(A=toy())})
    assert "In/A: its DeletionPolicy is Snapshot" in await yard.refusal(kind="destroy")


async def test_what_has_vanished_is_shown_and_if_protected_must_be_forgotten(yard, world):
    await yard.apply(template(A=toy(attributes={"Protected": True}), B=toy()))
    for id in world.things():
        world.remove(id)
    assert "--forget A" in await yard.refusal(kind="destroy")
    assert actions(await yard.destroy(forget=["A"])) == {"A": "forget", "B": "forget"}
