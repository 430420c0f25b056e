import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tradewind.delivery import status, tables
from tradewind.errors import Invalid
from tradewind.fleet import clusters, selectors
from tradewind.storage.paging import EVERYTHING, Page

SHARED = settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
TERMS = ["a", "!a", "a=1", "a!=1", "a=", "b.io/c in (1,2)", "b.io/c notin (2)", "d=1"]


class Turned(Page):
    next = None

    def note_more(self, cursor):
        self.next = cursor


def walk(read, size):
    found, cursor = [], None
    while True:
        found += read(page := Turned(size, cursor))
        if not (cursor := page.next):
            return found


@pytest.fixture
def labelled(desk):
    for number in range(12):
        labels = {"a": ["1", "", None][number % 3], "b.io/c": ["1", "2", "3", None][number % 4]}
        desk.add(f"c{number}", d="1")
        desk.label(f"c{number}", d=None, **labels)
    return desk


@SHARED
@given(terms=st.lists(st.sampled_from(TERMS), min_size=1, max_size=3), size=st.integers(1, 5))
def test_the_database_selects_what_the_selector_does(labelled, terms, size):
    selector, how = ",".join(terms), {"archived": False, "online": None}
    wanted = [
        c.name for c in labelled.read(clusters.active) if selectors.matches(selector, c.labels)
    ]
    found = walk(lambda page: labelled.read(clusters.search, selector, page, **how), size)
    assert [cluster.name for cluster in found] == wanted


def test_each_state_is_listed_and_counted_alike(desk):
    names = desk.add_many(6)
    for name in ("app", "other"):
        desk.publish("1", name=name, rollout={"waves": []})
        desk.ship("1", service=name)
    desk.disconnect(names[0])
    desk.suspend(names[1])
    desk.report(names[2], "failed")
    desk.report(names[3], "drifted")
    everything = desk.read(status.statuses, EVERYTHING)
    assert walk(lambda page: desk.read(status.statuses, page), 5) == everything
    counts = desk.read(status.summary).placements
    assert (counts["healthy"], counts["offline"], sum(counts.values())) == (7, 2, 12)
    for state, count in counts.items():
        found = walk(lambda page, state=state: desk.read(status.statuses, page, state=state), 2)
        assert found == [row for row in everything if row["state"] == state] and len(found) == count


@pytest.mark.parametrize("cursor", ["!", "é", "WzFd", "WyJhIiwxZTk5OV0"])
def test_a_made_up_cursor_is_refused(desk, cursor):
    with pytest.raises(Invalid, match="cursor"):
        desk.read(status.statuses, Page(1, cursor))


TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=5)


@SHARED
@given(
    rows=st.lists(
        st.tuples(
            st.none() | st.lists(TEXT | st.booleans(), max_size=1),
            st.floats(allow_nan=False, allow_infinity=False, min_value=1),
            st.binary(max_size=3),
        ),
        min_size=1,
        max_size=4,
    ),
    key=TEXT,
)
def test_rows_written_in_bulk_come_back_the_same(database, rows, key):
    names = ["digest", "expressions", "created_at", "data"]
    given = [dict(zip(names, (f"{n}{key}", *row), strict=True)) for n, row in enumerate(rows)]
    with database.write() as transaction:
        transaction.execute(tables.sources.delete())
        transaction.upsert(tables.sources, [row | {"data": b"other"} for row in given])
        transaction.update(tables.sources, given)
        found = transaction.execute(sa.select(tables.sources).order_by("digest")).mappings().all()
    assert found == given
