"""`doctor` finds changes made behind the ledger's back; `health` and `reindex`."""

from datetime import timedelta
from pathlib import Path

import pytest
from support import (
    DIRECTLY,
    ROOT,
    SIXTY,
    SQLITE,
    THIRTY,
    file_claims_from,
    recalled,
    samples,
    sql,
    store,
    write,
)

from brainconnect import Brain, Where


def fill(brain):
    store(brain, THIRTY)
    brain.import_path(write("rules.md", "\n# Rules\r\n\r\nWe deploy on Tuesdays.  \n\n"))
    brain.add(write("office.pdf", samples.pdf("The office is in Porto.")))


def sources_check(brain):
    return next(check for check in brain.doctor().checks if check.name == "sources")


@DIRECTLY
@pytest.mark.parametrize(
    ("change", "found"),
    [
        ("UPDATE sources SET content = content || '!' WHERE id = 1", "text of source_1"),
        ("UPDATE sources SET content = '' WHERE id = 2", "text of source_2"),
        ("UPDATE sources SET content = NULL WHERE id = 3", "text of source_3"),
        ("UPDATE sources SET content = 'Forged.', hash = NULL WHERE id = 3", "text of source_3"),
        ("UPDATE passages SET text = replace(text, 'Porto', 'Lyon')", "passages of source_3"),
        ("UPDATE originals SET content = substr(content, 2)", "file of source_3"),
        ("DELETE FROM originals", "file of source_3"),
    ],
)
def test_an_altered_source_fails_the_check(brain, change, found):
    fill(brain)
    assert sources_check(brain).status == "ok"
    sql(change)
    assert not brain.doctor().ok and found in sources_check(brain).message


@SQLITE
def test_sources_that_were_erased_or_carried_in_an_export_pass(brain):
    fill(brain)
    brain.import_path(ROOT / "examples" / "decisions", promote=True)
    file_claims_from(brain, "notes.md", "Lunch is at noon.")
    brain.add(write("notes.md", "Lunch is at one."))
    brain.erase(2)
    brain.export("all.jsonl", format="jsonl")
    # As when a later scan masks something on the way out.
    exported = Path("all.jsonl").read_text()
    assert "# 1. Store" in exported
    write("all.jsonl", exported.replace("# 1. Store", "# [masked]"))
    with Brain(db="other.db") as other:
        other.import_path("all.jsonl", promote=True)
        assert [sources_check(one).status for one in (brain, other)] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("tampering", "found"),
    [
        ("UPDATE entries SET status = 'promoted' WHERE id = 3", "status of entry 3"),
        ("UPDATE entries SET text = 'Else.' WHERE id = 1", "text of entry 1"),
        ("UPDATE entries SET scope = 'repo:x' WHERE id = 1", "scope of entry 1"),
        ("UPDATE entries SET quarantined = 1 WHERE id = 1", "quarantined of entry 1"),
        ("UPDATE entries SET data = '{' WHERE id = 2", "data of entry 2 cannot be read"),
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
