"""With the real random provider, which speaks protocol 5."""

import re

import pytest

from tests.support.yard import actions

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
PETS = """
Parameters: {Words: {Type: Number, Default: 2}}
Resources:
  Pet: {Type: Terraform::random_pet, Properties: {length: !Ref Words, prefix: 12}}
  Order:
    Type: Terraform::random_shuffle
    Properties: {input: [!Ref Pet, true, 1.5], result_count: "3"}
  Dice: {Type: Terraform::random_integer, Properties: {min: 1, max: 6}}
Outputs:
  Pet: {Value: !Ref Pet}
  Order: {Value: !Join [" ", !GetAtt Order.result]}
"""


def one(type, **properties):
    return {"Resources": {"It": {"Type": f"Terraform::{type}", "Properties": properties}}}


async def test_things_are_created_left_alone_replaced_and_destroyed(yard):
    plan = await yard.plan(PETS)
    assert {change.name: change.unknown for change in plan.changes}["Order"] == ["input.0"]
    await yard.apply(PETS)
    first, ids = yard.show().outputs, yard.ids()
    assert re.fullmatch(r"12-\w+-\w+", first["Pet"])
    assert set(first["Order"].split()) == {first["Pet"], "true", "1.5"}
    assert not (await yard.plan()).changes

    changed = await yard.apply(parameters={"Words": 3})
    assert {c.name: c.replaced_because for c in changed.changes} == {
        "Pet": ["length"],
        "Order": ["input"],
    }
    [pet] = (change for change in changed.changes if change.name == "Pet")
    assert [(c.path, c.before, c.after) for c in pet.changes] == [("length", 2, 3)]
    assert yard.show().outputs["Pet"].count("-") == 3
    assert yard.ids()["Dice"] == ids["Dice"]
    assert set(actions(await yard.destroy()).values()) == {"delete"}


async def test_a_short_sensitive_value_is_hidden_wherever_it_goes(yard):
    template = """
    Resources:
      Pin: {Type: Terraform::random_password, Properties: {length: 5}}
      Pet: {Type: Terraform::random_pet, Properties: {keepers: {a: !Sub "x${Pin.result}"}}}
    Outputs: {Pin: {Value: !GetAtt Pin.result}}
    """
    await yard.apply(template)
    assert yard.show().outputs == {"Pin": "(hidden)"}
    [pet] = (await yard.plan(template.replace('"x$', '"y$'))).changes
    assert [(c.before, c.after) for c in pet.changes] == [("(hidden)", "(hidden)")]


async def test_faults_name_their_property(yard):
    said = await yard.refusal(one("random_integer", min="few", seeed="a", result=3))
    for fault in (
        "min: expected a number",
        "max: this is required",
        "seeed: there is no such property; did you mean 'seed'?",
        "result: only the provider can set this",
    ):
        assert fault in said
    assert "length: Invalid Attribute Value" in await yard.refusal(one("random_string", length=0))
    assert "did you mean 'random_pet'?" in await yard.refusal(one("random_pett"))
    assert "like Terraform::aws_vpc" in await yard.refusal(one("Vpc"))
    assert "no connection that is good for" in await yard.refusal(one("aws_vpc"))


async def test_a_create_that_fails_leaves_nothing(yard):
    failed = await yard.apply(one("random_integer", min=2, max=1), ends=None)
    assert failed.state == "rolled_back"
    assert "needs to be smaller" in failed.message
    assert not yard.ids()


async def test_an_import_keeps_the_value(yard):
    template = one("random_integer", min=1, max=50)
    assert "Import Random Integer" in await yard.refusal(template, imports={"It": "x"})
    assert actions(await yard.apply(template, imports={"It": "15,1,50"})) == {"It": "import"}
    assert yard.ids() == {"It": "15"}


@pytest.mark.slow
async def test_state_is_upgraded_and_never_downgraded(yard):
    def use(version):
        yard.connect("random", "terraform", provider={"name": "random", "version": version})

    template = one("random_string", length=12, number=False)
    use("3.1.0")
    await yard.apply(template)
    ids = yard.ids()
    use("3.9.0")
    # That attribute is newer than the state.
    await yard.apply(template | {"Outputs": {"Numeric": {"Value": {"Fn::GetAtt": "It.numeric"}}}})
    assert (yard.ids(), yard.show().outputs) == (ids, {"Numeric": False})
    use("3.1.0")
    assert "from version 3.9.0 of the provider" in await yard.refusal(template)
