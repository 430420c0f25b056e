"""Collectors that fail."""

from dataclasses import replace
from importlib.metadata import EntryPoint

import pytest

from tradewind.errors import Invalid, Unavailable
from tradewind.inventory.cloud import collector
from tradewind.inventory.cloud.reader.listing import compare
from tradewind.protocol.surveys import Summary


async def test_details_that_were_fetched_outlast_a_failure():
    async def items(region, names):
        for name in "abc":
            yield {"name": name}

    async def detail(region, item):
        if item["name"] == "c":
            raise Unavailable("no answer")
        return item | {"size": "1"}

    declared = collector.Collector(
        kind="Thing",
        service="things",
        actions=(),
        items=items,
        name=lambda item: item["name"],
        summary=lambda item: Summary(details=item),
        detail=detail,
    )
    with pytest.raises(Unavailable):
        await compare(declared, None, (), {"gone": 1}, detailed := [])
    assert [(name, one.details["size"]) for name, one, _ in detailed] == [("a", "1"), ("b", "1")]


@pytest.mark.parametrize("target", ["no_such_module:THING", "os:getcwd"])
async def test_a_broken_plug_in_fails_only_its_own_reads(monkeypatch, target):
    points = [
        *collector.entry_points(group=collector.GROUP),
        EntryPoint("Thing", target, collector.GROUP),
    ]
    monkeypatch.setattr(collector, "entry_points", lambda group: points)
    found = collector.installed.__wrapped__()
    assert found["Instance"].service == "ec2"
    with pytest.raises(Invalid, match="the collector Thing cannot be loaded"):
        await compare(found["Thing"], None, (), {"kept": 1}, [])


async def test_a_change_past_the_limit_of_a_value_still_shows():
    async def stored(ending):
        async def items(region, names):
            yield {"rules": "x" * 100_000 + ending}

        declared = replace(
            collector.installed()["Vpc"],
            items=items,
            name=lambda _: "a",
            summary=lambda item: Summary(details=item),
        )
        return (await compare(declared, None, (), {}, [])).news[0][1].details["rules"]

    before, after = await stored("a"), await stored("b")
    assert before != after and len(after) < 65_000
