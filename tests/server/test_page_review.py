"""Reviewing in the browser."""

import pytest
from playwright.sync_api import expect
from support import (
    DIRECTLY,
    INJECTION,
    SIXTY,
    SQLITE,
    THIRTY,
    extracted_claim,
    file_claims_from,
    recalled,
    rivals,
    store,
)

from brainconnect import File

pytestmark = SQLITE

LUNCH, KEYS, PORT = "Lunch is at noon.", "Keys rotate monthly.", "The port is 80."


def statuses(brain):
    return {claim.text: claim.status for claim in brain.claims(status=None, limit=None)}


@DIRECTLY
def test_every_decision_by_keyboard_and_back_again_with_no_reload(brain, visit):
    store(brain, THIRTY)
    store(brain, PORT)
    for text in (LUNCH, "Thanks!", SIXTY, "The port is 443.", "keys rotat", "Maybe later."):
        brain.capture(text, origin="codex")
    before, tab = statuses(brain), visit()

    tab.decide("timeout: 30 seconds → 60 seconds", "p", "replace that (x), or keep both (b)")
    expect(tab.card.locator("del, ins")).to_have_text(["30", "60"])
    tab.decide(SIXTY, "x", "replacing claim_1")
    tab.decide("The port is 443.", "b", "Promoted claim_6")
    tab.decide(LUNCH, "p", "Promoted claim_3 “Lunch is at noon”.")
    tab.decide("Thanks!", "r", "Rejected candidate_4")
    expect(tab.card).to_contain_text("keys rotat")
    tab.press("e")
    tab.page.get_by_label("Text", exact=True).fill(KEYS)
    tab.press("Control+Enter")
    expect(tab.rows).to_have_text([KEYS, "Maybe later."])
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    tab.decide(KEYS, "p", "Promoted claim_9")
    tab.decide("Maybe later.", "a", "Archived")
    expect(tab.page.get_by_text("All reviewed")).to_be_visible()

    assert {claim.text for claim in brain.claims() if claim.trusted} == {
        *(LUNCH, SIXTY, PORT, "The port is 443.", KEYS)
    }
    assert brain.claim(3).promoted_by == "ann"
    tab.press(*"u" * 8)
    expect(tab.notice).to_contain_text("Nothing to undo")
    assert statuses(brain) == before | {KEYS: "archived"}
    expect(tab.card).to_contain_text(SIXTY)
    assert [one.resource_type for one in tab.requests].count("document") == 1


@pytest.mark.thorough
def test_a_hundred_decisions_in_a_row_each_land_on_the_card_that_was_shown(brain, visit):
    texts = [f"Room r{number} holds kit{number}." for number in range(100)]
    for text in texts:
        brain.capture(text)
    tab = visit()
    for number, text in enumerate(texts):
        tab.page.locator(".statement", has_text=text).wait_for()
        tab.press("r" if number % 3 else "p")
    expect(tab.notice).to_contain_text("claim_100")
    assert statuses(brain) == {t: "rejected" if n % 3 else "promoted" for n, t in enumerate(texts)}


def test_groups_evidence_findings_advice_and_folded_duplicates(brain, visit):
    wordings = (
        "Migrations must run before workers start.",
        "The migrations must run before workers start.",
    )
    brain.import_files(File(name="ops.md", text=f"{LUNCH}\n\n{KEYS}\n"), scope="repo:a")
    for text, agent in zip((*wordings, INJECTION), ("codex", "cursor", "scraper"), strict=True):
        brain.capture(text, scopes="repo:b", origin=agent)
    brain.advise(1, "reject", reason="Not about the work.", adviser="librarian")
    tab = visit()

    expect(tab.page.locator(".group h2")).to_contain_text(["Needed", "a documents", "scraper"])
    expect(tab.card.locator(".peers")).to_be_visible()
    tab.press("j")
    tab.button("Open by passage").click()
    expect(tab.card.locator("blockquote")).to_contain_text(KEYS)
    expect(tab.card).to_contain_text("Recommendation: rejectNot about the work.librarian")
    tab.press("j")
    tab.decide("Quarantined by the safety scan", "p", "It is quarantined")
    tab.press(*"kkk")
    expect(tab.card.locator(".peers")).to_contain_text(wordings[1])
    tab.decide(wordings[0], "p", "and cleared 1 duplicate")
    assert [statuses(brain)[text] for text in wordings] == ["promoted", "rejected"]

    tab.decide("ops.md", "u", "Undone")
    expect(tab.card.locator(".peers")).to_be_visible()
    tab.press("d")
    expect(tab.rows).to_have_count(5)
    tab.page.get_by_label("Group", exact=True).select_option("repo:a")
    expect(tab.rows).to_have_text(["ops.md", f"ops: {LUNCH} {KEYS}"])


