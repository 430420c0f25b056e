"""Driving a sandbox as its users would."""

import json
import os
import secrets
import shutil
import subprocess
import time
from pathlib import Path

from tradewind.cli.follow import updates
from tradewind.cli.publishing import upload
from tradewind.client import Api
from tradewind.delivery import service_file
from tradewind.documents.writer import dump
from tradewind.programs import program
from tradewind.sandbox.fleet import TRADEWIND

# For tests of what happens inside a cluster: one wave, and a failure is left to be looked at.
AT_ONCE = {"waves": [], "onFailure": "halt"}
_GROUPS = {
    "deployments": "apps/v1",
    "statefulsets": "apps/v1",
    "replicasets": "apps/v1",
    "jobs": "batch/v1",
    "horizontalpodautoscalers": "autoscaling/v2",
    "rolebindings": "rbac.authorization.k8s.io/v1",
}


def eventually(probe, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.05)
    return result


def stays(probe, seconds=1.5):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert probe()
        time.sleep(0.1)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def run_cli(*arguments, code=0, env=None, cwd=None, stdin=""):
    result = subprocess.run(
        [*TRADEWIND, *map(str, arguments)],
        env=os.environ | (env or {}),
        cwd=cwd,
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert result.returncode == code, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    assert "unexpected" not in result.stderr
    return result


def helm(*arguments, cluster=None, env=None):
    where = [f"--kubeconfig={cluster.kubeconfig}"] if cluster else []
    command = [program("helm"), *map(str, arguments), *where]
    return subprocess.check_output(command, text=True, env=os.environ | (env or {}))


class Fleet:
    def __init__(self, sandbox, api=None):
        self.sandbox = sandbox
        self.api = api or sandbox.api
        self.env = {"TRADEWIND_SERVER": self.api.server, "TRADEWIND_TOKEN": self.api.token}

    def cli(self, *arguments, code=0, cwd=None, stdin=""):
        return run_cli(*arguments, code=code, env=self.env, cwd=cwd, stdin=stdin)

    def acting_as(self, name, *teams, **limits):
        token = self.api.post("tokens", name=name, teams=teams, **limits)["token"]
        return Fleet(self.sandbox, Api(self.api.route, token))

    def grant(self, team, **spec):
        grant = {"kind": "Grant", "name": team, "teams": [f"team:{team}"]}
        return self.api.post("apply", documents=[grant | spec])

    def stored(self):
        """All that the server has written."""
        files = (path for path in self.sandbox.data.rglob("*") if path.is_file())
        return b"".join(path.read_bytes() for path in files) + self.all_logs().encode()

    def json(self, *arguments, code=0):
        return json.loads(self.cli(*arguments, "-o", "json", code=code).stdout)

    def service(self, **spec):
        return Service(self, spec)

    def join(self, name, cluster, **labels):
        self.sandbox.join(name, cluster.kubeconfig, labels)
        eventually(lambda: self.api.get("clusters", name)["online"])

    def connection(self, type, url, **more):
        name = f"{type}-{secrets.token_hex(4)}"
        document = {"kind": "Connection", "name": name, "type": type, "url": url}
        self.api.post("apply", documents=[document | more])
        return name

    def await_rollout(self, started, message="", **wanted):
        def probe():
            found = self.api.get("rollouts", started["id"])
            return wanted.items() <= found.items() and message in found["message"] and found

        return eventually(probe)

    def wait(self, started):
        *_, rollout = updates(self.api, started["id"])
        return rollout

    def all_logs(self):
        logs = [*self.sandbox.folder.glob("agent-*.log"), *self.sandbox.folder.glob("server*.log")]
        return "\n".join(path.read_text() for path in logs)


class Service:
    def __init__(self, fleet, spec):
        self.fleet = fleet
        self.name = spec.pop("name", None) or f"s{secrets.token_hex(4)}"
        self.spec = {
            "kind": "Service",
            "name": self.name,
            "groups": {"main": {"clusters": "*", "rollout": AT_ONCE}},
        } | spec
        self.folder = fleet.sandbox.folder / self.name
        self.version = "0"

    @property
    def namespace(self):
        return self.spec.get("namespace", self.name)

    def write(self, *items, chart=None, **spec):
        """Objects or YAML text, as plain manifests or, with `chart` files, as its template."""
        self.spec |= spec
        shutil.rmtree(self.folder, ignore_errors=True)
        text = "\n---\n".join(item if isinstance(item, str) else dump([item]) for item in items)
        if chart is None:
            source, files = {"manifests": "all.yaml"}, {"all.yaml": text}
        else:
            chart_yaml = "apiVersion: v2\nname: chart\nversion: 1.0.0\n"
            source = {"helm": "."}
            files = {"Chart.yaml": chart_yaml, "templates/all.yaml": text} | chart
        return write_files(
            self.folder, files | {"tradewind.yaml": dump([{"source": source} | self.spec])}
        )

    def publish(self, *items, version=None, **spec):
        drafts = upload(self.fleet.api, [service_file.load(Path(self.write(*items, **spec)))])
        self.version = version or str(int(self.version) + 1)
        self.fleet.api.post("publications", version=self.version, drafts=drafts)
        return self.version

    def start(self, verb="deploy", **body):
        if verb == "deploy":
            body = {"version": self.version} | body
        return self.fleet.api.post("services", self.name, verb, **body)

    def do(self, verb="deploy", **body):
        rollout = self.fleet.wait(self.start(verb, **body))
        assert rollout["state"] == "succeeded", rollout["message"]
        return rollout

    def ship(self, *items, **spec):
        self.publish(*items, **spec)
        return self.do()

    def fail(self, *items, **spec):
        """Ships a version that must fail, and returns the reason."""
        self.publish(*items, **spec)
        rollout = self.fleet.wait(self.start())
        assert rollout["state"] == "halted"
        assert "timed out" not in rollout["message"]
        return rollout["message"]

    def status(self, cluster=None):
        rows = self.fleet.api.get("status", service=self.name, cluster=cluster)
        return rows[0] if rows else None

    def await_state(self, state, cluster=None):
        return eventually(lambda: (row := self.status(cluster)) and row["state"] == state and row)

    def events(self, kind):
        found = self.fleet.api.get("events", service=self.name, limit=1000)
        return [event for event in found if event["type"] == kind]

    def diff(self, **body):
        return self.fleet.api.post("services", self.name, "diff", version=self.version, **body)

    def path(self, plural, name="", api=None):
        api = api or _GROUPS.get(plural)
        prefix = f"/apis/{api}" if api else "/api/v1"
        return f"{prefix}/namespaces/{self.namespace}/{plural}/{name}".rstrip("/")

    def names(self, cluster, plural):
        found = {item["metadata"]["name"] for item in cluster.get(self.path(plural))["items"]}
        return found - {"kube-root-ca.crt", "default"}
