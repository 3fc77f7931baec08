"""Asks the person whether to keep their conversations, and saves the answer in `config.toml`."""

import tomllib
from pathlib import Path

from brainconnect.core.system.files import write_atomically
from brainconnect.core.terminal.keys import read_key
from brainconnect.core.terminal.output import say
from brainconnect.features.setup import toml


def offer_capture(home: Path, server_url: str | None) -> None:
    """Ask with one key, unless `[hooks] capture` has been set. Only `y` switches it on."""
    path = home / "config.toml"
    text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    settings = tomllib.loads(text)
    hooks = settings.setdefault("hooks", {})
    if "capture" in hooks:
        return
    place = f"on {server_url}, whose admin can read them" if server_url else "in your ledger"
    say("\nYour agent can look up what you did last week, and errors that you have met before.")
    say(f"That keeps your conversations {place}, without secrets or <private>…</private> text.")
    hooks["capture"] = read_key("Keep conversations? [y/N] ").lower() == "y"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path.resolve(), toml.rewrite(text, settings).encode())
    if hooks["capture"]:
        say("New conversations are kept. `brainconnect ingest-sessions` adds the earlier ones.")
    else:
        say(f"They are not kept. To change that, set [hooks] capture in {path}.")
