"""Reviewing imported documents in the browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from support import INJECTION, SIXTY, SQLITE, THIRTY, store, write
from support.documents import LUNCH, PNPM, TESTS, YARN, make_rules, stale_marks
from support.repositories import commit_all, create_checkout

pytestmark = SQLITE


@pytest.fixture(autouse=True)
def checkout(home, monkeypatch):
    """The working folder is a repository whose AGENTS.md has two rules."""
    monkeypatch.chdir(create_checkout("api", "acme/api"))
    write("AGENTS.md", make_rules(PNPM, TESTS))
    commit_all()
    return Path.cwd()


def trusted_texts(brain):
    return {claim.text.rpartition(": ")[2] for claim in brain.claims()}


def change_rules(brain, *rules):
    """Rewrite AGENTS.md, and report that as any command in the checkout would."""
    write("AGENTS.md", make_rules(*rules))
    brain.waiting_documents()


def test_a_file_is_one_row_and_one_count_and_each_decision_can_be_undone(brain, visit):
    markup = 'Write `<img src=x onerror="alert(1)">` and `<b>bold</b>` as they are.'
    brain.import_path(write("AGENTS.md", make_rules(PNPM, markup, TESTS)))
    brain.capture(LUNCH)
    tab = visit()
    expect(tab.rows).to_have_text(["AGENTS.md", LUNCH])
    expect(tab.page.locator(".nav-count")).to_have_text("2")
    expect(tab.card.locator(".document > *")).to_have_text(
        ["Packages", PNPM, "More", markup, "Testing", TESTS]
    )
    expect(tab.card.locator("img, b")).to_have_count(0)

    for key, told, status in (
        ("p", "Promoted", "promoted"),
        ("r", "Rejected", "rejected"),
        ("a", "Archived", "archived"),
    ):
        tab.decide(PNPM, key, f"{told} AGENTS.md (3 passages).")
        expect(tab.rows).to_have_text([LUNCH])
        assert [brain.claim(number).status for number in (1, 2, 3)] == [status] * 3
        tab.decide(LUNCH, "u", "Undone")
        assert len(brain.queue()) == 4

    tab.go("overview")
    expect(tab.page.locator(".tiles > *").first).to_contain_text("Waiting for review2")


def test_what_is_pulled_out_keeps_its_own_card(brain, visit):
    store(brain, THIRTY)
    brain.import_path(write("CLAUDE.md", f"{SIXTY}\n\n{make_rules(LUNCH)}## Now\n\n{INJECTION}"))
    tab = visit()
    expect(tab.card.locator(".held .badge")).to_have_text(["Conflict", "Quarantined"])
    expect(tab.card.locator(".held")).to_contain_text(f"Against claim_1: {THIRTY}")
    expect(tab.card.locator(".passage")).to_have_text([LUNCH])
    expect(tab.rows).to_have_count(3)
    tab.button("Go to its card").first.click()
    tab.decide("30 seconds → 60 seconds", "x", "replacing claim_1")
    tab.rows.first.click()
    expect(tab.card.locator(".held .badge")).to_have_text(["Quarantined"])
    tab.wait_until_keys_work()
    tab.decide(LUNCH, "p", "Promoted the change to CLAUDE.md (1 passage).")
    expect(tab.card).to_contain_text("Quarantined by the safety scan")
    assert trusted_texts(brain) == {SIXTY, LUNCH}


def test_an_opened_document_is_decided_by_passage_and_then_as_the_rest(brain, visit):
    brain.import_path(write("AGENTS.md", make_rules(PNPM, TESTS, LUNCH)))
    tab = visit()
    tab.button("Open by passage").click()
    expect(tab.rows).to_contain_text(["AGENTS.md", PNPM, TESTS, LUNCH])
    expect(tab.page.locator(".nav-count")).to_have_text("1")
    tab.decide("AGENTS.md, line 3", "r", "Rejected candidate_1")
    expect(tab.page.locator(".row").first).to_contain_text("2 passages")
    tab.press("k")
    expect(tab.card.locator(".passage")).to_have_text([TESTS, LUNCH])
    tab.press("o")
    expect(tab.rows).to_have_text(["AGENTS.md"])
    tab.decide(TESTS, "p", "Promoted AGENTS.md (2 passages).")
    assert trusted_texts(brain) == {TESTS, LUNCH}

    # The rejected passage comes back inside its document, which opens to show it.
    tab.press("u", "u")
    expect(tab.card.locator(".statement")).to_contain_text(PNPM)
    expect(tab.rows).to_have_count(4)


@pytest.mark.thorough
def test_a_folder_or_all_documents_are_one_decision(brain, visit):
    for number, folder in enumerate(("docs/adr", "docs/adr", "docs/adr/old", "docs/adr-tools")):
        write(f"{folder}/{number}.md", f"# Queues\n\nService s{number} has its own queue.")
    brain.import_path(["AGENTS.md", "docs"])
    brain.capture(LUNCH)
    tab = visit()
    tab.rows.get_by_text("docs/adr/0.md").click()
    tab.button("Select the 3 in docs/adr/").click()
    tab.card.get_by_text("docs/adr/1.md").click()
    tab.decide("Service s1 has its own queue.", "p", "Promoted 3 documents (3 passages).")
    expect(tab.rows).to_have_text(["AGENTS.md", "docs/adr-tools/3.md", LUNCH])
    tab.button("Undo").first.click()
    expect(tab.notice).to_contain_text("Undone")
    assert brain.claims() == []

    tab.press("F")
    tab.page.get_by_label("Select entry").check()
    expect(tab.card).to_contain_text("Decide on them separately")
    expect(tab.page.locator(".actions button")).to_have_count(0)
    tab.page.get_by_label("Select entry").uncheck()
    expect(tab.button("Promote 5")).to_be_visible()
    tab.press("R")
    tab.page.get_by_label("Reason", exact=True).fill("Out of date.")
    tab.press("Enter")
    expect(tab.rows).to_have_text([LUNCH])
    assert (len(brain.queue()), brain.candidate(1).review_reason) == (1, "Out of date.")


def test_a_file_that_changed_after_it_was_shown_is_not_promoted(brain, visit):
    brain.import_path("AGENTS.md")
    tab = visit()
    expect(tab.card).to_contain_text(TESTS)
    change_rules(brain, PNPM, TESTS, LUNCH)
    tab.decide(TESTS, "p", "Not saved.")
    expect(tab.card).to_contain_text("Look again")
    expect(tab.button("Promote whole")).to_be_visible()
    assert brain.claims() == []
    tab.decide(LUNCH, "p", "Promoted AGENTS.md (3 passages).")


def test_a_selected_file_that_changes_leaves_the_selection(brain, visit):
    brain.import_path(["AGENTS.md", write("CLAUDE.md", THIRTY)])
    tab = visit()
    expect(tab.card).to_contain_text(TESTS)
    tab.press("F")
    change_rules(brain, PNPM, TESTS, LUNCH)
    tab.decide("2 documents selected", "p", "AGENTS.md has changed since you selected it")
    assert brain.claims() == []
    tab.button("Promote 1").click()
    expect(tab.card).to_contain_text(LUNCH)
    assert trusted_texts(brain) == {THIRTY}


def test_text_that_was_only_removed_waits_and_can_be_kept(brain, visit):
    brain.import_path("AGENTS.md", promote=True)
    change_rules(brain, PNPM)
    tab = visit()
    expect(tab.card.locator("del, ins")).to_have_text([TESTS])
    assert brain.overview().pending == 1
    tab.button("Keep it trusted").click()
    expect(tab.page.get_by_text("All reviewed")).to_be_visible()
    assert stale_marks(brain) == {PNPM: None, TESTS: None}
    tab.go("entry/2")
    expect(tab.page.get_by_text("Kept, although its file no longer has it")).to_be_visible()


def test_the_passages_of_a_deleted_file_are_retired(brain, visit):
    brain.import_path("AGENTS.md", promote=True)
    Path("AGENTS.md").unlink()
    brain.waiting_documents()
    tab = visit()
    expect(tab.card.locator("del, ins")).to_have_text([PNPM, TESTS])
    tab.decide("The file is gone, or no longer included", "p", "(2 old passages retired)")
    assert brain.claims() == []


def test_the_page_of_a_passage_names_its_line_and_leads_to_the_change(brain, visit):
    brain.import_path("AGENTS.md", promote=True)
    tab = visit("entry/1")
    expect(tab.card).to_contain_text("AGENTS.md, line 3")
    change_rules(brain, YARN, TESTS)
    tab.poll()
    expect(tab.card.locator(".callout")).to_contain_text("AGENTS.md has changed")
    for about_code in ("Anchored to", "Code", "Its code", "Remove", "Confirming"):
        expect(tab.page.locator("main")).not_to_contain_text(about_code)
    tab.button("Review the change").click()
    expect(tab.card.locator("ins")).to_have_text(YARN)


@pytest.mark.thorough
def test_a_passage_can_be_edited_and_archived(brain, visit):
    brain.import_path("AGENTS.md")
    tab = visit()
    tab.button("Open by passage").click()
    tab.button("Edit").click()
    tab.page.get_by_label("Text", exact=True).fill(YARN)
    tab.press("Control+Enter")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    expect(tab.card).to_contain_text(YARN)
    tab.wait_until_keys_work()
    tab.decide(YARN, "p", "Promoted claim_3")
    tab.go("entry/2")
    tab.button("Review it").click()
    expect(tab.card.locator(".statement")).to_contain_text(TESTS)
    tab.wait_until_keys_work()
    tab.decide(TESTS, "p", "Promoted claim_2")
    expect(tab.page.get_by_role("heading", name="All reviewed")).to_be_visible()
    expect(tab.notice).not_to_contain_text("dealt with elsewhere")

    tab.go("entry/2")
    tab.button("Edit").click()
    tab.page.get_by_label("Text", exact=True).fill(LUNCH)
    tab.press("Control+Enter")
    expect(tab.page.get_by_role("heading", name="claim_4")).to_be_visible()
    tab.button("Archive").click()
    expect(tab.notice).to_contain_text("Archived")
    assert trusted_texts(brain) == {YARN}


@pytest.mark.parametrize("is_remote", [False, True])
def test_ui_notices_a_change_in_its_checkout(checkout, brain, visit_through_ui, is_remote):
    brain.import_path("AGENTS.md", promote=True)
    tab = visit_through_ui(checkout, is_remote)
    expect(tab.page.get_by_text("Nothing waits for review")).to_be_visible()
    write("AGENTS.md", make_rules(YARN, TESTS))
    tab.poll()
    expect(tab.card.locator("del, ins")).to_have_text([PNPM, YARN])
    expect(tab.rows).to_have_text(["AGENTS.md"])

    tab.go("search?q=install+packages")
    expect(tab.page.get_by_text("Stale: AGENTS.md has changed", exact=True)).to_be_visible()
    expect(tab.page.get_by_text("Anchored to")).to_have_count(0)
    tab.go("inbox")
    tab.decide(YARN, "p", "Promoted the change to AGENTS.md")
    assert stale_marks(brain) == {YARN: None, TESTS: None}
