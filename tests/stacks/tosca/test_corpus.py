"""OASIS's examples, from the folder in TRADEWIND_CORPUS. See docs/development.md."""

import os
from collections import Counter
from pathlib import Path

import pytest

from tradewind.errors import Invalid
from tradewind.stacks.drivers.registry import schema_of
from tradewind.stacks.templates.files import Files
from tradewind.stacks.templates.validation import validate

pytestmark = [pytest.mark.corpus, pytest.mark.timeout(600)]
CORPUS = Path(os.environ.get("TRADEWIND_CORPUS", "")).resolve()
REPOSITORY = CORPUS / "oasis-open/tosca-community-contributions"
CAUSES = (
    "there is no profile",
    "No such file",
    "a key must be text",
    "takes this requirement at most",
)


def files_in(folder):
    return sorted(path for end in ("yaml", "yml", "tosca") for path in folder.rglob(f"*.{end}"))


def first_fault(path):
    try:
        validate(Files.on_disk(), str(path), {}, schema_of)
    except Invalid as error:
        return str(error).partition("\n")[0]
    return None


def test_each_example_of_1_3_is_valid_or_refused_for_a_known_cause():
    counts = Counter()
    for path in files_in(REPOSITORY / "examples"):
        if "tosca_definitions_version: tosca_simple_yaml_1_3" in path.read_text():
            fault = first_fault(path)
            counts[next((c for c in CAUSES if c in fault), fault) if fault else "valid"] += 1
    print(dict(counts))
    assert counts.keys() <= {"valid", *CAUSES}
    assert counts["valid"] >= 40


def test_no_file_causes_a_crash_and_each_fault_has_its_place():
    faults = [first_fault(path) for path in files_in(REPOSITORY)]
    print(len(faults), "files")
    assert len(faults) > 1000
    assert all(fault.startswith(str(REPOSITORY)) for fault in faults if fault)
