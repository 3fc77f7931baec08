"""A database that is emptied under a running program, as a restore empties a damaged one."""

import subprocess
import sys

import pytest
from support import THIRTY, recalled, sql, store
from support.servers import ServerThread

from brainconnect import BackendError
from brainconnect.features.backups.operations import UnopenedSession, restore

EMPTYING = """
import pathlib, sys
from brainconnect.core.store import backup_file
backup_file.reset_damaged_ledger(pathlib.Path(sys.argv[1]))
"""


def empty(database, home):
    if database == "postgres":
        sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    else:
        subprocess.run([sys.executable, "-c", EMPTYING, home / "ledger.db"], check=True)


def test_log_lines_wait_until_the_ledger_is_back(brain, database, home):
    store(brain, THIRTY)
    file = brain.backup().path
    empty(database, home)
    brain.whoami()
    brain.audit_log.record_recall([1], "bot", "codex")
    # The timer's write, without the next timer, which would race the restore.
    brain.audit_log.close()

    restore(UnopenedSession(), file)
    assert len(brain.audit(operation="whoami")) == 1
    assert [(one.actor, one.times) for one in brain.exposure(1)] == [("bot", 1)]


def test_callers_are_told_to_try_again_and_then_succeed(brain, database, home):
    store(brain, THIRTY)
    token = brain.create_token("bot", "agent").token
    file = brain.backup().path
    with ServerThread() as server, server.brain(token) as client:
        assert recalled(client, "timeout") == [THIRTY]
        empty(database, home)
        for call in (brain.recall, brain.capture):
            with pytest.raises(BackendError, match=r"replaced.*restore"):
                call("timeout")
        assert server.post("/v1/recall", token, query="timeout").status_code == 503

        restore(UnopenedSession(), file)
        assert recalled(client, "timeout") == recalled(brain, "timeout") == [THIRTY]


def test_a_ledger_that_is_swapped_for_an_older_one_is_not_written_to(brain, database):
    older = {"sqlite": "PRAGMA user_version = 2"}
    sql(older.get(database, "UPDATE brainconnect_schema SET version = 2"))
    with pytest.raises(BackendError, match="emptied or replaced"):
        brain.capture(THIRTY)
    assert sql("SELECT id FROM entries") == []
