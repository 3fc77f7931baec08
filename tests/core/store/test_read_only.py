"""Reading a SQLite ledger from a process that can write nothing, as in a coding agent's sandbox."""

import ctypes
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support import SIXTY, SQLITE, THIRTY, store, write

from brainconnect import Brain

pytestmark = [SQLITE, pytest.mark.skipif(sys.platform != "linux", reason="Linux capabilities")]

# Evaluates each line of its input, and prints the result or the refusal.
READER = """
import sys
from brainconnect import Brain, BrainError
brain = Brain()
for line in sys.stdin:
    try:
        print(eval(line), flush=True)
    except BrainError as error:
        print(error, flush=True)
"""


def obey_permissions():
    """Root writes to anything, unless it gives up the right to (PR_CAPBSET_DROP, DAC_OVERRIDE)."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(24, 1, 0, 0, 0)


@contextmanager
def made_read_only(home):
    modes = {path: path.stat().st_mode for path in (home, *home.iterdir())}
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    yield
    for path, mode in modes.items():
        path.chmod(mode)


@pytest.fixture
def ask(database, home):
    """Evaluates an expression in a process that has the ledger open, and cannot write."""
    with Brain() as brain:
        store(brain, THIRTY)

    def evaluate(expression):
        with made_read_only(home):
            print(expression, file=reader.stdin, flush=True)
            return reader.stdout.readline().strip()

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with made_read_only(home):
        reader = subprocess.Popen(
            [sys.executable, "-c", READER], preexec_fn=obey_permissions, **pipes
        )
        assert evaluate("'started'") == "started"
    with reader:
        yield evaluate
    assert reader.returncode == 0


def test_reads_see_every_commit_with_or_without_a_log_and_writes_are_refused(ask, home):
    assert THIRTY in ask("brain.recall('timeout')")
    assert THIRTY in ask("brain.brief()")
    assert "use the MCP tools, such as brain_capture" in ask(f"brain.capture({SIXTY!r})")
    assert "added=1" in ask(f"brain.import_path('{write('a.md', SIXTY)}', dry_run=True)")
    assert not (home / "ledger.db-wal").exists()

    with Brain() as writer:
        store(writer, "The queue is RabbitMQ.")
        assert b"RabbitMQ" in (home / "ledger.db-wal").read_bytes()
        assert "RabbitMQ" in ask("brain.recall('queue')")
        assert "use the MCP tools" in ask(f"brain.capture({SIXTY!r})")
        store(writer, "The cache is Valkey.")
    assert not (home / "ledger.db-wal").exists()
    assert "Valkey" in ask("brain.recall('cache')")


def test_a_writer_that_comes_and_goes_during_a_read_does_not_disturb_it(ask):
    begin = "(tx := (reading := brain.ledger.store.read()).__enter__()) and 'begun'"
    end = "reading.__exit__(None, None, None)"
    assert ask(begin) == "begun"
    with Brain() as writer:
        store(writer, "The queue is RabbitMQ.")
    assert ask("tx.query('SELECT count(*) FROM entries', {})") == "[(1,)]"
    assert ask(end) == "False"
    assert "RabbitMQ" in ask("brain.recall('queue')")


def test_a_read_is_refused_if_the_file_was_rewritten_under_it(ask):
    ask("(reading := brain.ledger.store.read()).__enter__()")
    with Brain() as writer:
        store(writer, "The queue is RabbitMQ.")
        with writer.ledger.store.read() as tx:
            tx.query("COMMIT; PRAGMA wal_checkpoint; BEGIN", {})
    assert "try again" in ask("reading.__exit__(None, None, None)")
    assert "RabbitMQ" in ask("brain.recall('queue')")
