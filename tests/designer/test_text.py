"""The designer's reading and editing of a template's text."""

import subprocess

from tests.designer.node import TESTS, command, data_of, designer


def test_the_unit_tests_pass():
    files = sorted(TESTS.glob("*.test.ts"))
    run = subprocess.run(
        command("--test", "--test-isolation=none", *files), capture_output=True, text=True
    )
    assert files and run.returncode == 0, run.stdout + run.stderr


def test_the_server_reads_what_random_edits_were_meant_to_give():
    with designer() as ask:
        made = ask("random", 1, 200)
    assert len(made) == 200
    for edit in made:
        before, after = edit["before"], edit["after"]
        assert data_of(after) == edit["wanted"], edit
        assert after.startswith("\ufeff") == before.startswith("\ufeff")
        assert ("# top" in after) == ("# top" in before)
        if "\n" in before and before.count("\n") == before.count("\r\n"):
            assert after.count("\n") == after.count("\r\n"), edit
