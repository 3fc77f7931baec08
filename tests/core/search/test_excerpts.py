"""A long entry is cut to the part that answers, and can be had whole."""

import json

import pytest
from support import SQLITE, recalled, store

from brainconnect.core.search.excerpts import pick_excerpt

FILLER = " ".join(f"Room r{number} is booked online." for number in range(110))
ANSWER = "The rollback command is `deployctl undo`."
RUNBOOK = f"{FILLER} {ANSWER}"
QUESTION = "what is the rollback command?"


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("Short.", "other", "Short."),
        (RUNBOOK, QUESTION, f"…Room r109 is booked online. {ANSWER}"),
        (f"Releases: {RUNBOOK}", QUESTION, f"Releases: … {ANSWER}"),
        (
            f"{FILLER}\nNever do these:\n1. Skip a test, however slow or flaky it is.\n2. Rebase.",
            "rebase",
            "…Never do these: … 2. Rebase.",
        ),
        (
            "部屋は予約制です。" * 50 + "東京に移転した。",
            "東京",
            "…部屋は予約制です。東京に移転した。",
        ),
    ],
    ids=["short", "last sentence", "heading", "list", "Japanese"],
)
def test_the_answer_is_kept_with_what_it_needs_to_be_understood(text, query, expected):
    assert pick_excerpt(text, query, 80) == expected


def test_a_text_with_no_word_of_the_query_gives_its_start():
    assert pick_excerpt(RUNBOOK, "gardening", 30) == "Room r0 is booked online.…"


@pytest.mark.parametrize(
    "text",
    [
        RUNBOOK,
        "word " * 900 + "rollback now",
        "- é\n" * 900 + "- rollback",
        "x" * 900 + " rollback",
    ],
)
def test_any_size_is_kept_and_holds_the_match(text):
    def measure(part):
        return len(json.dumps(part)) - 2

    for size in range(120, 420, 23):
        excerpt = pick_excerpt(text, "rollback", size, measure)
        assert measure(excerpt) <= size and "rollback" in excerpt


def test_a_small_budget_gives_the_sentence_that_answers(brain):
    store(brain, RUNBOOK)
    pack = brain.recall(QUESTION, budget=300)
    assert pack.items[0].truncated and pack.items[0].text.endswith(ANSWER)
    assert "Recall an item's id" in pack.warnings[-1]
    assert recalled(brain, QUESTION) == [RUNBOOK]


@SQLITE
def test_a_model_gets_the_part_and_then_the_whole_by_its_id(brain, tools_of):
    store(brain, RUNBOOK)
    tools = tools_of(None, "bot")
    [item] = tools.brain_recall(query=QUESTION)["items"]
    assert item["truncated"] and ANSWER in item["text"] and len(item["text"]) < 200
    for arguments in ({"query": item["id"]}, {"query": QUESTION, "budget": 2_000}):
        [whole] = tools.brain_recall(**arguments)["items"]
        assert whole["text"] == RUNBOOK and "truncated" not in whole


@SQLITE
@pytest.mark.parametrize("call", [{"query": "runner", "k": 20}, {}], ids=["recall", "brief"])
def test_a_models_budget_counts_what_it_is_sent(brain, tools_of, call):
    for number in range(20):
        store(brain, f"Runner r{number} caches the lint results.")
    reply = tools_of(None, "bot").call(
        "brain_recall" if call else "brain_brief", budget=500, **call
    )
    assert 1_200 < len(json.dumps(reply, separators=(",", ":"))) <= 1_500


def test_an_id_gives_only_what_a_question_could(brain):
    store(brain, "Billing uses Redis.", scopes="repo:other")
    brain.capture("Billing is due in May.")
    for ref in ("claim_1", "candidate_2", "claim_0", "claim_" + "9" * 15):
        pack = brain.recall(ref)
        assert not pack.items and "is not among these entries" in pack.warnings[0]
    assert recalled(brain, "claim_1", scopes="repo:other") == ["Billing uses Redis."]
    assert not brain.recall("candidate_2", include_pending=True).items[0].trusted


@SQLITE
def test_a_prompt_brings_the_part_that_matches_it(brain):
    store(brain, RUNBOOK)
    text = brain.remind(QUESTION).text
    assert f"{ANSWER} (cut short; recall its id for all)" in text and "Room r0" not in text
