"""After a restore. What the clusters did after the backup is played by their reports."""

import pytest
from msgspec.structs import replace

from tradewind.delivery import recovery
from tradewind.errors import Conflict
from tradewind.storage.paging import EVERYTHING

IN_TURN = {"waves": [{"clusters": "first"}]}


def restore(desk):
    """Returns what each cluster had been told."""
    told = {name: desk.told(name) for name in desk.rows()}
    desk.do(recovery.begin, 1.0)
    return told


def comes_back(desk, name, told, version=None):
    desk.connect(name)
    newer = version and replace(told, attempt="later", inputs=replace(told.inputs, version=version))
    desk.report(name, about=newer or told)


def decide(desk, choice):
    return desk.do(recovery.decide, choice, desk.read(recovery.show).differences, actor="admin")


@pytest.fixture
def shipped(desk):
    desk.add("a", first="")
    desk.add("b")
    desk.publish(
        "1", "2", "3", rollout=IN_TURN, values={"zone": "${{ cluster.labels.?zone.orValue('') }}"}
    )
    desk.ship("1")
    return desk


def test_a_cluster_that_differs_is_told_nothing_until_a_version_is_chosen(shipped):
    desk, told = shipped, restore(shipped)
    assert (desk.told("a"), desk.told("b")) == (None, None)
    comes_back(desk, "a", told["a"], "9")
    comes_back(desk, "b", told["b"])
    assert [one.cluster for one in desk.read(recovery.differences, EVERYTHING)] == ["a"]
    with pytest.raises(Conflict, match="look at them again"):
        desk.do(recovery.decide, "overwrite", 0, actor="admin")
    decide(desk, "keep")
    desk.label("a", zone="north")
    desk.restart()
    desk.settle()
    assert desk.told("a") is None and desk.told("b").restarted_at

    failing = desk.deploy("2")
    desk.check()
    desk.settle("a")
    assert desk.state(failing) == "halted", desk.rollout(failing)
    assert desk.told("a").inputs.version == "2"


def test_a_cluster_that_returns_after_the_decision_is_compared_then(shipped):
    desk, told = shipped, restore(shipped)
    assert decide(desk, "overwrite").unheard_clusters == 2
    comes_back(desk, "a", told["a"], "9")
    comes_back(desk, "b", told["b"])
    assert (desk.told("a"), desk.told("b")) == (None, told["b"])
    decide(desk, "overwrite")
    assert desk.told("a").inputs.version == "1"


def test_what_a_cluster_was_owed_does_not_replace_a_newer_version(shipped):
    shipped.disconnect("b")
    shipped.ship("2")
    desk, told = shipped, restore(shipped)
    comes_back(desk, "a", told["a"])
    decide(desk, "keep")
    comes_back(desk, "b", told["b"], "9")
    assert desk.told("b") is None


def test_a_removal_in_the_backup_waits_for_the_decision(shipped):
    shipped.remove(clusters=["a"])
    desk, told = shipped, restore(shipped)
    comes_back(desk, "a", told["a"], "9")
    assert desk.read(recovery.differences, EVERYTHING)[0].overwrite_would == "remove it"
    decide(desk, "keep")
    assert desk.told("a") is None


@pytest.mark.parametrize(
    ("second", "state", "gets"),
    [(None, "succeeded", "2"), ("9", "aborted", None), ("away", "succeeded", None)],
)
def test_an_open_rollout_goes_on_only_where_nothing_has_changed(shipped, second, state, gets):
    rollout = shipped.deploy("2")
    desk, told = shipped, restore(shipped)
    comes_back(desk, "a", told["a"])
    if second != "away":
        comes_back(desk, "b", told["b"], second)
    desk.wait(86400)
    assert desk.on("2") == {"a"}
    decide(desk, "keep")
    desk.settle()
    if second == "away":
        comes_back(desk, "b", told["b"], "9")
    assert (desk.state(rollout), desk.told("b") and desk.told("b").inputs.version) == (state, gets)
