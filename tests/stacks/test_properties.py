"""Whatever is applied, fails or crashes, the stack and the world agree."""

import asyncio
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_driver import Toy, World

from tests.support.toys import template, toy
from tests.support.yard import Yard
from tradewind.stacks.running.walking import walk
from tradewind.storage.database import Database, metadata, sqlite_url

EXAMPLES = int(os.environ.get("TRADEWIND_EXAMPLES", 20))


@st.composite
def graphs(draw):
    names = draw(st.lists(st.sampled_from("ABCDE"), unique=True))
    return {name: [o for o in names[:n] if draw(st.booleans())] for n, name in enumerate(names)}


@st.composite
def templates(draw):
    def thing(needs):
        failure = draw(st.sampled_from([None] * 9 + ["create", "update", "ready"]))
        more = {"Fail": failure} if failure else {}
        return toy(*needs, Zone=draw(st.sampled_from("aaab")), Size=draw(st.integers(0, 1)), **more)

    return template(**{name: thing(needs) for name, needs in draw(graphs()).items()})


@given(graphs(), st.sets(st.sampled_from("ABCDE"), max_size=1))
def test_a_walk_visits_each_once_after_all_that_it_needs(needs, failing):
    order = []

    async def visit(node):
        assert all(other in order and other not in failing for other in needs[node])
        await asyncio.sleep(0)
        order.append(node)
        return node not in failing

    done = asyncio.run(walk(needs, visit))
    assert sorted(order) == sorted(node for node in needs if done.issuperset(needs[node]))
    assert done == set(order) - failing


async def crashing(yard, number, crashes):
    """Each crash comes after so many of the moments just before and after a change."""
    for moments in crashes:
        left = iter(range(moments))

        async def linger(*_, left=left):
            if next(left, None) is None:
                running.cancel()
                await asyncio.sleep(60)

        with patch.object(Toy, "_linger", linger), suppress(asyncio.CancelledError):
            await (running := asyncio.create_task(yard.finish(number)))
    return await yard.finish(number)


def assert_is_as_asked(yard, world, wanted):
    ids = yard.ids()
    expected = {
        ids[name]: {
            key: [ids[r["Ref"]] for r in v] if key == "Needs" else v
            for key, v in one["Properties"].items()
        }
        for name, one in wanted["Resources"].items()
    }
    assert {id: thing["properties"] for id, thing in world.things().items()} == expected


@settings(max_examples=EXAMPLES)
@given(
    st.lists(
        st.tuples(
            templates(),
            st.sampled_from([True, True, False]),
            st.lists(st.integers(0, 12), max_size=3),
        ),
        min_size=2,
        max_size=5,
    )
)
def test_nothing_is_lost_or_doubled(history):
    async def play(yard, world):
        is_clean = True
        for wanted, rollback, crashes in history:
            before = world.things()
            ended = await crashing(yard, yard.submit("apply", wanted, rollback=rollback), crashes)
            assert sorted(one.id for one in yard.show().resources) == sorted(world.things())
            if ended.state == "succeeded":
                assert_is_as_asked(yard, world, wanted)
                assert (await yard.plan()).changes == []
            elif ended.state == "rolled_back" and is_clean:
                assert world.things() == before
            else:
                assert ended.state in ("failed", "rolled_back") and "Fail" in str(history), (
                    ended.message
                )
            is_clean = ended.state == "succeeded" or (is_clean and ended.state == "rolled_back")
        ended = await crashing(yard, yard.submit("destroy"), crashes)
        assert (ended.state, world.things()) == ("succeeded", {}), ended.message

    async def in_scratch(folder):
        database = Database(sqlite_url(Path(folder) / "db"))
        sa.event.listen(
            database.engine, "connect", lambda db, _: db.execute("PRAGMA synchronous=0")
        )
        metadata.create_all(database.engine)
        await play(Yard(database, folder), World())
        database.engine.dispose()

    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, TOY_WORLD=folder):
        asyncio.run(in_scratch(folder))
