"""Who gets into the page: on a server, in the viewer, and at `brainconnect ui`."""

import socket

import pytest
from support import SQLITE, THIRTY, files_holding, store
from support.logins import Visitor, logged_in
from support.servers import ServerThread, eventually

from brainconnect.server.logins import KEY_HEADER


def test_a_request_needs_both_halves_of_its_own_login_and_our_origin(brain, server, home):
    token = brain.create_token("ann", "reviewer").token
    ann, other = logged_in(server, token), logged_in(server, token)
    assert ann.is_in
    for wrong in (
        {"Cookie": ""},
        {KEY_HEADER: ""},
        {KEY_HEADER: other.key},
        {"Origin": "http://127.0.0.1:1"},
        {"Host": "rebound.example"},
        {"Cookie": "", KEY_HEADER: "none", "Authorization": f"Bearer {token}"},
    ):
        assert ann.post("v1/inbox", wrong).status_code in (401, 403), wrong
    assert server.post("/v1/inbox", None, {"Cookie": ann.cookie}).status_code == 403
    assert Visitor(server.url).log_in(token, **{KEY_HEADER: ""}).status_code == 403
    for secret in (token, ann.key, ann.cookie.partition("=")[2]):
        assert files_holding(home, secret) == []


@SQLITE
def test_the_cookie_is_out_of_scripts_reach_and_secure_behind_tls(brain, server):
    token = brain.create_token("ann", "reviewer").token
    plain, secure = (
        Visitor(server.url).log_in(token, Origin=origin).headers["set-cookie"]
        for origin in (server.url, server.url.replace("http", "https"))
    )
    assert "HttpOnly" in plain and "SameSite=strict" in plain and token not in plain
    assert ("Secure" in plain, "Secure" in secure) == (False, True)


@pytest.mark.parametrize("ending", ["log out", "revoke", "rotate", "token expires", "a week"])
def test_a_login_works_on_every_worker_until_it_ends(brain, server, clock, ending):
    ann = logged_in(server, brain.create_token("ann", "reviewer", expires="8d").token)
    with ServerThread() as second:
        ann.url, ann.cookie = second.url, ann.cookie.replace(str(server.port), str(second.port), 1)
        clock.shift(6 * 86_400)
        assert ann.is_in
        if ending == "token expires":
            ann.log_in(brain.rotate_token("ann", expires="1h").token)
        {
            "log out": lambda: ann.post("logout"),
            "revoke": lambda: brain.revoke_token("ann"),
            "rotate": lambda: brain.rotate_token("ann"),
            "token expires": lambda: clock.shift(3_601),
            "a week": lambda: clock.shift(86_401),
        }[ending]()
        assert ann.post("v1/scopes").status_code == 401


@SQLITE
@pytest.mark.slow
def test_a_login_has_its_tokens_rights_and_never_an_admins(brain, server):
    store(brain, THIRTY, scopes="repo:theirs")
    for role, reviews in (("admin", 200), ("reviewer", 200), ("agent", 403), ("readonly", 403)):
        visitor = logged_in(server, brain.create_token(role, role).token)
        assert visitor.post("v1/inbox").status_code == reviews
        assert visitor.post("session").json()["reviews"] == (reviews == 200)
        assert visitor.post("v1/recall", query="timeout").status_code == 200
        assert visitor.post("v1/erase", ref=1).status_code == 404
    team = logged_in(server, brain.create_token("team", "reviewer", scopes="repo:ours").token)
    assert team.post("v1/cards", refs=1).status_code == 404
    refused = Visitor(server.url).log_in(brain.create_token("drop", "contributor").token)
    assert (refused.status_code, "may not read" in refused.text) == (403, True)
    assert eventually(lambda: brain.audit(actor="team"))[0].via == "ui"


@SQLITE
def test_a_server_without_tokens_lets_nobody_log_in_and_a_launch_token_does(brain, server):
    for token in ("", " ", "anonymous"):
        assert Visitor(server.url).log_in(token).status_code in (400, 401)
    with ServerThread(tokens={"reviewer": "given-at-launch"}) as guarded:
        assert logged_in(guarded, " given-at-launch\n").post("v1/inbox").status_code == 200


def test_the_viewer_reads_the_graph_and_nothing_more_whatever_its_token(brain, server):
    store(brain, THIRTY)
    viewer = f"/viewer/{brain.create_token('wall', 'admin').token}"
    page = server.get(f"{viewer}/")
    assert page.headers["referrer-policy"] == "no-referrer"
    assert "default-src 'none'" in page.headers["content-security-policy"]
    assert server.get(viewer, follow_redirects=True).text == page.text
    assert THIRTY in server.post(f"{viewer}/v1/graph").text
    assert server.post(f"{viewer}/v1/graph", preview=True).status_code == 403
    for name in ("inbox", "decide", "claim", "capture"):
        assert server.post(f"{viewer}/v1/{name}").status_code == 404
    brain.revoke_token("wall")
    for gone in (viewer, "/viewer/wrong"):
        assert server.get(f"{gone}/").status_code == 404
        assert server.post(f"{gone}/v1/graph").status_code == 404


@SQLITE
def test_only_the_pages_own_files_are_served(server):
    script = server.get("/ui/static/app.js")
    assert script.headers["content-type"].startswith("text/javascript")
    again = server.get("/ui/static/app.js", headers={"If-None-Match": script.headers["etag"]})
    assert again.status_code == 304
    for path in ("%2e%2e/page.py", "..%2fpage.py", "common", "missing.js", "%00"):
        assert server.get(f"/ui/static/{path}").status_code == 404


@SQLITE
def test_ui_says_why_it_cannot_start(cli, server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in cli.refusal("ui", "--port", str(taken.getsockname()[1]))
    wrong = {"BRAINCONNECT_URL": server.url, "BRAINCONNECT_TOKEN": "wrong"}
    assert "not one of this server's" in cli.refusal("ui", "--no-open", env=wrong)
