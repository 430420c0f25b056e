import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tradewind.config import files
from tradewind.config.references import ALL_CONFIG, Key, keys_read
from tradewind.delivery.values import merge
from tradewind.errors import Invalid

labels = st.dictionaries(st.sampled_from("abc"), st.sampled_from("xy"))
maps = st.dictionaries(
    st.sampled_from("kl"),
    st.recursive(
        st.sampled_from([1, True, "1", None]),
        lambda inner: st.dictionaries(st.sampled_from("kl"), inner),
        max_leaves=3,
    ),
)


def tree_of(layers):
    paths = (
        "".join(f"{k}={v}/" for k, v in folder.items()) + "values.yaml" for folder, _ in layers
    )
    texts = (json.dumps({"config": config}) for _, config in layers)
    return files.parse(dict(zip(paths, texts, strict=True))).revision


def config_for(layers, cluster):
    return tree_of(layers).config(cluster, [ALL_CONFIG])


@given(
    st.lists(st.tuples(labels, maps), min_size=1, max_size=5, unique_by=lambda one: str(one[0])),
    labels,
)
def test_deeper_folders_win_and_the_order_of_equal_ones_never_matters(layers, cluster):
    applying = [one for one in layers if one[0].items() <= cluster.items()]
    results = []
    for order in (applying, applying[::-1]):
        merged = {}
        for _, config in sorted(order, key=lambda one: len(one[0])):
            merged = merge(merged, config)
        results.append(json.dumps(merged, sort_keys=True))
    try:
        found = json.dumps(config_for(layers, cluster), sort_keys=True)
    except Invalid:
        assert len({len(folder) for folder, _ in applying}) < len(applying)
    else:
        assert found in results


def test_equally_deep_folders_that_disagree_are_an_error_until_a_deeper_one_settles_it():
    layers = [({"a": "x"}, {"k": {"l": 1, "m": 1}}), ({"b": "x"}, {"k": {"l": True, "n": 2}})]
    both = {"a": "x", "b": "x"}
    with pytest.raises(
        Invalid, match=r"a=x/values.yaml and b=x/values.yaml .* disagree on config.k.l"
    ):
        config_for(layers, both)
    assert config_for([*layers, (both, {"k": {"l": 3}})], both) == {"k": {"l": 3, "m": 1, "n": 2}}


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("values.yml", "", "must be named values.yaml"),
        ("eu/values.yaml", "", "named after a label"),
        ("../values.yaml", "", "named after a label"),
        ("a=x/a=y/values.yaml", "", "each label once"),
        ("values.yaml", "confg: {}", "values.yaml:1: confg: unknown field; did you mean 'config'"),
        (
            "values.yaml",
            "secrets:\n  db: hunter2",
            r"values.yaml:2: secrets.db: it is not a sealed",
        ),
        ("values.yaml", "secrets: {db: 'sealed:hunter2A'}", "it is not a sealed"),
        ("values.yaml", "config: {a: sealed0123456789abcdef01}", "stand-in"),
        (
            "values.yaml",
            "config: {a: 'sealed:YWdlLWVuY3J5cHRpb24ub3Jn'}",
            "belongs under `secrets:`",
        ),
        ("values.yaml", "config: {a: 1}\n---\nconfig: {a: 2}", "one document"),
    ],
)
def test_a_mistake_is_named_and_no_password_is_quoted(path, text, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        files.parse({path: text})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("expression", "names"),
    [
        ("config.db.host + config.?zone.orValue('config.no')", {"db", "zone"}),
        ("config['log-level'] + values.config.other", {"log-level"}),
        ("has(config.a) ? config[cluster.name] : 1", {"a", ""}),
        ("config.size()", {""}),
        ("config['a' + 'b']", {""}),
    ],
)
def test_the_keys_that_an_expression_reads_are_found(expression, names):
    assert keys_read([expression]) == {Key("config", name) for name in names}
