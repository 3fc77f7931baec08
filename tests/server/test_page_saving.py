"""The page says what is so when requests are held or dropped, and when a click comes twice."""

import re

import pytest
from playwright.sync_api import expect
from support import INJECTION, SIXTY, SQLITE, THIRTY, recalled, store

LUNCH, KEYS, PORT = "Lunch is at noon.", "Keys rotate monthly.", "The port is 80."
DECIDE = "**/v1/decide"
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}


def statuses(brain):
    return [claim.status for claim in sorted(brain.claims(status=None), key=lambda one: one.id[-1])]


def drop_reply(route):
    route.fetch()
    route.abort()


def field(tab, label):
    return tab.page.get_by_role("dialog").get_by_label(label, exact=True)


@SQLITE
@pytest.mark.thorough
def test_held_decisions_show_as_being_saved_time_out_and_then_land_once(brain, visit):
    texts = [f"Room r{number} holds kit{number}." for number in range(9)]
    for text in texts:
        brain.capture(text)
    tab, held = visit(), []
    saving = tab.page.locator(".saving")
    tab.page.clock.install()
    tab.page.route(DECIDE, lambda route: held.append(route))
    for text in texts:
        expect(tab.card.locator(".statement")).to_have_text(text)
        tab.press("p")
    expect(saving).to_have_text("Saving 9…")
    expect(tab.page.locator("main")).not_to_contain_text(re.compile("All reviewed|Nothing waits"))

    tab.page.clock.fast_forward(15_000)
    expect(saving).to_contain_text("did not answer within 15 seconds")
    assert len(brain.pending()) == 9
    tab.page.route(DECIDE, lambda route: route.continue_())
    tab.page.clock.fast_forward(15_000)
    expect(tab.page.get_by_text("All reviewed")).to_be_visible()
    assert statuses(brain) == ["promoted"] * 9


@pytest.mark.parametrize("way", ["visit", "visit_through_ui"])
def test_a_lost_reply_is_found_out_and_undo_takes_back_that_decision(brain, browser, request, way):
    for text in (LUNCH, KEYS, PORT):
        brain.capture(text)
    tab = request.getfixturevalue(way)()
    tab.decide(LUNCH, "p", "Promoted claim_1")
    tab.page.route(DECIDE, drop_reply, times=1)
    tab.decide(KEYS, "r", "Rejected candidate_2 “Keys rotate monthly”.")
    tab.decide(PORT, "u", "Undone: Rejected candidate_2")
    assert statuses(brain) == ["promoted", "pending", "pending"]

    expect(tab.card).to_contain_text(KEYS)
    tab.press("e")
    field(tab, "Text").fill("Keys rotate weekly.")
    tab.page.route(DECIDE, drop_reply, times=1)
    tab.button("Save").click()
    expect(tab.notice).to_contain_text("Edited candidate_4 “Keys rotate weekly”.")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    assert statuses(brain) == ["promoted", "rejected", "pending", "pending"]


@SQLITE
@pytest.mark.thorough
def test_a_reload_keeps_undo_and_an_unanswered_change_and_logging_out_keeps_nothing(brain, visit):
    for text in (LUNCH, KEYS, PORT):
        brain.capture(text)
    tab = visit()
    tab.page.on("dialog", lambda leaving: leaving.accept())
    tab.decide(LUNCH, "p", "Promoted")
    tab.page.route(DECIDE, drop_reply)
    expect(tab.card).to_contain_text(KEYS)
    tab.press("p")
    expect(tab.page.locator(".saving")).to_contain_text("keeps trying")
    tab.page.reload()
    expect(tab.page.locator(".saving")).to_contain_text("keeps trying")
    tab.page.route(DECIDE, lambda route: route.continue_())
    expect(tab.notice).to_contain_text("Saved")
    tab.press("u", "u")
    expect(tab.notice).to_contain_text("Undone: Promoted claim_1 “Lunch is at noon”")
    assert statuses(brain) == ["pending"] * 3

    other = tab.page.context.new_page()
    other.goto(tab.page.url)
    other.get_by_role("button", name="Edit").click()
    other.get_by_label("Text", exact=True).fill("Lunch is at one.")
    tab.decide(LUNCH, "p", "Promoted")
    tab.button("Log out").click()
    for page in (tab.page, other):
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.evaluate("sessionStorage.length + localStorage.length") == 0


