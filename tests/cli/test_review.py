"""The interactive queue, driven through a real pseudo-terminal."""

import re
import unicodedata

import pytest
from support import ANY_DATABASE, INJECTION, SIXTY, SQLITE, THIRTY, recalled, store, write_rows
from support.rivals import NEW, OLD, suspect
from support.terminal import FINISH, PROMPT, run_in_terminal, spawn_command

pytestmark = ANY_DATABASE

CLEAR_LINE = "\x15"


def plain(shown):
    return re.sub(r"\x1b\[\d+m", "", shown)


def width(row):
    return sum(1 + (unicodedata.east_asian_width(each) == "W") for each in row)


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


def test_a_suspicion_is_promoted_with_one_key_and_the_pair_is_one_question(brain):
    suspect(brain, store(brain, OLD), brain.capture(NEW).candidate_id)
    shown = run_in_terminal(["review"], "p", FINISH)
    assert "may conflict with claim_1 (they seem to differ on" in shown

    shown = run_in_terminal(["review"], "b", ("any key", "u"), "x", FINISH, ending="1 settled")
    assert "claim_2 may replace claim_1" in shown
    assert [brain.claim(n).status for n in (1, 2)] == ["superseded", "promoted"]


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


def test_needed_cards_and_documents_come_first_and_review_says_when_they_end(brain, tmp_path):
    brain.capture("Lunch is at noon.")
    for name, text in (("a.md", "Cats are welcome."), ("b.md", "Staging resets on Sundays.")):
        (tmp_path / name).write_text(text)
        brain.import_path(tmp_path / name)
    store(brain, THIRTY)
    brain.capture(SIXTY)
    brain.recall("staging resets")
    brain.audit_log.flush()
    before, *cards = map(plain, run_in_terminal(["review"], *"nnnn").split("to go"))
    assert "can wait" not in before
    assert "2 needed" in cards[0] and "needed: corrects claim_4" in cards[0]
    assert "b.md" in cards[1] and "needed: would have answered a recall" in cards[1]
    assert ["can wait" in card for card in cards] == [False, True, False, False]
    assert "a.md" in cards[2] and "Lunch" in cards[3]


@SQLITE
def test_replace_is_offered_only_for_a_plausible_rival(with_model, brain):
    store(brain, "The web client is bundled with webpack.")
    brain.capture("The billing client retries a failed charge twice.")
    brain.capture("We moved the frontend's bundling from webpack to Vite.")
    _, other, rival = plain(
        run_in_terminal(["review"], "n", "x", ("Replace [1]", "1"), FINISH)
    ).split("to go")
    assert "related to claim_1" in other and "[x]" not in other
    assert "[x] replace old" in rival and "supersedes claim_1" in rival


@SQLITE
@pytest.mark.parametrize(
    "filler",
    [
        " ".join(f"Step {number} is logged." for number in range(400)),
        "\n".join(f"line {number}" for number in range(150)),
        "".join(chr(0x4E00 + number) for number in range(3_000)),
    ],
    ids=["prose", "lines", "wide"],
)
def test_a_long_card_fits_the_screen_and_is_read_before_it_is_promoted(brain, monkeypatch, filler):
    monkeypatch.setenv("LINES", "40")
    old = store(brain, f"{THIRTY} " + " ".join(f"Note {number} holds." for number in range(99)))
    for number in range(30):
        text = f"{SIXTY} {filler} The end."
        brain.capture(text, replaces=old, origin=f"agent{number}", source_ref=f"{number}" * 90)
    first = run_in_terminal(["review"], "q").partition("[r]eject")[0]
    rows = plain(first).splitlines()
    assert len(rows) + 2 <= 40 and max(map(width, rows)) <= 80
    assert "to go" in rows[1] and rows[2].startswith(f"    {SIXTY}")
    assert "promoting it retires claim_1" in first and "[p]romote" not in first

    terminal = spawn_command(["review"])
    shown = ""
    while terminal.expect_exact([PROMPT, "any key to finish"]) == 0:
        shown += terminal.before
        assert terminal.before.count("\n") < 40 and brain.claim(2).status == "pending"
        terminal.send("p")
    terminal.close()
    assert "end." in shown and brain.claim(2).trusted


def test_a_note_is_split_with_its_parts_joined_edited_and_dropped(brain):
    brain.capture("Builds use make. Version 4 or later. Thanks! CI runs nightly. Tea is free.")
    brain.capture("Lunch is at noon.")
    part = "cancel"
    shown = run_in_terminal(
        ["review"],
        "l", (part, "q"),
        "l", (part, "a"), "u",
        "l", (part, "j"), (part, "y"), (part, "d"), (part, "e"),
        ("Text: ", " At two.\r"), (part, "a"),
        "p", "p", "r", "l", "q",
        ending="1 split, 2 promoted, 1 rejected; 1 entry left",
    )  # fmt: skip
    assert "sp[l]it" in shown and "in one piece" in shown
    assert [claim.text for claim in brain.claims()] == [
        "CI runs nightly. At two.",
        "Builds use make. Version 4 or later.",
    ]


def test_import_shows_a_progress_bar():
    write_rows("rows.jsonl", [{"text": THIRTY}])
    run_in_terminal(["import", "rows.jsonl"], ending="100%")


def test_promote_tells_of_a_replacement_that_came_after_the_card_was_read(brain, agent, cli):
    store(brain, "Linting uses flake8.")
    agent.capture("Style checks are done with ruff.")
    assert "flake8" not in cli("pending", "show", "2")
    assert (
        agent.capture("Style checks are done with ruff.", replaces=1).candidate_id == "candidate_2"
    )
    shown = cli("promote", "2")
    assert "supersedes claim_1: Linting uses flake8." in shown and "undo claim_2`" in shown
    cli("undo", "claim_2")
    assert brain.claim(1).trusted


def test_the_newer_of_two_rival_proposals_comes_first_and_one_key_settles_both(brain):
    brain.capture("We release on Tuesdays.", origin="codex")
    brain.capture("Lunch is at noon.")
    brain.capture("We release on Thursdays.")
    shown = run_in_terminal(
        ["review"], "k", "u", "k", "q", ending="1 promoted, 1 rejected; 1 entry"
    )
    assert shown.index("Thursdays") < shown.index("Tuesdays")
    assert "[k]eep this, rejecting candidate_1" in shown
    assert [brain.claim(n).status for n in (1, 2, 3)] == ["rejected", "pending", "promoted"]
