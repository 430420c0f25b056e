"""`auto`, pins, moves between groups, and `explain`."""

import pytest

from tests.support.desk import ADMIN
from tradewind.delivery import previews
from tradewind.delivery.explain import explain
from tradewind.errors import Conflict

STAGES = {"dev": "env=dev", "prod": "env=prod"}
AUTO = STAGES | {"dev": {"clusters": "env=dev", "auto": True}}


@pytest.fixture
def staged(desk):
    """The cluster d runs 2, and p0 to p2 run 1."""
    desk.add("d", env="dev")
    desk.add_many(3, "p", env="prod")
    desk.publish("1", "2", "3", groups=STAGES)
    desk.ship("1", all_groups=True)
    desk.ship("2", groups=["dev"])
    return desk


def why(desk, name):
    return desk.read(explain, "app", name, desk.now)


def test_auto_deploys_each_new_version_once_and_a_rollback_stays(staged):
    assert not staged.publish("4", groups=AUTO, version_only=True)[0].rollout
    [published] = staged.publish("4", groups=AUTO)
    assert staged.on("4") == {"d"}
    staged.settle("d")
    assert staged.state(published.rollout) == "rolled_back"
    assert not staged.publish("4", groups=AUTO)[0].rollout
    staged.add("late", env="dev")
    staged.wait(100_000)
    assert staged.on("2") == {"d", "late"}


def test_a_version_that_auto_cannot_deploy_is_published_with_a_warning(staged):
    [published] = staged.publish("4", groups=AUTO, values={"zone": "${{ cluster.labels.zone }}"})
    assert (published.created, published.rollout) == (True, None)
    assert 'no key "zone"' in published.warnings[0]


def test_a_pinned_cluster_is_passed_by_until_it_is_unpinned(staged):
    staged.pin("p0")
    staged.pin("p1", "2")
    staged.settle()
    staged.ship("3", groups=["prod"])
    assert staged.desired() == {"d": "2", "p0": "1", "p1": "2", "p2": "3"}
    with pytest.raises(Conflict, match="pinned on p0"):
        staged.deploy("3", clusters=["p0"])
    staged.label("p0", env="dev")
    staged.unpin("p1")
    assert staged.desired() == {"d": "2", "p0": "1", "p1": "3", "p2": "3"}


def test_a_relabel_moves_the_cluster_as_a_rollout_that_can_roll_back(staged):
    [move] = staged.label("p0", env="dev").rollouts
    assert staged.on("2") == {"d", "p0"}
    staged.settle("p0")
    staged.wait(100_000)
    assert (staged.state(move), staged.on("2")) == ("rolled_back", {"d"})


def test_an_offline_cluster_that_is_relabelled_moves_on_its_return(staged):
    staged.disconnect("p0")
    staged.label("p0", env="dev")
    staged.wait(100_000)
    staged.connect("p0")
    assert staged.on("2") == {"d", "p0"}


def test_new_rules_move_clusters_only_with_a_deploy_whose_diff_names_them(staged):
    [published] = staged.publish("2", groups={"dev": "env", "prod": "env=prod"})
    assert "change the group of 3 of its clusters" in published.warnings[0]
    assert staged.on("2") == {"d"}
    preview = staged.read(
        previews.prepare, "app", previews.PreviewRequest(version="2", groups=["dev"]), ADMIN
    )
    assert [dict(move) for move in preview.moves] == [
        {"before": "prod", "after": "dev", "clusters": ["p0", "p1", "p2"]}
    ]
    rollout = staged.deploy("2", groups=["dev"])
    assert [wave.clusters for wave in preview.waves] == [
        [n for n in w if n != "d"] for w in staged.waves(rollout)
    ]
    assert len(staged.unanswered()) == 1


def test_clusters_that_join_the_group_in_mid_rollout_follow_in_waves(staged):
    rollout = staged.deploy("3", groups=["dev"])
    staged.publish("3", groups={"dev": "env", "prod": "env=prod"})
    staged.answer()
    assert (staged.state(rollout), len(staged.on("3"))) == ("succeeded", 2)
    staged.settle()
    assert len(staged.on("3")) == 4


def test_a_group_is_not_renamed_under_its_rollout(staged):
    staged.deploy("3", groups=["prod"])
    with pytest.raises(Conflict, match="rename it afterwards"):
        staged.publish("4", groups={"dev": "env=dev", "live": "env=prod"})


