"""Migrating a ledger to a newer schema."""

import importlib
import os
from concurrent.futures import ThreadPoolExecutor

import apsw
import psycopg
import pytest
from support import SIXTY, THIRTY, recalled, sql, store, write

from brainconnect import BackendError, Brain
from brainconnect.core.store.base import migrations


@pytest.fixture
def release(database, monkeypatch):
    """Makes the program one that has other migrations."""
    driver = importlib.import_module(f"brainconnect.core.store.{database}")
    return lambda scripts: monkeypatch.setattr(driver, "migrations", lambda _: scripts)


def test_both_databases_have_a_script_for_every_version():
    numbers = [[int(one.name[:4]) for one in migrations(kind)] for kind in ("sqlite", "postgres")]
    assert numbers[0] == numbers[1] == list(range(1, len(numbers[0]) + 1))


def test_a_migration_backs_up_first_and_older_programs_then_stop(brain, database, release, home):
    store(brain, THIRTY)
    today = migrations(database)
    release([*today, write("later.sql", "CREATE TABLE later (x INTEGER);")])
    with Brain() as newer:
        assert recalled(newer, "timeout") == [THIRTY]
        [backup] = newer.erase(1).backups
        assert newer.erase(store(newer, SIXTY)).backups == ()

    if database == "sqlite":
        kept = apsw.Connection(backup).execute("SELECT text FROM entries").fetchall()
    else:
        kept = sql(f"SELECT text FROM {backup.partition('*')[0]}entries")
    assert kept == [(THIRTY,)]
    release(today)
    for older_program in (Brain, lambda: brain.capture(SIXTY)):
        with pytest.raises(BackendError, match="newer"):
            older_program()


def test_a_migration_that_fails_leaves_the_ledger_as_it_was(brain, database, release):
    store(brain, THIRTY)
    broken = write("broken.sql", "DELETE FROM entry_terms; SELECT * FROM nowhere;")
    release([*migrations(database), broken])
    with pytest.raises((apsw.SQLError, psycopg.ProgrammingError)):
        Brain()
    assert recalled(brain, "timeout") == [THIRTY]


@pytest.mark.parametrize("from_version", [0, 2])
def test_workers_that_start_together_migrate_once(database, release, from_version, home):
    if from_version:
        release(migrations(database)[:from_version])
        Brain().close()
        release(migrations(database))

    def start(number):
        with Brain() as brain:
            return brain.capture(f"Worker w{number} is up.").candidate_id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(start, range(8)))) == 8
    if "BRAINCONNECT_DB" in os.environ:
        backups = sql("SELECT 1 FROM pg_tables WHERE tablename LIKE 'backup%entries'")
    else:
        backups = list(home.glob("*.bak"))
    assert len(backups) == bool(from_version)
