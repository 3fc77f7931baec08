"""Restoring over a ledger whose file is damaged, gone, or another program's."""

import hashlib
import subprocess
import sys
from pathlib import Path

import pytest
from support import SIXTY, SQLITE, THIRTY, recalled, sql, store, write
from support.backups import LUNCH, all_texts, truncate, write_foreign_database
from support.servers import ServerThread

from brainconnect import BackendError, Brain
from brainconnect.features.backups.operations import UnopenedSession, restore


def overwrite(path, start, count):
    with path.open("r+b") as file:
        file.seek(start)
        file.write(hashlib.shake_128().digest(count))


@SQLITE
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: overwrite(path, 0, 4_096),
        lambda path: overwrite(path, 100, 3_996),
        lambda path: overwrite(path, 4_096, 4_096),
        lambda path: overwrite(path, 4_096, 200_000),
        lambda path: write(path, "Not a database, but long enough to be taken for one. " * 9),
        truncate,
    ],
    ids=["header", "schema", "entries", "most", "text", "cut"],
)
def test_a_damaged_ledger_is_restored_and_kept(cli, home, damage):
    with Brain() as brain:
        store(brain, THIRTY)
        file = brain.backup().path
    damage(home / "ledger.db")
    damaged = (home / "ledger.db").read_bytes()

    assert "--yes" in cli.refusal("restore", file)
    kept = Path(cli.json("restore", file, "--yes")["safety_backup"])

    assert kept.read_bytes()[4_096:8_192] == damaged[4_096:8_192]
    assert kept.stat().st_mode & 0o777 == 0o600
    with Brain() as brain:
        assert (recalled(brain, "timeout"), brain.doctor().ok) == ([THIRTY], True)


@SQLITE
@pytest.mark.parametrize(("start", "has_log"), [(0, True), (0, False), (100, False)])
def test_an_open_brain_follows_the_restore_of_its_damaged_file(brain, cli, home, start, has_log):
    store(brain, THIRTY)
    file = brain.backup().path
    brain.audit_log.flush()
    sql("PRAGMA wal_checkpoint(TRUNCATE)")
    if has_log:
        brain.capture(SIXTY)
    script = f"import sys; f = open(sys.argv[1], 'r+b'); f.seek({start}); f.write(b'x' * 99_000)"
    subprocess.run([sys.executable, "-c", script, home / "ledger.db"], check=True)
    assert "no tokens" in cli.json("restore", file, "--yes")["warnings"][0]
    store(brain, LUNCH)
    assert [one["text"] for one in cli.json("claims", "list")] in ([THIRTY, LUNCH], [LUNCH, THIRTY])


@SQLITE
def test_a_server_that_needed_tokens_is_not_opened_by_a_backup_without_them(brain, cli, home):
    store(brain, THIRTY)
    file = brain.backup().path
    token = brain.create_token("bot", "agent").token
    with ServerThread() as server:
        assert server.post("/v1/whoami", token).status_code == 200
        sql("PRAGMA wal_checkpoint(TRUNCATE)")
        script = "import sys; open(sys.argv[1], 'r+b').write(b'x' * 99_000)"
        subprocess.run([sys.executable, "-c", script, home / "ledger.db"], check=True)
        assert "no tokens" in cli.json("restore", file, "--yes")["warnings"][0]
        assert server.post("/v1/whoami", None).status_code == 403


@SQLITE
def test_a_ledger_whose_file_is_gone_is_restored_without_its_stale_log(home):
    with Brain() as brain:
        store(brain, THIRTY)
        file = brain.backup().path
    script = "import os, brainconnect; b = brainconnect.Brain(); b.capture('Later.'); os._exit(0)"
    subprocess.run([sys.executable, "-c", script], check=True)
    (home / "ledger.db").unlink()

    assert "its log" in restore(UnopenedSession(), file).warnings[0]
    with Brain() as brain:
        assert (all_texts(brain), brain.doctor().ok) == ([THIRTY], True)


@SQLITE
def test_another_programs_database_is_not_restored_over(brain):
    store(brain, THIRTY)
    theirs = write("theirs.db", "")
    write_foreign_database(theirs)
    content = theirs.read_bytes()
    with pytest.raises(BackendError, match="another program's"):
        restore(UnopenedSession(db=theirs), brain.backup().path, replace=True)
    assert theirs.read_bytes() == content
