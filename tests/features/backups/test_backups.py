"""Backing up, and restoring over a ledger that is in use."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from support import (
    COMMAND,
    INJECTION,
    POSTGRES,
    ROOT,
    SIXTY,
    SQLITE,
    THIRTY,
    file_claims_from,
    files_holding,
    recalled,
    sql,
    store,
    write,
)
from support.backups import LUNCH, PHOTOS, all_texts, truncate, write_foreign_database
from support.servers import ServerThread

from brainconnect import BackendError, Brain, InvalidRequest, StateConflict
from brainconnect.core.ledger import anchor_review, anchors, verdicts
from brainconnect.core.model.errors import Busy
from brainconnect.core.store import backup_file, sqlite
from brainconnect.core.store.base import migrations
from brainconnect.core.store.postgres import PostgresTransaction
from brainconnect.core.store.scratch import make_scratch_folder
from brainconnect.core.store.sqlite_schema import APPLICATION_ID
from brainconnect.features.erasure.backup_search import backups_folder


def fill(brain):
    brain.import_path(ROOT / "examples" / "decisions", promote=True)
    store(brain, THIRTY)
    brain.feedback(store(brain, SIXTY), "stale", note="Đà Nẵng → 東京 🙂")
    brain.erase(store(brain, "Quillfeather is private."))
    brain.capture(INJECTION)
    file_claims_from(brain, "notes.md", LUNCH)
    made = brain.new_skill("releasing", claims=store(brain, "We release on Tuesdays."))
    brain.add_skill_version("releasing", made.seal)
    brain.recall("release")


def everything(brain):
    entries = [brain.claim(one.id) for one in brain.claims(status=None, limit=None)]
    return entries, brain.pending(), brain.contradictions(status=None), brain.skill("releasing")


def sealed_anew(path, statement):
    """Changes a backup as someone would who knows how its checksum is made."""
    backup_file.unpack_backup(path, Path("forged.db"))
    with closing(apsw.Connection("forged.db")) as connection:
        connection.execute(statement)
    backup_file.finish_backup(Path("forged.db"), "2025-01-01T00:00:00Z")
    Path("forged.db").replace(path)


@pytest.mark.parametrize("into", ["sqlite", "postgres"])
def test_a_backup_of_either_database_restores_into_either(with_model, brain, cli, cluster, into):
    fill(brain)
    token = brain.create_token("bot", "agent").token
    before = everything(brain)
    made = cli.json("backup")
    file = Path(made["path"])
    content = file.read_bytes()
    assert (file.parent.name, file.stat().st_mode & 0o777) == ("backups", 0o600)

    target = cluster.new_database() if into == "postgres" else "new/ledger.db"
    elsewhere = {"BRAINCONNECT_DB": target}
    restored = cli.json("restore", file, env=elsewhere)

    assert (restored["head"], restored["safety_backup"]) == (made["head"], None)
    assert "bot" in restored["warnings"][0] and "erased after" in restored["warnings"][1]
    assert (file.read_bytes(), list(file.parent.iterdir())) == (content, [file])
    with Brain(db=target) as again:
        assert everything(again) == before
        assert {check.status for check in again.doctor().checks} == {"ok"}
        assert "photos" in recalled(again, "where are pictures kept")[0]
        assert again.capture("We release on Sundays.").conflicts
        assert again.audit(operation="restore")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BRAINCONNECT_DB", target)
        with ServerThread() as server:
            assert [server.post("/v1/whoami", t).status_code for t in (token, None)] == [200, 403]


def test_a_backup_is_whole_while_another_process_writes(brain, tmp_path):
    store(brain, THIRTY)
    script = (
        "import itertools, brainconnect; brain = brainconnect.Brain()\n"
        "for n in itertools.count():\n"
        "    brain.promote(brain.capture(f'Worker w{n} is up.').candidate_id)\n"
        "    if n == 5: print(flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as writer:
        try:
            writer.stdout.readline()
            made = [brain.backup() for _ in range(3)]
            assert writer.poll() is None
        finally:
            writer.kill()
    assert len({one.path for one in made}) == 3
    for number, one in enumerate(made):
        with Brain(db=f"{number}.db") as copy:
            assert copy.restore(one.path).head == one.head
            assert len(all_texts(copy)) == one.entries > 6
            assert copy.doctor().ok


def test_open_brains_and_servers_see_a_restore_and_it_can_be_taken_back(with_model, brain, cli):
    store(brain, PHOTOS)
    first = brain.backup().path
    brain.archive(1)
    store(brain, LUNCH)
    with ServerThread() as server, server.brain() as client:
        for reader in (brain, client):
            assert recalled(reader, "where are pictures") == [LUNCH]

        assert "2 entries" in cli.refusal("restore", first)
        safety = cli.json("restore", first, "--yes")["safety_backup"]
        # The same id and as many events as before, so that only the restore tells a cache.
        assert store(brain, THIRTY) == "claim_2"
        for reader in (brain, client):
            assert recalled(reader, "where are pictures") == [PHOTOS, THIRTY]
            assert reader.search("lunch").count == 0

        brain.restore(safety, replace=True)
        assert recalled(client, "where are pictures") == [LUNCH]
    assert brain.doctor().ok
    assert brain.audit(operation="archive")


def test_a_reader_sees_the_old_ledger_or_the_new_and_nothing_between(brain):
    store(brain, PHOTOS)
    first = brain.backup().path
    store(brain, LUNCH)
    second, seen, is_done = brain.backup().path, set(), threading.Event()

    def read():
        with Brain() as reader:
            while not is_done.is_set():
                seen.add(tuple(all_texts(reader)))

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            for file in (first, second) * 2:
                brain.restore(file, replace=True)
        finally:
            is_done.set()
        for reader in readers:
            reader.result()
    assert seen and seen <= {(PHOTOS,), (LUNCH, PHOTOS)}


def test_no_write_can_slip_between_the_safety_backup_and_the_restore(brain):
    store(brain, PHOTOS)
    file, tried = brain.backup().path, []

    def progress(stage, done, total):
        if stage == "Backing up" and done == total:
            with pytest.raises(Busy), brain.ledger.store.write(wait=0.05):
                pass
            tried.append(stage)

    brain.restore(file, replace=True, progress=progress)
    assert tried


def test_a_restore_that_is_interrupted_changes_nothing(brain, database, home):
    store(brain, PHOTOS)
    file = brain.backup().path
    store(brain, LUNCH)

    def progress(stage, done, total):
        if stage == ("Restoring" if database == "postgres" else "Backing up") and done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        brain.restore(file, replace=True, progress=progress)
    assert recalled(brain, "lunch") == [LUNCH]
    assert store(brain, THIRTY) and brain.doctor().ok
    assert list(home.rglob(".brainconnect-partial*")) == []


@POSTGRES
def test_rows_that_do_not_read_back_are_rolled_back(brain, monkeypatch):
    store(brain, PHOTOS)
    file = brain.backup().path
    store(brain, LUNCH)
    load = PostgresTransaction.load
    monkeypatch.setattr(
        PostgresTransaction,
        "load",
        lambda tx, table, columns, rows: load(tx, table, columns, list(rows)[table == "clues" :]),
    )
    with pytest.raises(BackendError, match="clues"):
        brain.restore(file, replace=True)
    assert all_texts(brain) == [LUNCH, PHOTOS]


def test_tokens_stay_as_they_are_now(brain):
    store(brain, PHOTOS)
    unguarded = brain.backup().path
    revoked, old = (brain.create_token(name, "agent").token for name in ("gone", "turned"))
    guarded = brain.backup().path
    brain.revoke_token("gone")
    new, later = brain.rotate_token("turned").token, brain.create_token("later", "agent").token
    with ServerThread() as server:
        for file in (guarded, unguarded):
            assert brain.restore(file, replace=True).warnings == ()
            answers = [server.post("/v1/whoami", t) for t in (revoked, old, None, new, later)]
            assert [answer.status_code == 200 for answer in answers] == [0, 0, 0, 1, 1]


def test_what_was_erased_stays_erased_and_erase_names_the_backups(brain, home):
    private = "Quillfeather is private."
    store(brain, PHOTOS)
    earlier = brain.backup().path
    source = brain.add(write("notes.md", private)).source_id
    as_source = brain.backup().path
    claims = [{"text": private, "quote": private, "confidence": 0.9}]
    brain.file_claims(source, {"source_id": source, "claims": claims})
    brain.promote(2)
    brain.new_skill("private", claims=2)
    as_entry = brain.backup().path

    assert set(brain.erase(2).backups) == {as_source, as_entry}

    kept = Path(shutil.move(home / "backups", "kept"))
    for file, erased in ((as_source, ()), (earlier, ()), (as_entry, (2,))):
        assert brain.restore(kept / Path(file).name, replace=True).erased_again == erased
        assert files_holding(home, "quillfeather") == []
    assert brain.claim(2).status == "erased"
    assert brain.doctor().ok


@SQLITE
def test_an_erasure_does_not_hit_another_entry_of_that_number(brain):
    with Brain(db="other.db") as other:
        store(other, PHOTOS)
        file = other.backup().path
    assert brain.erase(store(brain, LUNCH)).backups == ()
    assert brain.restore(file, replace=True).erased_again == ()
    assert all_texts(brain) == [PHOTOS]


@SQLITE
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (truncate, "cut short"),
        (lambda path: os.truncate(path, 80), "cut short"),
        (lambda path: write(path, path.read_bytes().replace(b"30 sec", b"90 sec")), "checksum"),
        (lambda path: sealed_anew(path, "UPDATE entries SET status = 'promoted'"), "history"),
        (lambda path: sealed_anew(path, "DROP TABLE events"), "damaged"),
        (lambda path: sealed_anew(path, "PRAGMA user_version = 999"), "upgrade BrainConnect"),
        (lambda path: write(path, ""), "not a BrainConnect backup"),
        (lambda path: write(path, '{"text": "An export."}\n'), "brainconnect import"),
        (write_foreign_database, "not a BrainConnect backup"),
    ],
    ids=["cut", "header", "changed", "forged", "no table", "newer", "empty", "text", "foreign"],
)
def test_a_bad_file_is_refused_and_nothing_is_touched(brain, cli, home, spoil, words):
    brain.capture(THIRTY)
    file = Path(brain.backup("one.backup").path)
    spoil(file)
    content = file.read_bytes()
    assert words in cli.refusal("restore", file, "--yes")
    assert (file.read_bytes(), all_texts(brain)) == (content, [THIRTY])
    assert [path.name for path in home.iterdir() if path.is_dir()] == []


@SQLITE
def test_a_path_that_is_no_backup_is_named(brain, cli, home):
    store(brain, THIRTY)
    assert "No such file" in cli.refusal("restore", "nowhere", "--home", "unused")
    assert not Path("unused/ledger.db").exists()
    assert "not a file" in cli.refusal("restore", home)
    assert "the ledger itself" in cli.refusal("restore", home / "ledger.db", "--yes")
    assert "in use" in cli.refusal("restore", home / "ledger.db", "--home", "unused")
    file = brain.backup().path
    assert "is a backup" in cli.refusal("health", env={"BRAINCONNECT_DB": file})


@SQLITE
def test_a_backup_never_overwrites_and_leaves_nothing_when_it_fails(brain, cli):
    assert "is empty" in cli.refusal("backup")
    brain.capture(THIRTY)
    mine = write("out/mine", "Mine.")
    assert "there already" in cli.refusal("backup", mine)
    assert "cannot be written" in cli.refusal("backup", mine / "below")
    assert "transfer" in cli.refusal("backup", "postgresql:///brain")
    with pytest.raises(StateConflict, match="there already"):
        brain.backup("out/late", progress=lambda *_: write("out/late", "Mine."))
    sql("UPDATE entries SET status = 'promoted'")
    assert "status of entry 1" in cli.refusal("backup", "out/")
    assert {file.name: file.read_text() for file in mine.parent.iterdir()} == {
        "mine": "Mine.",
        "late": "Mine.",
    }


@SQLITE
def test_what_a_killed_backup_left_goes_with_the_next(brain):
    store(brain, THIRTY)
    script = (
        "import os, brainconnect\n"
        "brainconnect.Brain().backup('out/', progress=lambda _, done, __: done and os._exit(1))"
    )
    with make_scratch_folder(Path("out")) as in_use:
        write(in_use / "ledger.db", "Under way.")
        subprocess.run([sys.executable, "-c", script], check=False)
        assert len(list(Path("out").iterdir())) == 2
        made = brain.backup("out")
        assert {path.name for path in Path("out").iterdir()} == {in_use.name, Path(made.path).name}


def test_an_older_backup_is_migrated_on_a_copy(brain, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sqlite, "migrations", lambda kind: migrations(kind)[:5])
        patch.setattr(anchors, "read_anchor_names", lambda *_: {})
        patch.setattr(anchor_review, "describe_dropped_anchors", lambda *_: {})
        patch.setattr(verdicts, "queue_if_changed", lambda *_: None)
        patch.setattr(verdicts, "read_suspicions", lambda *_: [])
        with Brain(db="old.db") as older:
            store(older, THIRTY)
            file = Path(older.backup("old.backup").path)
    content = file.read_bytes()
    brain.restore(file)
    assert brain.new_skill("timeouts", claims=1).facts[0].text == THIRTY
    assert file.read_bytes() == content


@SQLITE
def test_the_copy_that_a_migration_left_can_be_restored(brain, home):
    store(brain, THIRTY)
    sql("VACUUM INTO 'ledger.db.bak'")
    store(brain, LUNCH)
    assert "no checksum" in brain.restore("ledger.db.bak", replace=True).warnings[0]
    assert all_texts(brain) == [THIRTY]


@SQLITE
@pytest.mark.parametrize(("answer", "left"), [("n", [LUNCH, THIRTY]), ("y", [THIRTY])])
def test_a_person_at_a_terminal_is_asked(brain, answer, left):
    pexpect = pytest.importorskip("pexpect")
    store(brain, THIRTY)
    file = brain.backup().path
    store(brain, LUNCH)
    with pexpect.spawn(COMMAND[0], [*COMMAND[1:], "restore", file], timeout=120) as terminal:
        terminal.expect("Replace it")
        terminal.sendline(answer)
        terminal.expect(pexpect.EOF)
    assert all_texts(brain) == left


@pytest.mark.ledgers("server")
def test_neither_works_through_a_server(brain, cli, home):
    for arguments in (["backup"], ["restore", "any.backup"]):
        assert "unset BRAINCONNECT_URL" in cli.refusal(*arguments)
    with pytest.raises(InvalidRequest, match="server's host"):
        brain.restore("any.backup")
    assert not backups_folder(home).exists()


@SQLITE
def test_a_folder_or_a_ledger_in_use_is_not_restored(brain, tmp_path):
    store(brain, THIRTY)
    with pytest.raises(InvalidRequest, match="is not a file; name one that"):
        brain.restore(tmp_path, replace=True)
    with Brain(db="other.db") as other:
        store(other, SIXTY)
        with pytest.raises(InvalidRequest, match="is a ledger in use, and part of it is in"):
            brain.restore("other.db", replace=True)
    assert all_texts(brain) == [THIRTY]


@SQLITE
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1], "it is cut short, or was changed"),
        (lambda content: content.replace(b"30 seconds", b"90 seconds"), "not match its checksum"),
    ],
    ids=["cut short", "changed"],
)
def test_a_backup_that_is_not_as_it_was_made_says_how_it_differs(brain, damage, cause):
    store(brain, THIRTY)
    brain.backup("kept.backup")
    write("damaged.backup", damage(Path("kept.backup").read_bytes()))
    store(brain, LUNCH)
    with pytest.raises(InvalidRequest, match=cause):
        brain.restore("damaged.backup", replace=True)
    assert all_texts(brain) == [LUNCH, THIRTY]


@SQLITE
def test_a_file_that_appears_during_a_backup_is_not_overwritten(brain):
    store(brain, THIRTY)

    def take_the_name(*_progress):
        write("kept.backup", "Someone else's file.")

    with pytest.raises(StateConflict, match="is there already, and was left untouched"):
        brain.backup("kept.backup", progress=take_the_name)
    assert Path("kept.backup").read_text() == "Someone else's file."


@SQLITE
def test_a_plain_ledger_file_with_no_schema_is_not_restored(brain):
    with closing(apsw.Connection("blank.db")) as connection:
        connection.pragma("application_id", APPLICATION_ID)
    with pytest.raises(InvalidRequest, match="cannot be restored: it has no schema"):
        brain.restore("blank.db", replace=True)
