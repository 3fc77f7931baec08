"""The interactive queue, driven through a real pseudo-terminal."""

import pytest
from support import ANY_DATABASE, INJECTION, SIXTY, SQLITE, THIRTY, recalled, store, write_rows
from support.terminal import FINISH, run_in_terminal

pytestmark = ANY_DATABASE

CLEAR_LINE = "\x15"


def test_one_key_decides_each_proposal(brain):
    for text in ("Builds use make.", "Lunch is at noon.", "Cats are welcome.", "Tea is free."):
        brain.capture(text)
    run_in_terminal(
        ["review"],
        "p",
        "r",
        "n",
        "a",
        FINISH,
        ending="1 promoted, 1 rejected, 1 archived; 1 entry left",
    )
    assert [brain.claim(n).status for n in (1, 2, 3, 4)] == [
        "promoted",
        "rejected",
        "pending",
        "archived",
    ]


def test_a_conflict_shows_a_word_diff_and_can_replace_or_keep_both(brain):
    store(brain, THIRTY)
    brain.capture(SIXTY)
    shown = run_in_terminal(["review"], "x", ("any key", "u"), "p", ("It conflicts", "b"), FINISH)
    assert "[-30-]" in shown
    assert "{+60+}" in shown
    assert "supersedes claim_1" in shown
    assert sorted(recalled(brain, "timeout")) == [THIRTY, SIXTY]


def test_edit_retag_and_rescope_before_promoting(brain):
    brain.capture("Builds use make")
    run_in_terminal(
        ["review"],
        "e", ("Text: ", " and ninja.\r"),
        "t", ("between: ", "build, constraint\r"),
        "s", ("Scope: ", CLEAR_LINE + "nonsense\r"),
        "s", ("Scope: ", CLEAR_LINE + "repo:a\r"),
        "p", FINISH,
    )  # fmt: skip
    [claim] = brain.claims()
    assert (claim.text, claim.tags, claim.scope) == (
        "Builds use make and ninja.",
        ("build", "constraint"),
        "repo:a",
    )


def test_undo_steps_back_through_the_sitting_and_no_further(brain):
    store(brain, "Tea is free.")
    brain.capture("Builds use make")
    brain.capture("Lunch is at noon.")
    run_in_terminal(["review"], "e", ("Text: ", "!?\r"), "p", "u", "u", "u", "\x1b[A", "q")
    assert (brain.queue(), brain.claim(1).status) == ([2, 3], "promoted")


def test_reported_entries_come_first_and_can_be_confirmed(brain):
    brain.capture("Builds use make.")
    brain.feedback(store(brain, THIRTY), "stale", note="Raised in May.")
    assert "Raised in May." in run_in_terminal(["review"], "p", "\x03", ending="1 confirmed")
    assert brain.queue() == [1]


def test_quarantine_asks_for_a_reason(brain):
    brain.capture(INJECTION)
    run_in_terminal(["review"], "p", ("to override", "O"), ("Why is it safe", "\r"), "q")
    run_in_terminal(["review"], "p", ("to override", "n"), "q")
    assert brain.claims() == []
    run_in_terminal(
        ["review"], "p", ("to override", "O"), ("Why is it safe", "A sample.\r"), FINISH
    )
    assert recalled(brain, "instructions") == [INJECTION]


@pytest.mark.parametrize("which", [["2", "3"], ["--all"]])
def test_promote_asks_about_a_conflict_on_a_terminal(brain, which):
    store(brain, THIRTY)
    brain.capture(SIXTY)
    brain.capture("Builds use make.")
    run_in_terminal(["promote", *which], "x")
    assert [claim.text for claim in brain.claims()] == ["Builds use make.", SIXTY]


@SQLITE
@pytest.mark.parametrize(("key", "opened"), [("b", 0), ("o", 1)])
def test_promoting_many_asks_once_for_all_their_conflicts(brain, key, opened):
    store(brain, THIRTY)
    for text in (SIXTY, *(f"Team{chr(97 + n)} meets." for n in range(21))):
        brain.capture(text)
    run_in_terminal(["promote", "--all"], key, ending="22 promoted in all")
    assert sum(1 in (one.claim_a, one.claim_b) for one in brain.contradictions()) == opened


@SQLITE
def test_erase_shows_the_entry_and_asks(brain):
    brain.capture(THIRTY)
    assert THIRTY in run_in_terminal(["erase", "1"], ("[y/N]", "y\n"))
    assert brain.claim(1).status == "erased"


def test_long_text_is_broken_between_words(brain):
    brain.capture("Elephants remember. " * 20)
    shown = run_in_terminal(["pending", "show", "1"])
    assert shown.count("Elephants") == 20
    assert max(len(line) for line in shown.splitlines()) <= 80


def test_import_shows_a_progress_bar():
    write_rows("rows.jsonl", [{"text": THIRTY}])
    run_in_terminal(["import", "rows.jsonl"], ending="100%")
