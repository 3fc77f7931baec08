"""What a card tells a reviewer before they decide: in the terminal, and in the page."""

import itertools
import re

import pytest
from playwright.sync_api import expect
from support import SIXTY, SQLITE, THIRTY, recalled, store, write
from support.terminal import FINISH, run_in_terminal

from brainconnect.core.model.display import collapse_padding
from brainconnect.core.terminal.card_lines import format_word_diff

pytestmark = SQLITE

LUNCH, KEYS = "Lunch is at noon.", "Keys rotate monthly."
EVERYWHERE = "claim_1 is global: replacing it removes it from every scope"
PADDINGS = {
    "\n" * 61: "[… 60 blank lines …]",
    "\n \u3000\t" * 41: "[… 40 blank lines …]",
    " " * 3_000: "[… 3,000 spaces …]",
    "\t" * 20: "[… 20 spaces …]",
    "\n." * 70 + "\n": "[… repeated 70 times …]",
    "\n\n\n-" * 30 + "\n": "[… repeated 30 times …]",
    " " + "-=" * 900 + " ": "[… repeated 900 times …]",
}


def padded(padding):
    return f"Lunch is at noon{padding}Tea is free."


def flat(shown):
    return " ".join(re.sub(r"\x1b\[\d+m", "", shown).split())


@pytest.mark.parametrize(
    "text",
    [
        "One.\n\n\nTwo.",
        "def f():\n" + " " * 24 + "return [0, 0, 0, 0, 0, 0, 0, 0]",
        f"Title\n{'=' * 80}\n| a | b |\n|{'-' * 70}|---|",
        "        }\n      }\n    }\n  }\n}",
    ],
)
def test_ordinary_layout_is_shown_as_it_is(text):
    assert collapse_padding(text) == text


def test_padding_is_collapsed_and_marked_in_the_terminal(brain, cli):
    for number, padding in enumerate(PADDINGS):
        brain.capture(padded(padding), scopes=f"repo:r{number}")
    cards = run_in_terminal(["review"], *"n" * len(PADDINGS)).split("to go")[1:]
    for card, note in zip(cards, PADDINGS.values(), strict=True):
        assert note in flat(card) and "Tea is free." in flat(card) and card.count("\n") < 12
    for command in (("pending", "list"), ("pending", "show", "1"), ("claims", "show", "1")):
        assert "noon [… 60 blank lines …] Tea" in flat(cli(*command))


def test_padding_is_collapsed_and_marked_in_the_page(brain, visit):
    for number, padding in enumerate(PADDINGS):
        brain.capture(padded(padding), scopes=f"repo:r{number}")
    tab = visit()
    statement = tab.card.locator(".statement")
    for padding, note in PADDINGS.items():
        expect(statement.locator(".padding-note")).to_have_text(note)
        assert statement.text_content() == collapse_padding(padded(padding))
        expect(statement).to_be_in_viewport(ratio=1)
        tab.press("j")


def test_a_long_text_is_called_long(brain, visit):
    brain.capture("\n".join(f"Step {number} is fine." for number in range(60)))
    assert "That is 60 lines" in run_in_terminal(["pending", "show", "1"])
    assert "more lines" in run_in_terminal(["review"], "q")
    expect(visit().card.locator(".padding-note")).to_have_text("Long (60 lines): read to its end.")


def test_the_terminal_says_what_promoting_retires(brain):
    store(brain, LUNCH, key="misc")
    brain.capture(KEYS, key="misc")
    shown = flat(run_in_terminal(["review"], "q"))
    assert f"promoting it retires claim_1 (it has the same key) {LUNCH}" in shown
    assert "key: misc" in shown and "[p]romote, retiring claim_1" in shown
    assert "keep both" not in shown


def test_the_page_names_each_fact_that_promoting_retires(brain, visit):
    store(brain, LUNCH, key="misc"), store(brain, THIRTY)
    brain.capture(SIXTY, key="misc", replaces=2)
    causes = [(one.id, one.retired_by) for one in brain.candidate(3).conflicts]
    assert causes == [("claim_2", "replaces"), ("claim_1", "key")]

    tab = visit()
    expect(tab.card).to_contain_text(f"Promoting it retires claim_1{LUNCH}Both have the key misc.")
    expect(tab.page.get_by_role("button", name="Keep both")).to_have_count(0)
    tab.decide("Promoting it retires claim_2", "p", "replacing claim_1, claim_2")


@pytest.mark.parametrize("text", [SIXTY, "The API timeout is 30s."], ids=["conflict", "rewording"])
def test_a_replacement_across_scopes_is_said_beforehand(brain, visit, text):
    store(brain, THIRTY)
    brain.capture(text, scopes="repo:a")
    assert EVERYWHERE in flat(run_in_terminal(["review"], "q"))
    expect(visit().card).to_contain_text(EVERYWHERE)


def test_replacing_a_related_fact_of_another_scope_is_said_before_the_choice(brain):
    store(brain, "The exporter supports CSV.")
    brain.capture("The exporter supports Parquet.", scopes="repo:a")
    assert EVERYWHERE in flat(
        run_in_terminal(["review"], "x", ("Replace [1]", "1"), FINISH).split("->")[0]
    )


