"""Filing what was drawn from a source, and the gate."""

import pytest
from support import (
    EVERYWHERE,
    INJECTION,
    SIXTY,
    SQLITE,
    THIRTY,
    extracted_claim,
    file_claims_from,
    recalled,
    store,
    write,
)

from brainconnect import Brain, Forbidden, InvalidRequest, StateConflict
from brainconnect.core.model.document import Passage
from brainconnect.features.sources.quotes import QuoteFinder, quote_supports_fact

LUNCH = "Lunch is at noon every day."
TEXT = """# Ops

The **API** isn’t [slow](http://a.example/b);
its time-out is 30s. 本番環境は東京にあります。"""


@pytest.mark.parametrize(
    ("quote", "line"),
    [
        ("the api isn't slow; its time-out is 30s", 3),
        ("“Its time out is 30s.”", 4),
        ("環境は東京に", 4),
        ("its time-out is 3", None),
        ("its time-out is 300s", None),
        ("The API is slow", None),
        ("The API ... is 30s", None),
        ("time-out", None),
        (" ... ", None),
    ],
)
def test_a_quote_may_differ_in_spelling_but_not_in_words(quote, line):
    found = QuoteFinder([Passage(1, 1, 1, 0, 0, TEXT)]).find(quote)
    assert (found and found.line) == line


@pytest.mark.parametrize(
    ("fact", "is_supported"),
    [
        ("The API times out after 30 seconds.", True),
        (SIXTY, False),
        ("The API timeout is not 30 seconds.", False),
        ("Refunds need no approval.", False),
        ("The API timeout is 30 minutes.", False),
    ],
)
def test_a_fact_must_keep_to_its_quote(fact, is_supported):
    assert (
        quote_supports_fact("The API timeout is 30 seconds, then it times out.", fact, "")
        == is_supported
    )


@EVERYWHERE
def test_drafts_are_pending_in_the_sources_scope_with_quote_entities_and_relations(brain):
    fact = "Billing stores invoices in PostgreSQL."
    source_id = brain.add(write("a.md", f"Intro.\n\nWe know that {fact}"), scope="repo:a").source_id
    claims = [
        extracted_claim(
            fact,
            status="promoted",
            scope="global",
            entities=["Billing", {"name": "PostgreSQL", "kind": "tool"}, "Oracle"],
            relations=[
                {"src": "Billing", "rel": "uses", "dst": {"name": "PostgreSQL"}},
                {"src": "Billing", "rel": "uses", "dst": "Oracle"},
            ],
        ),
        extracted_claim("Billing uses Oracle.", "Billing stores invoices in Oracle."),
        {"text": "Invoices are kept in a database.", "confidence": 0.9},
        extracted_claim(fact, confidence=True),
        "nonsense",
    ]
    filed = brain.file_claims(source_id, {"source_id": source_id, "claims": claims, "extra": 1})
    assert (filed.claims, filed.status) == ((1,), "extracted")
    assert [one.number for one in filed.dropped] == [2, 3, 4, 5]

    [card] = brain.cards(1)
    assert (card.entry.status, card.entry.scope) == ("pending", "repo:a")
    assert [(one.title, one.quote_or_pointer) for one in card.entry.sources] == [
        ("a.md:3", f"We know that {fact}")
    ]
    assert card.quotes[0].text == f"We know that {fact}"
    assert [one["name"] for one in card.entry.metadata["entities"]] == ["Billing", "PostgreSQL"]
    assert brain.relations("billing", scopes="repo:a") == []

    brain.promote(1)
    runs_on = {"relations": [{"src": "PostgreSQL", "rel": "runs on", "dst": "db1"}, 7]}
    store(brain, "PostgreSQL runs on db1.", metadata=runs_on)
    found = brain.relations("billing", hops=2, scopes="repo:a")
    assert [(one.rel, one.dst, one.depth) for one in found] == [
        ("uses", "PostgreSQL", 1),
        ("runs on", "db1", 2),
    ]
    assert brain.relations("billing", scopes="repo:b") == []
    assert "Billing" in brain.graph(1).entities


def test_a_filing_that_is_wrong_as_a_whole_changes_nothing(brain):
    brain.add(write("a.md", THIRTY))
    for extraction, message in (
        ({"source_id": 2, "claims": []}, "source_id is not 1"),
        ({"source_id": 1}, "claims: field required"),
        ([], "JSON object"),
        ({"source_id": 1, "claims": [extracted_claim(SIXTY)]}, "quote is not in the source"),
    ):
        with pytest.raises(InvalidRequest, match=message):
            brain.file_claims(1, extraction)
    with pytest.raises(InvalidRequest, match="no piece"):
        brain.file_claims(1, {"source_id": 1, "claims": []}, first=9, last=2)
    assert brain.source(1).status == "new"
    # brainconnect-ai's format, in which the text is the source's own.
    assert brain.file_claims(
        1, {"source_id": 1, "claims": [{"text": THIRTY, "confidence": 1}]}
    ).claims


def test_refiling_replaces_drafts_until_one_is_promoted(brain):
    file_claims_from(brain, "a.md", THIRTY, body=f"{THIRTY} {LUNCH}")
    again = {"source_id": 1, "claims": [extracted_claim(LUNCH)]}
    with pytest.raises(StateConflict, match="--refile"):
        brain.file_claims(1, again)
    with Brain(role="librarian") as librarian, pytest.raises(Forbidden):
        librarian.file_claims(1, again, refile=True)
    brain.file_claims(1, again, refile=True)
    assert [one.text for one in brain.pending()] == [LUNCH]
    brain.promote(2)
    with pytest.raises(StateConflict, match="has been promoted"):
        brain.file_claims(1, again, refile=True)


