"""The inbox in the browser: its order, its address, and the choices that it offers."""

import re

import pytest
from playwright.sync_api import expect
from support import SIXTY, SQLITE, THIRTY, rivals, store

from brainconnect import File

pytestmark = SQLITE

LUNCH, KEYS, PORT = "Lunch is at noon.", "Keys rotate monthly.", "The port is 80."
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}


def expect_choices(tab, *keys):
    expect(tab.page.locator(".actions kbd")).to_have_text(list(keys))


def test_what_was_needed_comes_first_and_the_page_says_when_only_the_rest_is_left(brain, visit):
    store(brain, THIRTY)
    brain.import_files(File(name="ops.md", text=PORT))
    for text in (LUNCH, KEYS, KEYS, SIXTY):
        brain.capture(text)
    tab = visit()
    expect(tab.rows).to_have_text([SIXTY, KEYS, "ops.md", LUNCH])
    expect(tab.page.locator(".row .need")).to_have_text(["Corrects claim_1", "Was proposed again"])
    expect(tab.page.locator(".rest-note")).to_contain_text("needed the rest")
    tab.decide("Corrects claim_1", "x", "replacing claim_1")
    tab.decide("Was proposed again", "p", "Promoted claim_4")
    expect(tab.page.locator(".list-pane .rest-note")).to_contain_text("needed any of these")
    expect(tab.card).to_contain_text(PORT)


def test_a_note_is_split_into_the_parts_that_were_typed(brain, visit):
    note = (
        "Deploys go out every Tuesday morning. The staging database is reset each night. "
        "Invoices are stored in the billing bucket. Error logs are kept for thirty days."
    )
    brain.capture(note)
    brain.capture(LUNCH)
    tab = visit()
    tab.button("Split").click()
    tab.page.get_by_label("Part 1", exact=True).fill(KEYS)
    tab.button("Drop Part 4").click()
    tab.button("Join Part 2 to the next").click()
    tab.press("Escape")
    tab.button("Split").click()
    tab.button("Split into 2 parts").click()
    joined = "The staging database is reset each night. Invoices are stored in the billing bucket."
    expect(tab.rows).to_have_text([KEYS, joined, LUNCH])
    expect(tab.card.locator(".statement")).to_have_text(KEYS)
    expect(tab.card.locator(".inherited")).to_contain_text("may not support this wording")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    tab.press("u")
    expect(tab.rows).to_have_text([note, LUNCH])
    expect(tab.card.locator(".statement")).to_have_text(note)


@pytest.mark.thorough
def test_select_all_spans_groups_and_says_what_it_leaves(brain, visit):
    for number in range(103):
        brain.capture(f"Room r{number} holds kit{number}.", scopes=f"repo:{number % 2}")
    tab = visit()
    tab.button("Select the first 100 of 103 proposals").click()
    expect(tab.page.locator(".selection-bar")).to_contain_text("leaves the other 3 waiting")
    tab.button("Promote 100").click()
    expect(tab.notice).to_contain_text("Promoted 100 entries")

    # The list is empty at once, but nothing is reviewed until the ledger has answered.
    held = []
    tab.page.route("**/v1/decide", lambda route: held.append(route))
    tab.button("Select all 3 proposals").click()
    with tab.page.expect_request("**/v1/decide"):
        tab.button("Promote 3").click()
    expect(tab.page.locator(".empty h2")).to_have_text("Not saved yet")
    held[0].continue_()
    expect(tab.page.locator(".empty h2")).to_have_text("All reviewed")
    assert len(brain.claims(limit=None)) == 103


