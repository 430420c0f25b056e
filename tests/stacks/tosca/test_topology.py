import pytest

from tradewind.errors import Invalid
from tradewind.stacks.templates.files import Bundle, Files
from tradewind.stacks.templates.sources import gather
from tradewind.stacks.templates.validation import validate


def nodes(*lines):
    return "topology_template:\n  node_templates:\n" + "".join(f"    {one}\n" for one in lines)


def test_normative_nodes_are_valid_but_cannot_be_applied(tosca):
    text = nodes(
        "server: {type: 'tosca:Compute'}",
        "dbms: {type: DBMS}",
        "db: {type: tosca.nodes.Database, properties: {name: shop}, requirements: [host: dbms]}",
        "web: {type: WebServer, requirements: [host: Compute]}",
        "site: {type: WebApplication, properties: {context_root: {get_attribute: [db, name]}}}",
    )
    assert tosca.needs(text) == {
        "server": [],
        "dbms": ["server"],
        "db": ["dbms"],
        "web": ["server"],
        "site": ["db", "web"],
    }
    found = tosca.validate(text)
    assert found["resources"][0]["type"] == "Tosca::tosca.nodes.Compute"
    assert len(found["warnings"]) == 5
    with pytest.raises(Invalid, match=r"main.yaml:4: .*no driver makes a tosca.nodes.Compute"):
        tosca.bind(text)


def test_a_requirement_without_a_node_is_met_only_if_one_fits(tosca):
    small, large = (
        f"{name}: {{type: Compute, capabilities: {{host: {{properties: {{mem_size: {size}}}}}}}}}"
        for name, size in [("small", "512 MB"), ("large", "4 GB")]
    )
    wanted = "{capabilities: [host: {properties: [mem_size: {greater_than: 1 GB}]}]}"
    text = nodes(
        small,
        large,
        "any: {type: DBMS}",
        f"picky: {{type: DBMS, requirements: [host: {{node_filter: {wanted}}}]}}",
    )
    assert tosca.needs(text) == {"small": [], "large": [], "any": [], "picky": ["large"]}
    assert "several nodes meet this, so name one: small, large" in str(tosca.validate(text))
    assert "no node meets this" in str(tosca.validate(nodes("a: {type: DBMS}")))


def test_all_faults_are_reported_at_once_with_their_lines(tosca):
    text = nodes(
        "a: {type: Comput}",
        "b: {type: Compute, propertys: {}}",
        "c: {type: Database, requirements: [host: b]}",
        "d: {type: DBMS, properties: {prot: 1}, requirements: [host: b]}",
        "e: {type: DBMS, requirements: [host: b, host: b]}",
        "f: {type: DBMS, requirements: [host: b, dependancy: b]}",
        "g: {type: Root, requirements: [dependency: nobody]}",
        "h: {type: Root, requirements: [dependency: {node: b, relationship: AttachesTo}]}",
        "i: {type: Root, requirements: [dependency: j]}",
        "j: {type: Root, requirements: [dependency: i]}",
        "k: {copy: k, type: Root}",
    )
    found = [(int(fault.split(":")[1]), fault.split(": ", 2)[2]) for fault in tosca.faults(text)]
    assert found == [
        (4, "there is no node type Comput; did you mean 'Compute'?"),
        (5, "unknown field; did you mean 'properties'?"),
        (6, "b is not a tosca.nodes.DBMS"),
        (6, "a value is required"),
        (7, "tosca.nodes.DBMS has no property prot; did you mean 'port'?"),
        (8, "tosca.nodes.DBMS takes this requirement at most 1 times"),
        (9, "tosca.nodes.DBMS has no requirement dependancy; did you mean 'dependency'?"),
        (10, "there is no node or node type nobody"),
        (11, "tosca.relationships.AttachesTo needs a target with Attachment"),
        (11, "a value is required"),
        (12, "a cycle of dependencies: i -> j -> i"),
        (14, "templates copy each other without end: k"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("node_types: {A: {derived_from: B}, B: {derived_from: A}}", "each other: A -> B -> A"),
        (
            "node_types: {A: {properties: {p: {type: strng, constraints: [length: 1]}}}}",
            "did you mean 'string'",
        ),
        ("node_types: {A: {properties: {p: {default: 1}}}}", "p.type: this field is required"),
        ("data_types: {A: {derived_from: integer, constraints: [pattern: a]}}", "does not apply"),
        ("data_types: {A: {derived_from: string, constraints: [pattern: (]}}", "regular expr"),
        ("imports: [https://example.com/t.yaml]", "addresses are not fetched"),
        ("imports: [{file: t.yaml, repository: r}]", "repositories are not supported"),
        ("imports: ['tradewind:k8s']", "there is no profile tradewind:k8s"),
        ("imports: [main.yaml]", "files import each other: main.yaml -> main.yaml"),
        (nodes("a.b: {type: Root}", "a b: {type: Root}"), "would both be called a_b"),
        (
            "node_types: {A: {capabilities: {feature: {occurrences: [0, 1]}}}}\n"
            + nodes("a: {type: A}", "b: {type: A, requirements: [dependency: a]}", "c: {copy: b}"),
            "a takes at most 1 at its capability feature",
        ),
    ],
)
def test_refusals(tosca, text, cause):
    assert cause in tosca.faults(text)[0]


def test_version_2_is_refused_by_name():
    files = Files.of(Bundle("t", {"t": "tosca_definitions_version: tosca_2_0"}))
    with pytest.raises(Invalid, match=r"t:1: .*TOSCA 2.0 is not supported"):
        validate(files, "t", {}, None)


def test_imports_are_relative_have_prefixes_and_are_sent_along(tosca, tmp_path, monkeypatch):
    text = "imports: [{file: lib/a.yaml, namespace_prefix: a}, old: lib/b.yaml]\n"
    files = {
        "lib/a.yaml": "imports: [b.yaml]\nnode_types: {A: {derived_from: B}}",
        "lib/b.yaml": "node_types: {B: {properties: {p: {type: integer, default: 1}}}}",
    }
    good = text + nodes("x: {type: 'a:A', properties: {p: 2}}", "y: {type: B}")
    assert tosca.needs(good, files) == {"x": [], "y": []}
    assert "there is no node type A" in tosca.faults(text + nodes("x: {type: A}"), files)[0]
    assert "both define B" in tosca.faults(text + "node_types: {B: {}}", files)[0]
    [fault] = tosca.faults(good, files | {"lib/b.yaml": files["lib/b.yaml"].replace("1", "one")})
    assert fault == "lib/b.yaml:2: node_types.B.properties.p.default: expected an integer"

    monkeypatch.chdir(tmp_path)
    (tmp_path / "lib").mkdir()
    for name, one in (bundle := tosca.bundle(good, files)).files.items():
        (tmp_path / name).write_text(one)
    assert gather("main.yaml") == bundle


def test_what_has_no_effect_is_warned_of(tosca):
    text = """
node_types: {T: {interfaces: {Standard: {operations: {start: {implementation: start.sh}}}}}}
topology_template:
  node_templates:
    my.node:
      type: T
      interfaces: {Standard: {create: create.sh}}
      artifacts: {image: disk.img}
      directives: [select]
  groups: {all: {type: tosca.groups.Root, members: [my.node]}}
  policies: [near: {type: tosca.policies.Placement, targets: [all]}]
  workflows: {deploy: {}}
  substitution_mappings: {node_type: T}
"""
    found = tosca.validate(text)
    assert found["resources"][0]["name"] == "my_node"
    lines = sorted(int(warning.split(":")[1]) for warning in found["warnings"])
    assert lines == [3, *range(6, 15)]
