import pytest

from tests.support.desk import DIGEST, check
from tradewind.access.callers import Caller
from tradewind.connections import registry
from tradewind.connections.spec import Connection
from tradewind.delivery import previews
from tradewind.errors import Forbidden

ANN, AMY = (Caller(name, teams=["pay"]) for name in ("ann", "amy"))
BOB, SRE = Caller("bob", teams=["ads"]), Caller("sam", teams=["sre"])
OURS = {"owners": ["team:pay"]}
DEV, PROD = {"dev": "env=dev"}, {"prod": "env=prod"}


@pytest.fixture
def desk(desk):
    desk.add("d", env="dev")
    desk.add("p", env="prod")
    desk.grant(
        clusters="env in (dev,test)",
        namespaces=["app", "pay-*", "k*"],
        clusterKinds=["PriorityClass"],
    )
    return desk


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"groups": PROD}, "not within `env in"),
        ({"groups": {"all": {"clusters": "*", "where": "cluster.name == 'd'"}}}, "not within"),
        ({"groups": {"others": "env!=prod"}}, "not within"),
        ({"namespace": "ads"}, "has the namespace ads"),
        ({"namespace": "kube-system"}, "has the namespace kube-system"),
        ({"clusterWide": True}, "only an administrator grants `clusterWide`"),
        ({"clusterKinds": ["ClusterRole"]}, "the kinds ClusterRole"),
        ({"clusterKinds": ["PriorityClass"], "adopt": True}, "`adopt` together"),
        (
            {"rollout": {"checks": [{"name": "c", "http": {"connection": "vault"}}]}},
            "`users` of a connection named vault",
        ),
    ],
)
def test_a_team_creates_and_widens_only_within_its_grants(desk, record, cause):
    for _ in ("create", "widen"):
        with pytest.raises(Forbidden, match=cause):
            desk.publish("2", caller=ANN, **OURS | {"groups": DEV} | record)
        desk.publish("1", caller=ANN, groups=DEV, **OURS)
    desk.publish(
        "3",
        caller=ANN,
        groups={"g": "env=test,region=eu"},
        namespace="pay-x",
        clusterKinds=["PriorityClass"],
        **OURS,
    )


def test_a_publish_is_judged_by_the_stored_record(desk):
    desk.grant("ads", clusters="*", namespaces=["*"])
    groups = {"dev": {"clusters": "env=dev", "deployers": ["team:sre"]}}
    desk.publish("1", caller=ANN, groups=groups, **OURS)
    with pytest.raises(Forbidden, match="only team:pay"):
        desk.publish("2", caller=BOB, groups=DEV, owners=["team:ads"])
    with pytest.raises(Forbidden, match="beyond the grants of team:pay"):
        desk.publish("2", caller=ANN, groups=PROD, owners=["team:pay", "team:ads"])
    with pytest.raises(Forbidden, match="turn `auto` on"):
        desk.publish("2", caller=ANN, groups={"dev": {"clusters": "env=dev", "auto": True}}, **OURS)
    draft = {
        "record": {"name": "app", "groups": {"mine": {"clusters": "env=dev"}}, **OURS},
        "content": {"source": DIGEST},
    }
    with pytest.raises(Forbidden, match="only team:sre"):
        desk.read(previews.prepare, "app", previews.PreviewRequest(version="2", draft=draft), ANN)
    with pytest.raises(Forbidden, match="beside app"):
        desk.publish("1", caller=BOB, name="spy", namespace="app", owners=["team:ads"])
    with pytest.raises(Forbidden, match="create other"):
        desk.publish("1", caller=ANN, name="other", owners=["team:ads"])


def test_what_an_administrator_publishes_is_granted_and_no_more(desk):
    desk.do(
        registry.apply,
        Connection(name="site", type="http", url="http://127.0.0.1:1"),
        key=desk.key,
        actor="admin",
    )

    def record(clusters="env=prod", percent=5, path="/up", **more):
        rollout = {"checks": [{"name": "up", "http": {"connection": "site", "path": path}}]}
        groups = {"some": {"clusters": "env=edge", "percent": percent}, "prod": clusters}
        return OURS | {"groups": groups, "rollout": rollout, "clusterWide": True} | more

    desk.publish("1", **record())
    desk.publish("2", caller=ANN, **record("env=prod,region=eu", deployers=["team:sre"]))
    desk.publish("3", caller=ANN, **record())
    desk.deploy("3", caller=ANN, groups=["prod"])
    for wider in (
        record("env in (prod,dev)"),
        record(percent=50),
        record(path="/admin"),
        record(namespace="pay-x"),
    ):
        with pytest.raises(Forbidden):
            desk.publish("4", caller=ANN, **wider)


