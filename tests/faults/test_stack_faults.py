"""kill -9 at random points of creates, updates, rollbacks and destroys."""

import json
import os
import random
import time
from collections import Counter
from contextlib import ExitStack

import pytest
from toy_driver import World

from tests.faults.test_faults import SEED
from tests.support.fleet import eventually
from tests.support.toys import lend_to_servers, template, toy
from tradewind.sandbox.fleet import Sandbox
from tradewind.sandbox.postgres import postgres

pytestmark = [pytest.mark.faults, pytest.mark.timeout(3600)]
KILLS, RESOURCES = int(os.environ.get("TRADEWIND_STACK_KILLS", 100)), 30


def variant(chance, *, fails):
    """A third of its things cannot be found again after a crash, as with a Terraform provider."""
    things = {}
    for n in (n for n in range(RESOURCES) if chance.random() < 0.9):
        needs = chance.sample(sorted(things), min(len(things), 2))
        kind, zone = "Thing" if n % 3 else "Blind", chance.choice("aaab")
        things[f"R{n}"] = toy(*needs, type=kind, Zone=zone, Size=chance.randrange(2), Delay=0.1)
    return template(**things, **({"Bad": toy(*things, Fail="ready")} if fails else {}))


class Trial:
    def __init__(self, sandbox, world, chance):
        self.sandbox, self.api, self.world, self.chance = sandbox, sandbox.api, world, chance
        self.kills, self.doubts = Counter(), Counter()

    def run(self, kind, **asked):
        started = self.api.post("stacks", "s", "operations", kind=kind, **asked)

        def look():
            return self.api.get("stack-operations", started["id"])

        while True:
            eventually(
                lambda: (
                    self.api.get("stack-operations", started["id"], "progress")["entries"]
                    or look()["ended_at"]
                ),
                60,
            )
            time.sleep(self.chance.uniform(0, 1.2))
            if (found := look())["ended_at"] or self.chance.random() < 0.25:
                break
            self.kills[kind, found["state"]] += 1
            self.sandbox.restart("server")
            self.sandbox.await_server()
            self.check(is_at_rest=False)
        eventually(lambda: look()["ended_at"], 60)
        self.check(is_at_rest=True)
        return look()

    def held(self):
        exists = any(one["name"] == "s" for one in self.api.get("stacks"))
        return self.api.get("stacks", "s")["resources"] if exists else []

    def check(self, *, is_at_rest):
        marks = Counter(thing["mark"] for thing in self.world.things().values())
        assert max(marks.values(), default=1) == 1, "a thing was made twice"
        if is_at_rest:
            held, things = self.held(), self.world.things()
            assert {one["id"] for one in held if one["id"]} <= things.keys()
            strays = Counter(
                things[id]["resource"] for id in things.keys() - {one["id"] for one in held}
            )
            assert strays <= Counter(one["name"] for one in held if one["state"] == "uncertain")

    def settlement(self):
        """What a user does who has looked for the things that are in doubt."""
        held, things = self.held(), self.world.things()
        found = {things[id]["resource"]: id for id in things.keys() - {one["id"] for one in held}}
        absent = [o["name"] for o in held if o["state"] == "uncertain" and o["name"] not in found]
        self.doubts.update(imported=len(found), absent=len(absent))
        return {"imports": found, "forget": absent}

    def apply(self, wanted):
        files = {"main": "t", "files": {"t": json.dumps(wanted)}}
        ended = self.run("apply", template=files)
        while ended["state"] == "uncertain":
            ended = self.run("apply", template=files, **self.settlement())
        is_bad = "Bad" in wanted["Resources"]
        assert ended["state"] == ("rolled_back" if is_bad else "succeeded"), ended["message"]
        if not is_bad:
            made = sorted(thing["resource"] for thing in self.world.things().values())
            assert made == sorted(wanted["Resources"])


@pytest.mark.parametrize(("database", "kills"), [("sqlite", KILLS), ("postgresql", KILLS // 5)])
def test_no_resource_is_lost_track_of_or_doubled(database, kills, tmp_path, monkeypatch):
    lend_to_servers(monkeypatch, tmp_path)
    chance = random.Random(SEED)
    with ExitStack() as stack:
        options = (
            ["--database", stack.enter_context(postgres()).url] if database == "postgresql" else []
        )
        (sandbox := stack.enter_context(Sandbox())).start_server("127.0.0.1", 0, *options)
        trial = Trial(sandbox, World(tmp_path), chance)
        while trial.kills.total() < kills:
            for fails in (False, True, False):
                trial.apply(variant(chance, fails=fails))
            assert trial.run("destroy")["state"] == "succeeded"
            assert trial.world.things() == {}
        print(f"seed {SEED}: kills {dict(trial.kills)}; in doubt {dict(trial.doubts)}")
