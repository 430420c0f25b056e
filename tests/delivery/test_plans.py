"""Dealing clusters into waves and groups. No database."""

from hypothesis import given
from hypothesis import strategies as st

from tradewind.delivery.policy import RolloutPolicy
from tradewind.delivery.rollouts.plan import Candidate, Fitness, deal
from tradewind.delivery.rules import Rule, group_of
from tradewind.fleet.clusters import Cluster

NAMES = [f"cluster-{number}" for number in range(2000)]


def fleet(regions, fitness=()):
    return [
        Candidate(Cluster(n, f"c{n}", {"region": region} if region else {}, True), fit)
        for n, (region, fit) in enumerate(
            zip(regions, [*fitness, *[Fitness.FIT] * len(regions)], strict=False)
        )
    ]


def waves(candidates, **policy):
    return deal("g", RolloutPolicy.model_validate(policy), candidates, len(candidates))


def shape(dealt):
    return [(wave.size, wave.bake) for wave, _ in dealt]


def test_the_default_plan():
    assert shape(waves(fleet(["eu"] * 1000))) == [(1, 60), (100, 60), (500, 60), (399, 0)]
    assert shape(waves(fleet(["eu"] * 10))) == [(1, 60), (1, 60), (5, 60), (3, 0)]
    assert shape(waves(fleet(["eu"] * 9))) == [(1, 0), (1, 0), (5, 0), (2, 0)]
    assert shape(waves(fleet(["eu"]))) == [(1, 0)]
    assert [RolloutPolicy().tolerance(size) for size in (99, 100, 10_000)] == [0, 1, 100]


def test_the_first_cluster_is_healthy_and_online():
    dealt = waves(fleet(["eu"] * 3, [Fitness.AWAY, Fitness.UNHEALTHY]))
    assert [[cluster.name for cluster in clusters] for _, clusters in dealt] == [
        ["c2"],
        ["c1"],
        ["c0"],
    ]


def test_a_fleet_that_is_offline_for_now_is_still_dealt_into_waves():
    assert [size for size, _ in shape(waves(fleet(["eu"] * 100, [Fitness.AWAY] * 100)))] == [
        1,
        10,
        50,
        39,
    ]


def test_each_kind_of_wave_draws_from_what_is_left():
    specs = [
        {"clusters": "region=sydney", "bake": "30m"},
        {"count": 2},
        {"percent": 10, "approval": True},
        {"by": "region", "bake": "10m"},
    ]
    dealt = waves(fleet(["us"] * 8 + ["eu"] * 8 + ["sydney"] * 2 + [None] * 2), waves=specs)
    assert [(wave.label, wave.size, wave.bake, wave.approval) for wave, _ in dealt] == [
        ("region=sydney", 2, 1800, False),
        ("count 2", 2, 0, False),
        ("10%", 2, 0, True),
        ("region=eu", 8, 600, False),
        ("region=us", 4, 600, False),
        ("the rest", 2, 0, False),
    ]


selectors = st.sampled_from(["*", "region=eu", "region=mars", "!region"])
sizes = st.sampled_from([{}, {"count": 1}, {"count": 3}, {"percent": 25}, {"by": "region"}])
specs = st.builds(
    lambda c, s, a: {"clusters": c, "approval": a} | s, selectors, sizes, st.booleans()
)
members = st.lists(
    st.tuples(st.sampled_from(["eu", "us", None]), st.sampled_from(Fitness)), min_size=1
)


@given(members, st.lists(specs, max_size=5))
def test_every_cluster_is_in_one_wave_and_no_approval_is_lost(members, specs):
    candidates = fleet(*zip(*members, strict=True))
    dealt = waves(candidates, waves=specs)
    assert sorted(c.id for _, clusters in dealt for c in clusters) == list(range(len(members)))
    assert all(wave.size == len(clusters) > 0 for wave, clusters in dealt)
    for index, spec in enumerate(specs):
        # The clusters that the waves before it leave all come at or after an approval.
        before = [
            w
            for w, _ in waves(candidates, waves=[*specs[:index], {"concurrency": 7}])
            if not w.concurrency
        ]
        if spec["approval"] and len(dealt) > len(before):
            assert dealt[len(before)][0].approval


def share(service, percent):
    rules = {"early": Rule(clusters="*", percent=percent)}
    return {name for name in NAMES if group_of(service, rules, name, {})}


@given(st.floats(0, 100), st.floats(0, 100))
def test_raising_a_share_only_adds_clusters(one, other):
    assert share("app", min(one, other)) <= share("app", max(one, other))


def test_a_share_is_about_its_size_and_differs_between_services():
    assert (len(share("app", 0)), len(share("app", 100))) == (0, 2000)
    assert 160 < len(share("app", 10)) < 240
    assert len(share("app", 10) & share("other", 10)) < 50
    halves = {name: Rule(clusters="*", percent="50%") for name in "ab"}
    groups = [group_of("app", halves, name, {}) for name in NAMES]
    assert groups.count("a") + groups.count("b") == 2000
    assert 900 < groups.count("b") < 1100


def test_where_narrows_a_selector_and_a_missing_label_does_not_match():
    rules = {
        "big": Rule(
            clusters="env", where='cluster.name.startsWith("dev-") && int(cluster.labels.nodes) > 9'
        )
    }
    assert group_of("app", rules, "dev-1", {"env": "x", "nodes": "10"}) == "big"
    assert not group_of("app", rules, "dev-1", {"env": "x", "nodes": "9"})
    assert not group_of("app", rules, "dev-1", {"env": "x"})
    assert not group_of("app", rules, "dev-1", {"nodes": "10"})