def test_a_draft_shows_its_quote_and_relations_and_the_librarians_wording_is_offered(brain, visit):
    relations = [{"src": "Billing", "rel": "uses", "dst": "Redis"}]
    file_claims_from(
        brain,
        "a.md",
        extracted_claim("billing uses redis", "Billing keeps carts in Redis.", relations=relations),
    )
    brain.advise(1, "promote", wording="Billing uses Redis.")
    store(brain, THIRTY)
    store(brain, SIXTY)
    brain.advise_on_contradiction(1, keep=3, reason="It is newer.")
    tab = visit()
    expect(tab.card.locator("blockquote")).to_contain_text("Billing keeps carts in Redis.")
    expect(tab.card).to_contain_text("Billing → uses → Redis")
    tab.press("e")
    tab.button("Use the recommended wording").click()
    tab.button("Save").click()
    expect(tab.rows).to_have_text(["Billing uses Redis."])
    tab.go("disputes")
    expect(tab.card).to_contain_text("Keep claim_3 over claim_2. It is newer.")


def test_a_selection_is_shown_whole_decided_at_once_and_undone_at_once(brain, visit):
    store(brain, THIRTY)
    long = "This goes on. " * 40 + "And it ends here."
    for text in (long, SIXTY, LUNCH, INJECTION, KEYS):
        brain.capture(text)
    before, tab = statuses(brain), visit()
    expect(tab.rows).to_have_count(5)

    tab.press("A")
    tab.decide("And it ends here.", "p", "Promoted 3 entries")
    expect(tab.rows).to_have_text([SIXTY, INJECTION])
    tab.decide(SIXTY, "u", "Undone")
    assert statuses(brain) == before

    tab.press(" ", "j", "J")
    # The cards that came back are fetched again, and take no decision until they are shown.
    expect(tab.card.locator(".loading")).to_have_count(0)
    expect(tab.card).to_contain_text(LUNCH)
    tab.wait_until_keys_work()
    tab.press("R")
    tab.page.get_by_label("Reason", exact=True).fill("Noise.")
    tab.press("Enter")
    expect(tab.notice).to_contain_text("Rejected 3 entries")
    assert [(one.id, one.review_reason) for one in brain.pending(status="rejected")] == [
        (number, "Noise.") for number in (2, 4, 5)
    ]


def test_what_changed_since_it_was_shown_comes_back_for_another_look(brain, visit):
    brain.capture(SIXTY)
    tab = visit()
    expect(tab.card).to_contain_text("Nothing trusted is close")
    store(brain, THIRTY)

    tab.decide(SIXTY, "p", "Not done: candidate_1 conflicts with claim_2")
    expect(tab.page.locator(".row")).to_contain_text("Look again")
    expect(tab.button("Replace old")).to_be_visible()
    assert recalled(brain, "timeout") == [THIRTY]

    def move_it_first(route):
        brain.rescope(1, "repo:elsewhere")
        route.continue_()

    tab.page.route("**/v1/decide", move_it_first)
    tab.wait_until_keys_work()
    tab.decide(SIXTY, "x", "has changed since it was shown")
    assert recalled(brain, "timeout") == [THIRTY]


