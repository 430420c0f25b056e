import pytest

from tradewind.errors import Invalid

TYPES = """
imports: ["tradewind:resources"]
data_types:
  Small: {derived_from: integer, constraints: [less_than: 10]}
  Tree:
    properties:
      size: {type: Small, default: 1}
      branches: {type: list, entry_schema: Tree, required: false}
"""


def as_input(definition):
    return f"""{TYPES}
topology_template:
  inputs: {{x: {{{definition}}}}}
  outputs: {{x: {{value: {{get_input: x}}}}}}
"""


def as_property(definition, value, inputs="{}"):
    return f"""{TYPES}
node_types:
  T: {{derived_from: tradewind.nodes.Existing, properties: {{x: {{{definition}}}}}}}
topology_template:
  inputs: {inputs}
  node_templates: {{n: {{type: T, properties: {{x: {value}}}}}}}
  outputs: {{x: {{value: {{get_property: [n, x]}}}}}}
"""


def limited(kind, clause):
    return f"type: {kind}, constraints: [{clause}]"


@pytest.mark.parametrize(
    ("definition", "good", "meant", "bad", "cause"),
    [
        ("type: integer", "0x10", 16, "012", "without leading zeros"),
        ("type: integer", "-3", -3, "1.5", "expected an integer"),
        ("type: float", "1.10", 1.1, "one", "expected a number"),
        ("type: boolean", "no", False, "maybe", "true or false"),
        ("type: range", '[1, "UNBOUNDED"]', [1, "UNBOUNDED"], "[3, 2]", "ends before"),
        ("type: PortDef", "80", 80, "70000", "from 1 to 65535"),
        (limited("string", "length: 2"), "no", "no", "yes", "exactly 2"),
        (limited("string", "pattern: '[0-9]+'"), "012", "012", "12a", "must match"),
        (limited("string", "valid_values: [1.10]"), "1.10", "1.10", "1.1", "one of 1.10"),
        (limited("float", "greater_than: 0"), "0.5", 0.5, "0", "more than 0"),
        (limited("Small", "greater_or_equal: 2"), "2", 2, "10", "less than 10"),
        (limited("version", "greater_than: 1.9"), "1.10", "1.10", "1.9.0.rc", "more than 1.9"),
        (limited("range", "in_range: [1, 9]"), "[2, 9]", [2, 9], '[2, "UNBOUNDED"]', "1 to 9"),
        (limited("scalar-unit.size", "less_than: 1 GiB"), "1 gb", "1 gb", "1024MiB", "less than"),
        (limited("scalar-unit.time", "equal: 1 h"), "60 m", "60 m", "60", "one of the units"),
        (limited("scalar-unit.bitrate", "equal: 8 Kbps"), "1 KBps", "1 KBps", "8 kbps", "units"),
        (
            limited("timestamp", "less_than: 2030-01-01"),
            "2030-01-01T01:00:00+02:00",
            "2030-01-01T01:00:00+02:00",
            "2030-01-01T01:00:00Z",
            "less than",
        ),
        (limited("list", "min_length: 1"), "[1]", [1], "[]", "at least 1"),
        ("type: map, entry_schema: string", '{"a": 1}', {"a": "1"}, '{"a": []}', "expected text"),
        ("type: map, key_schema: Small", '{"1": 1}', {"1": 1}, '{"11": 1}', "less than 10"),
        (
            "type: Tree",
            '{"branches": [{"size": 2}]}',
            {"size": 1, "branches": [{"size": 2}]},
            '{"branches": [{"sise": 2}]}',
            "branches.0.sise: unknown field; did you mean 'size'",
        ),
    ],
)
def test_a_value_is_typed_and_checked_wherever_it_is_given(
    tosca, definition, good, meant, bad, cause
):
    assert tosca.outputs(as_input(definition), x=good) == {"x": meant}
    assert tosca.outputs(as_input(f"{definition}, default: {good}")) == {"x": meant}
    assert tosca.outputs(as_property(definition, good)) == {"x": meant}
    with pytest.raises(Invalid, match=cause):
        tosca.bind(as_input(definition), x=bad)
    for faults in (
        tosca.faults(as_input(definition), x=bad),
        tosca.faults(as_input(f"{definition}, default: {bad}")),
        tosca.faults(as_property(definition, bad)),
    ):
        assert [cause in fault for fault in faults] == [True]


def test_a_property_checks_what_an_input_gives_it(tosca):
    text = as_property("type: Tree", "{size: {get_input: n}}", "{n: {type: integer}}")
    assert tosca.outputs(text, n="9") == {"x": {"size": 9}}
    with pytest.raises(Invalid, match=r"main.yaml:\d+: .*less than 10"):
        tosca.bind(text, n="10")


def test_an_input_that_is_not_required_may_have_no_value(tosca):
    optional = "{n: {type: integer, required: false}}"
    assert tosca.outputs(as_input("type: string, required: false")) == {}
    assert tosca.outputs(as_input("type: string, required: false, default: a"), x="") == {"x": ""}
    assert tosca.outputs(as_property("type: map", "{a: {get_input: n}}", optional)) == {"x": {}}
    assert tosca.outputs(as_property("type: Small, default: 3", "{get_input: n}", optional)) == {
        "x": 3
    }
    with pytest.raises(Invalid, match="a value is required"):
        tosca.bind(as_property("type: Small", "{get_input: n}", optional))
    with pytest.raises(Invalid, match="it needs a value: --param x="):
        tosca.bind(as_input("type: string"))


