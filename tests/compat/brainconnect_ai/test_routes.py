"""The six routes of brainconnect-ai, as its clients call them."""

import pytest
from support import INJECTION, SIXTY, SQLITE, THIRTY, store
from support.servers import ServerThread

AGENT, REVIEWER = "agents-secret", "control-planes-secret"
DECISION = {"promoted_by": "ann", "confidence": "high"}


@pytest.fixture
def server(database):
    with ServerThread(tokens={"agent": AGENT, "reviewer": REVIEWER}) as started:
        yield started


def refusal(response):
    assert set(response.json()) == {"error"}
    error = response.json()["error"]
    assert error["message"].endswith(".")
    return response.status_code, error["code"], error["retryable"]


def test_the_whole_loop(server, brain):
    scope = {"scope_type": "repo", "scope_id": "a"}
    receipt = server.post(
        "/capture", AGENT, text=THIRTY, origin_actor_id="w1", origin_actor_type="worker",
        proposed_scopes=[scope], tags=["constraint"], task_id="t1", metadata={"a": 1},
        source_id=None, source_ref=None,
    ).json()  # fmt: skip
    expected = {"accepted": True, "candidate_id": "candidate_1", "status": "pending"}
    assert receipt.items() >= (expected | {"quarantined": False}).items()

    listing = server.get("/candidates?status=pending&limit=9999", REVIEWER).json()
    [row] = listing["candidates"]
    assert (listing["count"], row["proposed_by"], row["proposed_by_type"]) == (1, "w1", "worker")
    assert (row["proposed_scopes"], row["metadata"], row["reviewed_at"]) == (
        [scope],
        {"a": 1},
        None,
    )
    assert server.post("/recall", AGENT, query="timeout", scopes=["repo:a"]).json()["items"] == []

    promoted = server.post("/candidates/candidate_1/promote", REVIEWER, **DECISION).json()
    assert promoted.items() >= (DECISION | {"id": "claim_1", "claim_id": "claim_1"}).items()
    assert (promoted["scope"], promoted["status"]) == ("repo:a", "promoted")
    assert brain.claim(1).history[-1].actor == "shared-reviewer"

    asked = {"query": "timeout", "scopes": [scope], "profile": None, "max_items": 3, "task_id": "t"}
    pack = server.post("/recall", None, {"Authorization": AGENT}, **asked).json()
    [item] = pack["items"]
    assert set(pack) >= {"backend", "profile", "query", "retrieval_mode", "warnings", "note"}
    assert (item["id"], item["trusted"], item["scope"]) == ("claim_1", True, scope)
    assert item["sources"][0]["id"] == item["source_id"] == "source_1"
    assert "sources" not in server.post("/recall", AGENT, **asked, include_sources=False).text
    assert server.post("/recall", AGENT, query="timeout").json()["items"] == []

    for about in ({"memory_item_id": "claim_1"}, {"source_id": 1}):
        report = {"feedback": "stale", "actor_id": "w1", "metadata": {"run": 4}, **about}
        assert server.post("/feedback", AGENT, **report).json() == {"recorded": True}
    assert brain.candidate(1).complaints == ('stale, says w1: {"run": 4}',)

    health = server.get("/health", REVIEWER).json()
    assert (health["ok"], health["service"], health["schema_version"]) == (True, "brainconnect", 9)
    assert (health["backend"]["promoted_claims"], health["safety"]["ok"]) == (1, True)
    counts = {"sources": 1, "claims_promoted": 1, "claims_pending": 0, "claims_superseded": 0}
    counts |= {"candidates_pending": 0, "contradictions_open": 0, "feedback": 2}
    assert health["ledger"].items() >= counts.items()
    assert server.get("/health").json().keys() == health.keys()


