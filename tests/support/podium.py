"""The real conductor on a real database, with the test as the job systems and the clock."""

import textwrap
import time
from functools import partial

from tests.support.desk import ADMIN
from tradewind.connections import registry
from tradewind.connections.spec import Connection
from tradewind.events import log
from tradewind.pipelines import applying, errands, inbox, intake, steering, views
from tradewind.pipelines.conducting.conductor import Conductor
from tradewind.pipelines.conducting.directory import Directory
from tradewind.pipelines.plugins import Incoming, Report
from tradewind.pipelines.scripts import compile_script
from tradewind.storage.paging import EVERYTHING


class Podium:
    def __init__(self, desk, sandbox):
        self.desk, self.sandbox = desk, sandbox
        desk.now = time.time()
        self.errands, self.conductor = [], None
        self.connect("ci")
        self.restart()

    def connect(self, name, **fields):
        spec = {"name": name, "type": "http", "url": "http://127.0.0.1:1"} | fields
        self.desk.do(
            registry.apply, Connection.model_validate(spec), key=self.desk.key, actor="admin"
        )
        if self.conductor:
            self.conductor.has_new_rights = True

    def restart(self):
        """The errands that were under way are lost."""
        self.errands = []
        self.conductor = Conductor(
            self.desk.database, self.sandbox, partial(Directory, key=self.desk.key)
        )

    def store(self, source, name="p", config=None, owners=(), caller=ADMIN):
        script = compile_script(
            self.sandbox, name, textwrap.dedent(source), config or {}, list(owners)
        )
        return self.desk.do(applying.apply, script, caller)

    def apply(self, *arguments, **options):
        applied = self.store(*arguments, **options)
        self.settle()
        return applied

    def settle(self):
        for _ in range(1000):
            self.conductor.has_log_news = self.conductor.has_changes = True
            logged, done = self.desk.read(log.last_id), self.conductor.conduct(self.desk.now)
            self.errands += done.errands
            if done.seconds > 0 and logged == self.desk.read(log.last_id):
                return
        raise AssertionError("it does not come to rest")

    def wait(self, seconds):
        self.desk.now += seconds
        self.settle()

    def post(self, *messages):
        receipts = self.desk.do(inbox.post, messages)
        self.settle()
        return receipts

    def send(self, channel="go", delivery=None, **data):
        return self.post(inbox.event(channel, "admin", data, delivery))[0]

    def take(self, verb="start"):
        taken = [errand for errand in self.errands if errand.verb == verb]
        self.errands = [errand for errand in self.errands if errand.verb != verb]
        return taken

    def answer(self, errand, state="running", **more):
        ref = errand.step.token if state in ("running", "succeeded", "failed") else ""
        self.post(errands.answer(errand, Report(state, **{"ref": ref} | more)))

    def call_back(self, errand, state="succeeded", **more):
        data = {"id": errand.step.token, "state": state} | more
        self.post(intake.message_of(errand.to, Incoming("job", data)))

    def finish(self, state="succeeded", **more):
        """All that have been sent. Returns their steps' names."""
        taken = self.take()
        for errand in taken:
            self.answer(errand)
            self.call_back(errand, state, **more)
        return [errand.step.name for errand in taken]

    def steer(self, verb, run_id, caller=ADMIN):
        if verb in ("approve", "reject"):
            self.desk.do(steering.answer, run_id, caller, verb, name=None, comment="ok")
        else:
            self.desk.do(getattr(steering, verb), run_id, caller)
        self.settle()

    def states(self):
        return [run.state for run in reversed(self.desk.read(views.list_runs, EVERYTHING))]

    def run(self, run_id=1, caller=ADMIN):
        return self.desk.read(views.run, run_id, caller)

    def step(self, name, run_id=1):
        return [s for s in self.run(run_id).steps if s.name == name and s.member is None][-1]
