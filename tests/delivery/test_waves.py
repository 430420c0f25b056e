"""Waves, bakes, checks and automatic rollback, in virtual time, on both databases."""

import pytest

from tests.support.desk import FAILED, NO_DATA, check
from tradewind.errors import NotFound


@pytest.fixture
def five(desk):
    """Five clusters on version 1."""
    desk.add_many(5)
    desk.publish("1", "2", "3")
    desk.ship("1")
    return desk


def start(desk, version="2", **policy):
    desk.publish(version, rollout=policy)
    rollout = desk.deploy(version)
    return rollout, desk.waves(rollout)


def test_waves_go_in_sequence_and_only_the_last_sets_the_default(five):
    rollout, waves = start(five)
    assert [len(wave) for wave in waves] == [1, 1, 3]
    for number in range(3):
        assert five.on("2") == {name for wave in waves[: number + 1] for name in wave}
        assert five.default() == "1"
        five.answer()
    assert (five.state(rollout), five.default()) == ("succeeded", "2")


def test_no_more_clusters_are_under_way_than_the_cap(five):
    start(five, waves=[], concurrency=2)
    first, second = five.unanswered()
    five.report(first)
    assert len(five.on("2")) == 3
    assert second in five.unanswered()


def test_a_failure_returns_each_touched_cluster_to_what_it_had_and_nobody_else_sees_it(five):
    five.ship("3", clusters=["c0"])
    before = {name: five.told(name) for name in five.rows()}
    rollout, (first, second, rest) = start(
        five, waves=[{"clusters": "*", "count": 2}, {"count": 2}]
    )
    five.answer()
    five.answer(second[0])
    assert five.rollout(rollout).message.startswith(f"rolling back: {second[0]}: crashed")
    five.settle()
    assert (five.state(rollout), five.default()) == ("rolled_back", "1")
    assert {name: five.told(name).inputs for name in before} == {
        n: a.inputs for n, a in before.items()
    }
    assert {five.told(name).action for name in first + second} == {"rollback"}
    assert five.told(rest[0]) == before[rest[0]]


@pytest.mark.parametrize(("failing", "state"), [(1, "succeeded"), (2, "rolled_back")])
def test_later_waves_tolerate_one_percent_of_the_group(desk, failing, state):
    desk.add_many(100)
    desk.publish("1", rollout={"waves": []})
    desk.ship("1")
    rollout, waves = start(desk, bake="0s")
    desk.settle(*[waves[1][0], waves[2][0]][:failing])
    assert desk.state(rollout) == state


def test_the_first_wave_tolerates_nothing(five):
    rollout, waves = start(five, waves=[{"count": 3}], maxFailures=4)
    five.settle(waves[0][0])
    assert five.state(rollout) == "rolled_back"


def test_a_wave_in_which_most_fail_does_not_pass_however_many_may_fail(five):
    rollout, waves = start(five, waves=[{"count": 2}], maxFailures="100%")
    five.settle(*waves[1][:2])
    assert (five.state(rollout), five.on("2")) == ("rolled_back", set())


@pytest.mark.parametrize("how", [{"rollout": {"onFailure": "halt"}}, {"irreversible": True}])
def test_a_failure_can_halt_instead(five, how):
    five.publish("4", **how)
    rollout = five.deploy("4")
    five.settle(*five.rows())
    assert (five.state(rollout), len(five.on("4"))) == ("halted", 1)


def test_a_failed_first_install_is_left_for_inspection(desk):
    desk.add_many(3)
    rollout, [[first], *_] = start(desk)
    desk.settle(first)
    assert (desk.state(rollout), desk.desired(), desk.default()) == ("halted", {first: "2"}, None)
    assert "left for inspection" in desk.rollout(rollout).message


def test_a_rollback_that_fails_says_so(five):
    rollout, [[first], *_] = start(five)
    five.answer(first)
    five.report(first, "failed")
    assert five.state(rollout) == "halted"
    assert f"the rollback failed on {first}" in five.rollout(rollout).message


def test_a_cluster_that_was_unhealthy_goes_late_and_does_not_count(five):
    five.report("c0", "failed")
    rollout, waves = start(five)
    five.settle("c0")
    assert "c0" in waves[-1]
    assert five.rollout(rollout).message == "4 healthy; 1 failed"


def test_a_version_that_was_only_on_trial_is_nothing_to_go_back_to(five):
    older, [[first], *_] = start(five, bake="10m")
    five.answer()
    rollout, _ = start(five, "3")
    five.settle(first)
    assert (five.state(older), five.state(rollout)) == ("superseded", "rolled_back")
    assert five.on("1") == set(five.rows())


