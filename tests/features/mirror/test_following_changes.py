"""A sync that follows the changes gives the same files as one that writes every entry again."""

from dataclasses import replace
from datetime import datetime, timedelta

from support import SQLITE, interrupted_syncs, store
from support.histories import RandomHistory, read_files
from support.mirrors import broken_links, create_remote, fact_files
from support.repositories import git

from brainconnect import Brain
from brainconnect.core.model import times
from brainconnect.features.mirror import catalog
from brainconnect.features.mirror import git as mirror_git

pytestmark = SQLITE
DAY = 86_400


def assert_as_a_full_sync(brain, home, why):
    """Sync, and then check that a sync which takes every entry for changed has nothing to do."""
    brain.sync()
    files = read_files(home / "mirror")
    catalog.save_catalog(home, replace(catalog.load_catalog(home), seq=0, head="", index=""))
    full = brain.sync()
    again = read_files(home / "mirror")
    for path in sorted(files.keys() | again.keys(), reverse=True):
        assert again[path].splitlines() == files[path].splitlines(), (path, why)
    assert (full.written, full.removed) == (0, 0), why


def test_over_a_random_history(brain, home, clock):
    history = RandomHistory(brain, clock, seed=0)
    for _ in range(15):
        history.add_fact(key=None)
    brain.sync_init(None)
    for number in range(12):
        changes = [history.step() for _ in range(2)]
        file = history.chance.choice(sorted(fact_files(home / "mirror/curated").values()))
        if number == 4:
            file.unlink()
        elif number == 8:
            file.write_text(file.read_text().replace(" runs on ", " stays on "))
        assert_as_a_full_sync(brain, home, changes)
    assert broken_links(home / "mirror/curated") == []
    assert git(home / "mirror", "status", "--porcelain") == ""


def test_a_passage_that_only_moved_in_its_file_is_written_again(brain, home, clock):
    history = RandomHistory(brain, clock, seed=0)
    history.change_document()
    brain.sync_init(None)
    clock.shift(60)
    history.change_document()
    assert_as_a_full_sync(brain, home, "moved")


def test_with_nothing_changed_no_file_is_listed_or_saved(brain, home):
    store(brain, "Lunch is at noon.")
    first = brain.sync_init(create_remote())
    steps = interrupted_syncs.list_steps(Brain.sync)
    assert "git status" in steps and not {"git ls-tree", "os.rename catalog.json"} & {*steps}
    assert (brain.sync().commit, brain.sync().history) == (first.commit, "up to date")


def test_a_fact_follows_the_clock_with_no_event(brain, home, clock):
    tomorrow = (datetime.fromisoformat(times.now()) + timedelta(seconds=DAY)).isoformat()
    store(brain, "Lunch is at noon.", valid_until=tomorrow)
    brain.sync_init(None)
    for seconds, folder in ((2 * DAY, "_superseded"), (-2 * DAY, "curated")):
        clock.shift(seconds)
        brain.sync()
        assert list(fact_files(home / "mirror" / folder)) == ["Lunch is at noon."]


def test_a_new_file_is_found_although_the_person_has_git_hide_such_files(brain, home):
    brain.sync_init(None)
    git(home / "mirror", "config", "status.showUntrackedFiles", "no")
    (home / "mirror/curated/lunch.md").write_text("Lunch is at noon.\n")
    assert [edit.file for edit in brain.sync().edits] == ["curated/lunch.md"]


def test_a_patched_tree_is_the_one_that_would_be_written_whole(tmp_path, monkeypatch):
    git(tmp_path, "init", "-q")
    repository = mirror_git.MirrorRepository(tmp_path)
    repository.state_folder.mkdir()
    contents = [b"small", b"large\r\n" * 200_000]
    repository.write_blobs(contents)
    small, large = map(mirror_git.Blob.from_content, contents)
    old = dict.fromkeys(["gone", "file", "folder/kept", "changed"], small)
    like = repository.write_tree(old, like=repository.run("mktree"))
    new = old | dict.fromkeys(["changed", "folder", "file/below", "new/é\tname"], large)
    del new["gone"]
    patched = repository.write_tree(new, like=like)
    monkeypatch.setattr(mirror_git, "_MOST_PATCHED_PATHS", 0)
    assert patched == repository.write_tree(new, like=like)
    assert repository.read_tree(patched).keys() == new.keys() - {"folder", "file"}