def test_a_key_meant_for_a_card_that_a_colleague_took_does_not_hit_the_next(brain, visit):
    for text in (LUNCH, KEYS):
        brain.capture(text)
    tab = visit()
    expect(tab.card).to_contain_text(LUNCH)
    tab.page.clock.install()
    tab.page.clock.pause_at("2999-01-01")
    brain.reject(1)
    tab.poll()
    expect(tab.notice).to_contain_text("dealt with elsewhere")
    tab.decide(KEYS, "p", "just changed")
    tab.page.clock.run_for(2_000)
    tab.decide(KEYS, "p", "Promoted claim_2")


def test_a_held_key_and_a_double_click_decide_once(brain, visit):
    for text in (LUNCH, KEYS, PORT):
        brain.capture(text)
    tab = visit()
    expect(tab.card).to_contain_text(LUNCH)
    for _ in range(3):
        tab.page.keyboard.down("p")
    tab.page.keyboard.up("p")
    expect(tab.notice).to_contain_text("claim_1")
    tab.button("Reject").dblclick()
    expect(tab.notice).to_contain_text("candidate_2")
    tab.press(" ")
    expect(tab.card).to_contain_text("1 entry selected")
    assert [statuses(brain)[text] for text in (LUNCH, KEYS, PORT)] == [
        "promoted",
        "rejected",
        "pending",
    ]


def test_a_refused_edit_says_why_and_can_be_mended(brain, visit):
    brain.capture(LUNCH)
    tab = visit()
    expect(tab.card).to_contain_text(LUNCH)
    tab.press("e")
    text, scope = (tab.page.get_by_label(name, exact=True) for name in ("Text", "Scope"))
    text.fill("Lunch is at one.")
    scope.fill("team")
    tab.press("Enter")
    expect(tab.page.get_by_role("dialog")).to_contain_text("Unknown scope")
    scope.fill("repo:a")
    tab.press("Enter")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    assert [(one.text, one.scope) for one in brain.pending()] == [("Lunch is at one.", "repo:a")]


@DIRECTLY
def test_contradictions_and_reports_are_settled_with_one_key(brain, visit):
    store(brain, THIRTY, source_ref="old.py:1")
    store(brain, SIXTY, source_ref="new.py:2")
    for text in (LUNCH, PORT):
        brain.feedback(store(brain, text), "stale", note="It moved.", actor="codex")
    tab = visit("disputes")
    expect(tab.card.locator(".sides .pointer")).to_have_text(["old.py:1", "new.py:2"])

    for key, trusted in (("1", [THIRTY]), ("b", [THIRTY, SIXTY]), ("2", [SIXTY])):
        tab.decide("Contradiction 1", key, {"1": "claim_1", "2": "claim_2", "b": "both"}[key])
        assert sorted(recalled(brain, "timeout")) == trusted
        if key != "2":
            tab.decide(LUNCH, "u", "Undone")
    tab.decide("Stale, says codex: It moved.", "p", "Confirmed claim_3")
    tab.decide(PORT, "a", "Archived claim_4")
    expect(tab.page.get_by_text("Nothing to settle")).to_be_visible()


@DIRECTLY
def test_a_suspected_proposal_is_promoted_and_its_pair_is_then_settled(brain, visit):
    rivals.suspect(brain, store(brain, rivals.OLD), brain.capture(rivals.NEW).candidate_id)
    tab = visit()
    tab.decide("May conflict", "p", "Promoted claim_2")
    tab.page.get_by_role("link", name="1 thing to settle").click()
    expect(tab.card).to_contain_text("claim_2 may replace claim_1")
    tab.wait_until_keys_work()
    for key, trusted in (("1", [rivals.OLD]), ("b", [rivals.NEW, rivals.OLD]), ("2", [rivals.NEW])):
        tab.decide(rivals.CLAUSE, key, {"1": "claim_1", "2": "claim_2", "b": "both"}[key])
        assert sorted(recalled(brain, "ruff flake8")) == trusted
        if key != "2":
            tab.press("u")
            expect(tab.notice).to_contain_text("Undone")
    expect(tab.page.get_by_text("Nothing to settle")).to_be_visible()


