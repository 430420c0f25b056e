import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.support.desk import Desk
from tradewind.delivery import progress, status
from tradewind.errors import Conflict
from tradewind.fleet import clusters
from tradewind.storage.database import Database, metadata, sqlite_url

states = st.sampled_from([*progress.DONE, *progress.UNDER_WAY, *progress.HELD, "failed", "skipped"])


@given(st.dictionaries(states, st.integers(1, 3)), st.floats(0, 1000), st.floats(0, 1000))
def test_a_wave_passes_only_on_evidence_and_always_ends(counts, now, restarted):
    wave = progress.WaveState(counts=counts, started_at=0, timeout=600, server_up_since=restarted)
    step = progress.next_step(wave, now)
    if step == progress.Pass():
        assert not counts.keys() & {"failed", "pending", "progressing"}
        assert counts.keys() & set(progress.DONE) or not counts
    elif isinstance(step, progress.Wait):
        assert "failed" not in counts
        assert step.until > now
        assert progress.next_step(wave, step.until) == progress.Halt(timed_out=True)
    else:
        assert "failed" in counts or counts.keys() == {"skipped"} or now >= restarted + 600


class Delivery(RuleBasedStateMachine):
    """Commands, joins, relabels and reports in any order. Version `bad` always fails."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        database = Database(sqlite_url(Path(self.folder.name) / "db"))
        metadata.create_all(database.engine)
        self.desk = Desk(database)
        self.desk.publish("1", "2", "bad", groups={"dev": "env=dev", "prod": "env=prod"})
        self.names = ["dev", "prod"]
        for name in self.names:
            self.desk.add(name, env=name)
        self.placed = set()

    @rule(
        version=st.sampled_from(["1", "2", "bad"]),
        groups=st.sampled_from([["dev"], ["prod"], ["dev", "prod"]]),
    )
    def deploy(self, version, groups):
        # A group with no clusters takes any version on trust.
        present = {cluster.labels.get("env") for cluster in self.desk.read(clusters.active)}
        if present >= set(groups):
            self.desk.deploy(version, groups=groups)

    @rule()
    def roll_back(self):
        before = self.desk.desired()
        with suppress(Conflict):
            self.desk.rollback()
        assert all(now != "bad" for name, now in self.desk.desired().items() if now != before[name])

    @precondition(lambda self: len(self.names) < 5)
    @rule(env=st.sampled_from(["dev", "prod"]))
    def join(self, env):
        self.names.append(name := f"c{len(self.names)}")
        self.desk.add(name, env=env)
        assert self.desk.desired().get(name) == self.desk.default(env)

    @rule(data=st.data(), env=st.sampled_from(["dev", "prod", None]))
    def relabel(self, data, env):
        self.desk.label(data.draw(st.sampled_from(self.names)), env=env)

    @rule(data=st.data())
    def report(self, data):
        if told := self.desk.told(name := data.draw(st.sampled_from(self.names))):
            self.desk.report(name, "failed" if told.inputs.version == "bad" else "healthy")

    @invariant()
    def nothing_is_uninstalled_unasked(self):
        desired = self.desk.desired()
        assert self.placed <= desired.keys()
        assert None not in desired.values()
        self.placed = set(desired)

    @invariant()
    def a_version_that_never_worked_is_no_default(self):
        assert "bad" not in (self.desk.default("dev"), self.desk.default("prod"))

    @invariant()
    def two_rollouts_never_drive_one_cluster(self):
        running = [
            r.id for r in self.desk.read(status.recent_rollouts, None, 100) if not r.ended_at
        ]
        views = map(self.desk.rollout, running)
        driven = [
            t.cluster
            for v in views
            for t in v.clusters
            if t.state != "skipped" and t.wave >= v.wave
        ]
        assert len(driven) == len(set(driven))

    def teardown(self):
        for _ in range(2):  # once for each wave
            self.desk.now += 1000
            self.desk.tick()
        assert all(
            rollout.ended_at for rollout in self.desk.read(status.recent_rollouts, None, 100)
        )
        self.desk.database.engine.dispose()
        self.folder.cleanup()


TestDelivery = Delivery.TestCase
TestDelivery.settings = settings(settings.default, max_examples=40, stateful_step_count=25)
