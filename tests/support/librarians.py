"""A librarian, and the scripted endpoint that it asks."""

import subprocess
import sys

import pytest

from brainconnect import Brain
from brainconnect.core import config
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.features.librarian import model
from brainconnect.features.librarian.model import ModelClient
from brainconnect.features.librarian.passes import Librarian
from support import add_settings
from support.chat_server import ChatServer

LUNCH = "Lunch is at noon every day."
ROOMS = [f"Room r{number} is on floor f{number}." for number in range(12)]
BOOK = "\n\n".join(f"{room} " + "Then more words follow. " * 25 for room in ROOMS)
LIBRARIAN = [sys.executable, "-m", "brainconnect.cli.librarian"]


@pytest.fixture
def chat():
    """The scripted endpoint."""
    with ChatServer() as server:
        yield server


@pytest.fixture
def pauses(monkeypatch):
    """The librarian's own clock: a pause takes no time, and is noted."""

    class Clock(list):
        sleep = list.append

        def monotonic(self):
            return sum(self)

    monkeypatch.setattr(model, "time", clock := Clock())
    return clock


@pytest.fixture
def configure_librarian(home, chat):
    """Writes `[librarian]` settings that point at the scripted endpoint."""
    return lambda **values: add_settings(
        home, "librarian", **{"base_url": chat.url, "model": "small"} | values
    )


@pytest.fixture
def start_librarian(brain, configure_librarian, pauses):
    """Makes a `Librarian` on the test's ledger. Only the first call's settings count."""
    with Brain(role="librarian") as limited:

        def start(**values):
            if not hasattr(start, "settings"):
                configure_librarian(**values)
                start.settings = config.load(None, None).librarian
            return Librarian(limited, ModelClient(start.settings), ignore_progress)

        yield start


def run_librarian(*arguments):
    """Run the librarian's own command, and return the finished process."""
    return subprocess.run(
        [*LIBRARIAN, *arguments], capture_output=True, encoding="utf-8", check=False
    )


def pending_texts(brain):
    """Return the texts of the proposals that wait for review."""
    return [one.text for one in brain.pending()]
