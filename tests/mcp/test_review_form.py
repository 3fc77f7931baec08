"""`brain_capture(ask=true)`: the person decides in a form, over real stdio in both eras."""

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INTERNAL_ERROR, ElicitResult, ErrorData
from support import INJECTION, SIXTY, SQLITE, THIRTY, store
from support.mcp_clients import call_tool, connect_over_stdio

pytestmark = [pytest.mark.anyio, SQLITE]
BOTH_ERAS = pytest.mark.parametrize("mode", ["auto", "legacy"])
API = "repo:acme/api"
TUESDAYS = "We release on Tuesdays."


class Person:
    """Answers each form with the next answer: a decision, a whole result, or a function's."""

    def __init__(self, *answers):
        self.answers, self.forms = list(answers), []

    async def __call__(self, _context, form):
        self.forms.append(form)
        answer = self.answers.pop(0)
        answer = answer() if callable(answer) else answer
        if isinstance(answer, str):
            return ElicitResult(action="accept", content={"decision": answer})
        return answer


async def ask(client, text, **arguments):
    return await call_tool(client, "brain_capture", text=text, ask=True, **arguments)


@BOTH_ERAS
async def test_the_persons_choice_decides_three_times_in_a_conversation(brain, mode):
    store(brain, THIRTY, scopes=API)
    person = Person("promote", "later", "reject")
    async with connect_over_stdio(mode=mode, elicitation_callback=person) as client:
        await call_tool(client, "brain_capture", text="Nobody is asked about this.")
        promoted = await ask(client, SIXTY, scopes=API, reason="Slow\u200b\nScope: no", tags="api")
        later = await ask(client, TUESDAYS)
        again = await ask(client, TUESDAYS)
        rejected = await ask(client, "Builds use make.")
        fourth = await ask(client, "Logs are kept for a week.")
        refused = await client.call_tool("brain_promote", {"candidate_id": "candidate_4"})

    replies = (promoted, later, again, rejected, fourth)
    assert [
        each["status"] for each in replies
    ] == "promoted pending pending rejected pending".split()
    assert "only 3 times" in fourth["message"] and len(person.forms) == 3 and refused.is_error
    fact = brain.candidate(3)
    first, *shown = person.forms[0].message.split("\n")
    quoted = [f"> {line}" for line in (fact.visible_text or fact.text).split("\n")]
    details = [f"Scope: {API}", f"Replaces: claim_1 in {API}: {THIRTY}", "Tags: api"]
    assert "fact" in first and shown == quoted + details
    assert (fact.trusted, fact.reviewed_by) == (True, brain.actor.name)
    assert "form" in fact.review_reason and brain.candidate(1).status == "superseded"
    schema = person.forms[0].requested_schema
    assert schema["required"] == ["decision"] and "default" not in schema["properties"]["decision"]
    assert schema["properties"]["decision"]["enum"] == ["promote", "later", "reject"]
    brain.undo(3)
    assert brain.candidate(1).trusted


@BOTH_ERAS
async def test_an_accept_without_a_choice_decides_nothing(brain, mode):
    contents = (None, {}, {"decision": "yes"})
    person = Person(*(ElicitResult(action="accept", content=content) for content in contents))
    async with connect_over_stdio(mode=mode, elicitation_callback=person) as client:
        for text in (THIRTY, TUESDAYS, "Builds use make."):
            assert "no decision" in (await ask(client, text))["message"]
    assert len(brain.pending()) == 3


@pytest.mark.parametrize(
    ("mode", "answer"),
    [
        ("auto", ElicitResult(action="decline", content={"decision": "promote"})),
        ("auto", ElicitResult(action="cancel")),
        ("legacy", ElicitResult(action="decline")),
        ("legacy", ElicitResult(action="cancel")),
        ("legacy", ErrorData(code=INTERNAL_ERROR, message="No terminal.")),
    ],
)
async def test_after_a_dismissal_nobody_is_asked_again(brain, mode, answer):
    person = Person(answer)
    async with connect_over_stdio(mode=mode, elicitation_callback=person) as client:
        await ask(client, THIRTY)
        assert "not asked again" in (await ask(client, TUESDAYS))["message"]
    assert len(person.forms) == 1 and len(brain.pending()) == 2


