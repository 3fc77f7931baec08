"""Copying a ledger to another database."""

import pytest
from support import INJECTION, ROOT, SIXTY, SQLITE, THIRTY, recalled, sql, store
from support.servers import ServerThread

from brainconnect import BackendError, Brain, StateConflict
from brainconnect.core.store.postgres import PostgresTransaction
from brainconnect.features.backups import transfer

pytestmark = SQLITE

AWKWARD = "Đà Nẵng → 東京 🙂\ttab \\N \\. 100% 'quoted'\nand a second line."


def fill(brain):
    brain.import_path(ROOT / "examples" / "decisions", promote=True)
    old = store(brain, "We release on Tuesdays.", key="release", metadata={"nul": "\0"})
    brain.supersede(old, brain.capture("We release on Fridays.").candidate_id, reason="Moved.")
    store(brain, THIRTY)
    brain.feedback(store(brain, SIXTY), "stale", note=AWKWARD)
    brain.erase(store(brain, "Quillfeather is private."))
    store(brain, AWKWARD, tags=["ü"], scopes="repo:ação")
    brain.add_skill_version("ports", brain.new_skill("ports", scope="repo:ação").seal, note=AWKWARD)
    brain.capture(INJECTION)
    brain.capture("We release on Mondays.")
    brain.recall("release")


def everything(brain):
    entries = [brain.claim(one.id) for one in brain.claims(status=None, limit=None)]
    return (
        entries,
        brain.pending(),
        brain.contradictions(status=None),
        brain.health(),
        brain.tokens(),
        brain.skill("ports"),
    )


def test_a_ledger_goes_to_postgres_and_back_whole(with_model, brain, cli, empty_postgres):
    fill(brain)
    token = brain.create_token("bot", "agent").token
    before = everything(brain)

    there = cli.json("transfer", "--to", empty_postgres)
    back = cli.json(
        "transfer", "--to", "sqlite:///back.db", env={"BRAINCONNECT_DB": empty_postgres}
    )

    assert (there["verified"], there["entries"], there["head"]) == (
        True,
        len(before[0]),
        back["head"],
    )
    assert there["rows"]["vectors"] == back["rows"]["vectors"] > 0
    for copy in (empty_postgres, "back.db"):
        with Brain(db=copy) as moved:
            assert everything(moved) == before
            assert {check.status for check in moved.doctor().checks} == {"ok"}
            assert "photos" in recalled(moved, "where are pictures kept")[0]
            assert moved.search("東京", scopes="repo:ação").count == 1
            assert moved.import_path(ROOT / "examples" / "decisions").added == 0
            assert moved.capture("We release on Sundays.").conflicts
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BRAINCONNECT_DB", empty_postgres)
        with ServerThread() as server:
            assert [server.post("/v1/whoami", t).status_code for t in (token, None)] == [200, 403]


def test_every_table_is_copied_or_rebuilt(brain):
    tables = {name for (name,) in sql("SELECT name FROM sqlite_schema WHERE type = 'table'")}
    rebuilt = {name for name in tables if name.startswith(("entry_terms", "sqlite_"))}
    assert tables - rebuilt - set(transfer.TABLES) == {"meta", "vectors", "sketches", "logins"}


def test_an_empty_ledger_is_not_passed_off_as_a_backup(cli):
    assert "typo.db is empty" in cli.refusal(
        "transfer", "--to", "copy.db", env={"BRAINCONNECT_DB": "typo.db"}
    )


def test_a_target_that_is_in_use_is_left_alone(brain, home, empty_postgres):
    store(brain, THIRTY)
    with Brain(db=empty_postgres) as other:
        other.doctor()
        other.capture(SIXTY)
        for target in (empty_postgres, home / "ledger.db"):
            with pytest.raises(StateConflict, match="already holds"):
                brain.transfer(target)
        assert [one.text for one in other.pending()] == [SIXTY]


def test_a_copy_that_differs_is_dropped_and_can_be_made_again(brain, empty_postgres, monkeypatch):
    fill(brain)
    load = PostgresTransaction.load

    def garble(tx, table, columns, rows):
        load(tx, table, columns, ((r[0], "Else.") for r in rows) if table == "notes" else rows)

    with monkeypatch.context() as patch, pytest.raises(BackendError, match="notes"):
        patch.setattr(PostgresTransaction, "load", garble)
        brain.transfer(empty_postgres)
    with Brain(db=empty_postgres) as looked_at:
        assert looked_at.claims(status=None) == []
    assert brain.transfer(empty_postgres).verified


def test_a_ledger_that_was_tampered_with_is_not_passed_on(brain):
    brain.capture(THIRTY)
    sql("UPDATE entries SET status = 'promoted'")
    with pytest.raises(BackendError, match="status of entry 1"):
        brain.transfer("copy.db")


def test_writes_that_the_copy_missed_are_reported(brain):
    store(brain, THIRTY)
    result = brain.transfer("copy.db", progress=lambda _, done, total: done or brain.capture(SIXTY))
    assert (result.entries, "lacks the last 1 " in result.warnings[0]) == (1, True)
