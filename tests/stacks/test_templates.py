"""What a template means, and what is said of one that is wrong."""

import json
from textwrap import dedent

import pytest

from tradewind.errors import Invalid
from tradewind.stacks.drivers.registry import schema_of
from tradewind.stacks.templates import sources, validation
from tradewind.stacks.templates.binding import bind
from tradewind.stacks.templates.files import Bundle, Files
from tradewind.stacks.templates.masking import masked

FACTS = {"AWS::Region": "eu-west-1", "Fn::GetAZs": ["a", "b"], "stored parameter": "x,y"}
HEAD = """
Parameters:
  Env: {Type: String, Default: prod}
  Count: {Type: Number, Default: 3}
  Names: {Type: CommaDelimitedList, Default: "a, b.c"}
  Key: {Type: String, NoEcho: true, Default: "s3cret:word"}
  Stored: {Type: "AWS::SSM::Parameter::Value<List<String>>", Default: /p}
Mappings:
  Sizes: {prod: {Cpu: 4}, dev: {Cpu: 1}}
Conditions:
  IsProd: !Equals [!Ref Env, prod]
  IsSmall: !And [!Not [!Condition IsProd], !Or [!Equals [!Ref Count, "3"], !Condition IsProd]]
Resources: {}
"""


def bundle(main, **others):
    return Bundle(
        "t.yaml", {"t.yaml": dedent(main)} | {f"{n}.yaml": dedent(t) for n, t in others.items()}
    )


def bound(main, given=None, **others):
    def ask(name, *_):
        return FACTS[name]

    return bind(
        bundle(main, **others),
        given or {},
        earlier={},
        connections=[],
        ask=ask,
        schema_of=schema_of,
    )


def validated(main, **others):
    return validation.validate(Files.of(bundle(main, **others)), "t.yaml", {}, schema_of)


def faults(main, **others):
    with pytest.raises(Invalid) as refusal:
        validated(main, **others)
    return str(refusal.value).splitlines()


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("!Ref Count", 3),
        ("!Ref Names", ["a", "b.c"]),
        ("!Ref Stored", ["x", "y"]),
        ("!Sub '${Env}-${AWS::Region}-${!Env}-${Count}'", "prod-eu-west-1-${Env}-3"),
        ("!Sub ['${A}${Env}', {A: !Select [1, !GetAZs '']}]", "bprod"),
        ("!Join ['-', [a, !Ref 'AWS::NoValue', 1.10, 012, no, true]]", "a-1.10-012-no-true"),
        ("!Split [',', 'a,,b']", ["a", "", "b"]),
        ("!Cidr [10.0.0.0/16, 2, 8]", ["10.0.0.0/24", "10.0.1.0/24"]),
        ("!Cidr ['2001:db8::/56', 2, 64]", ["2001:db8::/64", "2001:db8:0:1::/64"]),
        ("{'Fn::Base64': !Ref Env}", "cHJvZA=="),
        ("!FindInMap [Sizes, !Ref Env, Cpu]", 4),
        ("!FindInMap [Sizes, test, Cpu, {DefaultValue: 2}]", 2),
        ("!If [IsSmall, small, big]", "big"),
        ("{'Fn::Length': !Ref Names}", 2),
        ("{'Fn::ToJsonString': {a: [!Ref Count], b: !Ref 'AWS::NoValue'}}", '{"a":[3]}'),
        ("{Manifest: {mode: 0644, on: yes}}", {"Manifest": {"mode": 420, "true": True}}),
        ("[!Select [1, !Split [':', !Ref Key]], !Select [0, [a, !Ref Key]]]", ["(hidden)", "a"]),
        ("{'Fn::Base64': !Sub 'x${Key}'}", "(hidden)"),
    ],
)
def test_functions(expression, value):
    assert masked(bound(f"{HEAD}Outputs: {{O: {{Value: {expression}}}}}").outputs["O"]) == value