def test_an_agents_token_cannot_promote_and_is_told_what_can(server, brain):
    brain.capture(SIXTY)
    server.post("/capture", AGENT, text=THIRTY, proposed_by="w1")
    response = server.post("/candidates/2/promote", AGENT, **DECISION, reviewer_type="human")
    assert refusal(response) == (403, "forbidden", False)
    assert "--reviewer-token" in response.text
    [own] = server.get("/candidates", AGENT).json()["candidates"]
    assert (own["text"], own["trusted"]) == (THIRTY, False)


def test_quarantine_is_never_overridden_over_http(server, brain):
    assert server.post("/capture", AGENT, text=INJECTION, proposed_by="w1").json()["quarantined"]
    blocked = server.post("/candidates/1/promote", REVIEWER, **DECISION)
    assert refusal(blocked) == (409, "safety_refused", False)
    assert blocked.json()["error"]["safety"]["decision"] == "block"
    admin = brain.create_token("root-ish", "admin").token
    for path, fields in (
        ("/candidates/1/promote", DECISION | {"safety_override": True}),
        ("/candidates/1/promote", DECISION | {"override_reason": "Fine."}),
        ("/v1/promote", {"refs": 1, "override_reason": "Fine."}),
    ):
        assert refusal(server.post(path, admin, **fields)) == (403, "forbidden", False)
    assert brain.candidate(1).status == "pending"


@SQLITE
def test_each_refusal_has_its_status(server, brain):
    store(brain, THIRTY)
    brain.capture("Either.", scopes=["repo:a", "repo:b"])
    fact, report = {"text": "A fact.", "proposed_by": "w"}, {"feedback": "useful", "actor_id": "w"}
    invalid = [
        ("/recall", {}),
        ("/recall", {"query": " "}),
        ("/recall", {"query": 7}),
        ("/recall", {"query": "x", "max_items": "3"}),
        ("/recall", {"query": "x", "max_items": True}),
        ("/recall", {"query": "x", "max_items": 0}),
        ("/recall", {"query": "x", "profile": "boss"}),
        ("/recall", {"query": "x", "scopes": ["team:a"]}),
        ("/recall", {"query": "x", "scopes": [{"scope_type": "global", "id": "a"}]}),
        ("/capture", {"text": "A fact."}),
        ("/capture", fact | {"scopes": ["repo:a"]}),
        ("/capture", fact | {"status": "promoted"}),
        ("/capture", fact | {"origin_actor_id": "other"}),
        ("/candidates/1/promote", DECISION),
        ("/candidates/2/promote", DECISION),
        ("/candidates/2/promote", {"promoted_by": "ann", "scope": "global"}),
        ("/candidates/2/promote", DECISION | {"confidence": "sure", "scope": "global"}),
        ("/candidates/source_2/promote", DECISION),
        ("/feedback", report),
        ("/feedback", report | {"claim_id": "claim_99"}),
        ("/feedback", report | {"claim_id": 1, "feedback": "nice"}),
    ]
    responses = [server.post(path, REVIEWER, **fields) for path, fields in invalid]
    responses += [server.get(f"/candidates?{q}", REVIEWER) for q in ("limit=0", "limit=x", "a=1")]
    responses += [server.request(method, "/recall", REVIEWER) for method in ("PUT", "DELETE")]
    responses += [
        server.request("POST", "/recall", REVIEWER, content=body)
        for body in (b"{", b"[]", b"\xff", b'{"query": "\\ud800"}', b"[" * 100_000)
    ]
    assert {refusal(one) for one in responses} == {(400, "invalid_request", False)}

    forbidden = [server.post("/recall", token, query="x") for token in (None, "wrong")]
    forbidden += [server.post("/candidates/2/promote", REVIEWER, **DECISION, reviewer_type="agent")]
    assert {refusal(one) for one in forbidden} == {(403, "forbidden", False)}
    missing = [server.post(p, REVIEWER, **DECISION) for p in ("/candidates/99/promote", "/reject")]
    assert {refusal(one) for one in missing} == {(404, "not_found", False)}
    assert len(brain.claims(status=None)) == 2
