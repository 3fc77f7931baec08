"""Opens a secret link in the browser, without putting it on a command line."""

import html
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

_REDIRECT = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={link}">
<title>BrainConnect</title>
<a href="{link}">Open BrainConnect</a>
"""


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
