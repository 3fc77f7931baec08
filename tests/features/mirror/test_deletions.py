"""Many deletions at once wait for a confirmation, and one sync is one undo."""

import shutil

import pytest
from support import DIRECTLY, SQLITE, add_settings, store
from support.mirrors import Clone, create_remote, fact_files, open_other_ledger
from support.repositories import git
from support.servers import ServerThread

from brainconnect import InvalidRequest

pytestmark = SQLITE
ANIMALS = "ant bee cat dog eel fox gnu hen ibis jay kiwi lynx mole newt".split()
TEXTS = [f"The {animal} project is filed under {animal}s." for animal in ANIMALS]


def trusted(brain):
    return brain.health().ledger["claims_promoted"]


def mirrored(brain, count, **options):
    for text in TEXTS[:count]:
        store(brain, text)
    brain.sync_init(remote := create_remote(), **options)
    return remote


@DIRECTLY
@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_removed_folder_waits_and_its_confirmation_is_one_undo(brain, home, is_pushed):
    clone = Clone(mirrored(brain, 3))
    shutil.rmtree((clone.folder if is_pushed else home / "mirror") / "curated")
    if is_pushed:
        clone.push()
    first, second = brain.sync(), brain.sync()
    assert (first.ok, first.edits, trusted(brain)) == (False, (), 3)
    assert "--confirm-deletions" in first.problems[0].message
    assert second.ok and "--confirm-deletions" in second.warnings[0]
    assert {one.id for one in second.held_deletions} == {"claim_1", "claim_2", "claim_3"}
    assert len(clone.pull().facts()) == len(fact_files(home / "mirror/curated")) == 3

    confirmed = brain.sync(deletions="archive")
    author = "Mina Okafor" if is_pushed else brain.whoami().name
    assert {(one.outcome, one.author) for one in confirmed.edits} == {("archived", author)}
    assert (confirmed.held_deletions, trusted(brain), clone.pull().facts()) == ((), 0, {})
    assert len(brain.undo()) == trusted(brain) == 3


@pytest.mark.parametrize(
    ("total", "deleted", "waits"), [(14, 5, False), (14, 6, True), (4, 3, True), (1, 1, False)]
)
@pytest.mark.slow
def test_how_many_deletions_are_many(brain, home, total, deleted, waits):
    mirrored(brain, total)
    for path in list(fact_files(home / "mirror/curated").values())[:deleted]:
        path.unlink()
    assert len(brain.sync().held_deletions) == (deleted if waits else 0)
    assert trusted(brain) == (total if waits else total - deleted)


@pytest.mark.slow
def test_the_command_and_housekeeping_hold_them_until_they_are_answered(brain, cli, home):
    mirrored(brain, 3)
    shutil.rmtree(home / "mirror/curated")
    kept_house = cli.run("housekeeping")
    assert kept_house.returncode == 1 and "--confirm-deletions" in kept_house.stderr
    assert "Waiting for a confirmation: 3 deletions." in cli("sync")
    assert cli.run("sync", "--confirm-deletions", "--keep-deleted").returncode == 2
    assert cli.json("sync", "--keep-deleted")["held_deletions"] == []
    assert cli.json("sync", "--confirm-deletions")["edits"] == [] and trusted(brain) == 3

    shutil.rmtree(home / "mirror/curated")
    assert cli("sync", "--confirm-deletions").count("is archived") == 3
    with pytest.raises(InvalidRequest, match="archive"):
        brain.sync(deletions="yes")


def test_a_server_holds_them_and_the_reviewer_who_confirms_can_undo(brain, home):
    clone = Clone(mirrored(brain, 3))
    git(clone.folder, "rm", "-rq", "curated"), clone.push()
    add_settings(home, "sync", auto=False)
    token = brain.create_token("lena", "reviewer").token
    with ServerThread() as server, server.brain(token) as lena:
        assert "--confirm-deletions" in server.post("/wake", token).json()["mirror_error"]
        assert trusted(brain) == 3
        assert len(lena.sync(deletions="archive").edits) == 3 and trusted(brain) == 0
        assert len(lena.undo()) == trusted(brain) == 3


def test_a_restore_from_a_remote_whose_folder_was_removed_brings_every_fact_back(brain):
    clone = Clone(remote := mirrored(brain, 3))
    git(clone.folder, "rm", "-rq", "curated"), clone.push()
    with open_other_ledger("new") as new:
        assert len(new.sync_init(remote).held_deletions) == trusted(new) == 3
    assert (brain.sync().edits, trusted(brain)) == ((), 3)


@DIRECTLY
def test_every_edit_of_one_sync_is_taken_back_by_one_undo(brain, home):
    clone = Clone(mirrored(brain, 4))
    clone.change(TEXTS[0], "under ants", "under insects"), clone.facts()[TEXTS[1]].unlink()
    clone.write("curated/lunch.md", "Lunch is at noon."), clone.push()
    fact_files(home / "mirror/curated")[TEXTS[2]].unlink()
    assert len(brain.sync().edits) == 4
    brain.undo(), brain.sync()
    assert set(clone.pull().facts()) == set(TEXTS[:4]) and brain.doctor().ok
