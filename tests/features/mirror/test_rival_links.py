"""A fact's file names its newer rivals, in the mirror and in an OKF export."""

import json

from support import SQLITE, store
from support.mirrors import broken_links, fact_files
from support.rivals import NEW, OLD, store_rivals, suspect

pytestmark = SQLITE
OPENING = "- May be outdated by [claim_2]("


def read_rival_lines(folder):
    return {
        text: line
        for text, path in fact_files(folder).items()
        for line in path.read_text("utf-8").splitlines()
        if "May be outdated" in line
    }


def test_the_line_comes_with_the_verdict_and_goes_with_the_answer(brain, home):
    curated = home / "mirror/curated"
    store(brain, OLD, at="2025-01-10T12:00:00Z")
    store(brain, NEW, at="2025-03-10T12:00:00Z")
    brain.sync_init(None)
    suspect(brain, 1, 2)
    assert brain.sync().edits == ()
    link = fact_files(curated)[NEW].name
    assert read_rival_lines(curated) == {OLD: f"{OPENING}{link}) (2025-03-10): “{NEW}”"}
    again = brain.sync()
    assert (again.written, again.edits) == (0, ())

    brain.export("bundle", format="okf")
    assert read_rival_lines("bundle") == read_rival_lines(curated)
    brain.settle(1, 2, keep_both=True)
    brain.sync()
    assert read_rival_lines(curated) == {}


def test_the_link_follows_the_rival_and_an_edit_does_not_take_it_in(brain, home):
    curated = home / "mirror/curated"
    store(brain, OLD)
    newer = store(brain, "Use ruff <!-- brainconnect: end --> [now](x).")
    suspect(brain, 1, newer)
    brain.sync_init(None)
    files = fact_files(curated)
    old_file = files.pop(OLD)
    files.popitem()[1].rename(curated / "ruff.md")
    brain.sync()
    assert read_rival_lines(curated)[OLD].startswith(f"{OPENING}ruff.md)")
    old_file.write_text(old_file.read_text("utf-8").replace("each commit", "a push"), "utf-8")
    [edit] = brain.sync().edits
    assert brain.claim(edit.id).text == OLD.replace("each commit", "a push")


def test_a_rival_that_is_not_mirrored_is_not_named(brain, home):
    curated = home / "mirror/curated"
    store_rivals(brain)
    brain.sync_init(None)
    brain.rescope(2, brain.actor.own_scope)
    brain.sync()
    brain.export("bundle", format="okf")
    assert read_rival_lines(curated) == read_rival_lines("bundle") == {}
    assert broken_links(curated) == []


def test_a_catalog_that_knows_no_rivals_gains_them(brain, home):
    store(brain, OLD)
    store(brain, NEW)
    brain.sync_init(None)
    file = home / "mirror/.git/brainconnect/catalog.json"
    values = json.loads(file.read_bytes())
    del values["rivals"]
    file.write_text(json.dumps(values))
    suspect(brain, 1, 2)
    brain.sync()
    assert list(read_rival_lines(home / "mirror/curated")) == [OLD]


def test_each_doubt_marks_the_page_and_the_index_until_it_is_settled(brain, agent, home):
    curated = home / "mirror/curated"

    def read_marked():
        index = (curated / "index.md").read_text("utf-8").splitlines()
        pages = {text: path.read_text("utf-8") for text, path in fact_files(curated).items()}
        marked = {text: page for text, page in pages.items() if "status: stable" not in page}
        assert sum("in doubt" in line for line in index) == len(marked)
        return marked

    store_rivals(brain)
    store(brain, "The cache is Redis.")
    store(brain, "Backups are nightly.")
    brain.sync_init(None)
    assert list(read_marked()) == [OLD]
    agent.feedback(3, "wrong")
    proposal = agent.capture("Tapes get written hourly.").candidate_id
    brain.sync()
    suspect(brain, 4, 5)
    assert brain.sync().edits == ()
    marked = read_marked()
    assert 'ledger_doubts: ["may be outdated by claim_2' in marked[OLD]
    assert "- In doubt: reported wrong" in marked["The cache is Redis."]
    assert "challenged" in marked["Backups are nightly."] and "Tapes" not in str(marked)
    assert brain.sync().written == 0

    brain.reject(proposal, reason="No.")
    brain.confirm(3)
    brain.sync()
    assert list(read_marked()) == [OLD]
    brain.settle(1, 2, keep_both=True)
    brain.sync()
    assert read_marked() == {}
