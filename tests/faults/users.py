"""Users who keep asking for things, and remember what the server has acknowledged."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests.support.objects import config_map
from tradewind.errors import Unavailable

BAKE_SECONDS = 1
WAVES = [{"count": 2}, {"percent": 20}, {"percent": 30}]


def persistently(call, *arguments, **options):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with suppress(Unavailable):
            return call(*arguments, **options)
        time.sleep(0.2)
    return call(*arguments, **options)


class Users:
    def __init__(self, fleet, site):
        self.api, self.rollouts, self.tokens, self.events = fleet.api, [], [], []
        connection = fleet.connection("http", site.url)
        checks = [
            {"name": "up", "when": ["after"], "interval": "1s", "http": {"connection": connection}}
        ]
        policy = {"waves": WAVES, "bake": f"{BAKE_SECONDS}s", "maxFailures": 0, "checks": checks}
        self.services = [
            fleet.service(groups={"all": {"clusters": "*", "rollout": policy}}) for _ in range(4)
        ]
        self._stopping, self._pool = threading.Event(), ThreadPoolExecutor(8)
        self._jobs = [self._pool.submit(self._keep_deploying, one) for one in self.services]
        self._jobs += [
            self._pool.submit(self._keep_writing),
            self._pool.submit(self._keep_following),
        ]

    def check(self):
        for job in self._jobs:
            if job.done():
                job.result()

    def stop(self):
        self._stopping.set()
        self._pool.shutdown()

    def _keep_deploying(self, service):
        for version in map(str, itertools.count(1)):
            if self._stopping.is_set():
                return
            persistently(service.publish, config_map(version=version), version=version)
            self.rollouts.append(rollout := persistently(self._start, service))
            deadline = time.monotonic() + 300
            while not (found := persistently(self.api.get, "rollouts", rollout))["ended_at"]:
                assert time.monotonic() < deadline, found
                time.sleep(0.3)
            assert found["state"] == "succeeded", found["message"]

    def _start(self, service):
        """A request that got no answer may have been carried out."""
        latest = self.api.get("rollouts", service=service.name, limit=1)
        is_started = latest and latest[0]["version"] == service.version
        return (latest[0] if is_started else service.start())["id"]

    def _keep_writing(self):
        for name in (f"t{number}" for number in itertools.count()):
            if self._stopping.wait(0.1):
                return
            with suppress(Unavailable):
                self.tokens.append(self.api.post("tokens", name=name)["name"])

    def _keep_following(self):
        while not self._stopping.wait(0.2):
            after = self.events[-1]["id"] if self.events else 0
            self.events += persistently(self.api.get, "events", after=after, limit=5000)
