"""Delivery on a real database, with the test speaking for the clusters and the clock."""

from contextlib import contextmanager

from tradewind.access.tokens import Caller
from tradewind.delivery import (
    catalog,
    commands,
    membership,
    placements,
    publishing,
    reports,
    rollouts,
    status,
)
from tradewind.delivery.rollback import rollback
from tradewind.delivery.scope import Scope
from tradewind.delivery.spec import Draft
from tradewind.engine.ticks import ticks
from tradewind.fleet import clusters
from tradewind.protocol.messages import Report
from tradewind.render.source import Chart, pack

ADMIN = Caller("admin", admin=True)
DIGEST, PACKED = pack(Chart({"Chart.yaml": b"name: c"}))


class Desk:
    def __init__(self, database):
        self.database = database
        self.now = 1000.0
        publishing.store_source(database, DIGEST, PACKED, ADMIN)

    @contextmanager
    def write(self):
        with self.database.write() as transaction:
            transaction.now = self.now = self.now + 0.001
            yield transaction

    def read(self, query, *arguments, **options):
        with self.database.read() as connection:
            return query(connection, *arguments, **options)

    def add(self, name, online=True, **labels):
        with self.write() as transaction:
            cluster = clusters.add(transaction, name, labels, actor="admin")
            clusters.set_online(transaction, {cluster.id: online})
            return membership.follow_labels(transaction, cluster, None, actor="admin")

    def label(self, name, **changes):
        with self.write() as transaction:
            before = clusters.find(transaction.connection, name)
            after = clusters.relabel(transaction, before, changes, actor="admin")
            return membership.follow_labels(transaction, after, before.labels, actor="admin")

    def archive(self, name):
        with self.write() as transaction:
            cluster = clusters.find(transaction.connection, name)
            membership.leave(transaction, cluster, actor="admin")
            clusters.archive(transaction, cluster, actor="admin")

    def publish(
        self,
        *versions,
        groups=None,
        values=None,
        group_values=None,
        caller=ADMIN,
        version_only=False,
        **record,
    ):
        selectors = {name: {"clusters": text} for name, text in (groups or {"all": "*"}).items()}
        content = {"source": DIGEST, "values": values, "groupValues": group_values or {}}
        draft = Draft.model_validate(
            {"record": {"name": "app", "groups": selectors} | record, "content": content}
        )
        with self.write() as transaction:
            return [
                publishing.publish(transaction, [draft], name, caller, version_only=version_only)[0]
                for name in versions
            ]

    def deploy(self, version, caller=ADMIN, all_groups=False, **scope):
        with self.write() as transaction:
            return commands.deploy(
                transaction, "app", version, Scope(**scope), caller, all_groups=all_groups
            )

    def rollback(self, to=None, **scope):
        with self.write() as transaction:
            return rollback(transaction, "app", Scope(**scope), ADMIN, to=to)

    def remove(self, **scope):
        with self.write() as transaction:
            return commands.remove(transaction, "app", Scope(**scope), ADMIN)

    def told(self, name):
        cluster = self.read(clusters.find, name)
        found = self.read(placements.desired, whole=[cluster.id], changed=[])[cluster.id]
        return next(iter(found.assignments), None)

    def report(self, name, state="healthy", about=None):
        about = about or self.told(name)
        running = about.inputs.version if state == "healthy" else None
        said = Report("app", about.attempt, about.revision, state, running=running)
        with self.write() as transaction:
            reports.record(
                transaction, {(clusters.find(transaction.connection, name).id, "app"): said}
            )
        self.tick()

    def settle(self, *failing):
        """Every cluster that has been told something answers."""
        while waiting := [row for row in self.rows().values() if row["state"] == "pending"]:
            for row in waiting:
                done = "healthy" if row["desired"] else "removed"
                self.report(row["cluster"], "failed" if row["cluster"] in failing else done)
        self.tick()

    def tick(self, server_up_since=0):
        for rollout in self.read(status.recent_rollouts, None, 100):
            if not rollout.ended_at:
                with self.write() as transaction:
                    transaction.execute(ticks.delete().where(ticks.c.entity == rollout.id))
                    rollouts.tick(transaction, rollout.id, server_up_since=server_up_since)

    def ship(self, *versions, **scope):
        for version in versions:
            self.deploy(version, **scope)
            self.settle()

    def rows(self):
        return {row["cluster"]: row for row in self.read(status.statuses)}

    def desired(self):
        return {name: row["desired"] for name, row in self.rows().items()}

    def rollout(self, rollout_id):
        return self.read(status.rollout, rollout_id)

    def default(self, group="all"):
        return (self.read(catalog.defaults, "app").get(group) or [None])[-1]
