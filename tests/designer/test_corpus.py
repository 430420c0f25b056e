"""The designer's edits of AWS's sample templates, judged by the server's reader and validator."""

import copy
import random
from collections import Counter
from functools import reduce
from itertools import takewhile
from operator import getitem
from pathlib import Path

import pytest
import yaml

from tests.designer.node import Refused, data_of, designer, type_named
from tests.stacks.test_corpus import SAMPLES
from tradewind.documents.loader import read_text
from tradewind.errors import Invalid
from tradewind.stacks.drivers.registry import schema_of
from tradewind.stacks.templates import compiling, validation
from tradewind.stacks.templates.files import Files
from tradewind.stacks.templates.nodes import Report

pytestmark = [pytest.mark.corpus, pytest.mark.timeout(1800)]
# Of each kind, in each template.
TRIES = 3
VALUES = ["plain", "no", "012", "a: b # c", "two\nlines\n", 7, True, {"Ref": "AWS::Region"}, ["a"]]
NEW_NAME = "Renamed9"
REFUSALS = ("a cycle", "already depends", "A loop makes", "the anchor")
REFUSALS += ("a longer value", "several places", "part of a policy")


def differences(old, new, path=()):
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, (*path, index))
    elif old != new:
        yield path


def paths_in(value, path):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from paths_in(value[key], (*path, key))


