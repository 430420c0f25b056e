import pytest

from tests.support.fleet import write_files
from tradewind.delivery import service_file
from tradewind.delivery.values import Resolver
from tradewind.errors import Invalid

HEAD = "kind: Service\nname: app\nsource: {helm: .}\n"
GROUPS = 'groups:\n  all:\n    clusters: "*"\n'


def load(folder, text, **files):
    write_files(folder, {"tradewind.yaml": text, "Chart.yaml": "name: c"} | files)
    return service_file.load(folder)


def values_of(service, group="all"):
    resolver = Resolver(service.draft.record, service.as_version("1.10"))
    return resolver.resolve(group, "c1", {"region": "no"}).inputs.values


def test_names_stay_text_and_values_are_typed_as_helm_would(tmp_path):
    text = "kind: Service\nname: 012\nsource: {helm: .}\nadopt: yes\nvalues: {a: 012}\n"
    service = load(
        tmp_path, text + "groups: {1.10: {clusters: no, values: {b: no}}, on: {clusters: 12345e7}}"
    )
    record = service.draft.record
    assert (record.name, record.namespace, record.adopt) == ("012", "012", True)
    assert {name: group.clusters for name, group in record.groups.items()} == {
        "1.10": "no",
        "on": "12345e7",
    }
    assert values_of(service, "1.10") == {"a": 10, "b": False}


def test_values_merge_from_files_to_the_service_to_the_group(tmp_path):
    text = (
        HEAD
        + "valuesFiles: [one.yaml, two.yaml]\nvalues: {m: {c: 3, d: 3}, gone: null}\n"
        + GROUPS
        + "    values: {m: {d: 4}}"
    )
    files = {"one.yaml": "m: {a: 1, b: 1}\ngone: 1", "two.yaml": "m: {b: 2, c: 2}"}
    assert values_of(load(tmp_path, text, **files)) == {
        "m": {"a": 1, "b": 2, "c": 3, "d": 4},
        "gone": None,
    }


@pytest.mark.parametrize(
    ("written", "result"),
    [
        ("${{ version.name }}", "1.10"),
        ("${{ cluster.labels.region }}", "no"),
        ("${{ 1 + 1 }}", 2),
        ("n=${{ 1 + 1 }} ${{ true }}", "n=2 true"),
        ("${{ {'a': {'b': '}}'}} }}", {"a": {"b": "}}"}}),
        ("$${{ literal }} {{ .Values.x }}", "${{ literal }} {{ .Values.x }}"),
        ("${{ cluster.labels.?zone.orValue('none') }}", "none"),
        ("${{ values.host + ':' + service.namespace }}", "c1.example.test:app"),
    ],
)
def test_expressions(tmp_path, written, result):
    text = (
        HEAD
        + GROUPS
        + f'values:\n  host: ${{{{ cluster.name }}}}.example.test\n  it: "{written}"\n'
    )
    assert values_of(load(tmp_path, text))["it"] == result


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            HEAD + GROUPS + "clusterwide: true",
            "tradewind.yaml:7: clusterwide: unknown field; did you mean 'clusterWide'",
        ),
        (
            HEAD + GROUPS + "    rollout: {timeuot: 1m}",
            ":7: groups.all.rollout.timeuot: unknown field; did you mean 'timeout'",
        ),
        (
            HEAD + GROUPS + "    rollout: {timeout: 10}",
            ":7: groups.all.rollout.timeout: '10' is not a duration",
        ),
        (HEAD + GROUPS + "name: again", ":7: duplicate key 'name'"),
        (HEAD + "groups:\n  all:\n    clusters:\n", ":6: groups.all.clusters: an empty selector"),
        (HEAD, ":1: groups: this field is required"),
        (HEAD.replace("app", "My_App") + GROUPS, ":2: name: 'My_App' must be"),
        (HEAD.replace("helm: .", "helm: ., kustomize: .") + GROUPS, ":3: source: give exactly one"),
        (HEAD.replace("helm: .", "helm: nowhere") + GROUPS, ":3: source: .*no Chart.yaml"),
        (
            HEAD + GROUPS + "values:\n  a: ${{ clustr.name }}",
            ":8: values.a: .*undeclared reference",
        ),
        (
            HEAD + GROUPS + "values:\n  a: ${{ cluster.lables.x }}",
            ":8: values.a: .*did you mean 'labels'",
        ),
        (HEAD + GROUPS + "values:\n  a: ${{ open", ":8: values.a: .*no closing"),
        (
            HEAD + GROUPS + "health: [{kind: A, healthy: 'obj.ok'}]",
            ":7: health.0.healthy: .*undeclared",
        ),
        (HEAD + GROUPS + "health: [{kind: deployment, healthy: 'true'}]", "like Deployment"),
        (HEAD + GROUPS + "health: [{kind: Secret, healthy: 'true'}]", "takes no rule"),
        (
            HEAD + GROUPS + "values:\n  a: ${{ 'a'" + ".replace('a', 'aa')" * 4 + " }}",
            "over 3 calls",
        ),
        ("", "expected one document, found 0"),
        ("- a", ":1: expected a map"),
    ],
)
def test_an_error_names_the_file_line_and_field(tmp_path, text, message):
    with pytest.raises(Invalid, match=message):
        load(tmp_path, text)
