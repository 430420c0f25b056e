import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tradewind.errors import Invalid
from tradewind.fleet.selectors import check_labels, implies, matches, overlap, parse

keys = st.sampled_from(["env", "in", "notin", "a.b/c", "1"])
values = st.sampled_from(["prod", "1.10", "012", "no", "in"])
labels = st.dictionaries(keys, values)
space = st.sampled_from(["", " ", "  "])


@st.composite
def terms(draw):
    """A term's text, and what it means."""
    key, value, gap, some = (
        draw(keys),
        draw(values),
        draw(space),
        draw(st.lists(values, min_size=1)),
    )
    listed = f"({gap}{f',{gap}'.join(some)})"
    choices = [
        (key, lambda found: key in found),
        (f"!{gap}{key}", lambda found: key not in found),
        (f"{key}{gap}={gap}{value}", lambda found: found.get(key) == value),
        (f"{key}=={value}", lambda found: found.get(key) == value),
        (f"{key}{gap}!={value}", lambda found: found.get(key) != value),
        (f"{key} in{gap}{listed}", lambda found: found.get(key) in some),
        (f"{key} notin {listed}", lambda found: found.get(key) not in some),
    ]
    return draw(st.sampled_from(choices))


@given(st.lists(terms(), min_size=1), space, labels)
def test_a_selector_holds_when_all_its_terms_do(parts, gap, found):
    selector = f"{gap},{gap}".join(text for text, _ in parts)
    assert matches(selector, found) == all(meaning(found) for _, meaning in parts)


@given(st.text("ab=!,() in*", max_size=12))
def test_only_the_star_selects_without_a_condition(text):
    try:
        parsed = parse(text)
    except Invalid:
        return
    assert bool(parsed) == (text.strip() != "*")


@pytest.mark.parametrize(
    "text", ["", " ", "a=b,", ",a", "a b", "a in ()", "a in (b", "a=b=c", "*,a", "env: prod"]
)
def test_a_malformed_selector_is_refused(text):
    with pytest.raises(Invalid):
        parse(text)


@pytest.mark.parametrize(
    "bad", [{"": "a"}, {"a b": "c"}, {"a": "b,c"}, {"a": "x" * 64}, {"a": "b\n"}]
)
def test_a_label_that_no_selector_could_name_is_refused(bad):
    with pytest.raises(Invalid):
        check_labels(bad)


few = st.lists(terms(), min_size=1, max_size=3).map(
    lambda parts: ",".join(text for text, _ in parts)
)


@given(few, few)
def test_implication_and_overlap_agree_with_trying_every_cluster(one, other):
    named = sorted({term.key for term in parse(f"{one},{other}")})
    choices = itertools.product(
        [None, "prod", "1.10", "012", "no", "in", "else"], repeat=len(named)
    )
    clusters = ({k: v for k, v in zip(named, chosen, strict=True) if v} for chosen in choices)
    outcomes = {(matches(one, found), matches(other, found)) for found in clusters}
    assert implies(one, other) == ((True, False) not in outcomes)
    assert overlap(one, other) == ((True, True) in outcomes)
    assert implies(f"{one},{other}", one) and implies(one, "*")
