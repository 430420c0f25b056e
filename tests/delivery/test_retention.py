import sqlalchemy as sa

from tradewind.delivery import explain, retention, tables
from tradewind.events import audit, log

DAY = 86400
LIMITS = retention.Limits(history=30 * DAY, audit=400 * DAY)


def count(desk, table):
    return desk.read(lambda db: db.scalar(sa.select(sa.func.count()).select_from(table)))


def test_old_history_goes_and_what_runs_can_still_be_explained_and_rolled_back(desk, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 3)
    monkeypatch.setattr(retention, "LATEST_ROLLOUTS", 2)
    desk.add_many(2)
    desk.publish(*"123456", rollout={"waves": []})
    desk.ship("1")
    desk.pin("c0")
    desk.ship(*"23456")
    audited = desk.read(audit.search, audit.Search(action="version"))
    assert not any(retention.prune(desk.database, LIMITS, desk.now + 29 * DAY).values())

    desk.wait(31 * DAY)
    gone = retention.prune(desk.database, LIMITS, desk.now)
    assert [one.version for one in desk.rollouts()] == ["6", "5", "1"]
    assert (gone["rollouts"], gone["inputs"], count(desk, tables.targets)) == (3, 3, 6)
    assert not desk.read(log.read, types=["cluster.online"])
    assert desk.read(audit.search, audit.Search(action="version")) == audited
    assert desk.read(explain.explain, "app", "c0", desk.now).rollout.id == 1
    for version in "543":
        desk.rollback()
        desk.settle()
        assert desk.told("c1").inputs.version == version

    retention.prune(desk.database, LIMITS, desk.now + 401 * DAY)
    assert [one.action for one in desk.read(audit.search, audit.Search())] == []
    assert count(desk, tables.sources) == 1
    assert desk.told("c0").inputs.version == "1"


def test_a_rollback_picks_the_same_clusters_once_the_deploys_are_forgotten(desk, monkeypatch):
    monkeypatch.setattr(retention, "LATEST_ROLLOUTS", 0)
    desk.add_many(2)
    desk.publish(*"012", rollout={"waves": []})
    desk.ship(*"012")
    assert retention.prune(desk.database, LIMITS, desk.now + 31 * DAY)["rollouts"] == 2
    for scope in (["c0"], []):
        desk.rollback(clusters=scope)
        desk.settle()
    assert desk.desired() == {"c0": "1", "c1": "1"}
