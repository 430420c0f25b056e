"""AWS's sample templates, from the folder in TRADEWIND_CORPUS. See docs/development.md."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from tradewind.errors import Invalid
from tradewind.stacks.drivers.registry import schema_of
from tradewind.stacks.templates.files import Files
from tradewind.stacks.templates.validation import validate

pytestmark = pytest.mark.corpus
CORPUS = Path(os.environ.get("TRADEWIND_CORPUS", "")).resolve()
SAMPLES = CORPUS / "aws-cloudformation/aws-cloudformation-templates"


def templates():
    """Each as cfn-lint reads it, which is the judge of what it uses and of its edges."""
    from cfnlint.decode import decode
    from cfnlint.template import Template

    for path in sorted(SAMPLES.rglob("*")):
        if path.suffix in (".json", ".template", ".yaml", ".yml"):
            document, _ = decode(str(path))
            if isinstance(document, dict) and "Resources" in document:
                yield path, Template(str(path), document, ["us-east-1"])
            else:
                assert not re.search("^Resources:", path.read_text(), re.M), path


def macros_of(template):
    found = [template.template.get("Transform", [])]
    found += [path[-1] for path in template.search_deep_keys("Fn::Transform")]
    listed = (one for some in found for one in (some if isinstance(some, list) else [some]))
    named = {one["Name"] if isinstance(one, dict) else one for one in listed}
    return named - {"AWS::Include", "AWS::LanguageExtensions"}


def edges_of(template):
    from cfnlint.graph import Graph

    assert template.transform() == []
    resources = template.template["Resources"]
    return {(a, b) for a, b, _ in Graph(template).graph.edges(data=True) if a in resources}


def test_each_validates_with_cfn_lints_edges_or_is_refused_by_name(capsys):
    counts, faults = Counter(), []
    for path, template in templates():
        macros, tags = macros_of(template), set(re.findall(r"Rain::\w+", str(template.template)))
        counts["templates"] += 1
        try:
            found = validate(Files.on_disk(), str(path), {}, schema_of)["resources"]
        except Invalid as error:
            counts["refused for macros" if macros else "refused for Rain's tags"] += 1
            if not any(
                re.search(f"{name} is (one|not supported)", str(error)) for name in macros or tags
            ):
                faults.append(str(error))
            continue
        edges = {(one["name"], other) for one in found for other in one["depends_on"]}
        counts.update(valid=1, resources=len(found), edges=len(edges))
        if macros or tags:
            faults.append(f"{path} is accepted, though it uses {macros | tags}")
        elif differing := edges ^ edges_of(template):
            faults.append(f"{path}: {sorted(differing)}")
    with capsys.disabled():
        print("\n" + ", ".join(f"{count:,} {what}" for what, count in counts.items()))
    assert counts["valid"] and faults == []
