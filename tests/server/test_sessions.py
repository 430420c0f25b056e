import time

import httpx
import pytest

from tests.support.fleet import Fleet
from tradewind.access import sessions, tokens
from tradewind.errors import Unauthenticated
from tradewind.sandbox.fleet import Sandbox

PAGE = {"Tradewind-Page": "1", "Sec-Fetch-Site": "same-origin"}


@pytest.fixture(scope="module")
def server():
    with Sandbox() as sandbox:
        sandbox.start_server()
        yield Fleet(sandbox)
        assert "Traceback" not in Fleet(sandbox).all_logs()


def browser(server):
    headers = PAGE | {"Origin": server.api.server}
    return httpx.Client(base_url=f"{server.api.server}/api/v1", headers=headers)


def test_a_link_signs_in_once_and_its_session_ends_alone_or_with_its_token(server):
    ada = server.acting_as("ada", "pay")
    code = ada.json("dashboard")["url"].partition("/sign-in#link=")[2]
    with browser(server) as first, browser(server) as second:
        assert second.get("session", headers={"Cookie": f"tradewind={code}"}).status_code == 401
        assert first.post("login/browser", json={"link": code}).json()["name"] == "ada"
        assert "has been used" in second.post("login/browser", json={"link": code}).text
        session = first.cookies["tradewind"]
        assert second.post("login/browser", json={"link": session}).status_code == 401
        assert second.post("login/browser", json={"token": ada.api.token}).status_code == 201
        assert first.get("session").json()["teams"] == ["pay"]
        assert first.get("tokens").status_code == first.post("session/links").status_code == 403

        assert first.delete("session").status_code == 204 and not first.cookies
        assert first.get("session", headers={"Cookie": f"tradewind={session}"}).status_code == 401
        assert second.get("session").status_code == 200
        server.cli("token", "revoke", "ada", "--yes")
        assert second.get("session").status_code == 401
    assert not any(secret.encode() in server.stored() for secret in (code, session))


def test_another_site_can_neither_use_a_session_nor_start_one(server):
    proof = {"token": server.api.token}
    with browser(server) as page:
        page.post("login/browser", json=proof)
        for headers in ({}, PAGE | {"Sec-Fetch-Site": "same-site"}):
            page.headers = headers
            assert page.post("clusters", json={"name": "forged"}).status_code == 403
            assert page.post("login/browser", json=proof).status_code == 403
        preflight = {"Origin": "https://other.test", "Access-Control-Request-Method": "POST"}
        assert (
            "access-control-allow-origin" not in page.options("clusters", headers=preflight).headers
        )
    assert server.api.get("clusters") == []


def test_off_loopback_the_cookie_is_for_https_only(server):
    def sign_in(origin):
        with browser(server) as page:
            return page.post(
                "login/browser", json={"token": server.api.token}, headers={"Origin": origin}
            )

    cookie, *flags = sign_in("https://tradewind.test").headers["set-cookie"].split("; ")
    assert cookie.startswith("__Host-") and {"HttpOnly", "Secure", "SameSite=strict"} <= {*flags}
    assert "over https" in sign_in("http://tradewind.test").text
    with browser(server) as page:  # the plain one, as a sibling domain would plant it
        page.post("login/browser", json={"token": server.api.token})
        assert page.get("figures", params={"days": 365}).json()["days"] == 30
        assert page.get("figures", headers={"Origin": "https://tradewind.test"}).status_code == 401


def test_links_and_sessions_expire(desk, monkeypatch):
    desk.now = now = time.time()
    new = tokens.NewToken(name="ada", expires="never")
    token_hash = tokens.hashed(desk.do(tokens.create, new, actor="admin").token)
    link = desk.do(sessions.new_link, token_hash, actor="ada")
    session = desk.do(sessions.begin, token_hash, link="", actor="ada")
    for secret, is_link, seconds in [(link, True, 15 * 60), (session, False, 7 * 86400)]:
        monkeypatch.setattr(sessions.time, "time", lambda at=now + seconds - 5: at)
        assert desk.read(sessions.token_of, secret, is_link=is_link) == token_hash
        monkeypatch.setattr(sessions.time, "time", lambda at=now + seconds + 5: at)
        with pytest.raises(Unauthenticated):
            desk.read(sessions.token_of, secret, is_link=is_link)


def test_a_page_hears_that_something_has_changed(server):
    with browser(server) as page:
        page.post("login/browser", json={"token": server.api.token})
        with page.stream("GET", "news") as news:
            lines = filter(None, news.iter_lines())
            assert next(lines) == "data: fleet inventory pipelines stacks"
            server.api.post("freezes", name="ice", reason="year end")
            assert next(lines) == "data: fleet"


def test_the_pages_forbid_foreign_and_inline_scripts_and_give_away_no_file(server):
    with httpx.Client(base_url=server.api.server) as anyone:
        page = anyone.get("/clusters/a.b")
        assert page.status_code == 200 and page.headers["content-type"].startswith("text/html")
        assert "script-src 'self';" in page.headers["content-security-policy"]
        assert anyone.get("/assets/%2e%2e/%2e%2e/main.py").content == page.content
        assert anyone.get("/assets/missing.js").status_code == 404
        assert anyone.get("/api/v1/unknown").status_code == 401
