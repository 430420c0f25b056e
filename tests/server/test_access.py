import stat
import time
from http.client import HTTPConnection

import pytest

from tests.support.fleet import eventually, run_cli
from tests.support.objects import config_map
from tests.support.sockets import dial, hear, refusal
from tradewind.access.tokens import new_secret
from tradewind.client import Api
from tradewind.errors import Invalid, Unauthenticated
from tradewind.protocol import messages


def test_oversized_and_malformed_requests_get_a_clear_refusal(fleet):
    connection = HTTPConnection(fleet.api.server.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {fleet.api.token}", "Content-Length": str(2**30)}
    connection.request("POST", "/api/v1/publications", headers=headers)
    assert connection.getresponse().status == 413
    with pytest.raises(Invalid, match=r"labels\.a: Input should be a valid string"):
        fleet.api.post("clusters", name="x", labels={"a": 1.10})


def test_a_join_token_is_for_one_cluster_once_and_expires(own):
    token, credential = own.api.post("clusters", name="a")["join_token"], new_secret("twa")
    for _ in range(2):  # the agent may not have heard the first answer
        with dial(own, credential, token) as socket:
            assert hear(socket).assignments == []
    with dial(own, new_secret("twa"), token) as socket:
        assert refusal(socket)[0] == messages.REFUSED
    with dial(own, own.api.token) as socket:
        assert refusal(socket)[0] == messages.REFUSED
    for agents_secret in (token, credential):
        with pytest.raises(Unauthenticated):
            Api(own.api.route, agents_secret).get("status")

    brief = own.api.post("clusters", name="b", expires="1s")["join_token"]
    time.sleep(1.1)
    with dial(own, new_secret("twa"), brief) as socket:
        assert "expired" in refusal(socket)[1]

    stored = b"".join(path.read_bytes() for path in own.sandbox.data.glob("tradewind.db*"))
    assert not any(
        secret.encode() in stored for secret in (token, credential, brief, own.api.token)
    )
    assert stat.S_IMODE((own.sandbox.data / "admin-token").stat().st_mode) == 0o600


def test_an_agent_reads_and_speaks_for_its_own_cluster_only(own):
    tokens = {
        name: own.api.post("clusters", name=name, labels={"is": name})["join_token"]
        for name in "ab"
    }
    apps = {name: own.service(groups={"g": {"clusters": f"is={name}"}}) for name in "ab"}
    for name, app in apps.items():
        app.publish(config_map(owner=name))
        app.start()
    with (
        dial(own, new_secret("twa"), tokens["a"]) as a,
        dial(own, new_secret("twa"), tokens["b"]) as b,
    ):
        for socket in (a, b):
            assert hear(socket).assignments == []
            socket.send(messages.encode(messages.Reports([])))
        [mine], [theirs] = hear(a).assignments, hear(b).assignments
        assert (mine.service, theirs.service) == (apps["a"].name, apps["b"].name)
        for assignment in (mine, theirs):
            a.send(messages.encode(messages.Fetch(assignment.inputs.source)))
            assert (hear(a).data is not None) == (assignment is mine)
        said = [
            messages.Report(each.service, each.attempt, each.revision, "healthy")
            for each in (theirs, mine)
        ]
        a.send(messages.encode(messages.Reports(said)))
        apps["a"].await_state("healthy")
        assert apps["b"].status()["state"] == "pending"
        a.send(b"nonsense")
        assert refusal(a)[0] == 1007


def test_a_second_connection_or_a_new_credential_ends_the_first(own):
    token, credential = own.api.post("clusters", name="a")["join_token"], new_secret("twa")
    with dial(own, credential, token) as first:
        hear(first)
        with dial(own, credential) as second:
            hear(second)
            assert refusal(first)[0] == messages.REPLACED
            with dial(
                own, new_secret("twa"), own.json("cluster", "token", "a")["join_token"]
            ) as third:
                hear(third)
                third.send(messages.encode(messages.Reports([])))
                assert refusal(second)[0] == messages.REFUSED
                eventually(lambda: own.api.get("clusters", "a")["online"])


def test_a_second_server_on_one_folder_is_refused(fleet):
    result = run_cli("server", "--data", fleet.sandbox.data, "--listen", "127.0.0.1:0", code=1)
    assert "another server is using" in result.stderr


def test_an_owner_cannot_preview_files_in_a_group_that_they_may_not_deploy_to(fleet):
    groups = {
        "prod": {"clusters": "region=eu", "deployers": ["team:sre"]},
        "dev": {"clusters": "*"},
    }
    app = fleet.service(owners=["team:dev"], groups=groups)
    app.publish(config_map())
    owner = fleet.env | {
        "TRADEWIND_TOKEN": fleet.json("token", "create", app.name, "--team", "dev")["token"]
    }
    assert (
        "only team:sre"
        in run_cli("render", app.folder, "--cluster", "c1", env=owner, code=1).stderr
    )
    assert "create ConfigMap" in run_cli("diff", app.folder, "--group", "dev", env=owner).stdout


def test_a_desired_state_too_large_for_one_message_is_split(monkeypatch):
    monkeypatch.setattr(messages, "MAX_MESSAGE_BYTES", 1000)
    inputs = messages.Inputs("1", messages.Policy("n"), values={"a": "x" * 400})
    whole = [messages.Assignment(f"s{n}", "a", 1, "install", inputs) for n in range(5)]
    frames = messages.frames(messages.Desired(whole))
    parts = list(map(messages.decode_for_agent, frames))
    assert max(map(len, frames)) <= 1000
    assert [assignment for part in parts for assignment in part.assignments] == whole
    assert [part.continued for part in parts] == [True] * (len(parts) - 1) + [False]
