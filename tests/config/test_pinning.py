"""Config as rollouts, rollbacks and joining clusters see it."""

import pytest

from tradewind.agent.parcels import KeyPair
from tradewind.config.vault import Sealer
from tradewind.delivery import assignments, catalog
from tradewind.delivery.explain import explain
from tradewind.errors import Conflict, Invalid
from tradewind.fleet import clusters

VALUES = {"level": "${{ config.level }}"}


def level(name):
    return {"config": {"level": name}}


def seen(desk, *names):
    return [
        (told.version, told.values["level"])
        for told in (desk.told(n).inputs for n in names or ("eu", "us"))
    ]


@pytest.fixture
def desk(desk):
    desk.add("eu", region="eu")
    desk.add("us", region="us")
    desk.push(level("info"))
    desk.publish("1", "2", values=VALUES)
    desk.ship("1")
    return desk


def test_a_push_moves_nothing_and_a_rollback_restores_the_config(desk):
    assert desk.push(level("warn")) == {"app": ["eu", "us"]}
    assert "config deploy app" in desk.add("late")[0]
    assert seen(desk, "eu", "late") == [("1", "info")] * 2
    desk.ship("2")
    assert seen(desk) == [("2", "warn")] * 2
    assert set(desk.desired().values()) == {"2"}
    assert desk.read(explain, "app", "eu", desk.now).config_revision == 2
    assert desk.read(catalog.list_versions, "app")[0].default_for == ["all"]
    desk.rollback()
    desk.settle()
    desk.add("later")
    assert seen(desk, "eu", "late", "later") == [("1", "info")] * 3


def test_config_alone_goes_out_in_waves_and_comes_back(desk):
    desk.push(level("bad"))
    failing = desk.reconfigure()
    assert len(desk.waves(failing)) == 2
    desk.settle("eu", "us")
    assert (desk.state(failing), seen(desk)) == ("rolled_back", [("1", "info")] * 2)

    assert desk.push(level("info"), **{"region=eu": level("debug")}) == {"app": ["eu"]}
    attempt = desk.told("us").attempt
    desk.reconfigure()
    desk.settle()
    assert seen(desk) == [("1", "debug"), ("1", "info")]
    desk.rollback()
    desk.settle()
    desk.add("eu2", region="eu")
    assert seen(desk, "eu", "us", "eu2") == [("1", "info")] * 3
    assert desk.told("us").attempt == attempt


def test_a_cluster_that_a_change_passed_by_gets_it_when_it_is_relabelled(desk):
    desk.push(level("info"), **{"region=ap": level("trace")})
    desk.reconfigure()
    desk.settle()
    desk.label("us", region="ap")
    assert seen(desk, "us") == [("1", "trace")]
    desk.settle()
    desk.ship("2")
    desk.rollback()
    desk.add("ap", region="ap")
    assert seen(desk, "ap") == [("1", "trace")]


def test_another_teams_key_changes_nothing(desk):
    before = desk.told("eu")
    assert desk.push({"config": {"level": "info", "theirs": 1}}) == {}
    desk.ship("1")
    assert (desk.told("eu"), desk.default()) == (before, "1@1")


def test_new_config_changes_no_version_and_installs_nothing(desk):
    desk.add("gone")
    desk.settle()
    desk.remove(clusters=["gone"])
    desk.settle()
    running = desk.deploy("2", clusters=["us"])
    desk.push(level("warn"))
    with pytest.raises(Conflict, match=f"rollout {running} of app is running"):
        desk.reconfigure()
    desk.settle()
    desk.reconfigure()
    desk.settle()
    assert (seen(desk), desk.told("gone")) == ([("1", "warn"), ("2", "info")], None)


def test_each_group_keeps_its_own_version(desk):
    desk.publish("3", groups={"first": "region=eu", "all": "*"}, values=VALUES)
    desk.ship("3", groups=["first"])
    desk.push(level("warn"))
    started = desk.reconfigure()
    assert desk.waves(started) == [["eu"], ["us"]]
    desk.check()
    desk.settle()
    assert seen(desk) == [("3", "warn"), ("1", "warn")]
    assert (desk.default("first"), desk.default()) == ("3@2", "1@2")