def test_a_failure_in_a_later_group_undoes_the_earlier_one_too(five):
    five.label("c0", env="dev")
    five.publish("1", groups={"dev": "env=dev", "prod": "*"})
    five.ship("1", all_groups=True)
    rollout = five.deploy("2", all_groups=True)
    assert five.answer() == ["c0"]
    five.settle(*five.rows())
    assert (five.state(rollout), five.on("2"), five.default("dev")) == ("rolled_back", set(), "1")


def test_a_bake_is_waited_out_once_across_a_restart(five):
    start(five, bake="10m")
    five.answer()
    five.wait(300)
    five.connect(*five.restart_server(down=100))
    five.wait(199)
    assert len(five.on("2")) == 1
    five.wait(2)
    assert len(five.on("2")) == 2


def test_a_bake_that_ends_while_the_server_is_down_waits_for_fresh_health(five):
    rollout, [[first], [second], _] = start(five, bake="10m")
    five.answer()
    five.restart_server(down=5000)
    assert five.on("2") == {first}
    five.connect(first)
    five.wait(5)
    assert five.rollout(rollout).wave == 2
    five.connect(second)
    assert five.on("2") == {first, second}


def test_health_is_watched_during_a_bake(five):
    rollout, [[first], *_] = start(five, bake="10m")
    five.answer()
    five.wait(500)
    five.report(first, "failed")
    five.settle()
    assert five.state(rollout) == "rolled_back"


@pytest.mark.parametrize("was_healthy", [False, True])
def test_a_cluster_that_goes_silent_on_the_new_version_has_failed(five, was_healthy):
    rollout, [[first], *_] = start(five, bake="1m")
    if was_healthy:
        five.answer()
    five.disconnect(first)
    five.wait(600)
    assert (five.state(rollout), five.on("2")) == ("running", {first})
    five.wait(10)
    assert (five.state(rollout), five.told(first).inputs.version) == ("rolled_back", "1")
    assert "went silent" in five.rollout(rollout).message


def test_an_offline_cluster_catches_up_to_what_is_right_by_then(five):
    five.disconnect("c0")
    five.ship("2")
    rollout, _ = start(five, "3", waves=[])
    five.settle("c1")
    assert (five.state(rollout), five.told("c0").inputs.version) == ("rolled_back", "1")
    assert (five.rows()["c0"]["state"], five.desired()["c0"]) == ("offline", "2")
    five.connect("c0")
    assert five.told("c0").inputs.version == "2"


def test_an_offline_cluster_is_not_given_a_version_that_was_rolled_back_by_hand(five):
    five.disconnect("c0")
    five.ship("2", "3")
    five.rollback()
    five.connect("c0")
    assert five.told("c0").inputs.version == "2"


def test_a_cluster_that_returns_after_its_wave_joins_the_rollout_and_its_rollback(five):
    for name in ("c0", "c1"):
        five.label(name, early="yes")
    five.disconnect("c0")
    rollout, _ = start(five, waves=[{"clusters": "early"}, {"approval": True}])
    five.settle()
    five.connect("c0")
    assert (five.state(rollout), five.on("2")) == ("waiting", {"c0", "c1"})
    five.settle("c0")
    assert (five.state(rollout), five.on("2")) == ("rolled_back", set())


def test_a_wave_that_is_mostly_offline_proves_nothing(five):
    five.label("c0", early="yes")
    five.disconnect("c0")
    rollout, _ = start(five, waves=[{"clusters": "early"}])
    assert five.rollout(rollout).message == "only 0 of 1 are healthy, with 1 offline or suspended"
    assert five.state(rollout) == "waiting"
    five.wait(610)
    five.connect("c0")
    assert (five.state(rollout), five.on("2")) == ("halted", set())


def test_a_suspended_cluster_follows_when_it_is_resumed(five):
    five.suspend("c0")
    five.ship("2")
    assert five.told("c0").inputs.version == "1"
    five.suspend("c0", suspended=False)
    assert five.told("c0").inputs.version == "2"


def test_checks_run_before_after_and_to_the_end_of_the_bake(five):
    checks = [check("before", name="calm"), check("after", "bake", interval="40s")]
    rollout, [[first], *_] = start(five, bake="1m", checks=checks)
    [errand] = five.due_checks().values()
    assert (errand.check.name, list(errand.clusters), five.on("2")) == ("calm", [first], set())
    five.check()
    five.answer()
    assert [five.check(), five.check(), five.check()] == [1, 1, 0]
    for seconds in (41, 20):
        five.wait(seconds)
        assert five.rollout(rollout).wave == 1
        assert five.check() == 1
    assert five.rollout(rollout).wave == 2


def test_a_check_that_fails_during_the_bake_rolls_back(five):
    rollout, _ = start(five, bake="1h", checks=[check("bake")])
    five.answer()
    five.check()
    five.wait(300)
    five.check(FAILED)
    five.settle()
    assert five.rollout(rollout).message == "the check smoke failed: too high; 1 rolled back"


