"""A document is still followed after a restore, and after a part of it was erased."""

import pytest
from fixtures.fragments import shop
from support import DIRECTLY, SQLITE, files_holding, write
from support.documents import LUNCH, PNPM, TESTS, YARN, make_rules, only_card, stale_marks
from support.mirrors import create_remote, open_other_ledger

CHANGED = "AGENTS.md has changed"


def through_mirror(old, brain):
    old.sync_init(remote := create_remote("../remote.git"))
    brain.sync_init(remote)


def through_backup(old, brain):
    brain.restore(old.backup("../backup.db").path, replace=True)


def through_export(old, brain):
    old.export("../export.jsonl")
    brain.import_path("../export.jsonl", promote=True)


EVERY_COPY = pytest.mark.parametrize("copy", [through_mirror, through_backup, through_export])


@DIRECTLY
@EVERY_COPY
def test_a_restored_document_follows_its_file(checkout, brain, copy):
    with open_other_ledger("../old") as old:
        old.import_path("AGENTS.md", promote=True)
        copy(old, brain)
    assert stale_marks(brain) == {PNPM: None, TESTS: None}

    write("AGENTS.md", make_rules(YARN, TESTS))
    assert stale_marks(brain) == {PNPM: CHANGED, TESTS: None}
    assert YARN in repr(only_card(brain))
    assert brain.import_path(promote=True).promoted == 1
    assert stale_marks(brain) == {YARN: None, TESTS: None}

    write("AGENTS.md", make_rules(YARN))
    brain.import_path(promote=True)
    assert stale_marks(brain) == {YARN: None}


@SQLITE
@EVERY_COPY
def test_a_change_that_was_waiting_still_waits_after_a_restore(checkout, brain, copy):
    with open_other_ledger("../old") as old:
        old.import_path("AGENTS.md", promote=True)
        write("AGENTS.md", make_rules(YARN, TESTS))
        assert stale_marks(old)[PNPM] == CHANGED
        copy(old, brain)
    assert stale_marks(brain) == {PNPM: CHANGED, TESTS: None}
    assert YARN in repr(only_card(brain)) and len(brain.claims(status="pending")) == 1

    write("AGENTS.md", make_rules(PNPM, TESTS))
    assert stale_marks(brain) == {PNPM: None, TESTS: None}
    assert brain.waiting_documents() == []


@SQLITE
@EVERY_COPY
@pytest.mark.parametrize("decision", ["reject", "erase"])
def test_a_passage_that_was_taken_out_is_not_trusted_after_a_restore(
    checkout, brain, copy, decision
):
    with open_other_ledger("../old") as old:
        old.import_path("AGENTS.md", promote=True)
        getattr(old, decision)("claim_1")
        copy(old, brain)
    write("AGENTS.md", make_rules(PNPM, TESTS, LUNCH))
    assert stale_marks(brain) == {TESTS: None}


@SQLITE
@pytest.mark.parametrize("words", ["Format the code with Biome", "prices in the browser"])
def test_erasing_a_passage_takes_all_its_lines_and_leaves_the_others_fresh(
    checkout, brain, home, words
):
    def write_files(ending):
        for name, text in shop.FILES.items():
            write(name, text + ending)

    write_files("")
    brain.import_path(promote=True)
    [passage] = [one for one in brain.claims() if words in one.text]
    brain.erase(passage.id)
    assert files_holding(home, words) == []

    write_files("\n## Pets\n\nNo dogs.\n")
    items = brain.recall("staging token unit tests sale").items
    assert len(items) >= 3 and not any(item.stale for item in items)
    assert files_holding(home, words) == []
