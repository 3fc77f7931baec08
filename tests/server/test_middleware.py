"""What every request goes through: Host and Origin, the limits, and the audit log."""

import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support import SIXTY, SQLITE, THIRTY, files_holding, recalled, sql, store, write
from support.servers import ServerThread, eventually

from brainconnect import Brain, InvalidRequest, RateLimited, StateConflict, Where

pytestmark = pytest.mark.usefixtures("database")


@SQLITE
@pytest.mark.parametrize("bound_to", ["127.0.0.1", "0.0.0.0"])
def test_host_and_origin_are_checked_on_every_route(bound_to):
    names = {"allowed_hosts": ("Inside.test:8787",), "public_url": "https://brain.test/x"}
    with ServerThread(bound_to=bound_to, **names) as server:
        expected = [
            ({"Host": f"localhost:{server.port}"}, True),
            ({"Host": "[::1]:1"}, True),
            ({"Host": "inside.test"}, True),
            ({"Host": "brain.test", "Origin": "https://brain.test"}, True),
            ({"Origin": "https://brain.test"}, True),
            ({"Origin": server.url}, True),
            ({"Host": "192.0.2.7:8787"}, bound_to != "127.0.0.1"),
            ({"Host": "evil.test"}, False),
            ({"Host": "evil.test", "Origin": "http://evil.test"}, False),
            ({"Host": "localhost.evil.test"}, False),
            ({"Host": "["}, False),
            ({"Origin": "https://evil.test"}, False),
            ({"Origin": "http://127.0.0.1:1"}, False),
            ({"Origin": "null"}, False),
            ({"Origin": ""}, False),
        ]
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        for headers, is_let_in in expected:
            statuses = {
                server.post("/recall", None, headers, query="x").status_code,
                server.post("/mcp", None, headers, **ping).status_code,
                server.get("/health", headers=headers).status_code,
            }
            assert statuses == {200 if is_let_in else 403}, headers


@SQLITE
@pytest.mark.parametrize("path", ["/capture", "/v1/capture", "/mcp"])
def test_an_oversized_body_is_refused_before_it_is_read(path):
    with ServerThread() as server, socket.create_connection(("127.0.0.1", server.port), 30) as raw:
        raw.sendall(
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 4000001\r\n\r\n".encode()
        )
        assert raw.recv(100).startswith(b"HTTP/1.1 413")
        unannounced = server.request("POST", path, content=(b" " * 100_000 for _ in range(41)))
        assert (unannounced.status_code, "4 MB" in unannounced.text) == (413, True)
        assert server.request("POST", path, content=b" " * 4_000_000).status_code == 400


@SQLITE
def test_a_caller_over_the_rate_limit_is_told_when_to_come_back(brain):
    eager, calm = (brain.create_token(name, "agent").token for name in ("eager", "calm"))
    with ServerThread(rate_limit=2) as server:
        first, second, third = (server.post("/recall", eager, query="x") for _ in range(3))
        assert [one.status_code for one in (first, second, third)] == [200, 200, 429]
        assert 1 <= int(third.headers["Retry-After"]) <= 30
        assert third.json()["error"]["retryable"]
        assert server.post(f"/mcp/{eager}/").status_code == 429
        assert server.post("/recall", calm, query="x").status_code == 200
    assert {call.actor for call in brain.audit(outcome="rate_limited")} == {"eager"}


def test_an_author_cannot_flood_the_queue_even_through_many_workers(brain):
    eager, calm = (brain.create_token(name, "agent").token for name in ("eager", "calm"))
    with ServerThread(max_pending=3) as one, ServerThread(max_pending=3) as other:

        def propose(number):
            fields = {"text": f"Room r{number} is free.", "proposed_by": f"alias{number}"}
            return (one, other)[number % 2].post("/capture", eager, **fields)

        with ThreadPoolExecutor(8) as pool:
            responses = sorted(pool.map(propose, range(8)), key=lambda r: r.status_code)
        assert [response.status_code for response in responses] == [200] * 3 + [429] * 5
        assert int(responses[-1].headers["Retry-After"]) > 0
        with pytest.raises(RateLimited, match="3 proposals"):
            one.brain(eager).capture(THIRTY)
        assert one.brain(eager).capture(brain.candidate(1).text).repeat
        assert one.brain(calm).capture(SIXTY).status == "pending"
        assert (len(brain.queue()), brain.health().orphans) == (4, 0)
        brain.reject(Where(author="eager"))
        assert one.brain(eager).capture(THIRTY).status == "pending"