def test_a_reviewer_of_one_repository_is_offered_only_what_will_work(brain, visit):
    store(brain, "The cache holds 10 pages.", scopes="repo:a")
    store(brain, "The cache holds 20 pages.")
    store(brain, THIRTY)
    brain.feedback(store(brain, PORT), "stale")
    brain.capture(SIXTY, scopes="repo:a")
    brain.import_files(File(name="ops.md", text=KEYS))
    brain.capture(LUNCH)
    tab = visit(scopes=["repo:a"])
    expect(tab.card).to_contain_text("So you cannot replace claim_3")
    expect_choices(tab, "b", "r", "R", "a", "e")
    expect(tab.card.get_by_role("button", name="Replace")).to_have_count(0)
    tab.decide(SIXTY, "b", "Promoted claim_5")
    expect_choices(tab, "r", "R", "a", "o")
    tab.press("j")
    expect_choices(tab, "r", "R", "a", "e")
    tab.decide("edit it into a scope of your own", "p", "whose token lists global")

    tab.go("disputes")
    expect_choices(tab, "2", "b")
    tab.button("Reject the first").click()
    expect(tab.card).to_contain_text(PORT)
    expect_choices(tab)
    expect(tab.notice).to_contain_text("Rejected")
    assert (brain.claim(1).status, brain.claim(2).trusted) == ("rejected", True)


def test_both_sides_can_be_wrong_and_a_disputed_fact_is_not_said_to_be_recalled(brain, visit):
    rivals.store_rivals(brain)
    store(brain, THIRTY)
    brain.feedback(store(brain, SIXTY), "wrong")
    brain.feedback(store(brain, PORT), "stale")
    tab = visit("disputes?card=recheck-4")
    expect(tab.card).to_contain_text(re.compile(r"Disputed\s*Agents are not given it"))
    tab.press("j")
    expect(tab.card).to_contain_text(re.compile(r"Doubted\s*Agents are still given it"))
    tab.press("j")
    tab.decide("Does the newer fact replace the older?", "r", "Rejected both claim_1")
    tab.rows.first.click()
    tab.button("Both are wrong").click()
    expect(tab.notice).to_contain_text("Rejected both claim_3")
    expect(tab.rows).to_have_text([PORT])
    assert [claim.text for claim in brain.claims()] == [PORT]


@pytest.mark.thorough
def test_back_and_a_reload_restore_the_card_the_group_and_the_opened_document(brain, visit):
    brain.import_files(File(name="ops.md", text=f"# A\n\n{LUNCH}\n\n# B\n\n{KEYS}"), scope="repo:a")
    brain.capture(PORT)
    tab = visit()
    group = tab.page.get_by_label("Group", exact=True)
    group.select_option(index=1)
    tab.button("Open by passage").click()
    expect(tab.rows).to_have_count(3)
    tab.press("j")
    expect(tab.page).to_have_url(re.compile("card=proposal-2"))
    tab.page.reload()
    expect(tab.card.locator(".statement")).to_contain_text(KEYS)
    expect(tab.rows).to_contain_text(["ops.md", LUNCH, KEYS])
    expect(group).to_have_value("repo:a")

    tab.page.go_back()
    expect(tab.rows).to_have_text(["ops.md"])
    tab.page.go_back()
    expect(tab.rows).to_have_text(["ops.md", PORT])
    tab.page.go_forward()
    expect(tab.rows).to_have_text(["ops.md"])


@pytest.mark.thorough
def test_a_link_to_a_card_that_was_decided_says_so(brain, visit):
    brain.reject(brain.capture(LUNCH).candidate_id)
    brain.capture(KEYS)
    tab = visit("inbox?card=proposal-1&group=gone&open=gone")
    expect(tab.notice).to_contain_text("no longer waits")
    expect(tab.card).to_contain_text(KEYS)


@pytest.mark.thorough
def test_a_dialog_stays_when_the_last_card_is_decided_elsewhere(brain, visit):
    brain.capture(LUNCH)
    tab = visit()
    tab.button("Edit").click()
    text = tab.page.get_by_label("Text", exact=True)
    text.fill(KEYS)
    brain.reject(1)
    tab.poll()
    expect(tab.rows).to_have_count(0)
    expect(text).to_have_value(KEYS)


def test_a_reason_for_rejecting_can_be_given_by_touch(brain, visit):
    brain.capture(LUNCH)
    tab = visit(**PHONE)
    tab.rows.first.tap()
    tab.button("Reject with a reason").tap()
    tab.page.get_by_label("Reason", exact=True).fill("Not about the work.")
    tab.page.get_by_role("dialog").get_by_role("button", name="Reject").tap()
    expect(tab.notice).to_contain_text("Rejected")
    assert brain.candidate(1).review_reason == "Not about the work."
