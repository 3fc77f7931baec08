"""The spool, through which hooks hand conversation logs to a worker."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import SQLITE, files_holding, sql
from support.repositories import create_checkout
from support.servers import ServerThread, eventually
from support.session_logs import (
    TUESDAYS,
    append_to_log,
    assistant_turn,
    stored_episodes,
    user_turn,
    write_log,
)

from brainconnect import Brain
from brainconnect.features.hooks import spool

pytestmark = SQLITE


@pytest.fixture
def workers(monkeypatch):
    """The real workers that the test starts. None outlives it."""
    started, popen = [], subprocess.Popen

    class Watched(popen):
        def __init__(self, command, *arguments, **options):
            super().__init__(command, *arguments, **options)
            if options.get("start_new_session"):
                started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Watched)
    yield started
    for worker in started:
        worker.kill()
        worker.wait()


def finished(workers):
    return [worker.wait(120) for worker in workers]


@pytest.mark.slow
def test_one_worker_reads_many_logs_and_a_late_reply_and_then_leaves(brain, home, workers):
    shop = create_checkout("shop", "acme/shop")
    files = sorted(shop.rglob("*"))
    first = write_log(user_turn(TUESDAYS, cwd=str(shop)))
    spool.enqueue_transcript(home, first, shop)
    spool.enqueue_transcript(home, Path("late.jsonl").absolute(), shop)
    write_log(user_turn("from a folder that is gone", cwd=str(shop / "gone")), name="late.jsonl")
    eventually(stored_episodes)
    spool.enqueue_transcript(home, first, shop)
    append_to_log(first, assistant_turn("Noted."))

    assert set(finished(workers)) == {0}
    assert sorted(stored_episodes()) == [
        "Assistant: Noted.",
        f"User: {TUESDAYS}",
        "User: from a folder that is gone",
    ]
    assert sql("SELECT DISTINCT scope, status FROM entries") == [("repo:acme/shop", "pending")]
    assert sql("SELECT DISTINCT role FROM calls WHERE operation = 'add_turns'") == [("agent",)]
    assert sorted(shop.rglob("*")) == files


@pytest.mark.slow
def test_a_killed_worker_and_a_ledger_that_is_away_lose_nothing(home, workers):
    ledger = home / "ledger.db"
    ledger.mkdir()
    for number in range(5):
        spool.enqueue_transcript(
            home, write_log(user_turn(f"turn {number}"), name=f"{number}.jsonl"), Path.cwd()
        )
    assert finished(workers) == [0]
    assert "stay spooled" in (home / spool.LOG_NAME).read_text()

    ledger.rmdir()
    Brain().close()
    spool.enqueue_transcript(home, write_log(*(user_turn("busy") for _ in range(700))), Path.cwd())
    eventually(stored_episodes)
    workers[-1].kill()
    assert finished(workers) == [0, -signal.SIGKILL]
    spool.enqueue_transcript(home, write_log(user_turn("last"), name="last.jsonl"), Path.cwd())
    assert finished(workers)[2:] == [0]
    assert len(stored_episodes()) == 706


@pytest.mark.slow
def test_a_job_goes_only_to_the_ledger_that_its_hook_meant(brain, home, workers, monkeypatch):
    token = brain.create_token("laptop", "agent").token
    with ServerThread() as server:
        monkeypatch.setenv("BRAINCONNECT_DB", "own.db")
        private = write_log(user_turn("private"), name="private.jsonl")
        spool.enqueue_transcript(home, private, Path.cwd())
        tomorrow = datetime.now(UTC) + timedelta(days=1)
        append_to_log(private, user_turn("for a later hook", timestamp=tomorrow.isoformat()))
        monkeypatch.delenv("BRAINCONNECT_DB")
        monkeypatch.setenv("BRAINCONNECT_URL", server.url)
        monkeypatch.setenv("BRAINCONNECT_TOKEN", token)
        spool.enqueue_transcript(
            home, write_log(user_turn("for the team")), create_checkout("shop", "acme/shop")
        )
        assert finished(workers) == [0, 0]
    assert sql("SELECT text, author FROM entries") == [("User: for the team", "laptop")]
    with Brain(db="own.db") as own:
        assert [one.text for one in own.claims(status="pending")] == ["User: private"]
    assert files_holding(home, token) == []


def test_the_spool_imports_nothing_heavy():
    # The package's own __init__ is left out: this is about what the spool adds to it.
    script = (
        "import sys, json, importlib.util as u\n"
        "sys.modules['brainconnect'] = u.module_from_spec(u.find_spec('brainconnect'))\n"
        "import brainconnect.features.hooks.spool; print(json.dumps(list(sys.modules)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ)
    heavy = {"brainconnect.brain", "brainconnect.core.ledger", "apsw", "filelock", "click"}
    assert heavy & set(json.loads(printed)) == set()
