"""Anchors in the terminal's queue and on the page."""

import pytest
from playwright.sync_api import expect
from support import SQLITE, store
from support.anchors import FACT, SEND, change_client, recall_stale_reason
from support.terminal import run_in_terminal

pytestmark = [SQLITE, pytest.mark.usefixtures("checkout")]
NAMING = "connect_to never retries."


def test_one_key_confirms_against_the_new_code_and_one_takes_a_suggestion(brain):
    store(brain, FACT, anchors=SEND)
    brain.capture(NAMING)
    brain.capture("Sending is a POST.", anchors=SEND)
    change_client()
    assert recall_stale_reason(brain)
    shown = run_in_terminal(
        ["review"], "p", "c", "p", "q", ending="1 confirmed, 1 anchored, 1 promoted"
    )
    assert shown.count("Once promoted, it waits for a re-check.") == 1
    assert f"stale: {SEND} has changed" in shown
    assert "+    return post(request, timeout=60)" in shown
    assert recall_stale_reason(brain) is None
    assert [one.name for one in brain.claim(2).anchors] == ["src/client.py::connect_to"]


def test_the_page_shows_the_diff_and_the_same_keys_work(brain, visit):
    store(brain, FACT, anchors=SEND)
    brain.capture(NAMING)
    brain.learn()
    change_client(new="timeout='<b>60</b>'")
    assert recall_stale_reason(brain)
    tab = visit()
    tab.decide("src/client.py::connect_to", "c", "Anchored candidate_2.")
    expect(tab.card.get_by_role("button", name="Remove")).to_be_visible()
    tab.decide(NAMING, "p", "Promoted claim_2.")
    assert [one.name for one in brain.claim(2).anchors] == ["src/client.py::connect_to"]
    tab.press("g", "t")
    expect(tab.card.locator(".added")).to_contain_text("timeout='<b>60</b>'")
    tab.decide(FACT, "p", "Confirmed claim_1.")
    assert recall_stale_reason(brain) is None
