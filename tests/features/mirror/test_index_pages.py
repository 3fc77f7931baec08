"""A large mirror's index is cut into pages, which together list each fact once."""

import re
from pathlib import Path

import pytest
from support import SQLITE, store
from support.mirrors import Clone, broken_links, create_remote, fact_files, open_other_ledger
from support.repositories import git

from brainconnect.features.mirror import index

pytestmark = SQLITE
MOST = 6


@pytest.fixture
def remote(brain, monkeypatch):
    monkeypatch.setattr(index, "MOST_LISTED", MOST)
    for number in range(20):
        store(brain, f"shelf {number} holds box {number}.", scopes=f"repo:r{number % 2}")
    brain.sync_init(remote := create_remote())
    return remote


def read_links(file):
    targets = re.findall(r"(?m)^\* \[.*\]\((.+)\) - ", file.read_text())
    return [(file.parent / target).resolve() for target in targets]


def assert_lists_each_fact_once(curated):
    pages = read_links(curated / "index.md")
    assert sorted(pages) == sorted(curated.resolve().glob("index/*/index.md"))
    assert all(0 < len(read_links(page)) <= MOST for page in pages)
    listed = [fact for page in pages for fact in read_links(page)]
    assert sorted(listed) == sorted(fact_files(curated.resolve()).values())
    assert broken_links(curated) == []


def test_the_pages_follow_the_facts_until_one_index_is_enough(brain, home, remote):
    curated = home / "mirror/curated"
    assert_lists_each_fact_once(curated)
    store(brain, "lunch is at noon.")
    brain.edit(3, "shelf 2 is empty."), brain.archive("claim_4"), brain.sync()
    assert_lists_each_fact_once(curated)
    for number in range(5, 21):
        brain.archive(f"claim_{number}")
    brain.sync()
    assert sorted(read_links(curated / "index.md")) == sorted(fact_files(curated).values())
    assert not (curated / "index").exists()


def test_a_change_leaves_other_scopes_pages_alone(brain, remote):
    before = git(remote, "rev-parse", "main")
    store(brain, "lunch is at noon."), brain.sync()
    changed = git(remote, "diff", "--name-only", before, "main", "--", "curated/index/")
    assert len(changed.split()) == 1


def test_a_page_that_a_person_changed_or_deleted_is_written_again(brain, remote):
    clone = Clone(remote)
    changed, deleted, *_ = clone.folder.glob("curated/index/*/index.md")
    changed.write_text("Lunch is at noon.\n"), deleted.unlink()
    own = clone.write("curated/index/mine/index.md", "My own list.\n")
    clone.push()
    assert {edit.outcome for edit in brain.sync().edits} == {"ignored"}
    clone.pull(), own.unlink()
    assert_lists_each_fact_once(clone.folder / "curated")


def test_a_second_ledger_restores_it_and_the_two_come_to_rest(brain, remote):
    with open_other_ledger("other") as other:
        assert other.sync_init(remote).restored == 20
        store(other, "lunch is at noon.", scopes="repo:r1")
        other.sync(), brain.sync(), other.sync()
        assert not brain.sync().pushed and not other.sync().pushed
    assert_lists_each_fact_once(Path("other/mirror/curated"))
