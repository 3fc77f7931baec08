"""A document is one card and one decision, with what needs more thought pulled out of it."""

import pytest
from support import EVERYWHERE, INJECTION, SIXTY, THIRTY, recalled, store, write, write_rows
from support.documents import LUNCH, PNPM, TESTS, decide_all, make_rules, only_card

from brainconnect import Forbidden, SealedDocument, StateConflict


@EVERYWHERE
def test_a_file_is_one_card_that_shows_it_in_order(checkout, brain):
    brain.import_path("AGENTS.md")
    card = only_card(brain)
    assert [(one.heading, one.text) for one in card.passages] == [
        ("Packages", PNPM),
        ("Testing", TESTS),
    ]
    assert (card.document.name, card.document.is_change, card.diff) == ("AGENTS.md", False, None)
    assert decide_all(brain, "promote").decided == 2
    assert len(recalled(brain, "packages tests")) == 2


@EVERYWHERE
def test_a_folder_is_decided_at_once_and_one_undo_takes_it_back(checkout, brain):
    for number in range(1, 6):
        write(
            f"docs/adr/{number}.md", f"# Decision {number}\n\nService {number} has its own queue."
        )
    brain.import_path("docs")
    assert [one.name for one in brain.waiting_documents()] == [
        f"docs/adr/{n}.md" for n in range(1, 6)
    ]
    assert decide_all(brain, "promote").documents == 5
    assert (len(brain.claims()), brain.queue()) == (5, [])
    brain.undo()
    assert (brain.claims(), len(brain.waiting_documents())) == ([], 5)


def test_what_conflicts_or_is_quarantined_is_pulled_out_and_stays_pending(checkout, brain):
    store(brain, THIRTY)
    brain.import_path(write("CLAUDE.md", f"{SIXTY}\n\n{make_rules(LUNCH)}## Now\n\n{INJECTION}"))
    card = only_card(brain)
    assert [one.text for one in card.passages] == [LUNCH]
    assert [(bool(one.conflicts), one.quarantined) for one in card.held] == [
        (True, False),
        (False, True),
    ]
    decide_all(brain, "promote")
    assert brain.queue() == list(card.document.held)
    assert (brain.contradictions(), brain.waiting_documents()) == ([], [])


def test_two_files_of_one_decision_open_no_contradiction(checkout, brain):
    brain.import_path([write("CLAUDE.md", THIRTY), write("GEMINI.md", SIXTY)])
    ruling = decide_all(brain, "promote")
    assert ruling.held == (
        "candidate_2 conflicts with claim_1, so it waits for a decision of its own.",
    )
    assert (brain.queue(), brain.contradictions()) == ([2], [])


def test_a_passage_that_was_decided_alone_leaves_the_card(checkout, brain):
    brain.import_path("AGENTS.md")
    [shown] = brain.waiting_documents()
    brain.reject(2)
    with pytest.raises(StateConflict, match="changed since it was shown"):
        brain.decide_documents(SealedDocument(id=shown.id, seal=shown.seal), "promote")
    assert [one.text for one in only_card(brain).passages] == [PNPM]


def test_text_that_arrives_after_the_card_was_shown_is_not_promoted(checkout, brain):
    brain.import_path("AGENTS.md")
    [shown] = brain.waiting_documents()
    write("AGENTS.md", make_rules(PNPM, TESTS, LUNCH))
    brain.queue()
    with pytest.raises(StateConflict):
        brain.decide_documents(SealedDocument(id=shown.id, seal=shown.seal), "promote")
    assert brain.claims() == []


def test_rows_stay_separate_entries(checkout, brain):
    brain.import_path(write_rows("facts.jsonl", [{"text": PNPM}, {"text": TESTS}]))
    assert (brain.waiting_documents(), brain.queue()) == ([], [1, 2])


def test_only_a_reviewer_of_its_scope_decides_on_a_document(checkout, brain, token_for):
    brain.import_path("AGENTS.md")
    [shown] = brain.waiting_documents()
    sealed = SealedDocument(id=shown.id, seal=shown.seal)
    with pytest.raises(Forbidden):
        token_for("bot", "agent").decide_documents(sealed, "promote")
    with pytest.raises(StateConflict):
        token_for("ann", "reviewer", "repo:other").decide_documents(sealed, "promote")
    assert brain.claims() == []
