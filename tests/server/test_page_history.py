"""The reader's own history in the browser."""

from playwright.sync_api import expect
from support import SQLITE
from support.session_logs import edit_result, keep_conversation

pytestmark = SQLITE

API, WEB = "repo:acme/api", "repo:acme/web"


def test_history_is_paged_filtered_and_opened_and_all_of_that_is_in_the_address(
    brain, server, new_tab
):
    token = brain.create_token("ann", "agent").token
    with server.brain(token) as ann:
        for day in range(1, 27):
            keep_conversation(
                ann, f"s{day}", f"2025-05-{day:02}", f"Fix bug {day}.", "Done.", scope=API
            )
        turns = ("Mend the <b>login</b> loop.", edit_result("src/login.py"), "It had no path.")
        keep_conversation(ann, "login", "2025-05-26", *turns, scope=WEB)
    tab = new_tab(timezone_id="UTC")
    page = tab.page
    page.goto(f"{server.url}/ui/#/history")
    page.get_by_label("Token").fill(token)
    tab.press("Enter")
    asked = page.locator(".history-item > .strong")
    expect(asked).to_have_count(25)
    expect(page.locator(".day h2").first).to_contain_text("26 May 2025")
    expect(page.locator(".day").first.locator("li")).to_have_count(2)

    page.get_by_role("link", name="Older").click()
    page.reload()
    expect(asked).to_have_text(["Fix bug 2.", "Fix bug 1."])
    page.get_by_label("Scope").select_option(WEB)
    expect(asked).to_have_text([turns[0]])
    page.get_by_label("Scope").select_option("")
    page.get_by_label("Up to").fill("2025-05-01")
    expect(asked).to_have_text(["Fix bug 1."])
    page.get_by_label("Up to").fill("")
    page.get_by_role("searchbox").fill("login loop")
    expect(asked).to_have_text([turns[0]])

    asked.click()
    page.reload()
    expect(page.locator(".turn .text")).to_have_text([turns[0], "Edited src/login.py", turns[2]])
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("login loop")
    expect(asked).to_have_count(1)
    assert [brain.claim(number).recalled for number in (1, 53)] == [(), ()]


def test_even_an_admin_sees_nobody_elses_history_and_is_told_how_to_get_some(brain, visit):
    keep_conversation(brain, "a", "2025-05-20", "Fix the login loop.", "Done.")
    tab = visit("history", role="admin")
    expect(tab.page.locator(".empty")).to_contain_text("brainconnect ingest-sessions")
    expect(tab.page.locator(".empty")).to_contain_text("let brainconnect setup")
    tab.go("history?open=candidate_1")
    expect(tab.page.locator(".empty")).to_contain_text("no conversation or hand-off of yours")