FUNCTIONS = """
imports: ["tradewind:resources"]
capability_types:
  Plug: {properties: {volts: {type: integer, default: 230}}}
relationship_types:
  Cable: {properties: {label: {type: string}}}
node_types:
  Base: {derived_from: tradewind.nodes.Existing, capabilities: {host: Container, plug: Plug}}
  Site: {derived_from: Base, properties: {city: {type: string, default: Oslo}}}
  Rack: {derived_from: Base, requirements: [host: Container]}
  Lamp:
    derived_from: tradewind.nodes.Existing
    properties: {x: {type: any, required: false}, watts: {type: integer, default: 40}}
    requirements: [host: Container, power: {capability: Plug, relationship: Cable}]
topology_template:
  inputs:
    url: {type: string, default: "db:5432/shop"}
    zones: {type: map, default: {eu: [a, b]}}
    index: {type: integer, default: 1}
  relationship_templates:
    cable:
      type: Cable
      properties:
        label: {concat: [get_property: [SOURCE, watts], "@", get_property: [TARGET, city]]}
  node_templates:
    site: {type: Site}
    rack: {type: Rack, requirements: [host: site]}
    lamp:
      type: Lamp
      properties: {x: %s}
      requirements: [host: rack, power: {node: site, relationship: cable}]
  outputs: {x: {value: {get_property: [lamp, x]}}}
"""


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("{get_property: [SELF, watts]}", 40),
        ("{get_property: [HOST, city]}", "Oslo"),
        ("{get_property: [site, plug, volts]}", 230),
        ("{get_property: [SELF, power, volts]}", 230),
        ("{get_property: [SELF, power, city]}", "Oslo"),
        ("{get_property: [SELF, power, label]}", "40@Oslo"),
        ("{get_attribute: [HOST, tosca_name]}", "rack"),
        ("{get_input: [zones, eu, get_input: index]}", "b"),
        ("{join: [get_input: [zones, eu], '-']}", "a-b"),
        ("{join: [[1, 1.10, no]]}", "11.10no"),
        ("{token: [get_input: url, ':/', 1]}", "5432"),
        ("{token: [a^b, ^, 1]}", "b"),
        ("{get_nodes_of_type: Base}", ["site", "rack"]),
        ("{tradewind.merge: [{eu: 1, us: 2}, get_input: zones]}", {"eu": ["a", "b"], "us": 2}),
        ("{tradewind.pairs: [get_input: zones, k, v]}", [{"k": "eu", "v": ["a", "b"]}]),
    ],
)
def test_functions(tosca, written, meant):
    assert tosca.outputs(FUNCTIONS % written) == {"x": meant}


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("{get_input: urk}", "there is no input urk; did you mean 'url'?"),
        ("{get_input: [url, host]}", "its value has no field host"),
        ("{get_property: [sight, city]}", "there is no node sight; did you mean 'site'?"),
        ("{get_property: [HOST, citty]}", "rack or site has no property citty; did you mean"),
        ("{get_property: [TARGET, city]}", "TARGET means nothing outside a relationship"),
        ("{get_property: [SELF, x]}", "values depend on each other: lamp.x -> lamp.x"),
        ("{get_property: SELF}", "expected a list of 2 to 100"),
        ("{token: [a, b, 1]}", "there is no token 1 among 1"),
        ("{concat: [[a]]}", "expected text, not a list"),
        ("{get_artifact: [SELF, a]}", "get_artifact is not supported"),
        ("{get_operation_output: [SELF, a, b, c]}", "get_operation_output is not supported"),
        ("!Ref url", "CloudFormation's functions cannot be used"),
    ],
)
def test_a_function_that_is_wrong_is_named_with_its_line(tosca, written, cause):
    [fault] = tosca.faults(FUNCTIONS % written)
    assert fault.startswith("main.yaml:31: topology_template.node_templates.lamp.properties.x")
    assert cause in fault


def chain(count, value):
    values = [value.replace("@", f"get_property: [n{n + 1}, x]") for n in range(count)]
    nodes = [f"n{n}: {{type: T, properties: {{x: {one}}}}}" for n, one in enumerate(values)]
    return f"""
node_types: {{T: {{properties: {{x: {{type: any, default: {"a" * 1000}}}}}}}}}
topology_template: {{node_templates: {{{", ".join(nodes)}, n{count}: {{type: T}}}}}}
"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (chain(30, "{concat: [@, @]}"), "MiB"),
        (chain(40, "[@, @]"), "grow past"),
        (chain(1000, "{@}"), "nested too deeply"),
        ("data_types: {A: {properties: {a: {type: A, default: {}}}}}", "nested too deeply"),
    ],
    ids=["text", "lists", "chain", "defaults"],
)
def test_values_cannot_grow_without_end(tosca, text, cause):
    assert cause in tosca.faults(text)[0]
