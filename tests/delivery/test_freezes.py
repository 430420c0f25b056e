from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from tradewind.access.callers import Caller
from tradewind.delivery.freezes import Freeze
from tradewind.errors import Conflict, Forbidden, NotFound

WEEKENDS = {"schedule": "0 17 * * FRI", "duration": "63h", "timeZone": "Europe/Berlin"}


def window(now, **spec):
    freeze = Freeze.model_validate({"name": "f", "reason": "r"} | spec)
    span = freeze.window(datetime.fromisoformat(now).replace(tzinfo=UTC).timestamp())
    return span and [f"{datetime.fromtimestamp(time, UTC):%m-%d %H:%M}" for time in span]


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("2030-01-04T15:59:59", ["01-04 16:00", "01-07 07:00"]),
        ("2030-01-04T16:00:00", ["01-04 16:00", "01-07 07:00"]),
        ("2030-01-07T06:59:59", ["01-04 16:00", "01-07 07:00"]),
        ("2030-01-07T07:00:00", ["01-11 16:00", "01-14 07:00"]),
        # The clocks go forward, and back: it still ends at eight on Monday.
        ("2030-03-31T12:00:00", ["03-29 16:00", "04-01 06:00"]),
        ("2030-10-28T06:30:00", ["10-25 15:00", "10-28 07:00"]),
    ],
)
def test_a_recurring_freeze_follows_its_zones_clock(now, expected):
    assert window(now, **WEEKENDS) == expected


def test_dates_bound_a_freeze_and_a_date_alone_is_the_whole_day():
    days = {"from": "2030-12-24", "until": "2030-12-26", "timeZone": "America/New_York"}
    assert window("2030-01-01T00:00", **days) == ["12-24 05:00", "12-27 05:00"]
    assert window("2030-12-27T05:00", **days) is None
    assert window("2030-01-01T00:00", **days | {"until": "2030-12-26 18:00Z"})[1] == "12-26 18:00"
    assert window("2030-01-01T00:00", **WEEKENDS, **{"from": "2030-01-12"}) == [
        "01-11 23:00",
        "01-14 07:00",
    ]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"until": "03/04/2030"}, "year first"),
        ({"from": "2030-01-02", "until": "2030-01-01"}, "ends before it begins"),
        ({"timeZone": "Europe/Berln"}, "did you mean 'Europe/Berlin'"),
        ({"schedule": "0 17 * * FRI"}, "both a schedule and a duration"),
        ({"schedule": "friday", "duration": "1h"}, "five fields"),
        ({"clusters": ""}, "empty selector"),
    ],
)
def test_a_freeze_that_could_be_misread_is_refused(spec, cause):
    with pytest.raises(ValidationError, match=cause):
        window("2030-01-01T00:00", **spec)


@pytest.fixture
def pair(desk):
    desk.add("a", env="dev")
    desk.add("b", env="prod")
    desk.publish("1", "2", rollout={"waves": [{"clusters": "env=dev"}]}, deployers=["team:dev"])
    desk.ship("1")
    return desk


def test_a_change_into_a_freeze_is_refused_with_its_name_and_reason(pair):
    pair.freeze(clusters="env=prod")
    for change in (
        lambda: pair.deploy("2"),
        pair.remove,
        pair.restart,
        lambda: pair.rollback(to="2"),
    ):
        with pytest.raises(Conflict, match="the freeze ice: year end"):
            change()
    assert (len(pair.rollouts()), pair.default()) == (1, "1")
    pair.ship("2", clusters=["a"])


def test_a_freeze_of_another_service_holds_nothing(pair):
    with pytest.raises(NotFound, match="did you mean 'app'"):
        pair.freeze(services=["apps"])
    pair.publish("1", name="other")
    pair.freeze(services=["other"])
    pair.ship("2")


def test_a_running_rollout_waits_until_the_freeze_ends(pair):
    rollout = pair.deploy("2")
    pair.freeze(until="1970-01-01T01:00")
    pair.settle()
    view = pair.rollout(rollout)
    assert (view.state, view.message) == (
        "waiting",
        "held by the freeze ice until 1970-01-01 01:00 UTC: year end",
    )
    pair.wait(3599 - pair.now)
    assert pair.on("2") == {"a"}
    pair.wait(1)
    assert pair.on("2") == {"a", "b"}


def test_auto_a_catch_up_and_a_relabel_wait(pair):
    groups = {"dev": {"clusters": "env=dev", "auto": True}, "all": "*"}
    pair.add("away", env="prod")
    pair.add("moved", env="prod")
    pair.publish("2", groups=groups)
    pair.disconnect("away")
    pair.ship("2", all_groups=True)
    pair.ship("1", groups=["dev"])
    pair.freeze()
    before = {name: pair.told(name) for name in pair.rows()}
    [published] = pair.publish("3", groups=groups)
    pair.connect("away")
    [move] = pair.label("moved", env="dev").rollouts
    pair.wait(100_000)
    assert {name: pair.told(name) for name in before} == before
    assert pair.state(published.rollout) == pair.state(move) == "waiting"
    pair.lift()
    assert (pair.on("1"), pair.on("2")) == ({"moved"}, {"away", "b"})
    pair.settle()
    assert pair.on("3") == {"a", "moved"}


def test_rollbacks_and_a_first_install_go_through(pair):
    rollout = pair.deploy("2")
    pair.freeze()
    pair.settle("a")
    assert pair.state(rollout) == "rolled_back"
    pair.add("new")
    assert pair.on("1") == {"a", "b", "new"}
    pair.ship("2", overrideFreeze=True, reason="hotfix")
    pair.rollback()
    assert pair.on("1") == {"a", "b", "new"}


def test_only_an_administrator_overrides_and_a_later_freeze_still_holds(pair):
    pair.freeze()
    with pytest.raises(Forbidden, match="override a freeze"):
        pair.deploy("2", caller=Caller("d", teams=("dev",)), overrideFreeze=True, reason="please")
    rollout = pair.deploy("2", overrideFreeze=True, reason="hotfix")
    pair.freeze("incident")
    pair.settle()
    view = pair.rollout(rollout)
    assert (view.state, view.overridden_freezes, view.reason) == ("waiting", ["ice"], "hotfix")
    pair.steer("resume", rollout, overrideFreeze=True, reason="it is the fix")
    assert pair.on("2") == {"a", "b"}


def test_an_override_does_not_cover_a_new_freeze_of_the_same_name(pair):
    pair.freeze()
    rollout = pair.deploy("2", overrideFreeze=True, reason="hotfix")
    pair.lift()
    pair.freeze()
    pair.settle()
    assert pair.state(rollout) == "waiting"
