import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import typer

from tests.support.fleet import write_files
from tradewind.checks.base import Context
from tradewind.cli.main import app
from tradewind.connections.calls import Response
from tradewind.connections.spec import Connection
from tradewind.delivery import service_file
from tradewind.delivery.freezes import Freeze
from tradewind.delivery.grants import Grant
from tradewind.delivery.release_file import Release
from tradewind.documents.models import ModelFile
from tradewind.inventory.cloud.spec import Account
from tradewind.programs import program
from tradewind.sandbox.processes import free_ports
from tradewind.stacks.drivers.registry import schema_of
from tradewind.stacks.templates.files import Bundle, Files
from tradewind.stacks.templates.validation import validate

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_shell_examples_run(spare, tmp_path):
    pages = sorted(PAGES, key=lambda page: page.name != "tutorial.md")
    script = "".join(block for page in pages for block in blocks(page, "sh"))
    pause = "&\nuntil curl -fs 127.0.0.1:8420/healthz; do kill -0 $!; sleep 0.1; done\n"
    script = script.replace("&\n", pause).replace("8420", str(free_ports(1)[0]))
    path = os.pathsep.join(
        map(str, [Path(sys.executable).parent, program("age").parent, os.environ["PATH"]])
    )
    env = os.environ | {"PATH": path, "KUBECONFIG": str(spare.kubeconfig)}
    with (tmp_path / "out").open("w") as out:
        shell = subprocess.Popen(
            ["bash", "-ec", script],
            cwd=tmp_path,
            env=env,
            stdout=out,
            stderr=out,
            start_new_session=True,
        )
    try:
        code = shell.wait()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    output = (tmp_path / "out").read_text()
    assert code == 0, output
    assert '"Welcome" -> "Version 1.1 in eu"' in output
    assert "(rollback shop 1.0) succeeded" in output


def test_the_files_load(tmp_path):
    kinds = set()
    for text in (block for page in PAGES for block in blocks(page, "yaml")):
        write_files(tmp_path, {"tradewind.yaml": text, "chart/Chart.yaml": "name: c"})
        for document in ModelFile.all(tmp_path / "tradewind.yaml"):
            kinds.add(document.data["kind"])
            if document.data["kind"] == "Service":
                service_file.load(tmp_path)
            else:
                document.parse_kind(Account, Connection, Freeze, Grant, Release)
    assert kinds == {"Service", "Account", "Connection", "Freeze", "Grant", "Release"}


def test_the_templates_are_valid():
    texts = [block for page in PAGES for block in blocks(page, "yml")]
    texts += [path.read_text() for path in (ROOT / "examples/stacks").glob("*.yaml")]
    assert len(texts) > 5
    for text in texts:
        assert validate(Files.of(Bundle("t", {"t": text})), "t", {}, schema_of)["resources"]


async def test_the_plug_in_example_runs():
    async def call(*_):
        return Response(200, {}, b"101")

    [code], found = blocks(ROOT / "docs/checks.md", "python"), {}
    exec(code, found)
    result = await found["Queue"](connection="jobs").run(
        Context(clusters=[], call=call, run_job=None)
    )
    assert result == ("failed", "101 waiting", 101)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_links_named_exist(page):
    root, text = typer.main.get_command(app), page.read_text()
    for line in re.findall(r"`tradewind ([^`]+)`", text):
        command, words = root, line.split()
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options, line
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
