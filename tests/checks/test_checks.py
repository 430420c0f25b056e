"""Rollouts on real control planes, watched by a real Prometheus."""

import json
import signal
import time
from datetime import datetime
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from tests.support.fleet import eventually, stays, write_files
from tests.support.objects import config_map, deployment, image_of
from tests.support.site import Site
from tradewind.programs import program
from tradewind.sandbox.fleet import Sandbox
from tradewind.sandbox.processes import free_ports

EU_FIRST = [{"clusters": "region=eu"}]


class Monitor:
    def __init__(self, site, url):
        self.site, self.url, self.errors = site, url, {}

    def set(self, service, **by_cluster):
        """Returns once Prometheus has scraped it."""
        self.errors[service] = by_cluster
        lines = [
            f'errors{{service="{name}",cluster="{cluster}"}} {value}\n'
            for name, values in self.errors.items()
            for cluster, value in values.items()
        ]
        stamp = len(self.site.requests)
        self.site.pages["/metrics"] = 200, "".join(lines) + f"stamp {stamp}\n"
        query = f"{self.url}/api/v1/query?{urlencode({'query': f'stamp == {stamp}'})}"
        eventually(lambda: json.load(urlopen(query))["data"]["result"])


@pytest.fixture(scope="session")
def monitor():
    with Site() as site, Sandbox() as sandbox:
        job = {"job_name": "app", "static_configs": [{"targets": [site.address]}]}
        settings = {"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}
        write_files(sandbox.folder, {"prometheus.yml": json.dumps(settings)})
        address = f"127.0.0.1:{free_ports(1)[0]}"
        sandbox.processes.start(
            "prometheus", program("prometheus"), f"--web.listen-address={address}"
        )
        sandbox.processes.wait_for("Prometheus", lambda: urlopen(f"http://{address}/-/ready"))
        yield Monitor(site, f"http://{address}")


def checked(fleet, *checks, **policy):
    """A service that runs web:1 on c1 and c2, with web:2 published under these checks."""
    app = fleet.service()
    app.ship(deployment(image="web:1"))
    checks = [{"name": "watch", "interval": "1s"} | check for check in checks]
    rollout = {"waves": EU_FIRST, "checks": checks} | policy
    app.publish(deployment(image="web:2"), groups={"main": {"clusters": "*", "rollout": rollout}})
    return app


def error_rate(fleet, url, **more):
    query = 'errors{service="${{ service.name }}",cluster=~"${{ wave.regex }}"}'
    settings = {"connection": fleet.connection("prometheus", url), "query": query, "max": 0.01}
    return {"prometheus": settings | more}


def image(app, cluster):
    return image_of(cluster.get(app.path("deployments", "web")))


def assert_stopped_at_wave_one(app, c1, c2):
    assert image(app, c1) == image(app, c2) == "web:1"
    assert (app.status("c1")["state"], app.status("c1")["running"]) == ("healthy", "1")
    assert c2.get(app.path("deployments", "web"))["metadata"]["generation"] == 1


def test_a_crashing_image_stops_at_wave_one_and_rolls_back(fleet, monitor, c1, c2):
    app = checked(fleet, error_rate(fleet, monitor.url))
    app.publish(deployment(image="crash"))
    result = fleet.cli("deploy", app.name, app.version, code=1)
    assert "Wave 1 (region=eu): 1 cluster (c1); checks: watch" in result.stderr
    assert "rolled_back: c1: " in result.stdout
    assert "CrashLoopBackOff" in result.stdout
    assert_stopped_at_wave_one(app, c1, c2)


def test_a_metric_that_goes_bad_during_the_bake_rolls_back(fleet, monitor, c1, c2):
    app = checked(fleet, error_rate(fleet, monitor.url), bake="10m")
    monitor.set(app.name, c1=0.001, c2=0.9)  # c2 is not in this wave
    started = app.start()
    fleet.await_rollout(started, "baking")
    assert image(app, c1) == "web:2"
    monitor.set(app.name, c1=0.2, c2=0)
    rollout = fleet.wait(started)
    assert rollout["state"] == "rolled_back"
    assert "the check watch failed: 0.2 for cluster=c1" in rollout["message"]
    assert [(run["moment"], run["value"]) for run in rollout["checks"]] == [
        ("after", 0.001),
        ("bake", 0.2),
    ]
    assert_stopped_at_wave_one(app, c1, c2)


def test_no_data_and_nan_hold_the_rollout_until_there_is_a_number(fleet, monitor, c1, c2):
    app = checked(fleet, error_rate(fleet, monitor.url))
    started = app.start()
    fleet.await_rollout(started, "inconclusive: no data", state="waiting")
    monitor.set(app.name, c1="NaN")
    fleet.await_rollout(started, "the result is NaN", state="waiting")
    assert (image(app, c1), image(app, c2)) == ("web:2", "web:1")
    monitor.set(app.name, c1=0, c2=0)
    assert fleet.wait(started)["state"] == "succeeded"
    assert len(app.events("rollout.waiting")) == 1


@pytest.mark.parametrize(
    ("query", "outcome", "cause"),
    [
        ("scalar(vector(0))", "passed", "0"),
        ("vector(1) / 0", "failed", "inf is above the max of 0.01"),
        ("vector(-1)", "failed", "-1 is below the min of 0"),
        ("sum(", "inconclusive", "answered 400: "),
        ("up[1m]", "inconclusive", "gives a matrix"),
    ],
)
def test_other_answers_of_prometheus(fleet, monitor, app, query, outcome, cause):
    check = {"name": "watch", "when": ["before"]} | error_rate(
        fleet, monitor.url, query=query, min=0
    )
    app.publish(
        config_map(), groups={"main": {"clusters": "region=eu", "rollout": {"checks": [check]}}}
    )
    started = app.start()
    [run] = eventually(
        lambda: [c for c in fleet.await_rollout(started)["checks"] if c["outcome"] != "running"]
    )
    assert run["outcome"] == outcome
    assert cause in run["message"]


def test_a_hotfix_gets_past_an_unreachable_monitor_on_record(fleet, c2):
    app = checked(fleet, error_rate(fleet, f"http://127.0.0.1:{free_ports(1)[0]}"))
    stuck = app.start()
    fleet.await_rollout(stuck, "cannot reach prometheus-", state="waiting")
    fleet.cli("deploy", app.name, "2", "--skip-checks", code=2)
    fleet.cli("deploy", app.name, "2", "--skip-checks", "--reason", "INC-7")
    assert (fleet.wait(stuck)["state"], image(app, c2)) == ("superseded", "web:2")
    [event] = app.events("rollout.checks_skipped")
    assert (event["actor"], event["data"]["reason"]) == ("admin", "INC-7")


def test_an_http_check_judges_the_answer_and_follows_no_redirect(fleet, site, c1, c2):
    http = {
        "connection": fleet.connection("http", f"{site.url}/api", token="s3cret"),
        "path": "/verdict",
        "query": {"for": "${{ wave.clusters.join(',') }} & ${{ version.name }}"},
        "condition": "body.errors < 5",
    }
    app = checked(fleet, {"http": http})
    site.pages["/api/verdict"] = 302, "<html>", ("Location", "/elsewhere")
    started = app.start()
    fleet.await_rollout(
        started, 'answered 302; `body.errors < 5`: no key "errors"', state="waiting"
    )
    site.pages["/api/verdict"] = 200, '{"errors": 7}'
    assert "`body.errors < 5` is false" in fleet.wait(started)["message"]
    assert_stopped_at_wave_one(app, c1, c2)
    assert {(r.path, r.headers["Authorization"]) for r in site.requests} == {
        ("/api/verdict?for=c1+%26+2", "Bearer s3cret")
    }
    site.pages["/api/verdict"] = 200, '{"errors": 0}'
    assert fleet.json("rollout", "retry", started["id"])["state"] == "succeeded"


def test_a_job_runs_in_each_cluster_of_the_wave(fleet, c1, c2):
    app = checked(fleet, {"job": {"image": "smoke:${{ version.name }}"}}, waves=[])
    app.do()
    for cluster in (c1, c2):
        [job] = cluster.get(app.path("jobs"))["items"]
        assert (image_of(job), job["status"]["succeeded"]) == ("smoke:2", 1)


def test_a_job_that_fails_rolls_back(fleet, c1, c2):
    app = checked(fleet, {"job": {"image": "crash"}})
    message = fleet.wait(app.start())["message"]
    assert "the check watch failed: c1: Job " in message
    assert "exit code 1" in message
    assert_stopped_at_wave_one(app, c1, c2)
    assert not app.names(c2, "jobs")


def test_a_job_that_cannot_start_proves_nothing(fleet):
    started = checked(fleet, {"job": {"image": "missing"}}).start()
    fleet.await_rollout(started, "ImagePullBackOff", state="waiting")
    assert fleet.json("rollout", "abort", started["id"], "--rollback")["state"] == "rolled_back"


def test_a_template_that_fails_for_a_later_wave_stops_before_the_first(fleet, c1):
    app = fleet.service(groups={"main": {"clusters": "*", "rollout": {"waves": EU_FIRST}}})
    text = '{{ if eq .Values.region "us" }}{{ fail "not here" }}{{ end }}'
    app.publish(config_map(), text, chart={}, values={"region": "${{ cluster.labels.region }}"})
    rollout = fleet.wait(app.start())
    assert (rollout["state"], app.status()) == ("halted", None)
    assert rollout["message"].startswith("the check dry run failed: c2: ")


PLUGIN = """
from pathlib import Path
from tradewind.checks.base import CheckType, Result

class Flag(CheckType):
    path: str

    async def run(self, context):
        return Result(Path(self.path).read_text(), f"on {context.clusters}")
"""


@pytest.mark.slow
def test_a_plug_in_is_found_by_its_entry_point(own, spare, tmp_path, monkeypatch):
    files = {
        "flag.py": PLUGIN,
        "flag-1.dist-info/METADATA": "Name: flag\nVersion: 1\n",
        "flag-1.dist-info/entry_points.txt": "[tradewind.checks]\nflag = flag:Flag\n",
    }
    check = {"name": "mine", "flag": {"path": str(tmp_path / "verdict")}, "interval": "1s"}
    app = own.service(groups={"g": {"clusters": "*", "rollout": {"checks": [check]}}})
    folder = app.write(config_map())
    assert (
        "no installed type of check" in own.cli("publish", folder, "--version", "1", code=1).stderr
    )
    monkeypatch.setenv("PYTHONPATH", str(write_files(tmp_path, files)))
    own.sandbox.restart("server")
    own.sandbox.await_server()
    own.join("solo", spare)
    own.cli("publish", folder, "--version", "1")
    (tmp_path / "verdict").write_text("maybe")
    started = app.start(version="1")
    own.await_rollout(started, "unknown outcome 'maybe'", state="waiting")
    (tmp_path / "verdict").write_text("passed")
    assert own.wait(started)["checks"][0]["message"] == "on ['solo']"


@pytest.mark.slow
def test_killing_the_server_during_a_bake_neither_skips_nor_restarts_it(own, spare, site):
    own.join("solo", spare)
    check = {
        "name": "up",
        "interval": "1s",
        "http": {"connection": own.connection("http", site.url)},
    }
    app = own.service(
        groups={"g": {"clusters": "*", "rollout": {"bake": "12s", "checks": [check]}}}
    )
    app.publish(config_map())
    started = app.start()
    until = own.await_rollout(started, "baking")["bake_until"]
    stays(lambda: own.api.get("rollouts", started["id"])["state"] == "running", 2)
    own.sandbox.restart("server")
    own.sandbox.await_server()
    assert own.api.get("rollouts", started["id"])["bake_until"] == until
    asked, ends = len(site.requests), datetime.fromisoformat(until).timestamp()
    rollout = own.wait(started)
    assert (rollout["state"], time.time() >= ends) == ("succeeded", True)
    assert len(site.requests) > asked
    assert datetime.fromisoformat(rollout["checks"][-1]["started_at"]).timestamp() >= ends - 0.001


@pytest.mark.slow
def test_a_cluster_that_hangs_with_its_connection_open_does_not_pass_its_bake(own, spare):
    own.join("solo", spare)
    app = own.service(groups={"g": {"clusters": "*", "rollout": {"bake": "3s"}}})
    app.publish(config_map())
    started, agent = app.start(), own.sandbox.processes.running["agent-solo"]
    own.await_rollout(started, "baking")
    agent.send_signal(signal.SIGSTOP)
    own.await_rollout(started, "waiting for 1 to be healthy again")
    agent.send_signal(signal.SIGCONT)
    assert own.wait(started)["state"] == "succeeded"
