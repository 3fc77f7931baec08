"""A day's work in the page, in each way that it is hosted."""

import pytest
from playwright.sync_api import expect
from support import ANY_DATABASE, SIXTY, SQLITE, THIRTY, recalled, store
from support.servers import ServeCommand
from support.tls_proxy import tls_proxy

LUNCH, KEYS = "Lunch is served on the roof.", "Keys rotate monthly."


def work_for_a_day(tab, brain):
    """Review, add, archive and restore, with a reply lost and a reload on the way."""
    store(brain, THIRTY)
    brain.capture(LUNCH)
    brain.capture(KEYS)
    tab.page.reload()
    tab.decide(LUNCH, "p", "Promoted claim_2")

    # The change lands, and its reply is lost. The repeat may reach another worker.
    tab.page.evaluate("""() => {
      const send = fetch;
      fetch = async (path, options) => {
        const reply = await send(path, options);
        if (path !== "v1/decide") return reply;
        fetch = send;
        throw new TypeError("The network is down.");
      };
    }""")
    tab.decide(KEYS, "p", "Promoted claim_3")
    tab.page.reload()
    expect(tab.button("Undo")).to_be_enabled()
    tab.press("u")
    expect(tab.card).to_contain_text(KEYS)
    assert [claim.text for claim in brain.claims() if claim.text != THIRTY] == [LUNCH]

    tab.page.get_by_role("link", name="Facts").click()
    tab.button("Add").click()
    dialog = tab.page.get_by_role("dialog")
    dialog.get_by_label("Text").fill(SIXTY)
    tab.button("Propose").click()
    dialog.get_by_label("Replace it").check()
    tab.button("Trust it").click()
    expect(tab.notice).to_contain_text("in place of")
    assert recalled(brain, "timeout") == [SIXTY]

    tab.page.locator(".fact-row .text", has_text=LUNCH).click()
    tab.button("Archive").click()
    expect(tab.button("Restore")).to_be_visible()
    assert recalled(brain, "lunch") == []
    tab.page.reload()
    tab.button("Restore").click()
    expect(tab.button("Archive")).to_be_visible()
    assert recalled(brain, "lunch") == [LUNCH]


@ANY_DATABASE
def test_two_workers_behind_a_tls_proxy(brain, new_tab, tmp_path):
    with ServeCommand("--workers", "2") as server, tls_proxy(server.url, tmp_path) as url:
        tab = new_tab(ignore_https_errors=True)
        tab.page.goto(url)
        tab.page.get_by_label("Token").fill(brain.create_token("ann", "reviewer").token)
        tab.press("Enter")
        expect(tab.page.locator(".shell")).to_be_visible()
        assert [cookie["secure"] for cookie in tab.page.context.cookies()] == [True]
        work_for_a_day(tab, brain)


@SQLITE
@pytest.mark.parametrize("is_remote", [True, pytest.param(False, marks=pytest.mark.thorough)])
def test_ui_on_this_machine(brain, visit_through_ui, is_remote):
    work_for_a_day(visit_through_ui(is_remote=is_remote), brain)