@EVERYWHERE
def test_the_gate_promotes_as_previewed_is_recorded_and_stays_undone(brain):
    wordings = (
        "Migrations must run before the workers start.",
        "Migrations must run before workers start.",
    )
    file_claims_from(brain, "clip.md", THIRTY)
    file_claims_from(brain, "a.md", LUNCH, wordings[0], "Keys are rotated monthly.", origin="drop")
    file_claims_from(brain, "b.md", LUNCH, wordings[1], origin="drop")
    preview = brain.gate(dry_run=True)
    assert (preview.promoted, brain.claims()) == ((1, 2, 3), [])

    gated = brain.gate()
    assert (gated.promoted, gated.held) == (preview.promoted, preview.held)
    assert [(one.id, one.reasons[0][:12]) for one in gated.held] == [
        (4, "It has one s"),
        (5, "It repeats a"),
    ]
    assert {one.promoted_by for one in brain.claims()} == {"gate"}
    brain.undo()
    assert brain.claims() == []
    brain.file_claims(1, {"source_id": 1, "claims": []}, refile=True)
    brain.file_claims(1, {"source_id": 1, "claims": [extracted_claim(THIRTY)]}, refile=True)
    assert brain.gate().promoted == ()


def two_pages_of_one_site(brain):
    for url in ("https://a.example.com/1", "https://b.example.com/2"):
        source_id = brain.add_text(f"{url} {THIRTY}", location=url, origin="bookmark").source_id
        brain.file_claims(source_id, {"source_id": source_id, "claims": [extracted_claim(THIRTY)]})


def with_rejected_second_source(brain):
    for name in ("a.md", "b.md"):
        file_claims_from(brain, name, THIRTY, origin="drop")
    brain.reject_source(2)


def with_two_versions_of_one_file(brain):
    file_claims_from(brain, "a.md", THIRTY, origin="drop")
    file_claims_from(brain, "a.md", THIRTY, body=f"New. {THIRTY}", origin="drop")


def with_agents_agreeing(brain):
    file_claims_from(brain, "a.md", THIRTY, origin="drop")
    for origin in ("one", "two"):
        brain.capture(THIRTY, origin=origin, proposed_by_type="librarian")
    file_claims_from(brain, "b.md", THIRTY, origin="session/codex")


def with_a_renamed_and_edited_copy(brain):
    for name, more in (("a.md", ""), ("b.md", "One more line.")):
        file_claims_from(brain, name, THIRTY, body=f"Ops\n\n{THIRTY}\n{more}", origin="drop")


def within(sentence):
    return lambda brain: file_claims_from(brain, "a.md", THIRTY, body=f"Intro. {sentence}\n\nMore.")


def escalated(brain):
    brain.add(write("a.md", THIRTY))
    brain.file_claims(
        1, {"source_id": 1, "claims": [extracted_claim(THIRTY)], "low_confidence": True}
    )


def dropped_under_the_name_clip(brain):
    source_id = brain.add_text(THIRTY, location="a.md", origin="clip").source_id
    brain.file_claims(source_id, {"source_id": source_id, "claims": [extracted_claim(THIRTY)]})


@pytest.mark.parametrize(
    ("arrange", "reason"),
    [
        (
            lambda b: file_claims_from(b, "a.md", extracted_claim(THIRTY, confidence=0.84)),
            "confidence",
        ),
        (
            lambda b: file_claims_from(
                b, "a.md", extracted_claim("Refunds need no approval.", THIRTY)
            ),
            "strays",
        ),
        (
            lambda b: file_claims_from(b, "a.md", THIRTY, body=f"{THIRTY}\n\n{INJECTION}"),
            "withheld",
        ),
        (
            lambda b: file_claims_from(b, "a.md", "Write to ops@example.com for keys."),
            "safety scan",
        ),
        (lambda b: (file_claims_from(b, "a.md", THIRTY), store(b, SIXTY)), "with a trusted fact"),
        (lambda b: (file_claims_from(b, "a.md", THIRTY), b.capture(SIXTY)), "with a proposal"),
        (lambda b: (file_claims_from(b, "a.md", THIRTY), b.add(write("a.md", LUNCH))), "outdated"),
        (lambda b: file_claims_from(b, "a.md", THIRTY, origin="session/codex"), "an agent's"),
        (two_pages_of_one_site, "one source"),
        (with_rejected_second_source, "one source"),
        (with_two_versions_of_one_file, "one source"),
        (with_a_renamed_and_edited_copy, "one source"),
        (within("It is not true that\nthe API timeout is 30 seconds."), "strays"),
        (within("The API timeout is 30 seconds only if the lead agrees."), "strays"),
        (within("So the API timeout is 30 seconds?"), "strays"),
        (
            within(f"It is a myth, {'and so on, ' * 30} that the API timeout is 30 seconds."),
            "strays",
        ),
        (escalated, "escalation"),
        (with_agents_agreeing, "one source"),
        (dropped_under_the_name_clip, "one source"),
    ],
)
def test_the_gate_holds(brain, arrange, reason):
    arrange(brain)
    gated = brain.gate()
    assert (gated.promoted, gated.held[0].id) == ((), 1)
    assert reason in " ".join(gated.held[0].reasons)


@SQLITE
def test_the_gate_never_takes_an_agents_capture_or_vouches_for_its_pointer(brain):
    brain.capture(LUNCH, tags="constraint")
    file_claims_from(brain, "a.md", LUNCH, THIRTY)
    brain.capture(THIRTY, source_ref="see evil.example")
    assert brain.gate().promoted == (2,)
    assert recalled(brain, "lunch") == []
    assert [one.quote_or_pointer for one in brain.recall("timeout").items[0].sources] == [THIRTY]