def test_of_two_reviewers_deciding_at_once_one_succeeds_and_one_is_told(brain):
    with ServerThread() as one, ServerThread() as other, ThreadPoolExecutor(2) as pool:
        ann = one.brain(brain.create_token("ann", "reviewer").token)
        bob = other.brain(brain.create_token("bob", "reviewer").token)
        for number in range(10):
            ref = brain.capture(f"Room r{number} is free.").candidate_id
            tasks = [pool.submit(reviewer.promote, ref) for reviewer in (ann, bob)]
            [conflict] = filter(None, (task.exception() for task in tasks))
            assert isinstance(conflict, StateConflict)
            assert f"already promoted (by {brain.claim(ref).promoted_by})" in str(conflict)

            # Rejecting a trusted entry is allowed, but not by one who took it for a proposal.
            ref = brain.capture(f"Desk d{number} is taken.").candidate_id
            tasks = [pool.submit(ann.promote, ref), pool.submit(bob.reject, ref)]
            [conflict] = filter(None, (task.exception() for task in tasks))
            assert isinstance(conflict, StateConflict)
        assert one.post("/v1/promote", brain.rotate_token("ann").token, refs=1).status_code == 409
    assert brain.doctor().ok


def test_the_audit_log_says_who_called_what_and_holds_no_values(brain, home):
    token = brain.create_token("bot", "agent").token
    dead = brain.create_token("gone", "agent").token
    brain.revoke_token("gone")
    with ServerThread() as server:
        server.post("/v1/recall", token, query="quillfeather", scopes="repo:quillfeather", limit=8)
        server.post("/v1/promote", token, refs="quillfeather")
        server.post("/v1/capture", token, quillfeather=1)
        server.post("/v1/recall", "quillfeather", query="x")
        server.post("/v1/recall", dead, query="x")
        call = {"name": "brain_search", "arguments": {"terms": "quillfeather"}}
        server.post(f"/mcp/{token}/", jsonrpc="2.0", id=1, method="tools/call", params=call)
    calls = [call for call in brain.audit()[::-1] if call.via != "python"]
    assert [(c.actor, c.role, c.via, c.operation, c.outcome) for c in calls] == [
        ("bot", "agent", "http", "recall", "ok"),
        ("bot", "agent", "http", "promote", "forbidden"),
        ("bot", "agent", "http", "capture", "invalid_request"),
        ("", "", "http", "recall", "forbidden"),
        ("gone", "", "http", "recall", "forbidden"),
        ("bot", "agent", "mcp-http", "search", "ok"),
    ]
    assert calls[0].arguments[:2] == ("query", "scopes")
    assert all(call.duration_ms > 0 for call in calls)
    assert files_holding(home, "quillfeather") == []
    assert brain.audit(actor="Bot", outcome="ok", limit=1) == [calls[-1]]
    for typo in ({"outcome": "denied"}, {"operation": "promot"}):
        with pytest.raises(InvalidRequest, match="use one of"):
            brain.audit(**typo)
    assert len(brain.audit(operation="create_token")) == 2
    assert [one.last_used_at is None for one in brain.tokens()] == [False, True]


def test_old_calls_leave_the_audit_log(home, clock):
    config = home / "config.toml"
    write(config, config.read_text() + "\n[audit]\nretention_days = 7\n")
    for text in ("First.", "Second.", "Third."):
        clock.shift(timedelta(days=4))
        with Brain() as brain:
            brain.capture(text)
    assert sql("SELECT count(*) FROM calls") == [(2,)]
    with Brain() as brain:
        assert [len(brain.audit(operation="capture", since=s)) for s in ("1d", "5d")] == [1, 2]


def test_exposure_lists_who_was_given_a_fact_and_when(brain, clock):
    claim = store(brain, THIRTY)
    tokens = {name: brain.create_token(name, "agent").token for name in ("ann", "bob", "cy", "di")}
    with ServerThread() as server:
        ann, bob, cy, di = map(server.brain, tokens.values())
        ann.recall("timeout", client="codex")
        clock.shift(timedelta(hours=1))
        ann.brief(client="codex")
        clock.shift(timedelta(days=1))
        bob.answer("timeout")
        assert cy.capture(SIXTY, origin="cursor").conflicts[0].text == THIRTY
        assert recalled(di, "lunch") == []
        eventually(lambda: len(brain.exposure(claim)) == 3)
    given = [
        (e.actor, e.client, e.times, e.first_at[8:13], e.last_at[8:13]) for e in brain.exposure(1)
    ]
    assert given == [
        ("bob", "python", 1, "02T13", "02T13"),
        ("cy", "listed:cursor", 1, "02T13", "02T13"),
        ("ann", "codex", 2, "01T12", "01T13"),
    ]
    assert len(brain.exposure(claim, since="2025-06-02")) == 2


@SQLITE
def test_metrics_count_calls_requests_and_entries(brain):
    store(brain, THIRTY)
    with ServerThread() as server:
        for query in ("timeout", "timeout", ""):
            server.post("/recall", query=query)
        families = text_string_to_metric_families(server.get("/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for one in families for s in one.samples}
    assert samples["brainconnect_calls_total", "recall", "ok"] == 2
    assert samples["brainconnect_http_requests_total", "recall", "400"] == 1
    assert samples["brainconnect_call_seconds_count", "recall"] == 3
    assert samples["brainconnect_ledger", "claims_promoted"] == 1
