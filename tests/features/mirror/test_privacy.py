"""Unreviewed text, contacts and conversations are pushed only on request."""

import json
from pathlib import Path

import pytest
from support import DIRECTLY, SQLITE, THIRTY, sql, store
from support.mirrors import Clone, create_remote, fact_files, open_other_ledger
from support.repositories import git

from brainconnect import Turn
from brainconnect.features.mirror.git import OUR_ADDRESS

pytestmark = SQLITE
PROPOSAL, CONTACT = "Redis holds the zebra rumour.", "Quentin Quokka looks after Redis."
FACT = "We cache in Redis."
PRIVATE = ("zebra", "quokka", "walrus")


def fill(brain):
    store(brain, FACT, tags=["cache"]), store(brain, CONTACT, kind="contact", tags=["cache"])
    brain.capture(PROPOSAL)
    brain.feedback(1, "useful", note="An agent's walrus remark.", task_id="walrus hunt")


def leaks(text):
    return [word for word in PRIVATE if word in text.lower()]


def all_pushed(remote, commits="--all"):
    return git(remote, "log", "-p", "--text", "-m", commits)


def state(brain):
    return brain.health().ledger, brain.health().rechecks


def as_first_released(home, remote=None):
    """Make a mirror look as it did when proposals and contacts were mirrored unasked."""
    mirror = Path(home, "mirror")
    for shard in mirror.glob(".brainconnect/records/*"):
        shard.write_text(shard.read_text().replace(',"on_request":true', ""))
    choice = {"scopes": [], "episodes": False, "review_edits": False}
    (mirror / ".brainconnect/mirror.json").write_text(json.dumps({"format": 1, **choice}) + "\n")
    if git(mirror, "status", "--short"):
        git(mirror, "commit", "-qam", "Sync", f"--author=BrainConnect <{OUR_ADDRESS}>")
    if remote:
        git(mirror, "push", "-q", "origin", "main")
    file = mirror / ".git/brainconnect/catalog.json"
    catalog = json.loads(file.read_text())
    names = ("branch", "remote_tip", "seq", "head", "items", "contradictions", "broken")
    older = {name: catalog[name] for name in names}
    file.write_text(json.dumps(older | {"choice": choice, "base": git(mirror, "rev-parse", "@")}))


def released_mirror(brain, home):
    fill(brain)
    brain.sync_init(remote := create_remote(), with_proposals=True, with_contacts=True)
    as_first_released(home, remote)
    assert leaks(Clone(remote, "then").text()) == list(PRIVATE)
    return remote


@DIRECTLY
def test_by_default_only_what_a_person_promoted_is_pushed(brain):
    fill(brain)
    store(brain, "I keep a walrus.", scopes="user:omar")
    brain.sync_init(remote := create_remote())
    brain.edit(brain.capture("A zebra says that lunch is late.").candidate_id, "Lunch is at noon.")
    brain.promote(6), brain.sync()
    assert set(Clone(remote).facts()) == {FACT, "Lunch is at noon."}
    assert leaks(all_pushed(remote)) == []


def test_a_conversation_is_not_pushed_as_a_turn_or_as_a_quote(brain):
    said = "Remember that we always deploy from the walrus branch."
    turn = Turn(
        harness="claude-code",
        session="s",
        log="s.jsonl",
        line=1,
        ids=["a"],
        speaker="user",
        text=said,
    )
    brain.add_turns([turn])
    [proposal] = brain.pending()
    reworded = brain.edit(proposal.id, "We deploy from the release branch.")
    added = brain.add_text(f"{FACT} So says the walrus.", location="chat", origin="session/codex")
    claim = {"text": FACT, "quote": f"{FACT} So says the walrus.", "confidence": 0.9}
    filed = brain.file_claims(added.source_id, {"source_id": added.source_id, "claims": [claim]})
    brain.promote([1, reworded.id, *filed.claims])
    assert "walrus" in str(sql("SELECT pointer FROM citations"))
    brain.sync_init(remote := create_remote())
    assert set(Clone(remote).facts()) == {FACT, "We deploy from the release branch."}
    assert leaks(all_pushed(remote)) == []


@pytest.mark.slow
def test_each_option_is_switched_on_and_off_by_itself(brain, cli):
    fill(brain)
    before = state(brain)
    told = cli("sync", "init", remote := create_remote())
    assert "proposals (--with-proposals); contacts (--with-contacts)" in told
    clone = Clone(remote)
    for option, expected in (
        ("--with-contacts", ["quokka"]),
        ("--with-proposals", ["zebra", "quokka", "walrus"]),
        ("--without-contacts", ["zebra", "walrus"]),
        ("--without-proposals", []),
    ):
        cli("sync", "init", remote, option)
        assert leaks(clone.pull().text()) == expected
    assert state(brain) == before


@DIRECTLY
@pytest.mark.slow
def test_an_existing_mirror_is_cleared_by_its_next_sync_and_the_ledger_keeps_all(brain, home):
    remote = released_mirror(brain, home)
    before = state(brain)
    synced = brain.sync()
    assert synced.ok and "contacts: 1, proposals: 1" in synced.warnings[0]
    assert "git history keeps what was pushed before" in synced.warnings[0]
    assert leaks(Clone(remote).text()) == [] and state(brain) == before
    assert (brain.sync().warnings, brain.sync().pushed) == ((), False)

    brain.sync_init(fresh := create_remote("fresh.git"))
    assert leaks(all_pushed(fresh)) == [] and set(Clone(fresh, "new").facts()) == {FACT}


def test_an_existing_mirror_restores_whole(brain):
    with open_other_ledger("old") as old:
        remote = released_mirror(old, "old")
        before = state(old)
    assert brain.sync_init(remote).restored == 3 and state(brain) == before
    assert brain.claim(1).history[-1].note == "An agent's walrus remark."
    assert leaks(Clone(remote).text()) == []