class Sample:
    """A template, open in the designer. Each method makes one edit and checks it."""

    def __init__(self, path, ask):
        self.file, self.ask, self.text = str(path), ask, path.read_bytes().decode()
        self.data, self.tree = data_of(self.text), yaml.compose(self.text, yaml.CSafeLoader)
        outline = ask("open", self.text, self.file)
        assert outline["data"] == self.data, path
        self.resources = {one["name"]: one for one in outline["resources"]}
        self.lines = outline["lines"]
        self.pairs = {(line["from"], line["to"]) for line in self.lines}

    def graph(self, text):
        """The server's resources and edges."""
        files = Files(lambda name: text if name == self.file else read_text(Path(name)))
        template = validation.inspect(files, self.file, {}, schema_of, report := Report())
        self.faults = list(report.errors)
        needs = compiling.dependencies(template)
        return list(needs), {(name, other) for name in needs for other in needs[name]}

    def check_outline(self):
        names, self.edges = self.graph(self.text)
        box = dict(zip(names, self.ask("find", names), strict=True))
        assert set(box.values()) == self.resources.keys(), self.file
        assert {(box[a], box[b]) for a, b in self.edges if box[a] != box[b]} == self.pairs, (
            self.file
        )
        self.is_literal = names == list(self.resources)

    def lines_of(self, path):
        """By libyaml, the lines of an entry. There are none if it is not there."""
        node = start = self.tree
        for step in path:
            if isinstance(node, yaml.MappingNode):
                own = [pair for pair in node.value if pair[0].value == step]
                if not own and node.tag.startswith("tag:"):
                    return set()
                start, node = own[0] if own else (start, node)
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
                start = node = node.value[step]
        while isinstance(node, yaml.CollectionNode) and not node.flow_style:
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        end = node.end_mark
        return set(range(start.start_mark.line, end.line + bool(end.column)))

    def comment_above(self, path):
        above = self.text.splitlines()[: min(self.lines_of(path))]
        comments = [*takewhile(lambda line: line.lstrip().startswith("#"), reversed(above))]
        return range(len(above) - len(comments), len(above))

    def check_lines(self, text, paths, also=()):
        """Lines outside these entries stay, but for blank ones and a comma or a dash."""
        old, new = (
            [line.rstrip(",").replace("- ", "  ", 1) for line in one.splitlines()]
            for one in (self.text, text)
        )
        concerned = set(also).union(*map(self.lines_of, paths))
        remaining = iter(new)
        for number, line in enumerate(old):
            assert number in concerned or not line.strip() or line in remaining, (number, line)
        assert ("\r" in text) == ("\r" in self.text)

    def add(self, type_name):
        added = self.ask("addResource", kind := type_named(type_name))
        data = data_of(added["text"])
        resource = data["Resources"].pop(added["name"])
        fields = kind["properties"].get("fields", {})
        assert data == self.data and resource["Type"] == type_name
        assert all("required" in fields[key] for key in resource.get("Properties", ()))
        self.check_lines(added["text"], [] if data["Resources"] else [["Resources"]])

    def remove(self, name):
        text, expected = self.ask("removeResource", name), copy.deepcopy(self.data)
        for one in self.resources.values():
            resource = reduce(getitem, one["path"], expected)
            needs = resource.get("DependsOn", [])
            if needs in (name, [name]):
                del resource["DependsOn"]
            elif isinstance(needs, list) and name in needs:
                needs.remove(name)
        path = self.resources[name]["path"]
        while len(path) > 2 and len(reduce(getitem, path[:-1], expected)) == 1:
            path = path[:-2]
        del reduce(getitem, path[:-1], expected)[path[-1]]
        assert data_of(text) == expected
        paths = [*differences(self.data, expected)] if expected["Resources"] else [["Resources"]]
        self.check_lines(text, paths, self.comment_above(path))

    def rename(self, name):
        text = self.ask("renameResource", name, NEW_NAME + name)
        assert text.replace(NEW_NAME, "") == self.text
        names, edges = self.graph(text)
        assert not self.faults and any(one.startswith(NEW_NAME) for one in names)
        assert {tuple(one.removeprefix(NEW_NAME) for one in edge) for edge in edges} == self.edges
        data = data_of(text)
        for path in paths_in(data, ()):
            if isinstance(value := reduce(getitem, path, data), str) and NEW_NAME in value:
                assert {"Ref", "Fn::GetAtt", "Fn::Sub", "DependsOn"} & {*path[-2:]}

    def connect(self, pair):
        kinds = [self.resources[name]["type"] for name in pair]
        for joint in self.ask("joints", *pair, {name: type_named(name) for name in kinds}):
            paths = [*differences(self.data, data_of(joint["text"]))]
            assert len(paths) == 1 or "in place of" in joint["label"]
            _, edges = self.graph(joint["text"])
            assert pair in edges or not self.is_literal
            assert not [one for one in self.faults if "cycle" in one or "attribute" in one]
            assert "in place of" in joint["label"] or edges >= self.edges
            self.check_lines(joint["text"], [path[:-1] for path in paths] if paths[1:] else paths)

    def disconnect(self, line):
        text, pair = self.ask("disconnect", line), (line["from"], line["to"])
        paths, own = [*differences(self.data, data_of(text))], self.resources[pair[0]]["path"]
        assert paths and all(list(path[: len(own)]) == own for path in paths)
        left = {(one["from"], one["to"]) for one in self.lines if one != line}
        assert not self.is_literal or self.graph(text)[1] == left
        self.check_lines(text, paths)

    def set(self, change):
        path, value = change
        text, expected = self.ask("setValue", path, value), copy.deepcopy(self.data)
        reduce(getitem, path[:-1], expected)[path[-1]] = value
        assert data_of(text) == expected
        self.check_lines(text, [path])

    def edits(self, chance):
        names = list(self.resources)
        places = [
            path
            for one in self.resources.values()
            for path in paths_in(reduce(getitem, one["path"], self.data), one["path"])
        ]
        places += [(*path, "Added") for path in places if path[-1] == "Properties"]
        choices = {
            self.add: ["AWS::EC2::Subnet", "AWS::SQS::Queue", "Kubernetes::Object"],
            self.remove: names,
            self.rename: names,
            self.connect: [(a, b) for a in names for b in names if a != b],
            self.disconnect: self.lines,
            self.set: [(path, chance.choice(VALUES)) for path in places],
        }
        for edit, some in choices.items():
            yield from ((edit, one) for one in chance.sample(some, min(len(some), TRIES)))


def valid(folder):
    for path in sorted(folder.rglob("*")):
        if path.suffix in (".json", ".template", ".yaml", ".yml"):
            try:
                validation.validate(Files.on_disk(), str(path), {}, schema_of)
            except Invalid:
                continue
            yield path


def test_aws_samples_have_the_servers_graph_and_each_edit_does_just_what_it_says(capsys):
    counts, faults = Counter(), []
    with designer() as ask:
        for path in valid(SAMPLES):
            sample = Sample(path, ask)
            sample.check_outline()
            counts.update(templates=1, resources=len(sample.resources), edges=len(sample.pairs))
            for edit, given in sample.edits(random.Random(path.name)):
                try:
                    edit(given)
                    counts[edit.__name__] += 1
                except Refused as refusal:
                    reason = next((one for one in REFUSALS if one in str(refusal)), None)
                    counts[f"{edit.__name__} refused ({reason})"] += 1
                    faults += [f"{path}: {edit.__name__} {given}: {refusal}"] * (not reason)
                except AssertionError as error:
                    faults.append(f"{path}: {edit.__name__} {given}: {error!r}"[:700])
    with capsys.disabled():
        print("\n" + ", ".join(f"{count:,} {what}" for what, count in counts.items()))

    assert counts["templates"] and faults == []
