"""The Facts page in the browser."""

import pytest
from playwright.sync_api import expect
from support import (
    ANY_DATABASE,
    SIXTY,
    SQLITE,
    THIRTY,
    recalled,
    store,
    write,
    write_rows,
)
from support.rivals import store_rivals

from brainconnect import FactFilter
from devtools import browser as browsers

LUNCH = "Lunch is served on the roof."


def texts(tab):
    return tab.page.locator(".fact-row .text")


def store_many(brain, count):
    rows = [{"text": f"Shelf {n} holds box {n}.", "key": f"shelf-{n}"} for n in range(count)]
    brain.import_path(write_rows("shelves.jsonl", rows), promote=True)


@SQLITE
def test_a_reader_filters_and_pages_and_back_keeps_the_place(brain, visit):
    store(brain, LUNCH, scopes="repo:a", tags="food")
    store_many(brain, 90)
    tab = visit("facts", role="readonly")
    expect(texts(tab)).to_have_count(50)
    expect(tab.page.get_by_role("checkbox")).to_have_count(0)

    tab.button("Next").click()
    expect(texts(tab).last).to_have_text(LUNCH)
    texts(tab).last.click()
    expect(tab.page.locator(".facts")).to_have_count(0)
    tab.page.go_back()
    expect(texts(tab).last).to_be_in_viewport()
    expect(tab.page.get_by_text("Page 2 of 2")).to_be_visible()

    tab.page.locator("button.tag").click()
    expect(texts(tab)).to_have_text([LUNCH])
    tab.page.reload()
    expect(texts(tab)).to_have_text([LUNCH])
    tab.page.get_by_label("State").select_option("archived")
    expect(tab.page.get_by_text("No fact matches")).to_be_visible()
    tab.button("Clear filters").click()
    tab.page.get_by_label("Sort by").select_option("oldest")
    expect(texts(tab)).to_have_count(50)
    expect(texts(tab).first).to_have_text(LUNCH)


@ANY_DATABASE
def test_all_that_match_are_retagged_and_archived_and_one_undo_takes_that_back(brain, visit):
    store(brain, LUNCH)
    store_many(brain, 60)
    tab = visit("facts?source=shelves.jsonl")

    tab.page.get_by_label("Select this page").check()
    tab.button("Select all 60").click()
    tab.button("Retag").click()
    tab.page.get_by_label("Add tags").fill("stock")
    tab.press("Enter")
    expect(tab.notice).to_contain_text("Retagged 60 facts.")
    assert brain.browse(FactFilter(tag="stock")).total == 60

    tab.page.get_by_label("Select this page").check()
    expect(tab.button("Restore")).to_have_count(0)
    tab.button("Archive").dblclick()
    expect(tab.notice).to_contain_text("Archived 50 facts.")
    archived = tab.page.locator(".fact-row .badge", has_text="Archived")
    expect(archived).to_have_count(50)
    tab.press("u")
    expect(archived).to_have_count(0)
    assert brain.browse(FactFilter(tag="stock", state="archived")).total == 0

    brain.archive("claim_61")
    tab.page.reload()
    held = []
    tab.page.route("**/v1/change_facts", lambda route: held.append(route), times=1)
    for ref in ("claim_61", "claim_60"):
        tab.page.get_by_label(f"Select {ref}").check()
    with tab.page.expect_request("**/v1/change_facts"):
        tab.button("Archive 1").click()
    tab.page.get_by_label("Select claim_59").check()
    assert held[0].request.post_data_json["refs"] == ["claim_60"]
    held[0].continue_()
    expect(archived).to_have_count(2)
    expect(tab.page.locator(".fact-actions")).to_contain_text("1 selected")
    expect(tab.page.get_by_label("Select claim_59")).to_be_checked()
    tab.button("Select all 60").click()
    tab.button("Archive 58").click()
    expect(tab.notice).to_contain_text("Archived 58 facts.")
    expect(tab.page.get_by_role("dialog")).to_have_count(0)


@SQLITE
def test_a_restore_tells_what_it_left_and_what_it_contradicts_and_a_move_settles_it(brain, visit):
    brain.archive([store(brain, LUNCH), store(brain, THIRTY, scopes="repo:a")])
    store(brain, LUNCH)
    store(brain, SIXTY, scopes="repo:a")
    store(brain, "Builds use make.", scopes="repo:acme/api")
    tab = visit("facts?state=archived")

    tab.page.get_by_label("Select this page").check()
    tab.button("Restore").click()
    expect(tab.notice).to_contain_text("30 seconds”. It is in a contradiction")
    expect(tab.page.get_by_role("dialog")).to_contain_text("claim_3 already says that")
    tab.press("Escape")

    tab.page.get_by_label("State").select_option("doubted")
    expect(texts(tab)).to_have_text([SIXTY, THIRTY])
    tab.page.get_by_label("Select claim_2").check()
    tab.button("Move").click()
    tab.page.get_by_label("To the scope").fill("repo:acme/apl")
    expect(tab.page.get_by_role("dialog")).to_contain_text("Did you mean repo:acme/api?")
    tab.page.get_by_label("To the scope").fill("user:bob")
    tab.button("Save").click()
    expect(tab.page.get_by_role("dialog")).to_contain_text("user:bob is private")
    tab.page.get_by_label("To the scope").fill("repo:b")
    tab.button("Save").click()
    expect(tab.page.get_by_text("No fact matches")).to_be_visible()
    assert recalled(brain, "timeout", scopes="repo:b", limit=1) == [THIRTY]


@SQLITE
def test_a_teams_reviewer_sees_the_brief_which_is_no_use_and_cannot_select_global(brain, visit):
    store(brain, THIRTY, scopes="repo:a")
    store(brain, LUNCH)
    tab = visit("facts", scopes=["repo:a"])
    expect(tab.page.get_by_label("Select claim_1")).to_be_enabled()
    expect(tab.page.get_by_label("Select claim_2")).to_be_disabled()

    tab.button("Agent's brief").click()
    tab.page.get_by_label("Working in").select_option("repo:a")
    expect(tab.page.locator(".brief")).to_contain_text(THIRTY)
    tab.page.reload()
    expect(tab.page.locator(".brief")).to_contain_text(THIRTY)
    tab.go("facts?sort=most_used")
    expect(texts(tab)).to_have_text([LUNCH, THIRTY])
    assert [fact.times_recalled for fact in brain.browse().facts] == [0, 0]


@SQLITE
@pytest.mark.parametrize("budget", [200, pytest.param(0, marks=pytest.mark.thorough)])
def test_the_brief_in_ones_own_page_keeps_to_the_configured_budget(brain, home, new_tab, budget):
    store_many(brain, 60)
    expected = brain.briefing(budget=budget).text if budget else "An agent would be told nothing"
    assert expected and expected != brain.briefing().text
    write(home / "config.toml", f"[hooks]\nstart_budget = {budget}\n")
    with browsers.local_page(home) as link:
        tab = new_tab()
        tab.page.goto(link)
        tab.page.get_by_role("link", name="Facts", exact=True).click()
        tab.button("Agent's brief").click()
        expect(tab.page.get_by_role("dialog")).to_contain_text(expected)
        expect(tab.page.get_by_role("dialog")).to_contain_text(f"start_budget of {budget} tokens")


@SQLITE
def test_a_fact_that_only_points_to_its_rival_is_not_labelled_doubted(brain, visit):
    store_rivals(brain)
    tab = visit("facts")
    expect(tab.page.locator(".entry-state")).to_contain_text(["Trusted", "Doubted"])
