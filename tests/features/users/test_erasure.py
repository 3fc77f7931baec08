"""Exporting a user, and erasing one whole."""

import json
import os

import pytest
from support import EVERYWHERE, SQLITE, files_holding, sql, store, write
from support.users import fill

from brainconnect import Brain, InvalidRequest, StateConflict
from brainconnect.core.ledger.history_check import find_history_problems
from brainconnect.core.model.serialization import dump_json
from brainconnect.features.backups.operations import UnopenedSession, restore
from brainconnect.features.backups.transfer import TABLES

pytestmark = pytest.mark.usefixtures("database")

ADA = "ada.quillfeather@example.com"


def dump_tables():
    return str([sql(f"SELECT * FROM {table}") for table in (*TABLES, "meta", "replies")]).lower()


@EVERYWHERE
def test_an_erased_user_leaves_no_word_and_no_id_and_others_keep_theirs(brain, home):
    store(brain, "The shop delivers in 5 days.", scopes="global")
    ada, bo = brain.for_user(ADA), brain.for_user("bo")
    fill(ada, "Zanzibar")
    fill(bo, "Oslo")
    for view in (ada, bo, brain):
        view.capture("We all say this.")
    kept, held = bo.export_user().entries, ada.export_user().entries
    assert "zanzibar" in dump_tables()

    assert ada.erase_user().entries == len(held)
    assert ada.export_user().entries == ()
    assert bo.export_user().entries == kept
    assert len(sql("SELECT 1 FROM sources WHERE content = 'We all say this.'")) == 2
    for word in ("zanzibar", "quillfeather"):
        assert word not in dump_tables()
        assert files_holding(home, word) == []
    name = ada.default_scope.removeprefix("user:")
    for table in ("calls", "recalls", "needs", "replies", "sources"):
        assert name not in str(sql(f"SELECT * FROM {table}"))
    direct = Brain(db=os.environ.get("BRAINCONNECT_DB") or home / "ledger.db")
    with direct, direct.ledger.store.read() as tx:
        assert list(find_history_problems(tx)) == []

    assert ada.erase_user().entries == 0
    fill(ada, "Zanzibar")
    ada.capture("We all say this.")
    assert len(ada.export_user().entries) == len(held)


@SQLITE
def test_vectors_go_too(with_model, brain):
    ada = brain.for_user(ADA)
    ada.add_messages({"role": "user", "content": "I prefer window seats."})
    assert ada.recall("Where should I sit?", include_pending=True).retrieval_mode == "hybrid"
    tables = ("vectors", "sketches", "token_signs", "clues", "turns")
    assert all(sql(f"SELECT 1 FROM {table}") for table in tables)
    ada.erase_user()
    assert not any(sql(f"SELECT 1 FROM {table}") for table in tables)
    assert ada.recall("Where should I sit?", include_pending=True).items == ()


@SQLITE
def test_a_later_erasure_clears_the_space_that_an_earlier_one_left(brain, home):
    ada = brain.for_user(ADA)
    fill(ada, "Zanzibar")
    brain.add_text("Notes on Zanzibar.", location="notes", scope=ada.default_scope)
    assert not ada.erase_user(scrub=False).scrubbed
    assert "zanzibar" not in dump_tables()
    assert files_holding(home, "zanzibar")
    assert brain.for_user("nobody").erase_user().scrubbed
    assert files_holding(home, "zanzibar") == []


@SQLITE
def test_restoring_an_older_backup_does_not_bring_the_user_back(home):
    with Brain() as brain:
        fill(brain.for_user(ADA), "Zanzibar")
        fill(brain.for_user("bo"), "Oslo")
        backup = brain.backup(home.parent / "old.db")
        brain.for_user(ADA).erase_user()
    restore(UnopenedSession(None), backup.path, replace=True)
    assert files_holding(home, "zanzibar") == []
    assert "oslo" in dump_tables()


@SQLITE
def test_an_export_has_everything_and_another_ledger_takes_it(brain, tmp_path):
    ada = brain.for_user(ADA)
    fill(ada, "Zanzibar")
    entries = ada.export_user().entries
    assert len(entries) == len(sql("SELECT 1 FROM entries"))
    assert {"pending", "promoted", "superseded", "rejected", "archived"} == {
        entry["status"] for entry in entries
    }
    assert "Not Zanzibar." in dump_json(entries)

    with Brain(db=tmp_path / "other.db") as other:
        other.import_path(write("ada.jsonl", "\n".join(map(json.dumps, entries))), promote=True)
        moved = other.for_user(ADA)
        assert {each["text"] for each in moved.export_user().entries} == {
            each["text"] for each in entries
        }
        assert moved.erase_user().entries == len(entries)
    assert not [name for name in files_holding(tmp_path, "zanzibar") if "other" in name]


@SQLITE
def test_a_change_of_tags_cannot_be_undone_since_the_history_does_not_hold_them(brain):
    ada = brain.for_user(ADA)
    ada.retag(store(ada, "I am ill.", tags="health"), "private")
    with pytest.raises(StateConflict, match="retag"):
        ada.undo()


def test_an_erasure_that_finds_nothing_says_so_and_where_the_user_is(brain):
    brain.for_user(ADA, app="shop").capture("I am ill.")
    assert 'for_user(ID, app="shop")' in brain.for_user(ADA).erase_user().warnings[0]
    assert "Nothing" not in str(brain.for_user(ADA, app="shop").erase_user().warnings)
    assert "check the ID" in brain.for_user(ADA).erase_user().warnings[0]


@SQLITE
def test_a_user_cannot_be_mirrored(brain, tmp_path):
    with pytest.raises(InvalidRequest, match="never be erased"):
        brain.sync_init(tmp_path / "mirror", scopes=brain.for_user(ADA).default_scope)
