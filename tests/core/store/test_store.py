"""The store keeps every acknowledged write, and opens only its own databases."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import apsw
import pytest
from support import SQLITE, THIRTY, write

from brainconnect import BackendError, Brain, StateConflict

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


@pytest.mark.slow
def test_many_processes_create_and_write_one_ledger_at_once():
    writers = [start_writer(f"w{number}", 20) for number in range(10)]
    receipts = [line for writer in writers for line in writer.communicate()[0].split()]
    assert [writer.returncode for writer in writers] == [0] * 10
    with Brain() as brain:
        assert len(set(receipts)) == len(brain.queue()) == 200
        assert brain.doctor().ok


def test_of_threads_deciding_one_entry_exactly_one_succeeds(brain):
    brain.capture(THIRTY)
    with ThreadPoolExecutor(8) as pool:
        errors = [task.exception() for task in [pool.submit(brain.promote, 1) for _ in range(8)]]
    assert sorted(isinstance(error, StateConflict) for error in errors) == [False] + [True] * 7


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