def test_an_inconclusive_check_waits_and_says_why_until_it_is_skipped_on_record(five):
    rollout, _ = start(five, checks=[check("after")])
    five.answer()
    for _ in range(3):
        assert five.check(NO_DATA)
        five.wait(3600)
        view = five.rollout(rollout)
        assert (view.state, view.message) == ("waiting", "the check smoke is inconclusive: no data")
    five.steer("resume", rollout, skipChecks=True, reason="the monitor is down")
    five.settle()
    view = five.rollout(rollout)
    assert (view.state, view.skips_checks, view.reason) == (
        "succeeded",
        True,
        "the monitor is down",
    )


def test_a_check_with_no_connection_is_refused_before_any_cluster_is_told(five):
    errors = {"name": "errors", "prometheus": {"connection": "metrics", "query": "up", "min": 1}}
    with pytest.raises(NotFound, match="no connection named metrics"):
        start(five, checks=[errors])
    five.ship("2", skipChecks=True, reason="hotfix")


def test_a_removal_goes_in_waves_and_reaches_an_offline_cluster_later(five):
    five.disconnect("c0")
    rollout = five.remove()
    assert [len(five.answer()) for _ in range(3)] == [1, 1, 2]
    assert (five.state(rollout), five.told("c0").action) == ("succeeded", "install")
    five.connect("c0")
    five.settle()
    assert five.rows() == {}


def test_repeating_a_deploy_waits_for_nothing(five):
    policy = {"waves": [{"approval": True, "bake": "1h"}], "checks": [check("after")]}
    assert five.state(start(five, "1", **policy)[0]) == "succeeded"


def test_an_earlier_wave_that_goes_silent_holds_the_rollout_and_then_fails_it(five):
    rollout, [[first], [second], _] = start(five)
    five.answer()
    five.disconnect(first)
    five.answer()
    assert five.on("2") == {first, second}
    five.wait(610)
    five.settle()
    assert (five.state(rollout), five.on("2")) == ("rolled_back", set())


def test_a_deploy_that_is_repeated_midway_still_undoes_the_first_ones_waves(five):
    start(five)
    five.answer()
    five.answer()
    rollout = five.deploy("2")
    five.settle(*five.unanswered())
    assert (five.state(rollout), five.on("2")) == ("rolled_back", set())


def test_a_cluster_that_a_superseded_rollout_left_on_trial_goes_back_when_it_fails(five):
    _, [[first], *_] = start(five, bake="1h")
    five.answer()
    start(five, "3", waves=[{"approval": True}])
    five.report(first, "failed")
    assert (five.told(first).inputs.version, five.told(first).action) == ("1", "rollback")


def test_a_catch_up_that_is_overtaken_by_a_bad_version_is_what_it_goes_back_to(five):
    five.disconnect("c0")
    five.ship("2")
    start(five, "3", waves=[])
    five.connect("c0")
    five.settle("c1")
    assert five.on("2") == set(five.rows())


def test_waves_that_select_nobody_are_named_and_do_not_mean_all_at_once(five):
    rollout, waves = start(five, waves=[{"clusters": "env=dve"}])
    assert [len(wave) for wave in waves] == [1, 1, 3]
    assert five.rollout(rollout).notes == [
        "Entry 1 of the waves of all (env=dve) selects no cluster."
    ]


def test_a_removal_clears_the_default_only_once_it_has_passed(five):
    five.steer("abort", five.remove())
    assert five.default() == "1"
    five.remove()
    five.add("late")
    five.settle()
    assert (five.rows(), five.default()) == ({}, None)


def test_a_repeated_deploy_undoes_clusters_that_its_own_waves_never_reached(five):
    start(five)
    five.answer()
    five.answer()
    rollout, _ = start(five, checks=[check("after")])
    five.check(FAILED)
    five.settle()
    assert (five.state(rollout), five.on("2")) == ("rolled_back", set())


def test_a_repeated_deploy_does_not_pass_over_a_canary_that_went_silent(five):
    _, [[first], *_] = start(five)
    five.disconnect(first)
    rollout = five.deploy("2")
    assert five.on("2") == {first}
    five.wait(610)
    assert (five.state(rollout), five.on("2")) == ("rolled_back", set())


def test_a_cluster_that_recovered_after_the_rollout_goes_back_to_that_version(five):
    five.report("c0", "failed")
    start(five)
    five.settle("c0")
    five.report("c0")
    start(five, "3", waves=[])
    five.settle("c0")
    assert five.on("2") == set(five.rows())


def test_a_region_that_is_offline_does_not_hold_the_others(five):
    for name in five.rows():
        five.label(name, region=name)
    five.disconnect("c0", "c2")
    rollout, waves = start(five, waves=[{"by": "region"}])
    five.settle()
    assert (five.state(rollout), waves[-1]) == ("succeeded", ["c0", "c2"])
    assert five.state(start(five, bake="1h")[0]) == "succeeded"
