import json
import shutil

import pytest

from tests.support.fleet import run_cli, write_files
from tests.support.objects import config_map


@pytest.mark.slow
def test_teams_own_keys_and_a_stale_copy_is_refused(bare, fleet, tmp_path):
    bare.api.post("clusters", name="hub", labels={"region": "eu", "k8s.io/type": "hub"})
    bare.grant("pay", config=["billing*"])
    bare.grant("ads", config=["ads"])
    pay, ads, ours, theirs = (
        bare.acting_as("ann", "pay"),
        bare.acting_as("bob", "ads"),
        tmp_path / "a",
        tmp_path / "b",
    )
    deep = "region=eu/k8s.io%2Ftype=hub/values.yaml"
    write_files(
        ours,
        {
            "values.yaml": "# shared\nconfig: {billing: {size: 1, zone: a}}",
            deep: "config: {billing: {size: 2}}",
            "README.md": "hi",
        },
    )
    assert pay.json("config", "push", ours)["revision"] == 1
    assert not pay.json("config", "push", ours)["stored"]
    assert [list(row.values())[:3] for row in ads.json("config", "show", "--cluster", "hub")] == [
        ["config.billing.size", 2, deep],
        ["config.billing.zone", "a", "values.yaml"],
    ]

    shutil.copytree(ours, theirs)
    write_files(ours, {deep: "config: {billing: {size: 3}}"})
    assert '{"size": 2} -> {"size": 3}' in pay.cli("config", "push", ours).stdout
    write_files(theirs, {"region=us/values.yaml": "config: {ads: on}"})
    assert "stale" in ads.cli("config", "push", theirs, code=1).stderr
    assert "only team:pay" in ads.cli("config", "push", theirs, "--force", code=1).stderr
    assert ads.json("config", "pull", theirs)["changed"] == [deep]
    assert ads.json("config", "push", theirs, "--dry-run")["revision"] == 2
    assert ads.json("config", "push", theirs)["revision"] == 3

    write_files(theirs, {"values.yaml": "config: {ads: 1}"})
    assert "may change config.billing" in ads.cli("config", "push", theirs, code=1).stderr
    write_files(ours, {"region=us/values.yaml": "config: {billing: 1}"})
    assert "changed both here and" in pay.cli("config", "pull", ours, code=1).stderr
    assert "does not come from this server" in fleet.cli("config", "pull", ours, code=1).stderr
    pay.cli("config", "pull", tmp_path / "new")
    assert (tmp_path / "new/values.yaml").read_text().startswith("# shared")
    assert [row["pushed_by"] for row in pay.json("config", "history")] == ["bob", "ann", "ann"]


def test_render_needs_no_server_for_config(fleet, tmp_path):
    app = fleet.service()
    app.write(config_map(host="${{ config.db.host }}", password="${{ secrets.db }}"))
    [item] = json.loads(run_cli("render", app.folder, "-o", "json").stdout)
    assert item["data"]["host"] == "example" and item["data"]["password"].startswith("sealed")
    app.write(config_map(host="${{ config.db.host }}"))
    write_files(tmp_path, {"region=eu/values.yaml": "config: {db: {host: eu.db}}"})
    assert (
        "eu.db"
        in run_cli("render", app.folder, "--config", tmp_path, "--label", "region=eu").stdout
    )


def test_pushing_again_deploys_what_is_left_and_undoes_no_rollback(own, spare, tmp_path):
    own.join("solo", spare, region="eu")
    app, tree = own.service(), tmp_path / "tree"

    def push(*options, level=None):
        write_files(tree, {"values.yaml": f"config: {{level: {level}}}"} if level else {})
        return own.json("config", "push", tree, *options)["affected"]

    def level():
        return spare.get(app.path("configmaps", "settings"))["data"]["level"]

    push(level="info")
    app.ship(config_map(level="${{ config.level }}"))
    assert (push(level="warn")[0]["clusters"], level()) == (["solo"], "info")
    assert "changes no config" in own.cli("restart", app.name).stderr
    assert (push("--deploy")[0]["state"], level()) == ("succeeded", "warn")
    app.do("rollback")
    assert (push("--deploy"), level()) == ([], "info")
    app.start("pin")
    assert push("--deploy", level="debug")[0]["left_out"] == {"solo": "it is pinned"}
    write_files(tree, {"regoin=eu/values.yaml": "config: {a: 1}"})
    assert "No cluster has the label regoin=eu" in own.cli("config", "push", tree).stderr