@pytest.mark.parametrize("was_offline", [False, True])
@pytest.mark.slow
def test_a_second_ledger_reads_no_decision_into_the_files_that_were_removed(
    brain, home, was_offline
):
    remote = released_mirror(brain, home)
    with open_other_ledger("laptop") as laptop:
        laptop.sync_init(remote, with_proposals=True, with_contacts=True)
        as_first_released("laptop", remote)
        before = state(laptop)
        if was_offline:
            remote.rename("away.git"), laptop.sync(), Path("away.git").rename(remote)
        for ledger in (brain, laptop, brain):
            assert ledger.sync().edits == ()
        assert state(brain) == state(laptop) == before
        assert (laptop.sync().pushed, brain.sync().pushed) == (False, False)
    assert leaks(Clone(remote).text()) == []


def test_commits_that_were_never_pushed_do_not_carry_private_text_out(brain, home):
    fill(brain)
    brain.sync_init(None, with_proposals=True, with_contacts=True)
    as_first_released(home)
    brain.sync()
    synced = brain.sync_init(remote := create_remote())
    assert leaks(all_pushed(remote)) == [] and "pushed as one" in synced.warnings[0]

    remote.rename("away.git")
    store(brain, "The zebra is erased before any push."), brain.sync(), brain.erase(4)
    Path("away.git").rename(remote)
    assert brain.sync().ok and leaks(all_pushed(remote)) == []

    (home / "mirror/curated/a.md").write_text("---\ntype: Contact\n---\nAsk Wanda Walrus.")
    (home / "mirror/curated/b.md").write_text("Staging has DB_PASSWORD=made-up-value-123")
    git(home / "mirror", "add", "-A"), git(home / "mirror", "commit", "-qm", "By hand")
    assert [edit.outcome for edit in brain.sync().edits] == ["added", "added"]
    assert leaks(all_pushed(remote)) == [] and "made-up" not in all_pushed(remote)


@pytest.mark.parametrize("is_empty", [False, True])
@pytest.mark.slow
def test_a_remotes_options_widen_nothing_and_two_choices_come_to_rest(brain, is_empty):
    store(brain, THIRTY), store(brain, "Ask Lena about billing.", kind="contact")
    brain.capture("Lunch is at noon.")
    brain.sync_init(remote := create_remote(), with_proposals=True, with_contacts=True)
    with open_other_ledger("laptop") as laptop:
        if not is_empty:
            store(laptop, "The door is green.")
        joined = laptop.sync_init(remote)
        assert (joined.restored, joined.with_proposals, joined.with_contacts) == (3, False, False)
        laptop.capture(PROPOSAL), store(laptop, CONTACT, kind="contact"), store(laptop, FACT)
        clone = Clone(remote)
        clone.change("Ask Lena about billing.", "billing", "payroll"), clone.push()
        for ledger in (laptop, brain) * 2:
            assert ledger.sync().ok
        assert (laptop.sync().pushed, brain.sync().pushed) == (False, False)
        assert leaks(all_pushed(remote)) == [] and brain.health().rechecks == 0
        assert "Ask Lena about payroll." in clone.pull().facts()
        assert set(clone.facts("raw")) == {"Lunch is at noon."}

        [lunch] = [one.id for one in laptop.pending() if one.text == "Lunch is at noon."]
        laptop.promote(lunch), laptop.sync()
        assert "Lunch is at noon." in clone.pull().facts() and clone.facts("raw") == {}
        laptop.sync_init(remote, with_contacts=False)
        assert "Lena" not in clone.pull().text()
        # The ledger that was asked to mirror contacts reads no deletion into that.
        assert (brain.sync().edits, brain.health().rechecks) == ((), 0)
        assert "Ask Lena about payroll." in clone.pull().facts()


def test_a_second_ledger_does_not_push_back_what_the_first_erased(brain):
    brain.edit(store(brain, "The walrus is on call."), FACT)
    brain.capture(PROPOSAL), store(brain, "The quokka has the keys.")
    brain.sync_init(remote := create_remote(), with_proposals=True)
    with open_other_ledger("laptop") as laptop:
        laptop.sync_init(remote, with_proposals=True)
        for number in (1, 3, 4):
            brain.erase(number)
        laptop.sync(), laptop.feedback(4, "useful"), laptop.sync_init(remote)
        clone = Clone(remote)
        assert leaks(clone.text()) == []
        laptop.confirm(4), laptop.sync()
        assert leaks(clone.pull().text()) == ["quokka"]


def test_an_edit_to_a_contact_that_is_leaving_the_mirror_is_still_taken_in(brain, home):
    remote = released_mirror(brain, home)
    path = fact_files(home / "mirror/curated")[CONTACT]
    path.write_text(path.read_text().replace("looks after", "used to run"))
    [edit] = brain.sync().edits
    assert edit.outcome == "superseded" and "Contacts are not mirrored" in edit.message
    assert brain.claim(edit.id).text == "Quentin Quokka used to run Redis."
    assert leaks(Clone(remote).text()) == [] and not path.exists()


def test_a_file_that_only_names_a_contacts_uid_decides_nothing_about_it(brain):
    fill(brain)
    brain.sync_init(remote := create_remote())
    [(detail,), *_] = sql("SELECT detail FROM events WHERE entry_id = 2 ORDER BY seq")
    uid = json.loads(detail)["digest"][:16]
    clone = Clone(remote)
    path = clone.write("curated/bait.md", f'---\nscope: x\nuid: "{uid}"\n---\nBait.\n')
    clone.push()
    assert not brain.sync().ok
    clone.pull(), path.unlink(), clone.push()
    assert brain.sync().ok and brain.claim(2).status == "promoted"