def test_a_conflict_is_refused_at_the_push_or_else_fails_only_what_reads_it(desk):
    desk.label("eu", type="hub")
    with pytest.raises(Invalid, match=r"on the cluster eu: .* equally deep"):
        desk.push(**{"region=eu": level("a"), "type=hub": level("b")})
    rivals = {"region=us": {"config": {"x": 1}}, "type=hub": {"config": {"x": 2}}}
    desk.push(level("info"), **rivals)
    desk.label("us", type="hub")
    desk.push(level("warn"), **rivals)
    desk.ship("2")


def opened(desk, name, keys):
    cluster = desk.read(clusters.find, name).id
    found = desk.read(assignments.desired, whole=[cluster], changed=[])
    desk.read(assignments.enclose_secrets, found, desk.key, {cluster: Sealer(keys.public)})
    [told] = found[cluster].assignments
    return list(keys.open(told.parcel, told.inputs).values())


def test_a_rollback_gets_the_present_secret_and_a_pasted_one_yields_nothing(desk):
    keys, theirs = KeyPair.generate(), desk.seal("their password", "ledger")
    desk.push({"secrets": {"db": desk.seal("old")}})
    desk.publish("3", "4", values={"url": "db://${{ secrets.db }}@host"})
    desk.ship("3")
    assert desk.push({"secrets": {"db": desk.seal("new")}}) == {"app": ["eu", "us"]}
    desk.ship("4")
    desk.rollback()
    assert (desk.desired()["eu"], opened(desk, "eu", keys)) == ("3", ["new"])
    desk.do(desk.key.rotate)
    assert opened(desk, "eu", keys) == ["new"]

    desk.push({"secrets": {"db": theirs}})
    with pytest.raises(Invalid, match="not sealed for app"):
        desk.deploy("4")
    with pytest.raises(Invalid, match="has no secret db"):
        opened(desk, "eu", keys)


@pytest.mark.parametrize(
    "use", ["secrets.db.size()", "secrets['db']", "values.p.upperAscii()", "size(secrets)"]
)
def test_nothing_is_computed_from_a_secret(desk, use):
    desk.push({"secrets": {"db": desk.seal("hunter2")}})
    with pytest.raises(Invalid, match="only inside the cluster"):
        desk.publish("3", values={"p": "${{ secrets.db }}", "q": "${{ " + use + " }}"})
        desk.deploy("3")


def finish(desk, *failing):
    while desk.answer(*failing) or desk.check():
        pass


def test_undoing_config_takes_no_cluster_to_an_older_version(desk):
    desk.publish("3", "4", groups={"first": "region=eu", "all": "*"}, values=VALUES)
    desk.ship("3", "4", all_groups=True)
    for region in ("eu", "ap"):
        desk.push(level("info"), **{f"region={region}": level("debug")})
        desk.ship("4", all_groups=True)
        attempt = desk.told("us").attempt
        desk.rollback()
        finish(desk)
        assert (seen(desk), desk.told("us").attempt) == ([("4", "info")] * 2, attempt)
        assert (desk.default(), desk.default("first")) == ("4@1", "4@1")


def test_a_cluster_that_had_no_config_then_keeps_nobody_from_going_back(desk):
    folders = {f"region={name}": level(name) for name in ("eu", "us", "ap")}
    desk.push(**dict(list(folders.items())[:2]))
    desk.ship("1")
    desk.push(**folders)
    desk.ship("2")
    desk.add("ap", region="ap")
    finish(desk)
    desk.rollback()
    assert seen(desk, "eu", "ap") == [("1", "eu"), ("1", "ap")]