@pytest.mark.parametrize(
    ("rules", "given", "cause"),
    [
        ("Type: String, AllowedValues: [1.10, b]", "1.1", "must be one of 1.10, b"),
        (
            "Type: String, AllowedPattern: '(?!x)[a-z]+', ConstraintDescription: no x",
            "xy",
            "(no x)",
        ),
        ("Type: String, MinLength: 3, NoEcho: true", "pw", "its length must be at least 3"),
        ("Type: Number, MaxValue: 5", "6", "at most 5"),
        ("Type: Number", "nan", "must be a number"),
        ("Type: List<Number>", "1,x", "must be a number"),
        ("Type: Boolean", "2", "true or false"),
        ("Type: Json", "{", "must be JSON"),
        ("Type: String, AllowedPattern: '(a|aa)+'", "a" * 80 + "!", "takes too long"),
        ("Type: String, AllowedPattern: '((a{999}){999}){999}'", "a!", "too large"),
    ],
)
def test_a_parameter_is_refused_without_being_quoted(rules, given, cause):
    with pytest.raises(Invalid) as refusal:
        bound(f"Parameters:\n  P: {{{rules}}}\nResources: {{}}", {"P": given})
    assert str(refusal.value).startswith("t.yaml:2: Parameters.P") and cause in str(refusal.value)
    assert f"'{given}'" not in str(refusal.value)


def test_rules_judge_the_parameters():
    rules = """
Rules:
  Few:
    RuleCondition: !Equals [!Ref Env, dev]
    Assertions:
      - {Assert: {"Fn::EachMemberIn": [!Ref Names, [a]]}, AssertDescription: dev has only a}
"""
    assert bound(HEAD + rules, {"Env": "dev", "Names": "a"}).resources == {}
    with pytest.raises(Invalid, match=r"t.yaml:19: .*dev has only a"):
        bound(HEAD + rules, {"Env": "dev"})


LOOPS = """
Transform: AWS::LanguageExtensions
Parameters: {Zones: {Type: CommaDelimitedList, Default: "a.1,b"}}
Resources:
  Fn::ForEach::Zones:
    - Zone
    - !Ref Zones
    - Net&{Zone}: {Type: Toy::Thing, Properties: {Zone: !Ref Zone}}
      Fn::ForEach::Kinds:
        - Kind
        - [Web, Db]
        - ${Kind}&{Zone}:
            Type: Toy::Thing
            Properties: {Name: !Sub "${Kind}-${Zone}", In: {Ref: !Sub "Net&{Zone}"}}
"""


def test_loops_nest_and_follow_the_parameters():
    found = {one["name"]: one["depends_on"] for one in validated(LOOPS)["resources"]}
    assert found == {
        "Neta1": [],
        "Weba1": ["Neta1"],
        "Dba1": ["Neta1"],
        "Netb": [],
        "Webb": ["Netb"],
        "Dbb": ["Netb"],
    }
    made = bound(LOOPS, {"Zones": "z"}).resources
    assert (made["Netz"].properties, made["Dbz"].properties["Name"]) == ({"Zone": "z"}, "Db-z")


def test_only_the_branch_that_is_taken_is_waited_for():
    text = """
    Parameters: {Big: {Type: String, Default: "no"}}
    Conditions: {IsBig: !Equals [!Ref Big, "yes"]}
    Resources:
      A: {Type: Toy::Thing, Condition: IsBig}
      B: {Type: Toy::Thing, DependsOn: A, Properties: {X: !If [IsBig, !Ref A, !Ref "AWS::NoValue"]}}
    """
    assert {n: (r.depends_on, r.properties) for n, r in bound(text).resources.items()} == {
        "B": ([], {})
    }
    assert bound(text, {"Big": "yes"}).resources["B"].depends_on == ["A"]
    with pytest.raises(Invalid, match="refers to A, which its condition leaves out"):
        bound(text + "Outputs: {O: {Value: !Ref A}}")


def test_all_faults_are_reported_at_once_each_with_its_line():
    found = faults(
        """\
        Parameter: {}
        Resources:
          A:
            Type: Toy::Thing
            DependsOn: [B]
            DeletionPolicy: Keep
          B: {Type: Toy::Thing, Properties: {X: !GetAtt C.Url}}
          C:
            Type: Toy::Thing
            Condition: Nope
            Properties:
              X: !Sub "${A}${Aa}"
              Y: !Rain::Embed x.sh
              Z: !Join [a]
          D: {Type: Tradewind::Stak}
          E: {Type: Tradewind::WaitCondition, Properties: {Cont: 1}}
        Outputs:
          O: {Value: !GetAtt E.Date}
        """
    )
    wanted = [
        (1, "did you mean 'Parameters'"),
        (3, "A -> B -> C -> A"),
        (6, "expected one of Delete"),
        (10, "no condition Nope"),
        (12, "no resource or parameter Aa"),
        (13, "Rain::Embed is not supported"),
        (14, "a list of 2"),
        (15, "did you mean 'Tradewind::Stack'"),
        (16, "did you mean 'Count'"),
        (18, "did you mean 'Data'"),
    ]
    assert len(found) == len(wanted), found
    for line, (number, cause) in zip(found, wanted, strict=True):
        assert line.startswith(f"t.yaml:{number}: ") and cause in line