def test_a_withdrawn_grant_stops_deploys_and_uninstalls_nothing(desk):
    desk.publish("1", "2", "3", caller=ANN, groups=DEV, **OURS)
    desk.ship("1", "2")
    running = desk.deploy("3", caller=ANN)
    [warning] = desk.grant(clusters="env=test", namespaces=["app"])
    assert "app is no longer within" in warning
    assert desk.state(running) == "aborted"
    for attempt in (
        lambda: desk.deploy("3", caller=ANN),
        lambda: desk.steer("retry", running, caller=ANN),
    ):
        with pytest.raises(Forbidden, match="no longer within"):
            attempt()
    with pytest.raises(Forbidden):
        desk.publish("4", caller=ANN, groups=DEV, deployers=["team:sre"], **OURS)
    assert "no longer within" in desk.add("late", env="dev")[0]
    assert desk.told("late") is None
    desk.rollback()
    assert desk.on("2") == {"d"}
    desk.publish("3", groups=DEV, **OURS)
    desk.ship("3")


def test_a_name_that_secrets_wait_for_cannot_be_taken(desk):
    desk.grant("ads", clusters="*", namespaces=["ads"])
    desk.grant(clusters="*", namespaces=["app"], config=["db"])
    desk.push({"secrets": {"db": desk.seal("hunter2")}})
    with pytest.raises(Forbidden, match=r"secrets\.db is sealed for that name"):
        desk.publish("1", caller=BOB, namespace="ads", owners=["team:ads"])
    desk.publish("1", caller=ANN, **OURS)


@pytest.fixture
def guarded(desk):
    desk.grant(
        clusters="*",
        namespaces=["app"],
        approval={"clusters": "env=prod", "approvers": ["team:sre"]},
    )
    return desk


def test_compulsory_approval_holds_however_the_version_is_sent(guarded):
    desk, record = (
        guarded,
        OURS | {"approvers": ["team:pay"], "rollout": {"waves": [{"clusters": "env=dev"}]}},
    )
    desk.publish("1", "2", caller=ANN, **record)
    first = desk.deploy("1", caller=ANN)
    desk.settle()
    assert (desk.on("1"), desk.state(first)) == ({"d"}, "waiting")
    with pytest.raises(Forbidden, match="only team:sre"):
        desk.steer("approve", first, caller=AMY)
    desk.steer("approve", first, caller=SRE)
    desk.settle()
    assert desk.on("1") == {"d", "p"}

    step = {"deploy": [{"service": "app", "version": "2"}]}
    for send in (
        lambda: desk.deploy("2", caller=ANN, clusters=["p"], skipChecks=True, reason="now"),
        lambda: desk.rollback(to="2", clusters=["p"]),
        lambda: desk.release(step, caller=ANN),
        lambda: desk.remove(clusters=["p"]),
        lambda: desk.pin("p", "2"),
    ):
        started = send()
        desk.settle()
        assert (desk.state(started), desk.told("p").action, desk.desired()["p"]) == (
            "waiting",
            "install",
            "1",
        )
    with pytest.raises(Forbidden, match="before it is approved"):
        desk.unpin("p"), desk.release(step | {"checks": [check("before")]}, caller=ANN)


def test_nobody_gives_a_compulsory_approval_to_their_own_rollout(desk):
    desk.grant(clusters="*", namespaces=["app"], approval={"clusters": "env=prod"})
    desk.publish("1", caller=ANN, groups=PROD, **OURS)
    started = desk.deploy("1", caller=ANN)
    with pytest.raises(Forbidden, match="alone"):
        desk.steer("approve", started, caller=ANN)
    desk.steer("approve", started, caller=AMY)
    assert desk.on("1") == {"p"}


def test_no_unapproved_default_can_come_to_reach_a_guarded_cluster(guarded):
    desk, groups = guarded, DEV | {"empty": "region=ap"}
    desk.publish("1", caller=ANN, groups=groups, **OURS)
    desk.deploy("1", caller=ANN, groups=["dev"])
    desk.settle()
    assert desk.default("dev") == "1"
    assert desk.state(desk.deploy("1", caller=ANN, groups=["empty"])) == "waiting"
    with pytest.raises(Forbidden, match="add a new group"):
        desk.publish("2", caller=ANN, groups={"dev": "*"}, **OURS)
    desk.publish("2", caller=ANN, groups=PROD, owners=["team:ads"])
    assert desk.state(desk.deploy("2", caller=BOB)) == "waiting"
