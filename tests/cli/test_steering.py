import subprocess

from tests.support.fleet import write_files
from tests.support.objects import config_map, deployment, image_of

HELD = {
    "main": {"clusters": "*", "rollout": {"waves": [{"clusters": "region=eu"}, {"approval": True}]}}
}


def test_a_rollout_is_planned_held_approved_and_explained(fleet):
    app = fleet.service(groups=HELD)
    folder = app.write(config_map())
    git = ["git", "-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.test"]
    for command in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "Fix the cart"]):
        subprocess.run([*git, *command], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    fleet.cli("publish", folder, "--version", "1", "--build", "012")
    assert (
        "Wave 2 (the rest): after approval, 1 cluster (c2)"
        in fleet.cli("diff", app.name, "1").stdout
    )

    started = fleet.json("deploy", app.name, "1", "--no-wait")
    fleet.await_rollout(started, "needs approval", state="waiting")
    assert "queued in wave 2 of rollout" in fleet.cli("explain", app.name, "c2").stdout
    assert fleet.json("rollout", "pause", started["id"])["state"] == "paused"
    assert fleet.json("rollout", "approve", started["id"])["state"] == "paused"
    assert fleet.json("rollout", "resume", started["id"], "--wait")["state"] == "succeeded"
    said = fleet.cli("explain", app.name, "c2").stdout
    for fact in (commit, "Fix the cart", "012", "main, which selects *", "Approved:  admin"):
        assert fact in said
    assert "has ended" in fleet.cli("rollout", "skip", started["id"], "c2", code=1).stderr


def test_freezing_and_pinning(fleet):
    app = fleet.service()
    app.ship(config_map())
    app.publish(config_map(key="new"))
    freeze = fleet.json(
        "freeze", "add", app.name, "--service", app.name, "--until", "2h", "--reason", "Sale"
    )
    assert freeze["state"] == "active"
    assert freeze in fleet.json("freeze", "list")
    assert f"the freeze {app.name} until" in fleet.cli("deploy", app.name, "2", code=1).stderr
    fleet.cli("pin", app.name, "--cluster", "c2")
    fleet.cli("deploy", app.name, "2", "--override-freeze", "--reason", "INC-7")
    assert app.events("rollout.freeze_overridden")[0]["data"]["freezes"] == [app.name]
    assert "1 (pinned)" in fleet.cli("status", app.name).stdout
    fleet.cli("freeze", "lift", app.name)
    assert fleet.json("unpin", app.name, "--cluster", "c2")["state"] == "succeeded"
    assert app.status("c2")["running"] == "2"


def test_a_release_that_fails_is_rolled_back_whole(fleet, c1, tmp_path):
    base, top = (fleet.service(groups={"main": {"clusters": "*"}}) for _ in range(2))
    for app, image in [(base, "web:2"), (top, "crash")]:
        app.ship(deployment())
        app.publish(deployment(image=image), version="1.10")
    steps = "".join(
        f"  - deploy: [{{service: {app.name}, version: 1.10, group: main}}]\n"
        for app in (base, top)
    )
    write_files(tmp_path, {"release.yaml": f"kind: Release\nname: both\nsteps:\n{steps}"})
    release = fleet.json("deploy", "-f", tmp_path / "release.yaml", code=1)
    assert release["state"] == "rolled_back"
    assert release["message"].endswith(f"rolled back {top.name}, {base.name}")
    assert {image_of(c1.get(app.path("deployments", "web"))) for app in (base, top)} == {"web:1"}
    assert f"Step 2: {top.name} 1.10" in fleet.cli("rollout", "show", release["id"]).stdout