@pytest.mark.parametrize(
    "text",
    [
        "Transform: [AWS::LanguageExtensions, Count]\nResources: {}",
        "Resources: {Fn::Transform: {Name: Count}}",
    ],
)
def test_a_macro_is_refused_by_name(text):
    [fault] = faults(text)
    assert fault.endswith("macros are not supported, and Count is one")


def include(name):
    return f"Fn::Transform: {{Name: AWS::Include, Parameters: {{Location: {name}.yaml}}}}"


def test_an_included_file_keeps_its_own_lines():
    main = f"Resources:\n  A: {{Type: Toy::Thing}}\n  {include('more')}"
    more = "B: {Type: Toy::Thing}\nC: {Type: Toy::Thing, DependsOn: %s}"
    assert [one["name"] for one in validated(main, more=more % "A")["resources"]] == ["A", "B", "C"]
    assert faults(main, more=more % "X")[0].startswith("more.yaml:2: Resources.C.DependsOn")
    assert "t.yaml -> more.yaml -> more.yaml" in faults(main, more=include("more"))[0]


def test_a_nested_stack_is_checked_against_its_template():
    main = """\
    Resources:
      N:
        Type: AWS::CloudFormation::Stack
        Properties: {TemplateURL: in.yaml, Parameters: {Sise: 1}}
    Outputs: {O: {Value: !GetAtt N.Outputs.Idd}}
    """
    inner = "Parameters: {Size: {Type: Number}}\nResources: {}\nOutputs: {Id: {Value: x}}"
    found = "\n".join(faults(main, **{"in": inner}))
    assert all(
        cause in found for cause in ("did you mean 'Size'", "needs a value", "did you mean 'Id'")
    )
    assert "without end" in faults(main.replace("in.yaml", "t.yaml"))[0]


def test_all_the_files_are_gathered(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "t.yaml").write_text(
        "Resources: {N: {Type: Tradewind::Stack, Properties: {Template: in/n.yaml}}}"
    )
    (tmp_path / "in/n.yaml").write_text(f"Resources: {{{include('../shared')}}}")
    (tmp_path / "shared.yaml").write_text("A: {Type: Toy::Thing}")
    sent = sources.gather(str(tmp_path / "t.yaml"))
    made = bind(sent, {}, earlier={}, connections=[], ask=None, schema_of=schema_of)
    assert list(made.resources) == ["N/A", "N"]


def test_json_gives_what_yaml_does():
    data = {
        "Resources": {
            "A": {"Type": "Toy::Thing"},
            "B": {"Type": "Toy::Thing", "Metadata": {"X": {"Fn::GetAtt": ["A", "Url"]}}},
        }
    }
    assert validated("\ufeff" + json.dumps(data, indent="\t").replace("\n", "\r\n"))["resources"][
        1
    ]["depends_on"] == ["A"]


def test_small_files_cannot_grow_without_bound():
    items = json.dumps([str(n) for n in range(200)])
    loop = "{X: 1}"
    for name in "ABC":
        loop = f"{{'Fn::ForEach::{name}': [{name}, {items}, {{'K${{{name}}}': {loop}}}]}}"
    assert "loops make more than" in faults(f"Resources: {loop}")[0]

    doubled = "!Join ['', [" + ", ".join(["!Ref P"] * 100) + "]]"
    files = {
        f"n{n}": f"Parameters: {{P: {{Type: String, Default: xxxxxxxx}}}}\n"
        f"Resources: {{N: {{Type: Tradewind::Stack, "
        f"Properties: {{Template: n{n + 1}.yaml, Parameters: {{P: {doubled}}}}}}}}}"
        for n in range(8)
    }
    with pytest.raises(Invalid, match="MiB"):
        bound(files["n0"], **files)
