"""Stacks through the command, on a real server."""

import json
import os
import subprocess

import pytest
from toy_driver import World

from tests.support.fleet import Fleet, eventually, run_cli, write_files
from tests.support.toys import lend_to_servers, ref, template, toy
from tradewind.sandbox.fleet import TRADEWIND, Sandbox
from tradewind.stacks.machines.address import Address


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="module")
def server(world):
    with pytest.MonkeyPatch.context() as patches, Sandbox() as sandbox:
        lend_to_servers(patches, world.folder)
        sandbox.start_server()
        yield Fleet(sandbox)
        assert "Traceback" not in Fleet(sandbox).all_logs()


@pytest.fixture
def save(tmp_path):
    def save(data):
        (tmp_path / "t.json").write_text(json.dumps(data))
        return tmp_path / "t.json"

    return save


def ending(server, started):
    def probe():
        found = server.api.get("stack-operations", started["id"])
        return found["ended_at"] and found

    return eventually(probe)


def test_a_stack_from_plan_to_destroy(server, world, save, tmp_path):
    parameters = {"Key": {"Type": "String", "NoEcho": True}, "Zone": {"Type": "String"}}
    file = save(
        template(
            {"Key": ref("Key")}, parameters, A=toy(Zone=ref("Zone")), B=toy("A", Pw=ref("Key"))
        )
    )
    assert server.json("stack", "validate", file)["resources"][1] == {
        "name": "B",
        "type": "Toy::Thing",
        "depends_on": ["A"],
    }
    (tmp_path / "p.yaml").write_text("Key: hunter22\nZone: 012")
    planned = server.json("stack", "plan", "life", file, "--params", tmp_path / "p.yaml")
    refused = server.cli("stack", "apply", "life", "--plan", planned["id"], code=1).stderr
    assert "+ create A (Toy::Thing)" in refused and "--yes" in refused and not world.things()
    made = server.json("stack", "apply", "life", "--plan", planned["id"], "--yes")
    assert (made["state"], made["outputs"]) == ("succeeded", {"Key": "(hidden)"})
    assert world.by_resource()["A"] == {"Zone": "012"}
    assert "Key: hunter22" in server.cli("stack", "show", "life", "--reveal").stdout
    assert (
        "a change of Zone needs a new one"
        in server.cli("stack", "plan", "life", "--param", "Zone=b").stdout
    )
    assert server.json("stack", "drift", "life")["drifted"] is False
    assert server.json("stack", "destroy", "life", "--yes")["state"] == "succeeded"
    assert "life" not in [one["name"] for one in server.json("stack", "list")]
    assert not world.things() and b"hunter22" not in server.stored()


def test_an_apply_queues_behind_one_that_is_then_cancelled(server, save):
    def start(thing):
        files = {"main": "t", "files": {"t": json.dumps(template(Q=thing))}}
        return server.api.post("stacks", "queue", "operations", kind="apply", template=files)

    first, second = start(toy(Fail="hang")), start(toy(Fail="create"))
    eventually(
        lambda: "for ever" in str(server.api.get("stack-operations", first["id"], "progress"))
    )
    assert server.api.get("stack-operations", second["id"])["state"] == "queued"
    server.api.post("stack-operations", first["id"], "cancel")
    assert ending(server, first)["message"] == "cancelled by admin"
    assert ending(server, second)["message"].startswith("Q: cannot create")
    assert "no operation" in server.cli("stack", "cancel", "queue", code=1).stderr


def test_a_wait_condition_hears_its_handle(server, world, save):
    wait = {
        "Type": "AWS::CloudFormation::WaitCondition",
        "Properties": {"Handle": ref("H"), "Count": 2, "Timeout": "60"},
    }
    handle = {"Type": "AWS::CloudFormation::WaitConditionHandle"}
    file = save(
        template({"Data": {"Fn::GetAtt": "W.Data"}}, H=handle, Vm=toy(Url=ref("H")), W=wait)
    )
    started = server.json("stack", "apply", "waits", file, "--yes", "--no-wait")
    url = eventually(lambda: world.by_resource().get("Vm"))["Url"]
    assert (
        "not the signal address"
        in run_cli("stack", "signal", url.replace("/H?", "/W?"), code=1).stderr
    )
    run_cli("stack", "signal", url, "--id", "one", "--data", "1")
    eventually(lambda: "has 1 of 2 signals" in str(server.api.get("stacks", "waits")))
    body = json.dumps({"Status": "SUCCESS", "UniqueId": "two", "Data": "2", "Reason": "done"})
    subprocess.run(
        ["curl", "-fsX", "PUT", "-H", "Content-Type:", "--data-binary", body, url], check=True
    )
    assert json.loads(ending(server, started)["outputs"]["Data"]) == {"one": "1", "two": "2"}
    assert url.partition("=")[2].encode() not in server.stored()


