"""Pipelines that start on, or wait for, changes in the inventory."""

import pytest
import sqlalchemy as sa

from tests.support.desk import ADMIN
from tests.support.outposts import Outpost, feed
from tests.support.readings import REGION, Instances
from tradewind.errors import Invalid
from tradewind.inventory import kinds, retention
from tradewind.inventory.cloud import accounts
from tradewind.pipelines import changes, inbox, tables
from tradewind.pipelines.applying import switch
from tradewind.pipelines.rehearsal import Scenario, rehearse
from tradewind.pipelines.scripts import compile_script

on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def on(*names):
    handler = '@start("tradewind.inventory.{}")\ndef h{}(run, e):\n    run.state["e"] = e\n'
    return "".join(handler.format(name, number) for number, name in enumerate(names))


def started(podium, pipeline="p"):
    query = sa.select(tables.runs.c.memory).filter_by(pipeline=pipeline).order_by("id")
    return podium.desk.read(lambda connection: [one["e"] for one in connection.scalars(query)])


def names(podium, pipeline="p"):
    return [one["name"] for one in started(podium, pipeline)]


def posted(podium):
    query = sa.select(tables.inbox.c.channel).where(tables.inbox.c.channel != "")
    return podium.desk.read(lambda connection: list(connection.scalars(query)))


@pytest.fixture
def instances(podium):
    found = Instances(podium.desk)
    found.read({"i-old": "healthy"})
    return found


def test_changes_of_accounts_and_clusters_start_runs_and_first_and_last_looks_do_not(podium):
    podium.apply(on("instance.added", "instance.removed", "deployment.changed"))
    instances, outpost = Instances(desk := podium.desk), Outpost(desk, "a")
    instances.read({"i-1": "healthy", "i-2": "healthy"})
    instances.read({"i-1": None, "i-2": "failed", "i-3": "healthy"})
    for image in ("web:1", "web:2"):
        outpost.put("shop/web", image)
        outpost.sync()
    desk.do(accounts.remove, sa.true())
    retention.prune(desk.database, 0)
    assert feed(desk)[-1].action == "forgotten"
    podium.settle()

    removed, added, changed = started(podium)
    assert len(posted(podium)) == 3
    assert (removed["name"], removed["action"]) == ("i-1", "removed")
    assert added == {
        "kind": "Instance",
        "api_group": "ec2.aws",
        "name": "i-3",
        "namespace": REGION,
        "location": "prod",
        "account": "1" * 12,
        "cluster": None,
        "action": "added",
        "fields": {},
    }
    assert (changed["cluster"], changed["fields"]) == ("a", {"images": [["web:1"], ["web:2"]]})


@on_sqlite
def test_only_changes_while_a_pipeline_listens_start_it_however_late_they_are_heard(
    podium, instances
):
    instances.read({"before": "healthy"})
    podium.apply(on("instance.added"))
    podium.apply(on("instance.removed"), name="later")
    instances.read({"between": "healthy"})
    for name, source in [("p", on("instance.added") + "# new"), ("later", on("instance.added"))]:
        podium.store(source, name)
    instances.read({"after": "healthy"})
    podium.restart()
    podium.settle()
    assert (names(podium), names(podium, "later")) == (["between", "after"], ["after"])

    podium.desk.do(switch, "p", ADMIN, on=False)
    instances.read({"while-off": "healthy"})
    podium.desk.do(switch, "p", ADMIN, on=True)
    podium.settle()
    assert names(podium) == ["between", "after"]


def test_a_flood_gives_way_to_other_events_and_survives_restarts(podium, instances, monkeypatch):
    monkeypatch.setattr(changes, "MOST_POSTED", 2)
    monkeypatch.setattr(changes, "MOST_PASSED", 3)
    podium.apply(on("instance.added"))
    podium.apply('@start("go")\ndef h(run, e):\n    run.state["e"] = e', name="other")
    instances.read(flood := {f"i-{number}": "healthy" for number in range(9)})
    podium.conductor.has_changes = True
    podium.conductor.conduct(podium.desk.now)
    podium.desk.do(inbox.post, [inbox.event("go", "admin", {"name": "urgent"})])
    podium.conductor.conduct(podium.desk.now)
    assert (names(podium, "other"), names(podium)) == (["urgent"], ["i-0", "i-1"])
    for _ in range(2):
        podium.restart()
        podium.conductor.conduct(podium.desk.now)
    podium.settle()
    assert names(podium) == list(flood)


@on_sqlite
def test_the_history_is_not_read_while_nobody_listens(podium, instances, monkeypatch):
    monkeypatch.delattr(changes, "newest")
    monkeypatch.delattr(changes, "read")
    podium.apply('@start("go")\ndef h(run, e):\n    pass')
    instances.read({"i-1": "healthy"})
    podium.send()
    assert posted(podium) == ["go"] and not podium.conductor.follows_inventory


@on_sqlite
def test_a_run_waits_for_a_change_even_once_its_pipeline_is_disabled(podium, instances):
    podium.apply("""
        @start("go")
        def h(run, e):
            run.wait("gone", "tradewind.inventory.instance.removed", match={"name": "i-old"})
    """)
    podium.send()
    podium.desk.do(switch, "p", ADMIN, on=False)
    podium.restart()
    instances.read({"i-1": "healthy"})
    instances.read({"i-1": None})
    podium.settle()
    assert podium.states() == ["running"]
    instances.read({"i-old": None})
    podium.settle()
    assert podium.states() == ["succeeded"] and podium.step("gone").result["location"] == "prod"


@on_sqlite
def test_a_misspelt_kind_or_action_is_refused(podium):
    for name, hint in {
        "instnce.added": "p.py:1: the inventory has no kind 'instnce'; did you mean 'instance'",
        "Deployment.added": "did you mean 'deployment'",
        "instance.chnged": "did you mean 'changed'",
        "instance.found": "there are added, changed, removed",
        "instance": "there are added, changed, removed",
        "widget.added": "have it watched first",
    }.items():
        with pytest.raises(Invalid, match=hint):
            podium.apply(on(name))
    podium.desk.do(kinds.watch, kinds.NewKind(apiVersion="a.b/v1", kind="Widget"), actor="admin")
    assert podium.apply(on("widget.added")).warnings == []


@pytest.mark.slow
def test_a_rehearsal_believes_the_kinds_of_its_scenario(sandbox):
    script = compile_script(sandbox, "p", on("widget.added"), {}, [])
    events = [{"channel": "tradewind.inventory.widget.added", "data": {}}]
    [run] = rehearse(sandbox, [script], Scenario.model_validate({"events": events}))
    assert run.state == "succeeded"
