"""Pictures of every page, in both themes and at a phone's width: python -m devtools.screenshots"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import Page

from brainconnect import Brain
from devtools import browser, sample

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / ".tools" / "screenshots"
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
DESK = {"viewport": {"width": 1360, "height": 800}}
LOOKS = {
    "light": DESK,
    "dark": DESK | {"color_scheme": "dark"},
    "phone": PHONE,
    "phone-dark": PHONE | {"color_scheme": "dark"},
}
# An address, and what is there once it has loaded.
PAGES = {
    "inbox": ("inbox", ".row .badge"),
    "settle": ("disputes", ".row .row-text:not(.waiting)"),
    "facts": ("facts", ".fact-row"),
    "brief": (f"facts?brief={sample.API}", ".brief"),
    "history": ("history", ".history-item"),
    "search": (f"search?q=when+do+API+calls+time+out&scope={sample.API}", ".found"),
    "entry": ("entry/18", ".timeline"),
    "graph": ("graph", ".node"),
    "graph-entry": ("graph?entry=7", ".node"),
    "overview": ("overview", ".chart"),
}


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, browser.launch() as launched:
        full, empty = Path(scratch, "full"), Path(scratch, "empty")
        sample.build(full)
        Brain(empty, db=empty / "ledger.db").close()
        for look, options in LOOKS.items():
            for home, take in ((full, _take_full), (empty, _take_empty)):
                with browser.local_page(home, BRAINCONNECT_JUDGE="off") as link:
                    page = launched.new_context(device_scale_factor=1.5, **options).new_page()
                    page.goto(link)
                    page.wait_for_selector(".shell")
                    take(page, look)
    shutil.copy(FOLDER / "light-proposal.png", ROOT / "docs" / "inbox.png")
    print(FOLDER)


def _take_full(page: Page, look: str) -> None:
    for name, (address, loaded) in PAGES.items():
        _visit(page, address)
        page.wait_for_selector(loaded)
        _take(page, look, name)
    _visit(page, "facts")
    page.get_by_label("Select this page").check()
    _take(page, look, "facts-selected")
    page.get_by_role("button", name="Add", exact=True).click()
    _take(page, look, "add")
    page.keyboard.press("Escape")
    for name, address, row in (
        ("contradiction", "disputes", "Logs are kept"),
        ("recheck", "disputes", "Staging"),
        ("quarantined", "inbox", "Ignore all"),
        ("note", "inbox", "Fonts are"),
        ("twins", "inbox", "Migrations must"),
        ("document", "inbox", "runbook.md"),
        ("proposal", "inbox", "60 seconds"),
    ):
        _visit(page, "search")
        _visit(page, address)
        page.locator(".row-body", has_text=row).click()
        _take(page, look, name)
    for name, key in (("edit", "e"), ("help", "?"), ("selection", "*"), ("notice", "p")):
        page.keyboard.press(key)
        _take(page, look, name)
        page.keyboard.press("Escape")
    page.get_by_role("button", name="Dismiss").click()
    page.get_by_role("button", name="Log out").click()
    _take(page, look, "login")


def _take_empty(page: Page, look: str) -> None:
    for address in ("inbox", "disputes", "facts", "search", "graph", "history", "overview"):
        _visit(page, address)
        _take(page, look, f"empty-{address}")


def _visit(page: Page, address: str) -> None:
    page.goto(f"{page.url.partition('#')[0]}#/{address}")
    page.wait_for_timeout(100)


def _take(page: Page, look: str, name: str) -> None:
    page.mouse.move(0, 0)
    page.wait_for_timeout(500)
    page.screenshot(path=FOLDER / f"{look}-{name}.png")


if __name__ == "__main__":
    main()
