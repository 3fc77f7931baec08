"""The `ui` command, which serves the web page to the person at this machine."""

import html
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from brainconnect.core.terminal.command import command, get_chosen_home, is_interactive
from brainconnect.core.terminal.output import print_result, say

_REDIRECT = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={link}">
<title>BrainConnect</title>
<a href="{link}">Open BrainConnect</a>
"""


@command("ui", "brainconnect ui\nbrainconnect ui --no-open --port 8788")
@click.option(
    "--port", type=click.IntRange(0, 65_535), metavar="N", default=0, help="Default: a free one."
)
@click.option("--no-open", is_flag=True, help="Print the login link, and open no browser.")
def ui_command(port: int, no_open: bool, as_json: bool) -> None:
    """Review, search and explore in the browser.

    The page is served to this machine only, until Ctrl-C. Its login link works once, within ten
    minutes; Enter prints another.
    """
    from brainconnect.server.local import LocalPage  # Slow to load: the web server.

    page = LocalPage(get_chosen_home(), port)

    def announce() -> str:
        link = page.login_link()
        addresses = {"url": page.url, "login_url": link, "ledger": page.auth.location}
        print_result(addresses, as_json, _show_link)
        sys.stdout.flush()
        return link

    link = announce()
    if is_interactive():
        _call_on_enter(announce)
    with nullcontext() if no_open else open_privately(link):
        page.run()


@contextmanager
def open_privately(link: str) -> Iterator[None]:
    """Have the browser open a file that redirects to the link, and remove the file afterwards.

    Every user of a machine can read its command lines, but only this one can read the file.
    """
    # A browser that is a snap, as on Ubuntu, can read neither /tmp nor a hidden folder.
    parent = Path.home() if (Path.home() / "snap").is_dir() else None
    with TemporaryDirectory(prefix="brainconnect-login-", dir=parent) as folder:
        page = Path(folder, "login.html")
        page.touch(mode=0o600)
        page.write_text(_REDIRECT.format(link=html.escape(link)), encoding="utf-8")
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield


def _show_link(addresses: dict[str, str]) -> None:
    say(f"Reviewing {addresses['ledger']}. This link logs you in, once:", bold=True)
    say(addresses["login_url"], indent=2)
    say("Enter prints a new link. Ctrl-C stops." if is_interactive() else "Ctrl-C stops.", dim=True)


def _call_on_enter(callback: Callable[[], object]) -> None:
    """Call a function, in a background thread, each time that Enter is pressed."""

    def listen() -> None:
        # Not sys.stdin, whose lock a waiting thread would hold against the interpreter's exit.
        with suppress(OSError):
            while os.read(0, 1_024):
                callback()

    # A background job that reads the terminal would be stopped.
    if sys.platform != "win32":
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    threading.Thread(target=listen, daemon=True).start()
