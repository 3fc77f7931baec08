"""`ui`: the web page, for the person at this machine."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress

import click

from brainconnect.core.terminal.command import at_terminal, chosen_home, command
from brainconnect.core.terminal.output import emit, say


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
    from brainconnect.cli.browser import open_privately
    from brainconnect.server.local import LocalPage

    page = LocalPage(chosen_home(), port)

    def announce() -> str:
        link = page.login_link()
        emit({"url": page.url, "login_url": link, "ledger": page.desk.location}, as_json, _show)
        sys.stdout.flush()
        return link

    link = announce()
    if at_terminal():
        _on_enter(announce)
    with nullcontext() if no_open else open_privately(link):
        page.run()


def _show(started: dict[str, str]) -> None:
    say(f"Reviewing {started['ledger']}. This link logs you in, once:", bold=True)
    say(started["login_url"], indent=2)
    say("Enter prints a new link. Ctrl-C stops." if at_terminal() else "Ctrl-C stops.", dim=True)


def _on_enter(act: Callable[[], object]) -> None:
    def listen() -> None:
        # Not sys.stdin, whose lock a waiting thread would hold against the interpreter's exit.
        with suppress(OSError):
            while os.read(0, 1_024):
                act()

    # A background job that reads the terminal would be stopped.
    if sys.platform != "win32":
        signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    threading.Thread(target=listen, daemon=True).start()
