"""A render that follows the changes gives the same files as one that reads the whole ledger."""

import shutil

import pytest
from support import SIXTY, SQLITE, THIRTY, files_holding, store
from support.histories import RandomHistory, read_files

from brainconnect.features.wiki import cache, changes, contents, layout, rendering, vault


@pytest.fixture(autouse=True)
def nothing_is_found_by_luck(monkeypatch):
    """Small pages and blocks, and no second try after a change was missed."""
    monkeypatch.setattr(layout, "MAX_PAGE_BYTES", 1_200)
    monkeypatch.setattr(contents, "_MAX_SECTION_BYTES", 600)
    monkeypatch.setattr(changes, "_BLOCK_WIDTH", 1)
    monkeypatch.setattr(rendering, "StaleCache", ())


def count_facts_read(brain):
    totals = [0]
    brain.render(progress=lambda stage, done, total: totals.append(total))
    return max(totals)


def assert_as_a_full_render(brain, home, why=""):
    """Render with the cache, and then check that a render without it has nothing more to do."""
    followed = brain.render()
    files = read_files(home / "wiki")
    saved = (home / "run/wiki.cache").rename(home / "run/aside")
    full = brain.render()
    assert (full.rendered, full.removed) == ((), ()), why
    assert (full.kept, full.pages, full.facts) == (followed.kept, followed.pages, followed.facts)
    assert read_files(home / "wiki") == files
    saved.replace(home / "run/wiki.cache")


@pytest.mark.parametrize("seed", range(2))
def test_over_a_random_history(brain, home, clock, seed):
    history = RandomHistory(brain, clock, seed)
    for _ in range(12):
        history.add_fact(key=None)
    brain.digest()
    for number in range(48):
        change = history.step()
        page = history.chance.choice(sorted(home.glob("wiki/**/*.md")))
        if number % 7 == 0:
            page.unlink()
        elif number % 23 == 0:
            page.write_bytes(page.read_bytes().swapcase())
        assert_as_a_full_render(brain, home, change)


def test_only_what_has_changed_is_read(brain, clock):
    history = RandomHistory(brain, clock, seed=0)
    ids = [history.add_fact(key=None, valid_from=None) for _ in range(6)]
    assert [count_facts_read(brain), count_facts_read(brain)] == [6, 0]
    brain.archive(ids[2])
    assert count_facts_read(brain) == 1


def test_a_page_is_not_made_again_while_its_facts_and_file_stay(brain, home, monkeypatch):
    store(brain, THIRTY, tags="limits")
    brain.render()
    # Pages that are as new as the cache are checked once more.
    brain.render()
    made = []
    encode = vault.encode_page
    monkeypatch.setattr(vault, "encode_page", lambda page: made.append(page.path) or encode(page))
    store(brain, "Lunch is at noon.")
    brain.render()
    assert "scopes/global.md" in made and "concepts/limits.md" not in made


def test_a_source_takes_its_title_from_the_oldest_fact_that_still_cites_it(brain, home, tmp_path):
    for name, text in (("old", THIRTY), ("new", "Lunch is at noon.")):
        (tmp_path / f"{name}.md").write_text(text)
        brain.import_path(tmp_path / f"{name}.md", promote=True)
    brain.render()
    with brain.ledger.store.write() as tx:
        tx.query("UPDATE sources SET location = '/notes.md'", {})
    assert_as_a_full_render(brain, home)
    brain.archive(1)
    assert_as_a_full_render(brain, home)
    assert b"old.md" not in b"".join(read_files(home / "wiki").values())


@SQLITE
def test_after_a_restore_whose_history_went_another_way(brain, home, tmp_path):
    first = store(brain, THIRTY)
    brain.backup(tmp_path / "early.db")
    store(brain, "Lunch is at noon.")
    brain.render()
    brain.restore(tmp_path / "early.db", replace=True)
    store(brain, "Tea is at four.")
    brain.edit(first, SIXTY)
    assert_as_a_full_render(brain, home)
    assert files_holding(home / "wiki", "Lunch") == []


@pytest.mark.parametrize("cause", ["upgrade", "damage"])
def test_a_cache_that_is_not_this_programs_is_not_used(brain, home, monkeypatch, cause):
    store(brain, THIRTY)
    brain.render()
    if cause == "upgrade":
        monkeypatch.setattr(cache, "checksum_code", lambda: 1)
    else:
        file = home / "run/wiki.cache"
        file.write_bytes(file.read_bytes().replace(b"global", b"glibal"))
    assert count_facts_read(brain) == 1


def test_a_render_that_was_stopped_is_made_good_even_if_the_change_is_undone(brain, home):
    first = store(brain, THIRTY, tags="limits")
    store(brain, "Lunch is at noon.", tags="limits")
    brain.render()
    before = (home / "run/wiki.cache").read_bytes()
    brain.archive(first)
    brain.render()
    # As if it had been killed after its last page.
    (home / "run/wiki.cache").write_bytes(before)
    brain.undo()
    assert_as_a_full_render(brain, home)


def test_a_change_behind_the_ledgers_back_is_found_with_its_page(brain, home, monkeypatch):
    monkeypatch.setattr(rendering, "StaleCache", cache.StaleCache)
    store(brain, THIRTY)
    brain.render()
    with brain.ledger.store.write() as tx:
        tx.query("UPDATE entries SET status = 'archived'", {})
    assert brain.render().facts == 0


@SQLITE
@pytest.mark.parametrize("keeps_wiki", [True, False])
def test_nothing_of_an_erased_fact_stays_in_the_cache(brain, home, keeps_wiki):
    private = store(brain, "The merger with NorvikCorp closes in May.", tags="takeover")
    brain.render()
    shutil.copy(home / "run/wiki.cache", home / "run/wiki.cache.partial")
    assert len(files_holding(home / "run", "NorvikCorp")) == 2
    assert files_holding(home / "run", "merger") == []
    if not keeps_wiki:
        shutil.rmtree(home / "wiki")
    brain.erase(private)
    assert files_holding(home / "run", "NorvikCorp") + files_holding(home / "run", "takeover") == []
