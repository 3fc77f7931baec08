"""A ledger's file that is removed, replaced or cut short under a program that has it open."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import IS_THOROUGH, SIXTY, SQLITE, THIRTY, recalled, store
from support.servers import ServerThread

from brainconnect import BackendError, Brain

pytestmark = SQLITE

LUNCH = "Lunch is at noon."
LOSSES = {
    "removed": "rm ledger.db*",
    "removed without its log": "rm ledger.db",
    "emptied": ": > ledger.db",
    "all emptied": "for file in ledger.db*; do : > $file; done",
    "cut short": "truncate -s 100000 ledger.db",
    "another moved in": "rm ledger.db*; mv ../other.db ledger.db",
    "another moved over": "mv ../other.db ledger.db",
    "another copied over": "cp ../other.db ledger.db",
    "an older copy moved in": "rm ledger.db*; mv ../older.db ledger.db",
}


def shell(command, home):
    """In another process: closing a database file in this one would drop our locks on it."""
    subprocess.run(command, shell=True, cwd=home, check=True)


@pytest.fixture
def token(database, home):
    with Brain(db="other.db") as other:
        store(other, "Another ledger.")
    with Brain() as brain:
        store(brain, THIRTY)
        token = brain.create_token("bot", "agent").token
        brain.backup("kept.backup")
    shell("cp ledger.db ../older.db", home)
    return token


@pytest.mark.parametrize("loss", LOSSES if IS_THOROUGH else ["removed", "another copied over"])
def test_a_server_refuses_until_a_restore_and_then_goes_on(token, cli, home, loss):
    with ServerThread() as server:
        assert server.post("/v1/capture", token, text=LUNCH).status_code == 200
        shell(LOSSES[loss], home)
        for _ in range(2):
            refused = server.post("/v1/capture", token, text=SIXTY)
            assert (refused.status_code, server.get("/health").status_code) == (503, 503)
            assert refused.json()["error"]["retryable"]
            # As a hook would, this may make a new ledger in the place of the old.
            cli.run("pending", "list")

        cli("restore", "kept.backup", "--yes")

        assert server.get("/health").status_code == 200
        assert server.post("/v1/capture", token, text=SIXTY).status_code == 200
    assert [one["text"] for one in cli.json("pending", "list")] == [SIXTY]
    assert cli.json("doctor")["ok"]


@pytest.mark.parametrize("loss", LOSSES if IS_THOROUGH else ["emptied", "all emptied", "cut short"])
def test_a_restore_does_not_wait_for_a_program_that_has_noticed_nothing(token, cli, home, loss):
    with Brain() as brain:
        brain.capture(LUNCH)
        brain.audit()
        shell(LOSSES[loss], home)
        cli("restore", "kept.backup", "--yes")
        brain.capture(SIXTY)
    assert [one["text"] for one in cli.json("pending", "list")] == [SIXTY]


@pytest.mark.parametrize("loss", LOSSES)
def test_an_open_brain_neither_writes_nor_reads(token, home, loss):
    with Brain() as brain:
        brain.capture(LUNCH)
        shell(LOSSES[loss], home)
        for call in (brain.capture, brain.recall):
            with pytest.raises(BackendError, match="removed, replaced or cut short"):
                call(SIXTY)


@pytest.mark.parametrize("files", ["ledger.db", "ledger.db*"])
def test_nothing_is_lost_when_the_file_is_put_back(brain, cli, home, files):
    store(brain, THIRTY)
    shell(f"mkdir away; mv {files} away", home)
    with pytest.raises(BackendError, match="Put the file back"):
        brain.capture(SIXTY)
    shell("mv away/* .", home)
    brain.capture(LUNCH)
    assert recalled(brain, "timeout") == [THIRTY]
    assert [one["text"] for one in cli.json("pending", "list")] == [LUNCH]


def test_the_writes_in_a_log_that_was_deleted_are_saved(brain, cli, home):
    brain.capture(THIRTY)
    brain.audit()
    shell("rm ledger.db-wal ledger.db-shm", home)
    brain.capture(LUNCH)
    assert {one["text"] for one in cli.json("pending", "list")} == {THIRTY, LUNCH}


def test_a_write_whose_file_goes_meanwhile_is_not_acknowledged(brain, home):
    with pytest.raises(BackendError, match="removed"), brain.ledger.store.write() as tx:
        tx.run("set_meta", name="test", value="lost")
        shell("rm ledger.db*", home)


def test_a_command_does_not_start_a_new_ledger_over_the_log_of_one_that_is_gone(brain, cli, home):
    brain.capture(THIRTY)
    shell("mv ledger.db away.db", home)
    assert "Put it back" in cli.refusal("capture", SIXTY)
    shell("mv away.db ledger.db", home)
    assert [one["text"] for one in cli.json("pending", "list")] == [THIRTY]


def test_another_process_may_rewrite_and_restore_the_file_during_calls(brain, cli):
    private = brain.capture("Private. " * 10_000).candidate_id
    backup = brain.backup().path

    def rewrite():
        cli("erase", private, "--yes")
        cli("restore", backup, "--yes")

    def call_until(done, name):
        while not done():
            brain.capture(f"Room {name} has a desk.")
            brain.recall("desk")

    with ThreadPoolExecutor() as pool:
        rewriting = pool.submit(rewrite)
        callers = [pool.submit(call_until, rewriting.done, name) for name in "AB"]
        assert [one.result() for one in (rewriting, *callers)] == [None] * 3


def test_a_log_whose_ledger_is_gone_is_not_replaced_by_a_new_ledger(database, home):
    with Brain() as brain:
        store(brain, THIRTY)
        shell("mkdir ../copy; cp ledger.db-wal ../copy", home)
    with pytest.raises(BackendError, match="was removed or emptied while it was in use"):
        Brain(db="copy/ledger.db")
    assert (home.parent / "copy" / "ledger.db-wal").stat().st_size