def test_explain_leads_back_to_the_rollout_that_chose_the_version(staged):
    staged.publish("3", groups=STAGES, rollout={"waves": [{"approval": True}]})
    staged.ship("3", groups=["prod"])
    chosen = staged.rollouts()[0].id
    staged.add("late", env="prod")
    staged.add("stray")
    staged.freeze()
    assert why(staged, "p0").why == f"admin started rollout {chosen} (deploy)"
    late = why(staged, "late")
    assert (late.rule, late.rollout.id, late.approved_by) == ("env=prod", chosen, ["admin"])
    assert (late.version.version, late.notes) == ("3", ["held by the freeze ice: year end"])
    assert "when the cluster joined" in late.why
    assert why(staged, "stray").why == "no group selects the cluster"


def past_dev(desk):
    """A rollout of 3 to all groups, which has passed dev and is paused in prod."""
    rollout = desk.deploy("3", all_groups=True)
    desk.answer()
    desk.steer("pause", rollout)
    return rollout


def test_rolling_back_a_passed_group_does_not_send_its_newcomer_the_version(staged):
    past_dev(staged)
    staged.add("late", env="dev")
    staged.rollback(groups=["dev"])
    staged.settle()
    assert (staged.on("2"), staged.default("dev")) == ({"d", "late"}, "2")


def test_a_straggler_of_an_older_rollout_is_not_taken_from_a_newer_version(staged):
    staged.add("away", env="dev")
    staged.settle()
    staged.disconnect("away")
    older = past_dev(staged)
    staged.connect("away")
    staged.ship("1", groups=["dev"])
    staged.steer("resume", older)
    staged.settle()
    assert staged.on("1") == {"d", "away"}


def test_a_cluster_whose_rule_changes_is_not_owed_its_old_groups_version(staged):
    staged.add("away", env="dev", big="yes")
    staged.disconnect("away")
    staged.deploy("3", groups=["dev"])
    staged.publish("3", groups={"dev": "env=dev,!big", "prod": "env"})
    staged.settle()
    staged.connect("away")
    assert staged.on("3") == {"d"}


def test_auto_does_not_take_a_branchs_version_that_has_failed(staged):
    staged.publish("4", groups=AUTO, version_only=True)
    staged.deploy("4", groups=["prod"])
    staged.settle(*staged.rows())
    assert not staged.publish("4", groups=AUTO)[0].rollout


def test_a_pinned_cluster_gets_values_for_its_new_labels(staged):
    staged.publish("4", groups=STAGES, values={"env": "${{ cluster.labels.env }}"})
    staged.pin("p0", "4")
    staged.settle()
    staged.label("p0", env="dev")
    assert (staged.told("p0").inputs.version, staged.told("p0").inputs.values) == (
        "4",
        {"env": "dev"},
    )


@pytest.mark.parametrize(("policy", "state"), [("rollback", "rolled_back"), ("halt", "halted")])
def test_a_group_that_has_passed_is_still_watched(staged, policy, state):
    staged.publish("3", groups=STAGES, rollout={"onFailure": policy})
    rollout = past_dev(staged)
    staged.report("d", "failed")
    staged.settle()
    assert (staged.state(rollout), staged.default("dev")) == (state, "2")


def test_a_rollback_does_not_bring_a_cluster_its_old_groups_version(staged):
    staged.ship("3", groups=["prod"])
    staged.label("d", env="prod")
    staged.settle()
    staged.rollback(groups=["prod"])
    assert staged.on("1") == set(staged.rows())


def test_a_rollback_does_not_return_to_a_version_whose_rollout_halted(staged):
    staged.publish("2", groups=STAGES, rollout={"onFailure": "halt"})
    staged.settle(*staged.waves(staged.deploy("2", groups=["prod"]))[-1])
    staged.ship("3", groups=["prod"])
    staged.rollback()
    assert (staged.on("1"), staged.default("prod")) == ({"p0", "p1", "p2"}, "1")


def test_a_pinned_cluster_that_is_relabelled_while_offline_keeps_its_version(staged):
    staged.pin("p0")
    staged.disconnect("p0")
    staged.publish("1", groups=STAGES, adopt=True)
    staged.label("p0", env="dev")
    staged.ship("3", groups=["dev"])
    staged.connect("p0")
    assert staged.told("p0").inputs.version == "1"
