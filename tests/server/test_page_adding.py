"""Adding a fact or a document in the browser."""

import re

import pytest
from playwright.sync_api import expect
from support import SIXTY, SQLITE, THIRTY, store
from support.documents import LUNCH, PNPM, TESTS, YARN, make_rules

pytestmark = SQLITE

DROP = """(text) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], "notes.md"));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def open_dialog(tab):
    tab.button("Add").click()
    return tab.page.get_by_role("dialog")


def propose_fact(tab, text):
    dialog = open_dialog(tab)
    dialog.get_by_label("Text").fill(text)
    tab.button("Propose").click()
    return dialog


def pick(tab, name, content):
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    tab.page.get_by_label("File", exact=True).set_input_files(file)


def trusted_texts(brain):
    return {claim.text.rpartition(": ")[2] for claim in brain.claims()}


def test_a_reviewer_must_choose_about_a_conflict_and_can_undo_the_result(brain, visit):
    store(brain, THIRTY)
    tab = visit("facts")
    dialog = propose_fact(tab, SIXTY)
    expect(dialog.locator(".rival")).to_contain_text(THIRTY)
    tab.button("Trust it").click()
    expect(dialog.locator("input:invalid")).to_have_count(2)
    assert trusted_texts(brain) == {THIRTY}

    dialog.get_by_label("Replace it").check()
    tab.button("Trust it").click()
    expect(tab.notice).to_contain_text(f"Trusted “{SIXTY[:-1]}”, in place of “{THIRTY[:-1]}”")
    expect(dialog).to_have_count(0)
    assert trusted_texts(brain) == {SIXTY}
    tab.button("Undo").click()
    expect(tab.notice).to_contain_text("Undone")
    assert trusted_texts(brain) == {THIRTY}


def test_a_rival_that_arrives_late_is_shown_before_anything_is_trusted(brain, visit):
    tab = visit("facts")
    dialog = propose_fact(tab, SIXTY)
    expect(dialog).to_contain_text("Nothing trusted is close")
    store(brain, THIRTY)
    tab.button("Trust it").click()
    expect(dialog.locator(".rival")).to_contain_text(THIRTY)
    assert trusted_texts(brain) == {THIRTY}

    tab.button("Take it back").click()
    expect(dialog.get_by_label("Text")).to_have_value(SIXTY)
    assert brain.queue() == []
    tab.press("Escape")
    expect(open_dialog(tab).get_by_label("Text")).to_have_value(SIXTY)
    tab.button("Propose").click()
    tab.button("Leave as a proposal").click()
    assert [brain.candidate(number).text for number in brain.queue()] == [SIXTY]


def test_anyone_elses_fact_and_file_wait_and_a_reader_has_no_button(brain, visit):
    tab = visit("facts", name="bob", role="agent")
    dialog = propose_fact(tab, LUNCH)
    expect(dialog).to_contain_text("Waiting for a reviewer")
    expect(tab.button("Trust it")).to_have_count(0)
    tab.button("Done").click()

    tab.page.evaluate(DROP, make_rules(PNPM, TESTS))
    tab.button("Propose").click()
    expect(dialog).to_contain_text("2 passages proposed")
    assert (len(brain.queue()), brain.claims()) == (3, [])

    brain.capture(THIRTY)
    dialog.get_by_role("link", name="See your waiting proposals").click()
    expect(dialog).to_have_count(0)
    states = tab.page.locator(".fact-row .entry-state")
    expect(states).to_have_text(["Pending"] * 3)
    tab.page.reload()
    propose_fact(tab, SIXTY).get_by_role("link", name="See your waiting proposals").click()
    expect(dialog).to_have_count(0)
    expect(states).to_have_text(["Pending"] * 4)
    tab.page.get_by_role("link", name=LUNCH).click()
    expect(tab.page.locator(".statement")).to_have_text(LUNCH)

    reader = visit("facts", name="cy", role="readonly")
    expect(reader.page.get_by_role("heading", name="Facts", exact=True)).to_be_visible()
    expect(reader.button("Add")).to_have_count(0)


@pytest.mark.thorough
def test_a_document_is_trusted_whole_then_its_conflict_and_again_is_a_change(brain, visit):
    store(brain, THIRTY)
    tab = visit("facts")
    dialog = open_dialog(tab)
    tab.button("Document").click()
    pick(tab, "notes.md", f"{SIXTY}\n\n{make_rules(PNPM, TESTS)}".encode("utf-16"))
    tab.button("Propose").click()
    expect(dialog.locator(".passage")).to_have_text([PNPM, TESTS])
    tab.button("Trust the document").click()
    dialog.get_by_label("Replace it").first.check()
    tab.button("Trust it").click()
    expect(dialog).to_have_count(0)
    assert trusted_texts(brain) == {SIXTY, PNPM, TESTS}

    tab.page.evaluate(DROP, f"{SIXTY}\n\n{make_rules(YARN, TESTS)}")
    tab.button("Propose").click()
    dialog.get_by_label("A new version of it").check()
    tab.button("Propose").click()
    expect(dialog.locator(".document-diff > ins")).to_contain_text(YARN)
    expect(dialog).to_contain_text("The old text stays trusted until you decide")
    expect(dialog.locator("footer")).to_have_css("position", "sticky")
    [old] = brain.waiting_documents()[0].removed
    other = visit(f"entry/{old}", name="bob")
    expect(other.page.locator("main")).to_contain_text("It stays trusted until a reviewer decides")
    expect(other.page.locator("main")).not_to_contain_text(re.compile("stale|checkout", re.I))
    tab.button("Trust the change").click()
    expect(dialog).to_have_count(0)
    assert trusted_texts(brain) == {SIXTY, YARN, TESTS}

    tab.page.evaluate(DROP, make_rules(LUNCH))
    tab.button("Propose").click()
    dialog.get_by_label("Another file").check()
    dialog.get_by_label("Another name for it").fill("office.md")
    tab.button("Propose").click()
    tab.button("Trust the document").click()
    expect(tab.notice).to_contain_text("Trusted office.md (1 new passage).")
    assert trusted_texts(brain) == {SIXTY, YARN, TESTS, LUNCH}


@pytest.mark.thorough
def test_a_file_that_cannot_be_added_says_why(brain, visit):
    tab = visit("facts")
    dialog = open_dialog(tab)
    tab.button("Document").click()
    pick(tab, "plan.docx", b"PK")
    tab.button("Propose").click()
    expect(dialog.get_by_role("alert")).to_contain_text("save it as Markdown")
    pick(tab, "notes.md", b"a" * 5_000_000)
    expect(dialog.get_by_role("alert")).to_contain_text("over the limit of 500 kB")
    expect(tab.button("Propose")).to_be_disabled()


@pytest.mark.thorough
def test_a_scoped_reviewer_is_not_offered_to_replace_a_global_fact(brain, visit):
    store(brain, THIRTY)
    tab = visit("facts", scopes="repo:acme/api")
    dialog = propose_fact(tab, SIXTY)
    dialog.get_by_label("Keep both").check()
    expect(dialog.get_by_label("Replace it")).to_have_count(0)
    tab.button("Trust it").click()
    expect(dialog).to_have_count(0)
    assert {claim.text for claim in brain.claims() if claim.trusted} == {THIRTY, SIXTY}

    tab.go("facts?scope=global")
    tab.page.reload()
    expect(propose_fact(tab, LUNCH)).to_contain_text("whose token lists global")
    expect(tab.button("Trust it")).to_have_count(0)
    tab.button("Leave as a proposal").click()
    tab.page.evaluate(DROP, make_rules(PNPM))
    tab.button("Propose").click()
    expect(dialog).to_contain_text("whose token lists global")
    expect(tab.button("Trust the document")).to_have_count(0)


@pytest.mark.thorough
def test_typing_outlasts_a_slow_proposal_and_undo_does_not_reach_past_it(brain, visit):
    owner = "The billing team answers questions about the request timeout on Mondays."
    store(brain, THIRTY)
    tab = visit("facts")
    tab.page.on("dialog", lambda leaving: leaving.accept())
    dialog = propose_fact(tab, owner)
    expect(dialog.locator(".rival")).to_contain_text("Related")
    expect(dialog.get_by_label("Replace it")).to_have_count(0)
    tab.button("Leave as a proposal").click()
    tab.go("inbox")
    expect(tab.card).to_contain_text("Related")
    expect(tab.card.get_by_role("button", name="Replace")).to_have_count(0)
    tab.decide(owner, "p", "Promoted")
    tab.go("facts")

    held = []
    tab.page.route("**/v1/add_fact", lambda route: held.append(route))
    with tab.page.expect_request("**/v1/add_fact"):
        propose_fact(tab, LUNCH)
    tab.press("Escape")
    open_dialog(tab).get_by_label("Text").fill(PNPM)
    held[0].continue_()
    expect(tab.notice).to_contain_text("Proposed")
    tab.press("Escape")
    expect(dialog).to_have_count(0)
    tab.press("u")
    expect(tab.notice).to_contain_text(f"cannot take back the proposal of “{LUNCH[:12]}")
    assert trusted_texts(brain) == {THIRTY, owner}

    expect(open_dialog(tab).get_by_label("Text")).to_have_value(PNPM)
    with tab.page.expect_request("**/v1/add_fact"):
        tab.button("Propose").click()
    tab.page.reload()
    tab.page.unroute("**/v1/add_fact")
    expect(tab.notice).to_contain_text(f"Proposed “{PNPM[:12]}")
    expect(open_dialog(tab).get_by_label("Text")).to_have_value("")
