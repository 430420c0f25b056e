import pytest

from tradewind.access.callers import Caller
from tradewind.errors import Conflict, Forbidden

HELD = {"waves": [{"count": 1}, {"approval": True}]}


@pytest.fixture
def trio(desk):
    desk.add_many(3)
    desk.publish("1", "2", "3")
    desk.ship("1")
    return desk


def halted(desk):
    """A rollout of version 2 that has failed in its second wave, and the cluster that failed."""
    desk.publish("2", rollout={"onFailure": "halt"})
    rollout = desk.deploy("2")
    [second] = desk.waves(rollout)[1]
    desk.settle(second)
    assert desk.state(rollout) == "halted"
    return rollout, second


def test_only_an_approver_lets_a_held_wave_begin(trio):
    trio.publish(
        "2",
        groups={"all": {"clusters": "*", "approvers": ["team:lead"]}},
        rollout=HELD,
        deployers=["team:dev"],
    )
    developer, lead = Caller("d", teams=("dev",)), Caller("l", teams=("lead",))
    rollout = trio.deploy("2", caller=developer)
    with pytest.raises(Conflict, match="not waiting for approval"):
        trio.steer("approve", rollout, caller=lead)
    trio.settle()
    trio.wait(100_000)
    assert (trio.state(rollout), len(trio.on("2"))) == ("waiting", 1)
    for verb, caller in [("approve", developer), ("abort", lead), ("pause", lead)]:
        with pytest.raises(Forbidden):
            trio.steer(verb, rollout, caller=caller)
    trio.steer("approve", rollout, caller=lead)
    assert len(trio.on("2")) == 3


def test_naming_clusters_or_calling_it_a_rollback_does_not_get_round_an_approval(trio):
    trio.label("c0", canary="yes")
    trio.publish("2", rollout={"waves": [{"clusters": "canary"}, {"approval": True}]})
    assert trio.state(trio.deploy("2", clusters=["c1"])) == "waiting"
    assert trio.state(trio.pin("c2", "2")) == "waiting"
    assert trio.state(trio.deploy("2", clusters=["c0"])) == "running"
    rollout = trio.rollback(to="3")
    trio.settle()
    assert (trio.state(rollout), trio.on("3")) == ("waiting", {"c0"})


def test_a_paused_rollout_tells_nobody_but_still_rolls_back(trio):
    rollout = trio.deploy("2")
    trio.steer("pause", rollout)
    trio.settle()
    trio.wait(100_000)
    assert (trio.state(rollout), len(trio.on("2"))) == ("paused", 1)
    trio.steer("resume", rollout)
    trio.steer("pause", rollout)
    trio.settle(*trio.unanswered())
    assert (trio.state(rollout), trio.on("2")) == ("rolled_back", set())


def test_a_retry_runs_only_the_failed_cluster_again(trio):
    rollout, failed = halted(trio)
    trio.steer("retry", rollout)
    assert trio.unanswered() == [failed]
    trio.settle(failed)
    assert trio.state(rollout) == "halted"
    trio.steer("retry", rollout)
    trio.settle()
    assert (trio.state(rollout), trio.default()) == ("succeeded", "2")


def test_a_rollout_that_was_rolled_back_is_retried_from_its_start(trio):
    rollout = trio.deploy("2")
    first, second, _ = trio.waves(rollout)
    for failing in (second, second, []):
        assert trio.unanswered() == first
        trio.settle(*failing)
        assert len(trio.on("2")) == (0 if failing else 3)
        trio.steer("retry", rollout)


def test_a_rollout_is_not_retried_over_a_newer_one(trio):
    rollout, _ = halted(trio)
    trio.ship("3")
    with pytest.raises(Conflict, match="has taken over"):
        trio.steer("retry", rollout)


def test_skipping_the_failed_cluster_lets_the_rest_go_on(trio):
    rollout, failed = halted(trio)
    trio.steer("skip", rollout, [failed])
    trio.settle()
    assert trio.rollout(rollout).message == "2 healthy; 1 skipped"


def test_a_skipped_cluster_does_not_catch_up(trio):
    rollout = trio.deploy("2")
    last = trio.waves(rollout)[-1]
    trio.steer("skip", rollout, last)
    trio.settle()
    assert (trio.state(rollout), trio.on("1")) == ("succeeded", set(last))


@pytest.mark.parametrize(
    ("roll_back", "state", "left"), [(False, "aborted", 2), (True, "rolled_back", 0)]
)
def test_abort(trio, roll_back, state, left):
    rollout = trio.deploy("2")
    trio.answer()
    trio.steer("abort", rollout, roll_back=roll_back)
    trio.settle()
    assert (trio.state(rollout), len(trio.on("2")), trio.default()) == (state, left, "1")
    with pytest.raises(Conflict, match="has ended"):
        trio.steer("pause", rollout)


def test_a_rollback_by_hand_stops_the_rollout_that_it_undoes(trio):
    trio.publish("2", rollout=HELD)
    rollout = trio.deploy("2")
    trio.settle()
    trio.rollback()
    assert (trio.state(rollout), trio.on("2"), trio.default()) == ("superseded", set(), "1")


def test_a_halted_rollout_can_still_be_rolled_back(trio):
    rollout, _ = halted(trio)
    trio.steer("abort", rollout, roll_back=True)
    trio.settle()
    assert (trio.state(rollout), trio.on("2")) == ("rolled_back", set())


def test_a_rollback_after_an_automatic_one_does_not_go_back_twice(trio):
    trio.ship("2")
    rollout = trio.deploy("3")
    trio.answer(*trio.unanswered())
    assert (trio.rollback(), len(trio.on("2")), trio.default()) == (rollout, 3, "2")
    trio.rollback(to="1")
    assert len(trio.on("1")) == 3


def test_pinning_does_not_get_round_an_approval(trio):
    trio.publish("2", rollout=HELD)
    for name in ("c1", "c2"):
        trio.pin(name)
    rollout = trio.deploy("2")
    trio.settle()
    assert (trio.state(rollout), trio.default()) == ("waiting", "1")


def test_pinning_each_canary_in_turn_does_not_get_round_an_approval(trio):
    trio.publish("2", rollout=HELD)
    trio.deploy("2")
    trio.pin(*trio.answer())
    assert (trio.state(trio.deploy("2")), len(trio.on("2"))) == ("waiting", 1)


def test_skipping_does_not_restart_a_version_whose_rollback_failed(trio):
    rollout = trio.deploy("2")
    [first] = trio.answer(*trio.unanswered())
    trio.report(first, "failed")
    with pytest.raises(Conflict, match="has ended"):
        trio.steer("skip", rollout, [first])
