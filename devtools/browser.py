"""A real browser, and the real `brainconnect ui` for it to visit."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

# The headless build does the same work in half the time.
_CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
_FIREFOX = os.environ.get("FIREFOX")
EXECUTABLE = _FIREFOX or _CHROMIUM
HOW_TO_GET_IT = "needs Chromium: run `apt-get install chromium-headless-shell`"


@contextmanager
def launch() -> Iterator[Browser]:
    """Yields the Firefox at the path in the variable FIREFOX, or else Debian's Chromium."""
    if not EXECUTABLE:
        sys.exit(f"This {HOW_TO_GET_IT}.")
    with sync_playwright() as playwright:
        if _FIREFOX:
            # With no name lookups, it can reach nothing but the test's own server.
            offline = {"network.dns.disabled": True}
            yield playwright.firefox.launch(
                channel="moz-firefox", executable_path=_FIREFOX, firefox_user_prefs=offline
            )
        else:
            yield playwright.chromium.launch(executable_path=_CHROMIUM, args=["--disable-gpu"])


@contextmanager
def local_page(home: Path, folder: Path | None = None, **variables: str) -> Iterator[str]:
    """Yields the login link for the ledger in `home`, whatever the environment names.

    The page is started in `folder`, or else in `home`.
    """
    environment = {k: v for k, v in os.environ.items() if not k.startswith("BRAINCONNECT")}
    command = [sys.executable, "-m", "brainconnect", "ui", "--no-open", "--json", "--home", home]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=environment | variables, cwd=folder or home
    ) as process:
        try:
            yield json.loads(process.stdout.readline())["login_url"]
        finally:
            process.terminate()