def test_a_signal_that_comes_before_its_wait_counts(server, world, save):
    wait = {"Type": "Tradewind::WaitCondition", "DependsOn": "Gate"}
    gate = toy(
        attributes={"CreationPolicy": {"ResourceSignal": {}}},
        Urls=[ref(f"Tradewind::SignalUrl::{n}") for n in ("W", "Gate")],
    )
    started = server.json(
        "stack", "apply", "early", save(template(Gate=gate, W=wait)), "--yes", "--no-wait"
    )
    for url in eventually(lambda: world.by_resource().get("Gate"))["Urls"]:
        Address(url).signal(is_success=True, sender="vm")
    assert ending(server, started)["state"] == "succeeded"


def machine(config, name):
    more = {
        "Metadata": {"AWS::CloudFormation::Init": {"config": config}},
        "CreationPolicy": {"ResourceSignal": {"Timeout": "PT1M"}},
    }
    return template(**{name: toy(Url=ref(f"Tradewind::SignalUrl::{name}"), attributes=more)})


def test_init_sets_a_machine_up_signals_and_keeps_watching(server, world, save, tmp_path):
    """The package manager and systemctl are scripts that note their calls."""
    noting = f'#!/bin/sh\necho "$(basename $0) $*" >> {(calls := tmp_path / "calls")}\n'
    for name in ("yum", "rpm", "systemctl"):
        (write_files(tmp_path / "bin", {name: noting}) / name).chmod(0o755)
    conf = tmp_path / "etc/web.conf"

    def config(text):
        return {
            "packages": {"yum": {"web": ["1.10"]}},
            "files": {str(conf): {"content": text, "mode": "000600"}},
            "commands": {
                "b": {"command": f"echo b >> {calls}", "test": "false"},
                "a": {"command": f"cat {conf} >> {calls}"},
            },
            "services": {
                "systemd": {"web": {"enabled": "true", "ensureRunning": True, "files": [str(conf)]}}
            },
        }

    started = server.json(
        "stack", "apply", "vm", save(machine(config("one\n"), "Web")), "--yes", "--no-wait"
    )
    url = eventually(lambda: world.by_resource().get("Web"))["Url"]
    env = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "TRADEWIND_SIGNAL_URL": url}
    with subprocess.Popen(
        [*TRADEWIND, "stack", "init", "--signal", "--watch", "--interval", "0.1"], env=env
    ) as watcher:
        try:
            assert ending(server, started)["state"] == "succeeded"
            assert [
                line for line in calls.read_text().splitlines() if not line.startswith("rpm")
            ] == [
                "yum install -y web-1.10",
                "one",
                "systemctl enable web",
                "systemctl daemon-reload",
                "systemctl restart web",
            ]
            assert conf.stat().st_mode & 0o777 == 0o600
            server.cli("stack", "apply", "vm", save(machine(config("two\n"), "Web")), "--yes")
            eventually(lambda: calls.read_text().count("restart") == 2)
            assert conf.read_text() == "two\n"
        finally:
            watcher.kill()


def test_a_machine_that_fails_rolls_its_stack_back(server, world, save):
    file = save(machine({"commands": {"boom": {"command": "exit 3"}}}, "Bad"))
    started = server.json("stack", "apply", "bad", file, "--yes", "--no-wait")
    run_cli(
        "stack",
        "init",
        eventually(lambda: world.by_resource().get("Bad"))["Url"],
        "--signal",
        code=1,
    )
    ended = ending(server, started)
    assert (
        ended["state"] == "rolled_back"
        and "command boom failed with the exit code 3" in ended["message"]
    )


def test_a_pipeline_applies_and_destroys_a_stack(server, world):
    source = """
@start("preview")
def make(run, event):
    run.stack("make", "preview", {"Zone": event["zone"]}, template=run.config["template"])

@after("make")
def drop(run, make):
    run.state["zone"] = make.result["outputs"]["Zone"]
    run.stack("drop", "preview", destroy=True)
"""
    wanted = template(
        {"Zone": {"Fn::GetAtt": "P.Properties.Zone"}},
        {"Zone": {"Type": "String"}},
        P=toy(Zone=ref("Zone")),
    )
    server.api.post("pipelines", name="preview", source=source, config={"template": wanted})
    server.api.post("channels", "preview", data={"zone": "eu"})
    [run] = eventually(lambda: [one for one in server.api.get("runs") if one["ended_at"]])
    assert run["state"] == "succeeded", run["message"]
    assert server.api.get("runs", run["id"])["memory"] == {"zone": "eu"}
    assert "P" not in world.by_resource()