def test_a_cluster_that_is_away_is_judged_by_what_it_is_owed(desk):
    desk.add("eu2", region="eu")
    finish(desk)
    desk.disconnect("us")
    desk.push(level("bad"))
    desk.reconfigure()
    finish(desk)
    assert desk.push(level("bad"), **{"region=us": level("info")}) == {"app": ["us"]}


def test_bad_config_rolls_back_under_an_irreversible_version(desk):
    desk.publish("3", values=VALUES, irreversible=True)
    desk.ship("3")
    desk.push(level("bad"))
    started = desk.reconfigure()
    finish(desk, "eu", "us")
    assert (desk.state(started), seen(desk)) == ("rolled_back", [("3", "info")] * 2)


@pytest.mark.parametrize("where", ["root", "region=eu"])
def test_going_back_to_an_earlier_secret_is_a_change_too(desk, where):
    good = {"secrets": {"db": desk.seal("good")}}
    desk.push(good)
    desk.publish("3", values={"p": "${{ secrets.db }}"})
    desk.ship("3")
    desk.push(**{"root": good} | {where: {"secrets": {"db": desk.seal("typo")}}})
    desk.reconfigure()
    finish(desk, "eu")
    attempt = desk.told("eu").attempt
    assert "eu" in desk.push(good)["app"]
    desk.reconfigure()
    finish(desk)
    assert desk.told("eu").attempt != attempt


def test_a_rollback_to_a_secret_that_is_gone_is_refused_and_a_newcomer_gets_its_own(desk):
    def both(name, *regions):
        return {f"region={r}": {"secrets": {name: desk.seal(r)}} for r in ("eu", "us", *regions)}

    desk.push(**both("old"))
    desk.publish("3", values={"p": "${{ secrets.old }}"})
    desk.publish("4", values={"p": "${{ secrets.new }}"})
    desk.ship("3")
    desk.push(**both("new"))
    desk.ship("4")
    with pytest.raises(Invalid, match=r"cannot go back.*no secret old"):
        desk.rollback()
    desk.push(**both("new", "ap"))
    desk.add("ap", region="ap")
    assert opened(desk, "ap", KeyPair.generate()) == ["ap"]


@pytest.mark.parametrize("failing", [[], ["us"]])
def test_undoing_unfinished_config_leaves_the_other_group_alone(desk, failing):
    desk.publish("3", "4", groups={"first": "region=eu", "all": "*"}, values=VALUES)
    desk.ship("3", "4", all_groups=True)
    desk.push(level("info"), **{"region=us": level("bad")})
    desk.reconfigure()
    desk.check()
    if failing:
        finish(desk, *failing)
    desk.rollback()
    finish(desk)
    assert (seen(desk), desk.default()) == ([("4", "info")] * 2, "4@1")


def test_a_relabelled_cluster_gets_its_new_regions_secret(desk):
    desk.push(**{f"region={r}": {"secrets": {"db": desk.seal(r)}} for r in ("eu", "us")})
    desk.publish("3", values={"p": "${{ secrets.db }}"})
    desk.ship("3")
    assert desk.label("eu", region="us").rollouts
    assert desk.told("eu").inputs == desk.told("us").inputs


def test_a_canary_from_an_earlier_try_goes_back_with_the_rest(desk):
    desk.publish(
        "3", values=VALUES, rollout={"waves": [{"clusters": "region=eu"}, {"approval": True}]}
    )
    desk.deploy("3")
    finish(desk)
    desk.push(level("info"), **{"region=us": level("warn")})
    desk.ship("3")
    desk.rollback()
    assert seen(desk) == [("1", "info")] * 2


def test_a_cluster_that_was_away_goes_back_only_as_far_as_its_peers(desk):
    desk.add("eu2", region="eu")
    finish(desk)
    desk.disconnect("us")
    desk.ship("2")
    desk.push(level("warn"))
    desk.reconfigure()
    finish(desk)
    desk.connect("us")
    finish(desk)
    desk.rollback()
    assert seen(desk) == [("2", "info")] * 2
