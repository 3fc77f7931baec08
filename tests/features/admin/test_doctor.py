"""`doctor` notices a stored source that was changed in the database."""

from pathlib import Path

import pytest
from support import DIRECTLY, ROOT, SQLITE, THIRTY, draft_from, samples, sql, store, write

from brainconnect import Brain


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
    draft_from(brain, "notes.md", "Lunch is at noon.")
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
