"""Helm as the server runs it for agentless clusters."""

import json

import pytest

from tests.support.objects import config_map
from tradewind.documents.writer import dump
from tradewind.errors import Invalid
from tradewind.render import helm, jail
from tradewind.render.source import Chart

needs_landlock = pytest.mark.skipif(not jail.is_complete(), reason="this kernel lacks Landlock 4")


async def render(template="", schema=None, **options):
    files = {
        "Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0",
        "templates/all.yaml": template + dump([config_map()]),
    } | ({"values.schema.json": json.dumps(schema)} if schema else {})
    chart = Chart({path: text.encode() for path, text in files.items()})
    return await helm.template(chart, {"size": 1}, helm.Release(name="r", namespace="n"), **options)


@needs_landlock
async def test_a_schema_reaches_no_file_and_no_address(tmp_path, site, spare):
    private = {"properties": {"size": {"const": "PRIVATE"}}}
    (tmp_path / "private.json").write_text(json.dumps(private))
    site.pages["/schema"] = (200, json.dumps(private))
    for place in (f"file://{tmp_path}/private.json", f"{site.url}/schema"):
        with pytest.raises(Invalid, match="PRIVATE"):
            await render(schema={"$ref": place})
        site.requests.clear()
        for kubeconfig in (None, spare.access.as_kubeconfig()):
            with pytest.raises(Invalid, match="permission denied") as refusal:
                await render(schema={"$ref": place}, jailed=True, kubeconfig=kubeconfig)
            assert "PRIVATE" not in str(refusal.value) and not site.requests
    with pytest.raises(Invalid, match="PRIVATE"):
        await render(schema=private, jailed=True, kubeconfig=spare.access.as_kubeconfig())


async def test_a_chart_has_only_so_much_memory_time_and_output(monkeypatch):
    assert (await render(jailed=True)).objects
    with pytest.raises(Invalid, match="more memory"):
        await render('{{ $big := repeat 1200000000 "x" }}', jailed=True)
    with pytest.raises(Invalid, match='"env" not defined'):
        await render('{{ env "HOME" }}', jailed=True)
    monkeypatch.setattr(helm, "MAX_BYTES", 2**20)
    with pytest.raises(Invalid, match="more than the limit"):
        await render('# {{ repeat 5000000 "x" }}\n', jailed=True)
    monkeypatch.setattr(helm, "TIMEOUT_SECONDS", 0.5)
    with pytest.raises(Invalid, match="took more than"):
        await render(
            "{{ range until 30000 }}{{ range until 30000 }}{{ end }}{{ end }}", jailed=True
        )
