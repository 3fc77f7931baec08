"""The store keeps every acknowledged write, and opens only its own databases."""

import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import apsw
import pytest
from support import COMMAND, SIXTY, SQLITE, THIRTY, recalled, sql, store, write, write_rows
from support.servers import eventually

from brainconnect import BackendError, Brain, StateConflict, Where

pytestmark = pytest.mark.usefixtures("database")

WRITER = """
import sys
from brainconnect import Brain
brain = Brain()
for number in range(int(sys.argv[2])):
    print(brain.capture(f"Writer {sys.argv[1]} wrote note n{number}.").candidate_id, flush=True)
"""


def start_writer(name, count):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, name, str(count)], stdout=subprocess.PIPE
    )


def sql_on(path, statement):
    with closing(apsw.Connection(str(path))) as connection:
        return connection.execute(statement).fetchall()


def test_an_acknowledged_write_survives_a_kill():
    acknowledged = []
    for name in "abc":
        with start_writer(name, 100_000) as writer:
            acknowledged += [writer.stdout.readline() for _ in range(25)]
            writer.kill()
            acknowledged += writer.stdout.readlines()
    with Brain() as brain:
        stored = {f"candidate_{entry_id}" for entry_id in brain.queue()}
        assert {line.decode().strip() for line in acknowledged if line.endswith(b"\n")} <= stored
        assert len(stored) >= 75
        assert brain.doctor().ok


def test_many_processes_create_and_write_one_ledger_at_once():
    writers = [start_writer(f"w{number}", 20) for number in range(10)]
    receipts = [line for writer in writers for line in writer.communicate()[0].split()]
    assert [writer.returncode for writer in writers] == [0] * 10
    with Brain() as brain:
        assert len(set(receipts)) == len(brain.queue()) == 200
        assert brain.doctor().ok


def test_reads_and_writes_get_through_during_a_long_import(brain):
    store(brain, THIRTY)
    rows = [{"text": f"Turn {n} of the chat.", "kind": "episode"} for n in range(6_000)]
    command = [*COMMAND, "import", write_rows("chat.jsonl", rows), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as importer:
        eventually(lambda: brain.health().ledger["episodes_pending"])
        receipt = brain.capture("Written meanwhile.")
        assert recalled(brain, "timeout") == [THIRTY]
        assert json.load(importer.stdout)["added"] == 6_000
    assert 2 < brain.candidate(receipt.candidate_id).id < 6_002


def test_of_threads_deciding_one_entry_exactly_one_succeeds(brain):
    brain.capture(THIRTY)
    with ThreadPoolExecutor(8) as pool:
        errors = [task.exception() for task in [pool.submit(brain.promote, 1) for _ in range(8)]]
    assert sorted(isinstance(error, StateConflict) for error in errors) == [False] + [True] * 7


@pytest.mark.parametrize(
    ("tampering", "found"),
    [
        ("UPDATE entries SET status = 'promoted' WHERE id = 3", "status of entry 3"),
        ("UPDATE entries SET text = 'Else.' WHERE id = 1", "text of entry 1"),
        ("UPDATE entries SET scope = 'repo:x' WHERE id = 1", "scope of entry 1"),
        ("UPDATE contradictions SET status = 'resolved'", "contradiction 1"),
        ("UPDATE events SET actor = 'someone' WHERE seq = 2", "breaks at event 2"),
        ("DELETE FROM events WHERE seq = 3", "breaks at event 4"),
        ("DELETE FROM events WHERE seq = (SELECT max(seq) FROM events)", "entry 3 has no history"),
        ("DELETE FROM entries WHERE id = 3", "not in the ledger"),
        ("DELETE FROM entry_terms", "reindex"),
    ],
)
def test_doctor_finds_changes_made_behind_the_ledgers_back(brain, database, tampering, found):
    store(brain, THIRTY)
    store(brain, SIXTY)
    brain.capture("Builds use make.")
    assert brain.doctor().ok
    past_foreign_keys = "SET session_replication_role = replica; " * (database == "postgres")
    sql(past_foreign_keys + tampering)
    assert found in " ".join(c.message for c in brain.doctor().checks if c.status == "failed")


def test_reindex_rebuilds_a_lost_index(brain, home):
    store(brain, THIRTY)
    sql("DELETE FROM entry_terms")
    assert brain.reindex().entries == 1
    assert recalled(brain, "timeout") == [THIRTY]


def test_health_counts_what_needs_a_person(brain, clock):
    store(brain, THIRTY)
    brain.feedback(store(brain, SIXTY), "wrong")
    brain.capture("Builds use make.")
    clock.shift(timedelta(days=31))
    health = brain.health()
    assert (health.open_contradictions, health.stale_candidates, health.rechecks) == (1, 1, 1)
    assert health.score == 4
    brain.reject(Where())
    assert brain.health().score == 3


@pytest.mark.parametrize(
    ("schema", "owner"),
    [
        (
            "PRAGMA journal_mode = WAL; CREATE TABLE claims (x); CREATE TABLE pages (x)",
            "brainconnect-ai",
        ),
        ("CREATE TABLE entries (x)", "another program"),
    ],
)
@SQLITE
def test_a_database_that_is_not_ours_is_refused_untouched(tmp_path, schema, owner):
    (tmp_path / "old").mkdir()
    path = tmp_path / "old" / "wiki.db"
    sql_on(path, schema)
    before = path.read_bytes()
    with pytest.raises(BackendError, match=owner):
        Brain(db=path)
    assert (path.read_bytes(), os.listdir(path.parent)) == (before, ["wiki.db"])  # noqa: PTH208


@SQLITE
def test_a_file_that_is_no_database_is_refused_untouched():
    path = write("notes.db", "Dear diary, " * 100)
    with pytest.raises(BackendError, match="not a database"):
        Brain(db=path)
    assert path.read_text() == "Dear diary, " * 100


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
@SQLITE
def test_the_home_is_made_on_first_use_and_is_private(tmp_path):
    with Brain(tmp_path / "fresh") as brain:
        brain.capture(THIRTY)
        made = [tmp_path / "fresh", *(tmp_path / "fresh").iterdir()]
        assert [stat.S_IMODE(path.stat().st_mode) & 0o077 for path in made] == [0] * 4