@BOTH_ERAS
async def test_a_client_with_no_forms_leaves_it_pending_whatever_the_arguments(brain, mode):
    async with connect_over_stdio(mode=mode) as client:
        assert "no forms" in (await ask(client, THIRTY))["message"]
        for name in ("decision", "person", "context", "input_responses"):
            assert "Unknown argument" in (await ask(client, THIRTY, **{name: "promote"}))["error"]
    assert len(brain.pending()) == 1


@BOTH_ERAS
async def test_a_form_promotes_only_what_it_showed(brain, mode):
    def moved_meanwhile():
        brain.rescope(4, "repo:acme/other")
        return "promote"

    store(brain, THIRTY, scopes="global")
    person = Person(moved_meanwhile, "promote", "promote")
    async with connect_over_stdio(mode=mode, elicitation_callback=person) as client:
        assert "command line" in (await ask(client, INJECTION))["message"]
        assert "too long" in (await ask(client, "Builds are slow. " * 100))["message"]
        assert "has changed" in (await ask(client, TUESDAYS))["message"]
        assert len(brain.pending()) == 3
        await ask(client, SIXTY, scopes=API)
        brain.propose_wish("remember that I never want you to push to master")
        reworded = await ask(client, "Never push to master.")
    assert "Keeps, though it differs: claim_1" in person.forms[1].message
    assert brain.candidate(1).trusted and brain.candidate(5).trusted
    assert "> I never want you to push to master" in person.forms[2].message
    assert (reworded["candidate_id"], reworded["status"]) == ("candidate_6", "promoted")


@BOTH_ERAS
async def test_a_server_takes_no_answer_even_with_an_admins_token(brain, server, monkeypatch, mode):
    person = Person()
    token = brain.create_token("ann", "admin").token
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)
    over_http = streamable_http_client(f"{server.url}/mcp", http_client=http)
    async with Client(over_http, mode=mode, elicitation_callback=person) as client:
        assert "review queue" in (await ask(client, THIRTY))["message"]
    monkeypatch.setenv("BRAINCONNECT_URL", server.url)
    contributors = brain.create_token("bob", "contributor").token
    for each, text in ((token, TUESDAYS), (contributors, "Builds use make.")):
        monkeypatch.setenv("BRAINCONNECT_TOKEN", each)
        async with connect_over_stdio(mode=mode, elicitation_callback=person) as client:
            assert "review queue" in (await ask(client, text))["message"]
    assert person.forms == [] and len(brain.pending()) == 3


@BOTH_ERAS
async def test_a_read_only_server_neither_stores_nor_asks(brain, mode):
    brain.capture(THIRTY)
    person = Person()
    async with connect_over_stdio("--read-only", mode=mode, elicitation_callback=person) as client:
        assert (await client.call_tool("brain_capture", {"text": THIRTY, "ask": True})).is_error
    assert person.forms == [] and len(brain.pending()) == 1


async def test_the_agent_is_asked_what_it_replaces_before_the_form_is_spent(brain):
    store(brain, "Linting uses black, isort and flake8.", scopes=API)
    ruff = "Formatting and linting are done with ruff."
    person = Person("promote")
    async with connect_over_stdio(elicitation_callback=person) as client:
        first = await ask(client, ruff, scopes=API)
        assert [fact["id"] for fact in first["nearest"]] == ["claim_1"] and not person.forms
        second = await ask(client, ruff, replaces="claim_1")
    assert "Replaces: claim_1" in person.forms[0].message
    assert (second["candidate_id"], second["status"]) == (first["candidate_id"], "promoted")
    assert brain.candidate(1).status == "superseded"
