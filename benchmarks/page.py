"""How long a reviewer waits for the web page on a large ledger: python -m benchmarks.page"""

import argparse
import shutil
import statistics
import tempfile
import time
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from playwright.sync_api import Page

from benchmarks import synthetic
from benchmarks.scale import ledger_of
from benchmarks.suite import print_table
from brainconnect import Brain
from devtools import browser
from devtools.postgres import Cluster

_DECISIONS = 100
_REPEATS = 7
_READING_SECONDS = 0.5
_CARD = ".actions button"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--pending", type=int, default=5_000)
    parser.add_argument("--postgres", action="store_true", help="Serve a copy on PostgreSQL.")
    parser.add_argument("--keep", type=Path, help="Keep the ledger in this folder, and reuse it.")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kept = _with_queue(arguments.keep or scratch, arguments.entries, arguments.pending)
        home = shutil.copytree(kept, scratch / "home")
        variables = {"BRAINCONNECT_JUDGE": "off"}
        if arguments.postgres:
            variables["BRAINCONNECT_DB"] = stack.enter_context(Cluster()).new_database()
            with Brain(home, db=home / "ledger.db") as brain:
                brain.transfer(variables["BRAINCONNECT_DB"])
        page = stack.enter_context(browser.launch()).new_page()
        page.goto(stack.enter_context(browser.local_page(home, **variables)))
        page.wait_for_selector(_CARD)
        print_table([*_loads(page), *_interactions(page)])


def _with_queue(folder: Path, entries: int, pending: int) -> Path:
    home = folder / f"{entries}+{pending}"
    if not home.exists():
        shutil.copytree(ledger_of(folder, entries), home)
        with Brain(home, db=home / "ledger.db") as brain:
            for number, text in enumerate(islice(synthetic.texts(seed=1), pending)):
                scope = f"repo:acme/r{number % 5}" if number % 2 else "global"
                brain.capture(text, scopes=scope, origin=f"agent{number % 7}")
                # As in use, a recall now and then embeds what has been captured.
                if number % 100 == 99:
                    brain.recall("catch up")
    return home


def _loads(page: Page) -> list[dict]:
    """From a reload of the whole page until its content is drawn."""
    rows = []
    for name, address, drawn in (
        ("Inbox, with its first card", "inbox", _CARD),
        ("To settle", "disputes", f"{_CARD}, .empty"),
        ("An entry's page", "entry/7", ".timeline"),
        ("Graph", "graph", ".node"),
        ("Graph around a common name", "graph?entity=API", ".node"),
        ("Overview", "overview", ".chart"),
    ):
        page.goto(f"{page.url.partition('#')[0]}#/{address}")
        waits = []
        for _ in range(_REPEATS):
            time.sleep(1)
            page.reload(wait_until="commit")
            waits.append(page.evaluate(_UNTIL, drawn))
        rows.append(_row(name, waits))
    return rows


def _interactions(page: Page) -> list[dict]:
    expansions = []
    for number in range(_REPEATS):
        # Until it is reloaded, the page does not ask again about a node that it has expanded.
        page.goto(f"{page.url.partition('#')[0]}#/graph")
        page.reload()
        page.locator(".links button").nth(number % 2 - 1).focus()
        expansions.append(_after_key(page, "Enter", "v1/graph"))

    page.keyboard.press("/")
    searches = []
    for row in islice(synthetic.SUITE.rows("questions"), 20):
        page.get_by_role("searchbox").fill(row["question"][:-1])
        searches.append(_after_key(page, "?", "v1/recall"))

    page.get_by_role("link", name="Inbox").click()
    page.wait_for_selector(_CARD)
    shown, saved = [], []
    for number in range(_DECISIONS):
        time.sleep(_READING_SECONDS)
        key = page.locator(_CARD).first.get_attribute("aria-keyshortcuts")
        with page.expect_response("**/v1/decide") as reply:
            page.evaluate(_WATCH, ".card .ref")
            page.keyboard.press(key if number % 3 else "r")
        shown.append(page.evaluate(_WAITED))
        saved.append(reply.value.request.timing["responseStart"])
    return [
        _row("Expanding a node", expansions),
        _row("Search, from the last key", searches),
        _row("A decision, until the next card", shown),
        _row("A decision, until it is saved", saved),
    ]


def _after_key(page: Page, key: str, path: str) -> float:
    """Until the frame after the reply, by the page's own clock."""
    time.sleep(_READING_SECONDS)
    page.evaluate(_AFTER_REPLY, path)
    page.keyboard.press(key)
    return page.evaluate(_WAITED)


def _row(name: str, waits: list[float]) -> dict:
    return {"": name, "median ms": round(statistics.median(waits)), "slowest ms": round(max(waits))}


_UNTIL = """async (selector) => {
    do await new Promise(requestAnimationFrame); while (!document.querySelector(selector));
    return performance.now();
}"""
# Without the time-out, a change to the page would leave the run waiting for ever.
_WAITED = """() => Promise.race([
    window.waited,
    new Promise((_, fail) => setTimeout(fail, 20_000, new Error("The page did not respond."))),
])"""
_WATCH = """(selector) => {
    const text = () => document.querySelector(selector)?.textContent, before = text();
    window.waited = new Promise((done) => addEventListener("keydown", async ({ timeStamp }) => {
        do await new Promise(requestAnimationFrame); while (!text() || text() === before);
        done(performance.now() - timeStamp);
    }, { once: true, capture: true }));
}"""
_AFTER_REPLY = """(path) => {
    window.waited = new Promise((done) => addEventListener("keydown", ({ timeStamp }) => {
        new PerformanceObserver(async (seen, observer) => {
            if (!seen.getEntries().some(({ name }) => name.endsWith(path))) return;
            observer.disconnect();
            for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
            done(performance.now() - timeStamp);
        }).observe({ type: "resource" });
    }, { once: true, capture: true }));
}"""


if __name__ == "__main__":
    main()
