import csv
import io
import time
from urllib.request import Request, urlopen

import pytest

from tests.support.fleet import Fleet
from tests.support.objects import config_map
from tradewind.client import Api
from tradewind.errors import Conflict, Forbidden, Invalid, Unauthenticated
from tradewind.sandbox.fleet import Sandbox
from tradewind.server import refusals


def test_changes_and_refusals_are_on_record_with_who_and_where(bare):
    bare.api.post("clusters", name="c", labels={"env": "dev"})
    bare.cli("cluster", "label", "c", "env=prod")
    app = bare.service(owners=["team:pay"])
    app.publish(config_map())
    app.publish(config_map(), deployers=["team:sre"])
    bare.cli("freeze", "add", "ice", "--reason", "=cmd|' /C calc'!A0")
    pay, ads = bare.acting_as("ann", "pay"), bare.acting_as("bob", "ads")
    pay.cli("deploy", app.name, "1", code=1)
    ads.cli("deploy", app.name, "1", code=1)
    with pytest.raises(Unauthenticated):
        Api(bare.api.route, "twt_guess").get("status")
    bare.cli("freeze", "lift", "ice")
    pay.cli("deploy", app.name, "2", "--no-wait")

    [relabel] = bare.json("audit", "--cluster", "c", "--action", "cluster.relabelled")
    assert (relabel["actor"], relabel["address"]) == ("admin", "127.0.0.1")
    assert (relabel["before"], relabel["after"]) == ({"env": "dev"}, {"env": "prod"})
    changed = bare.json("audit", "--action", "service", "--since", "1h")[-1]
    assert (changed["before"]["deployers"], changed["after"]["deployers"]) == ([], ["team:sre"])
    assert bare.json("audit", "--actor", "ann", "--action", "rollout")[0]["after"] == {"2": 1}
    refused = [
        (one["actor"], one["service"], one["details"]["reason"])
        for one in bare.json("audit", "--refused")
    ]
    assert [one[:2] for one in refused] == [("ann", app.name), ("bob", app.name), ("nobody", None)]
    assert "ice" in refused[0][2] and "only team:pay" in refused[1][2]
    assert bare.json("audit", "--until", "2001-01-01") == []
    assert '{"env": "dev"} -> {"env": "prod"}' in bare.cli("audit").stdout

    exported = bare.cli("audit", "--all", "-o", "csv").stdout
    assert [int(row["id"]) for row in csv.DictReader(io.StringIO(exported))] == [
        one["id"] for one in bare.json("audit", "--all")
    ]
    assert "twt_" not in exported
    with pytest.raises(Forbidden):
        pay.api.get("audit")
    assert not any(one["type"].startswith(("token", "request")) for one in pay.json("events"))


def test_an_export_holds_no_formula(bare):
    with pytest.raises(Forbidden):
        bare.acting_as("eve").api.post("services", "=1+1", "deploy")
    rows = list(csv.DictReader(io.StringIO(bare.cli("audit", "--refused", "-o", "csv").stdout)))
    assert rows[0]["service"] == "'=1+1"


@pytest.mark.slow
def test_strangers_cannot_fill_the_log(bare):
    for _ in range(tries := 2 * refusals.A_MINUTE_FROM_ONE_STRANGER + 20):
        with pytest.raises(Unauthenticated):
            Api(bare.api.route).get("status")
    recorded = bare.json("audit", "--refused", "--all")
    assert len(recorded) <= tries - 20
    assert any("no more of their refusals" in one["details"]["reason"] for one in recorded)


@pytest.mark.parametrize(
    ("trusted", "seen"), [([], "127.0.0.1"), (["--trusted-proxy", "127.0.0.1"], "192.0.2.7")]
)
def test_a_forwarded_address_counts_only_from_a_trusted_proxy(trusted, seen):
    with Sandbox() as sandbox:
        api = sandbox.start_server("127.0.0.1", 0, *trusted)
        headers = {"Authorization": f"Bearer {api.token}", "X-Forwarded-For": "192.0.2.7"}
        urlopen(
            Request(f"{api.server}/api/v1/key/rotation", method="POST", headers=headers)
        ).close()
        assert Fleet(sandbox).json("audit")[-1]["address"] == seen


def test_a_token_expires_and_can_be_revoked(bare):
    brief, other = bare.acting_as("brief", expires="1s"), bare.acting_as("other", "pay")
    assert other.json("whoami")["expires_at"]
    time.sleep(1.1)
    assert "has expired" in brief.cli("status", code=1).stderr
    bare.acting_as("brief")
    bare.cli("token", "revoke", "other", "--yes")
    assert "not valid" in other.cli("status", code=1).stderr
    with pytest.raises(Conflict, match="last administrator"):
        bare.api.call("DELETE", "tokens", "admin")
    with pytest.raises(Invalid, match="audit log"):
        bare.acting_as("server")