def test_promote_says_it_before_it_asks(brain):
    store(brain, THIRTY)
    brain.capture(SIXTY, scopes="repo:a")
    assert EVERYWHERE in flat(run_in_terminal(["promote", "2"], "b").split("[x]")[0])


def test_promote_asks_before_it_moves_a_new_version_to_another_scope(brain):
    store(brain, THIRTY)
    brain.capture(SIXTY, replaces=1)
    assert EVERYWHERE in flat(
        run_in_terminal(["promote", "2", "--scope", "repo:a"], "p").split("[p]")[0]
    )
    assert recalled(brain, "timeout", scopes="repo:a") == [SIXTY]


def test_rivals_have_rows_of_their_own_and_promoting_one_leaves_the_other(brain, visit):
    texts = ["We used Redis.", "We will use Redis."]
    for text in texts:
        brain.capture(text)
    tab = visit()
    expect(tab.rows).to_have_text(texts)
    tab.decide("Other proposals disagree", "p", "Promoted claim_1")
    assert brain.claim(2).status == "pending"


def test_the_page_keeps_to_the_readers_day_and_calls_an_entry_expired(brain, visit):
    tokyo_midnights = {"valid_from": "2020-04-30T15:00:00Z", "valid_until": "2020-05-01T15:00:00Z"}
    brain.capture(LUNCH, **tokyo_midnights)
    tab = visit(timezone_id="Asia/Tokyo")
    expect(tab.card).to_contain_text("from 1 May 2020 until 2 May 2020 (expired)")
    tab.decide("Its validity has ended", "p", "claim_1 has expired")

    with tab.page.expect_request("**/recall") as asked:
        tab.go("search?q=lunch&as_of=2020-05-01")
    assert asked.value.post_data_json["as_of"] == "2020-04-30T15:00:00.000Z"
    expect(tab.page.get_by_text(LUNCH, exact=True)).to_be_visible()


def test_a_card_shows_advice_a_retraction_and_that_its_period_is_over(brain, cli):
    brain.capture(THIRTY, valid_from="2020-01-01", valid_until="2021-01-01")
    brain.advise(1, "reject", reason="It is old.", wording=SIXTY, adviser="librarian")
    brain.capture(LUNCH)
    brain.retract(2, reason="It moved.")
    listed = flat(cli("pending", "list"))
    assert "advises reject: It is old." in listed
    assert f"and the wording: {SIXTY}" in listed
    assert "EXPIRED: its validity has ended" in listed
    assert re.search("2020-01-01.*2021-01-01", listed)
    assert re.search("taken back .*It moved", flat(cli("pending", "show", "2")))


def test_a_card_lists_the_first_few_pending_duplicates_and_counts_the_rest(brain, cli):
    for first, second, third in itertools.product(("", "the "), repeat=3):
        text = f"{first}migrations must run before {second}workers start on {third}hosts."
        brain.capture(text.capitalize())
    shown = flat(cli("pending", "show", "1"))
    assert shown.count("which is pending too") == 3
    assert "duplicates candidate_" in shown
    assert "and 4 more" in shown


def test_a_diff_leaves_out_the_middle_of_a_long_unchanged_stretch():
    words = [f"w{number}" for number in range(30)]
    diff = format_word_diff(" ".join([*words, "old"]), " ".join([*words, "new"]))
    assert flat(diff).split() == [*words[:8], "…", *words[-8:], "[-old-]", "{+new+}"]


def test_a_bulk_decision_says_how_many_entries_it_changed(brain, cli):
    assert "No pending entry matches" in cli("promote", "--in-scope", "repo:a")
    for number in range(21):
        brain.capture(f"Said {number}.", kind="episode")
    assert "… 21 entries in all." in cli("reject", *map(str, range(1, 22)))


def test_a_contradiction_with_a_global_fact_warns_that_it_would_go_everywhere(brain, cli):
    store(brain, THIRTY)
    store(brain, SIXTY, scopes="repo:a")
    assert "Dropping the global one drops it everywhere." in flat(cli("contradiction", "list"))


def test_a_list_that_is_as_long_as_its_limit_says_that_there_may_be_more(brain, cli):
    brain.capture(THIRTY)
    brain.capture(LUNCH)
    listed = cli.run("pending", "list", "--limit", "1")
    assert "There may be more; raise --limit." in listed.stderr


def test_what_its_source_marks_superseded_is_imported_once_and_kept_as_history(brain, cli):
    text = "# 1. Use CVS\n\n## Status\n\nSuperseded\n\n## Decision\n\nUse CVS."
    brain.import_path(write("adr/0001-cvs.md", text))
    brain.import_path(write("copy/adr/0001-cvs.md", text))
    assert len(brain.pending()) == 1
    assert "promoting files it as history" in flat(cli("pending", "show", "1"))
    assert "kept as history: it is superseded" in cli("promote", "1")