@pytest.mark.thorough
def test_a_long_queue_loads_only_what_is_in_view_and_can_be_walked_both_ways(brain, visit):
    rows = "\n".join(f"Room r{number} holds kit{number}." for number in range(400))
    brain.import_files(File(name="rooms.csv", text=f"text\n{rows}"))
    tab = visit()
    expect(tab.card).to_contain_text("Room r0 ")
    asked = [one.post_data_json["refs"] for one in tab.requests if one.url.endswith("/cards")]
    assert max(map(max, asked)) <= 40

    tab.press(*"j" * 150)
    tab.decide("Room r150 ", "p", "claim_151")
    tab.press(*"k" * 150)
    expect(tab.card).to_contain_text("Room r0 ")
    brain.capture(LUNCH)
    tab.poll()
    expect(tab.page.get_by_role("link", name="Inbox")).to_contain_text("400")
    expect(tab.card).to_contain_text("Room r0 ")


def test_on_a_phone_a_tap_opens_the_card_and_a_decision_brings_the_next(brain, visit):
    for text in (LUNCH, KEYS):
        brain.capture(text)
    tab = visit(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    expect(tab.card).to_be_hidden()
    tab.rows.get_by_text(LUNCH).tap()
    tab.button("Promote").tap()
    expect(tab.card.get_by_text(KEYS)).to_be_in_viewport()
    expect(tab.notice).to_contain_text("Promoted")
    tab.page.go_back()
    expect(tab.rows.get_by_text(KEYS)).to_be_visible()
    # A key opens a card that is hidden, and decides nothing.
    tab.press("p")
    expect(tab.card).to_be_visible()
    tab.decide(KEYS, "r", "Rejected")
    assert statuses(brain) == {LUNCH: "promoted", KEYS: "rejected"}


@pytest.mark.thorough
def test_in_one_group_an_edit_keeps_its_place_and_the_next_group_follows(brain, visit):
    for scope, text in (("a", PORT), ("b", LUNCH), ("b", KEYS), ("c", THIRTY), ("d", SIXTY)):
        brain.capture(text, scopes=f"repo:{scope}")
    tab = visit()
    expect(tab.card).to_contain_text(PORT)
    tab.page.get_by_label("Group", exact=True).focus()
    tab.press("ArrowDown")
    expect(tab.rows).to_have_text([PORT])
    tab.press("ArrowDown", "Tab", "Tab")
    expect(tab.card).to_contain_text(LUNCH)
    tab.press("e")
    tab.page.get_by_label("Text", exact=True).fill("Lunch is at one.")
    tab.press("Escape")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    tab.press("e")
    tab.page.get_by_label("Scope", exact=True).fill("repo:z")
    tab.press("Enter")

    expect(tab.page.locator(".row-body:focus")).to_contain_text("Lunch is at one.Moved to repo:z")
    tab.decide("Lunch is at one.", "p", "Promoted")
    tab.decide(KEYS, "r", "Rejected")
    expect(tab.card).to_contain_text(THIRTY)
    assert [(one.text, one.scope) for one in brain.claims()] == [("Lunch is at one.", "repo:z")]


def test_proposals_that_disagree_are_flagged_and_left_out_of_a_bulk_promotion(brain, visit):
    for text in (THIRTY, SIXTY, LUNCH):
        brain.capture(text)
    tab = visit()
    expect(tab.card).to_contain_text(f"Other proposals disagree{SIXTY}")
    tab.press("*")
    tab.decide("3 entries selected", "p", "Promoted claim_3")
    expect(tab.rows).to_have_text([THIRTY, SIXTY])


@pytest.mark.thorough
def test_the_keys_are_listed_and_can_be_switched_off(brain, visit):
    brain.capture(LUNCH)
    tab = visit()
    expect(tab.card).to_contain_text(LUNCH)
    tab.press("?")
    expect(tab.page.get_by_role("dialog")).to_contain_text("Replace the old fact")
    tab.press("p")
    tab.page.get_by_label("Use one-key shortcuts").uncheck()
    tab.press("Escape", "p")
    tab.button("Reject").click()
    expect(tab.notice).to_contain_text("Rejected candidate_1")
