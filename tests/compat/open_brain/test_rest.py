"""Open Brain's `/api/v1` routes."""

import pytest
from support import SQLITE, THIRTY, recalled, store
from support.servers import ServerThread

from brainconnect.compat.open_brain import rest

pytestmark = SQLITE


class Api:
    """Calls the routes with one token, and gives each reply's status and body."""

    def __init__(self, server, token):
        self.server, self.token = server, token

    def post(self, path, headers=None, **body):
        reply = self.server.post(f"/api/v1{path}", self.token, headers, **body)
        return reply.status_code, reply.json()

    def get(self, path, **query):
        reply = self.server.get(f"/api/v1{path}", self.token, params=query)
        return reply.status_code, reply.json()


@pytest.fixture
def api_of(brain, tools_of):
    return lambda name, role="agent": Api(tools_of.server, brain.create_token(name, role).token)


def test_a_thought_is_its_authors_proposal_until_a_reviewer_promotes_it(brain, api_of):
    ann, bo, pat = api_of("ann"), api_of("bo"), api_of("pat", "reviewer")
    status, logged = ann.post("/thoughts", {"X-Agent-Id": "owl"}, content=THIRTY, tags=["http"])
    assert (status, logged["namespace"], logged["status"]) == (201, "ann", "pending")
    assert brain.candidate(1).proposed_by == "owl"
    named, path = {"table": "thoughts", "id": logged["id"]}, f"/entries/thoughts/{logged['id']}"
    assert ann.get(path)[1].items() >= {"content": THIRTY, "trusted": False}.items()
    assert bo.get(path)[0] == bo.post("/promote", **named)[0] == 404
    assert bo.get("/search", q="timeout") == (200, {"results": [], "count": 0})
    assert bo.get("/search", q="timeout", namespace="ann")[0] == bo.get("/scan/ann")[0] == 403

    status, asked = ann.post("/promote", **named)
    assert (status, asked["status"], asked["trusted"]) == (202, "proposed", False)
    assert pat.post("/promote", **named, dry_run=True)[0] == 200
    assert recalled(brain, "timeout") == []
    scan = pat.get("/scan/ann", table="thoughts", target_namespace="shared-kb")[1]
    assert scan["summary"] == {"candidates": 1, "duplicates": 0}

    assert [pat.post("/promote", **named)[0] for _ in range(2)] == [201, 409]
    [hit] = bo.get("/search", q="timeout", mode="keyword", limit=1)[1]["results"]
    assert (hit["content_preview"], hit["namespace"], hit["trusted"]) == (THIRTY, "shared-kb", True)
    assert bo.get("/namespaces")[1]["namespaces"][0]["per_table"] == {"thoughts": 1}
    assert ann.post("/demote", **named)[0] == 403
    assert pat.post("/demote", **named)[1]["archived_id"] == "claim_1"
    assert recalled(brain, "timeout") == []


def test_a_write_that_is_sent_again_lands_once(brain, api_of):
    ann = api_of("ann")
    writes = [
        ("/thoughts", {"content": THIRTY}),
        ("/decisions", {"title": "NATS", "rationale": "Small.", "alternatives": ["Kafka"]}),
        ("/persons", {"name": "Ada", "warmth": 3}),
        ("/sessions", {"summary": "Began.", "project": "shop"}),
        ("/sessions", {"summary": "Went on.", "session_id": "s1"}),
    ]
    for number, (path, body) in enumerate(writes):
        key = {"Idempotency-Key": f"key-{number}"}
        assert [ann.post(path, key, **body)[0] for _ in range(2)] == [201, 200], body
    assert len(brain.claims(status=None)) == len(writes)


def test_nobody_reads_anothers_personal_entries(brain, api_of):
    ref = store(brain, THIRTY, scopes="user:ann")
    assert api_of("ann").get(f"/entries/thoughts/{ref}")[0] == 200
    for other in (api_of("bo"), api_of("pat", "reviewer")):
        assert other.get(f"/entries/thoughts/{ref}")[0] == 404
        assert not other.get("/search", q="timeout", namespace="ann")[1].get("results")


def test_a_refusal_names_its_cause_and_is_audited(brain, api_of):
    ann, reader = api_of("ann"), api_of("rita", "readonly")
    refusals = [
        (400, "content", ann.post("/thoughts")),
        (400, "tagz", ann.post("/thoughts", content=THIRTY, tagz=["a"])),
        (400, "limit", ann.get("/search", q="a", limit="many")),
        (400, "table", ann.get("/entries/notes/1")),
        (403, "namespace", ann.post("/thoughts", content=THIRTY, namespace="bo")),
        (403, "X-Namespace", ann.post("/thoughts", {"X-Namespace": "bo"}, content=THIRTY)),
        (403, "admin", ann.get("/operator/doctor")),
        (413, "4 MB", ann.post("/thoughts", content="a" * 4_000_001)),
        (403, "readonly", reader.post("/thoughts", content=THIRTY)),
        (403, "only reads", reader.post("/promote", table="thoughts", id=1)),
    ]
    for expected, cause, (status, body) in refusals:
        assert (status, cause in body["error"]) == (expected, True), body
    assert brain.queue() == []
    assert api_of("root", "admin").get("/operator/doctor")[1]["status"] == "healthy"
    audited = api_of("auditor", "admin")
    calls = audited.server.brain(audited.token).audit(actor="rita")
    assert {(call.operation, call.outcome) for call in calls} == {
        ("capture", "forbidden"),
        ("promote", "forbidden"),
    }


def test_every_route_needs_a_token_and_counts_against_the_rate_limit(brain):
    token = brain.create_token("ann", "agent").token
    with ServerThread(rate_limit=2) as server:
        for route in rest.ROUTES:
            assert server.request(route.method, route.path).status_code == 401, route.path
        assert [Api(server, token).get("/namespaces")[0] for _ in range(3)] == [200, 200, 429]
