"""A real browser on the page, which fails the test on any script error or policy violation."""

import os
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from devtools import browser as browsers
from support import require
from support.servers import ServerThread

expect.set_options(timeout=30_000)

# With JITTER=1, each request and each reply is late by chance, which shows up a race.
_JITTER = """{
  const [send, wait] = [fetch, setTimeout];
  const pause = () => new Promise((resume) => wait(resume, 400 * Math.random() ** 3));
  fetch = async (...request) => (await pause(), send(...request).finally(pause));
}"""


# Not for the whole session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser():
    """The browser."""
    require(browsers.EXECUTABLE, browsers.HOW_TO_GET_IT)
    with browsers.launch() as launched:
        yield launched


@pytest.fixture
def server(brain):
    """A running server on the test's ledger, with no rate limit."""
    with ServerThread(rate_limit=0) as started:
        yield started


@pytest.fixture
def new_tab(browser):
    """Opens a tab with cookies of its own."""
    tabs = []

    def open_one(**options):
        tabs.append(Tab(browser.new_context(**options).new_page()))
        return tabs[-1]

    yield open_one
    for tab in tabs:
        tab.page.context.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture
def visit(brain, server, new_tab):
    """Logs in with a new token, and goes to a page."""

    def log_in(address="inbox", name="ann", role="reviewer", scopes=None, **options):
        tab = new_tab(**options)
        tab.page.goto(f"{server.url}/ui/#/{address}")
        tab.page.get_by_label("Token").fill(brain.create_token(name, role, scopes=scopes).token)
        tab.page.keyboard.press("Enter")
        expect(tab.page.locator(".shell")).to_be_visible()
        return tab

    return log_in


@pytest.fixture
def visit_through_ui(brain, server, new_tab, home, tmp_path):
    """Starts `brainconnect ui` in a folder, and opens its link.

    It reaches the test's ledger through the server, or without `is_remote`, directly.
    """
    with ExitStack() as started:

        def open_link(folder=tmp_path, is_remote=True):
            variables = {"BRAINCONNECT_DB": brain.location}
            if is_remote:
                token = brain.create_token("ann", "reviewer").token
                variables = {"BRAINCONNECT_URL": server.url, "BRAINCONNECT_TOKEN": token}
            link = started.enter_context(browsers.local_page(home, folder, **variables))
            tab = new_tab()
            tab.page.goto(link)
            expect(tab.page.locator(".shell")).to_be_visible()
            return tab

        yield open_link


class Tab:
    """A browser tab, with the page's main parts and a record of its errors and requests."""

    def __init__(self, page):
        self.page = page
        self.problems, self.requests = [], []
        if os.environ.get("JITTER"):
            page.add_init_script(_JITTER)
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("console", self._note)
        page.on("request", lambda request: self.requests.append(request))
        self.rows = page.locator(".row-text")
        self.card = page.locator(".card")
        self.notice = page.locator(".notice")

    def _note(self, message):
        # The browser logs every refusal, which the page itself then explains.
        if message.type == "error" and "Failed to load resource" not in message.text:
            self.problems.append(message.text)

    def go(self, address):
        """Go to another of the page's addresses, such as `inbox`."""
        self.page.goto(f"{self.page.url.partition('#')[0]}#/{address}")

    def press(self, *keys):
        """Press the keys one after another."""
        for key in keys:
            self.page.keyboard.press(key)

    def decide(self, text, key, told):
        """Reads the card as a person would, presses a key and sees the outcome."""
        expect(self.card).to_contain_text(text)
        self.press(key)
        # Until then the notice is the last one, which may have the same words.
        expect(self.page.locator(".saving")).to_have_count(0)
        expect(self.notice).to_contain_text(told)

    def poll(self):
        """What coming back to the tab does."""
        self.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")

    def wait_until_keys_work(self):
        """Wait out the time in which keys are refused because the card changed by itself."""
        self.page.wait_for_timeout(750)

    def button(self, name):
        """Return the button with exactly this name."""
        return self.page.get_by_role("button", name=name, exact=True)
