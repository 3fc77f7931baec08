"""`scope list` and `scope move`."""

import pytest
from support import EVERYWHERE, SIXTY, SQLITE, THIRTY, recalled, store, write, write_rows

from brainconnect import Brain, Forbidden, InvalidRequest, NotFound

OLD, NEW = "repo:acme/store", "repo:acme/shop"


def states(brain):
    return [(one.id, one.status, str(one.scope), one.trusted) for one in brain.claims(status=None)]


@EVERYWHERE
def test_a_move_takes_entries_of_every_status_and_one_undo_brings_them_back(brain):
    brain.supersede(store(brain, THIRTY, scopes=OLD), brain.capture(SIXTY, scopes=OLD).candidate_id)
    brain.reject(brain.capture("We never test.", scopes=OLD).candidate_id)
    brain.capture("The port is 80.", scopes=OLD), brain.start_lane("login", scope=OLD)
    brain.add_text("A page.", location="page", scope=OLD)
    brain.add_text("Another page.", location="other", scope=NEW)
    before = states(brain)

    moved = brain.move_scope(OLD, NEW)
    assert (moved.entries, moved.sources, moved.contradictions) == (5, 1, 0)
    assert [(one.scope, one.promoted, one.pending) for one in brain.list_scopes()] == [(NEW, 1, 2)]
    assert brain.capture("We never test.", scopes=NEW).status == "rejected"
    assert [one.name for one in brain.lanes(scopes=NEW)] == ["login"]

    brain.undo()
    assert states(brain) == before
    assert sorted(str(one.scope) for one in brain.sources(status=None)) == [NEW, OLD]
    brain.undo()
    assert brain.claim(3).status == "pending"
    assert brain.doctor().ok


def test_a_move_into_a_used_scope_settles_twins_and_opens_contradictions(brain):
    for scope, timeout, owner in ((NEW, THIRTY, "Ann"), (OLD, SIXTY, "Bob")):
        store(brain, timeout, scopes=scope)
        store(brain, "We release on Tuesdays.", scopes=scope)
        store(brain, f"{owner} looks after billing.", scopes=scope, key="billing")
    before = states(brain)

    moved = brain.move_scope(OLD, NEW)
    assert (moved.superseded, moved.contradictions) == (2, 1)
    assert sorted(recalled(brain, "timeout release billing", scopes=NEW)) == [
        "Bob looks after billing.",
        "We release on Tuesdays.",
    ]
    brain.undo()
    assert (states(brain), brain.contradictions()) == (before, [])


def test_a_moved_file_is_known_again_and_a_moved_ledger_exports_whole(brain, tmp_path):
    rows = write_rows("rows.jsonl", [{"id": "t", "text": THIRTY}])
    brain.import_path(rows, scope=OLD, promote=True)
    brain.move_scope(OLD, NEW)
    write_rows("rows.jsonl", [{"id": "t", "text": "Calls now give up after a minute."}])
    brain.import_path(rows, scope=NEW, promote=True)
    assert brain.claim(1).status == "superseded"

    brain.export("all.jsonl")
    with Brain(db=tmp_path / "other.db") as other:
        assert other.import_path("all.jsonl", promote=True).problems == ()
        assert states(other) == states(brain)


@SQLITE
def test_a_scope_that_has_only_code_moves_and_comes_back(brain):
    write("app/one.py", "def one(): ...\n")
    brain.learn("app", scope=OLD)
    brain.move_scope(OLD, NEW)
    assert brain.scopes() == {NEW: 0}
    brain.undo()
    assert list(brain.learned_files(scope=OLD)) == ["one.py"]


@SQLITE
def test_a_move_takes_a_reviewer_who_has_both_scopes(brain, server, agent):
    store(brain, THIRTY, scopes=OLD)
    brain.capture("Said in private.", kind="episode", scopes=OLD)
    team = server.brain(brain.create_token("ann", "reviewer", scopes=OLD).token)
    anyone = server.brain(brain.create_token("bob", "reviewer").token)
    for mover, target in ((agent, NEW), (team, NEW), (team, "global"), (anyone, "user:bob")):
        with pytest.raises(Forbidden):
            mover.move_scope(OLD, target)
    with pytest.raises(NotFound, match="scope list"):
        brain.move_scope("repo:typo", NEW)
    with pytest.raises(InvalidRequest):
        brain.move_scope(OLD, OLD)
    assert "Tokens that list" in anyone.move_scope(OLD, NEW).warnings[0]


@SQLITE
def test_the_commands(cli, brain):
    store(brain, THIRTY, scopes=OLD)
    assert "The scope here is global, which is empty." in cli("scope", "list")
    assert f"Moved 1 entry from {OLD} to {NEW}." in cli("scope", "move", OLD, NEW)
    assert cli.json("scope", "list") == [{"scope": NEW, "promoted": 1, "pending": 0}]
    cli("undo")
    assert cli.json("scope", "list")[0]["scope"] == OLD
