"""CI jobs' ID tokens. The issuer is a fake, with the claims that GitHub and GitLab document."""

import base64
import json
import time

import pytest
from joserfc import jwt
from joserfc.jwk import KeySet, OctKey, RSAKey

from tests.support.fleet import run_cli
from tests.support.objects import config_map
from tradewind.client import Api
from tradewind.connections.signing_in import JobRule
from tradewind.errors import Forbidden, Invalid, Unauthenticated

KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "one"}) for _ in range(2))
ACTIONS = {
    "sub": "repo:acme/billing:ref:refs/heads/main",
    "repository": "acme/billing",
    "ref": "refs/heads/main",
}
GITLAB = {
    "sub": "project_path:acme/ads:ref_type:branch:ref:main",
    "project_path": "acme/ads",
    "ref_protected": "true",
}


@pytest.fixture
def mint(bare, site):
    site.pages["/.well-known/openid-configuration"] = (
        200,
        json.dumps({"issuer": site.url, "jwks_uri": f"{site.url}/keys"}),
    )
    site.pages["/keys"] = (200, json.dumps(KeySet([KEY]).as_dict(private=False)))
    rules = [
        {
            "claims": {"repository": "acme/billing", "ref": "refs/heads/main"},
            "teams": ["team:pay"],
            "services": ["billing"],
        },
        {
            "claims": {"project_path": "acme/*", "ref_protected": "true"},
            "teams": ["team:pay"],
            "role": "deployer",
        },
    ]
    bare.connection("oidc", site.url, audience=bare.api.server, jobs=rules)

    def mint(claims, key=KEY, alg="RS256"):
        usual = {"iss": site.url, "aud": bare.api.server, "exp": int(time.time()) + 300}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode({"alg": alg, "kid": "one", "x5t": "any"}, claims, key)

    return mint


def test_a_job_trades_its_id_token_for_a_short_and_narrow_one(bare, site, mint):
    billing, ledger = (
        bare.service(name=name, owners=["team:pay"]) for name in ("billing", "ledger")
    )
    billing.publish(config_map())
    ledger.publish(config_map())
    site.pages["/mint"] = (200, json.dumps({"value": mint(ACTIONS | {"run_id": "42"})}))
    runner = {
        "ACTIONS_ID_TOKEN_REQUEST_URL": f"{site.url}/mint?api-version=2.0",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "r",
    }
    run_cli("login", bare.api.server, "--job", env=runner)
    [asked] = [one for one in site.requests if one.path.startswith("/mint")]
    assert "&audience=http" in asked.path and asked.headers["Authorization"] == "Bearer r"
    run_cli("publish", billing.folder, "--version", "2")
    assert "limited to billing" in run_cli("deploy", "ledger", "1", code=1).stderr
    [entry] = bare.json("audit", "--action", "token.signed_in")
    assert entry["details"]["job"]["run_id"] == "42" and entry["after"]["expires_at"]

    run_cli("login", "--job", env={"TRADEWIND_ID_TOKEN": mint(GITLAB)})
    run_cli("deploy", "ledger", "1")
    assert "role deployer" in run_cli("publish", ledger.folder, "--version", "2", code=1).stderr


def test_no_other_id_token_is_taken(bare, mint):
    header, payload, _ = mint(ACTIONS).split(".")
    unsigned = base64.urlsafe_b64encode(b'{"alg":"none"}').decode().rstrip("=")
    forged = [
        *(mint(ACTIONS | {name: None}) for name in ("aud", "exp", "sub", "iss")),
        mint(ACTIONS | {"aud": "another server"}),
        mint(ACTIONS | {"exp": int(time.time()) - 120}),
        mint(ACTIONS | {"nbf": int(time.time()) + 120}),
        mint(ACTIONS | {"iss": "http://127.0.0.1:1"}),
        mint(ACTIONS, OTHER_KEY),
        mint(ACTIONS, OctKey.import_key(KEY.as_dict()["n"]), "HS256"),
        f"{unsigned}.{payload}.",
        f"{header}.{payload}.",
        "nonsense",
    ]
    for token in forged:
        with pytest.raises(Unauthenticated):
            Api(bare.api.route).post("login", "job", idToken=token)
    for claims in (
        ACTIONS | {"ref": "refs/pull/1/merge"},
        GITLAB | {"project_path": "acme-fork/ads"},
    ):
        with pytest.raises(Forbidden, match="meets no rule"):
            Api(bare.api.route).post("login", "job", idToken=mint(claims))


def test_a_provider_cannot_send_the_server_to_another_address(bare, site, mint):
    elsewhere = site.url.replace("127.0.0.1", "localhost")
    site.pages["/.well-known/openid-configuration"] = (
        200,
        json.dumps({"issuer": site.url, "jwks_uri": f"{elsewhere}/keys"}),
    )
    with pytest.raises(Invalid, match="alsoAt"):
        Api(bare.api.route).post("login", "job", idToken=mint(ACTIONS))
    assert not site.taken("/keys")


@pytest.mark.parametrize(
    "claims", [{}, {"ref": "refs/heads/main"}, {"sub": "repo:*"}, {"repository": "acme*"}]
)
def test_a_rule_that_anyones_job_could_meet_is_refused(claims):
    with pytest.raises(ValueError, match="anyone's jobs"):
        JobRule(claims=claims, teams=["team:pay"])
