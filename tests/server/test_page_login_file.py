"""The file through which `ui` hands its login link to the browser."""

import webbrowser
from queue import Queue

from playwright.sync_api import expect
from support import SQLITE, THIRTY
from support.logins import run_ui_command

from brainconnect.cli.ui import open_privately


@SQLITE
def test_a_browser_that_opens_the_file_is_logged_in(brain, new_tab, monkeypatch):
    brain.capture(THIRTY)
    opened, tab = Queue(), new_tab()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    with run_ui_command("--no-open") as started, open_privately(started["login_url"]):
        tab.page.goto(opened.get(timeout=60))
        expect(tab.card).to_contain_text(THIRTY)