@SQLITE
def test_another_login_in_the_same_tab_gets_no_undo_and_only_its_own_tabs(brain, visit):
    brain.capture(LUNCH)
    tab = visit()
    tab.decide(LUNCH, "p", "Promoted")
    brain.revoke_token("ann")
    tab.poll()
    tab.page.get_by_label("Token").fill(brain.create_token("bob", "readonly").token)
    tab.press("Enter")
    expect(tab.page.locator("nav a")).to_have_text(["Facts", "Search", "Graph"])
    assert "Lunch" not in tab.page.evaluate("JSON.stringify(sessionStorage)")


@SQLITE
@pytest.mark.thorough
def test_a_double_click_or_tap_is_one_action(brain, visit):
    for text in (LUNCH, KEYS, PORT):
        brain.capture(text)
    tab = visit()
    for text in (LUNCH, KEYS, PORT):
        tab.decide(text, "p", text[:-1])
    tab.page.locator(".list-pane").get_by_label("Undo").dblclick(delay=150)
    expect(tab.notice).to_contain_text("Undone")
    tab.go("entry/1")
    tab.button("Archive").dblclick(delay=150)
    expect(tab.notice).to_have_text(
        "Archived claim_1 “Lunch is at noon”. Undo", use_inner_text=True
    )
    assert statuses(brain) == ["archived", "promoted", "pending"]

    phone = visit("entry/2", name="bob", **PHONE)
    phone.button("Archive").tap()
    expect(phone.notice).to_contain_text("Archived")
    cross = phone.button("Dismiss").bounding_box()
    for _ in range(2):
        phone.page.touchscreen.tap(
            cross["x"] + cross["width"] / 2, cross["y"] + cross["height"] / 2
        )
    expect(phone.notice).to_be_hidden()
    phone.go("inbox")
    expect(phone.rows).to_have_text([PORT])


@SQLITE
@pytest.mark.thorough
def test_typing_is_kept_until_it_is_saved_and_no_longer(brain, visit):
    brain.capture(LUNCH)
    tab = visit()
    expect(tab.card).to_contain_text(LUNCH)
    tab.press("e")
    field(tab, "Text").fill("Lunch is at one.")
    field(tab, "Tags").fill("food")
    tab.press("Escape")
    tab.page.reload()
    tab.button("Edit").click()
    expect(field(tab, "Tags")).to_have_value("food")

    tab.page.context.set_offline(True)
    tab.button("Save").click()
    tab.button("Stop trying").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("may or may not have been saved")
    tab.page.context.set_offline(False)
    tab.button("Save").click()
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    tab.decide("Lunch is at one.", "u", "Undone")

    expect(tab.rows).to_have_text([LUNCH])
    tab.button("Edit").click()
    expect(field(tab, "Text")).to_have_value(LUNCH)
    field(tab, "Tags").fill("noon")
    brain.promote(1)
    tab.poll()
    expect(tab.rows).to_have_count(0)
    expect(tab.page).not_to_have_url(re.compile("card="))
    tab.button("Save").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("and is promoted")
    tab.button("Save").click()
    expect(tab.notice).to_contain_text("Edited claim_1")
    assert [(claim.text, claim.tags) for claim in brain.claims()] == [(LUNCH, ("noon",))]


@SQLITE
def test_an_edit_asks_about_a_scope_typo_and_a_conflict_and_names_a_safety_finding(brain, visit):
    store(brain, THIRTY, scopes="repo:parcelwire")
    store(brain, LUNCH)
    tab = visit("entry/2")
    dialog = tab.page.get_by_role("dialog")
    tab.button("Edit").click()
    field(tab, "Text").fill(INJECTION)
    tab.button("Save").click()
    expect(dialog).to_contain_text("The safety scan stopped the new wording")

    field(tab, "Text").fill(SIXTY)
    for typo in ("repo:acme/parcelwire", "repo:parcelwrie", "repo:Parcelwire"):
        field(tab, "Scope").fill("repo:other")
        expect(dialog).not_to_contain_text("Did you mean")
        field(tab, "Scope").fill(typo)
        expect(dialog).to_contain_text("Did you mean repo:parcelwire?")
    tab.press("Enter")
    tab.button("Yes, use it").click()
    tab.button("Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text(THIRTY)
    assert recalled(brain, "timeout", scopes="repo:parcelwire") == [THIRTY]
    tab.button("Save, and replace it").click()
    expect(dialog).to_be_hidden()
    assert recalled(brain, "timeout", scopes="repo:parcelwire") == [SIXTY]
