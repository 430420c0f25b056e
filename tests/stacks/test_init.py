import os
import shutil
from pathlib import Path

import pytest

from tests.support.fleet import write_files
from tradewind.errors import Invalid
from tradewind.stacks.machines import applying, configs


def init(parts, *sets):
    for config in configs.chosen({"AWS::CloudFormation::Init": parts}, list(sets)):
        applying.Run(config, print).apply()


def test_config_sets_run_in_order(tmp_path):
    parts = {n: {"commands": {"c": {"command": f"printf {n} >> {tmp_path}/out"}}} for n in "ab"}
    parts["configSets"] = {
        "one": ["b"],
        "both": [{"ConfigSet": "one"}, "a"],
        "loop": [{"ConfigSet": "loop"}],
    }
    init(parts, "both", "one")
    assert (tmp_path / "out").read_text() == "bab"
    with pytest.raises(Invalid, match="without end"):
        init(parts, "loop")


def test_nothing_is_applied_if_any_of_it_is_wrong(tmp_path):
    good, bad = (
        {"files": {f"{tmp_path}/a": {"content": "a"}}},
        {"files": {"/b": {"content": "", "context": {}}}},
    )
    with pytest.raises(Invalid, match=r"bad.files./b.context: unknown field"):
        init({"configSets": {"default": ["good", "bad"]}, "good": good, "bad": bad})
    assert not (tmp_path / "a").exists()


def test_files_links_and_archives(tmp_path, site):
    archive = shutil.make_archive(
        tmp_path / "app", "gztar", write_files(tmp_path / "in", {"bin/run": "x"})
    )
    site.pages["/app.tgz"] = (200, Path(archive).read_bytes())
    (old := tmp_path / "old").touch(0o640)
    files = {
        str(old): {"content": {"a": 1}},
        f"{tmp_path}/raw": {"content": "aGk=", "encoding": "base64", "mode": 755},
        f"{tmp_path}/link": {"content": "raw", "mode": "120644"},
    }
    init({"config": {"files": files, "sources": {f"{tmp_path}/app": f"{site.url}/app.tgz"}}})
    assert (old.read_text(), old.stat().st_mode & 0o777) == ('{\n  "a": 1\n}', 0o640)
    assert (tmp_path / "link").is_symlink() and (tmp_path / "link").read_text() == "hi"
    assert os.access(tmp_path / "raw", os.X_OK) and (tmp_path / "app/bin/run").read_text() == "x"


def test_accounts_are_made_by_the_system_s_commands(tmp_path, monkeypatch):
    noting = f'#!/bin/sh\necho "${{0##*/}} $*" >> {tmp_path}/calls\n'
    for name in ("groupadd", "useradd"):
        (write_files(tmp_path, {name: noting}) / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    init({"config": {"users": {"tw-web": {"groups": ["tw"]}}, "groups": {"tw": {"gid": "45"}}}})
    assert (tmp_path / "calls").read_text().splitlines() == [
        "groupadd -f -r -g 45 tw",
        "useradd -r -s /sbin/nologin -G tw tw-web",
    ]
