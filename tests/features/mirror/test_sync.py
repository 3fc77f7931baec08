"""What the mirror holds, and restoring from it."""

import shutil
from pathlib import Path

import pytest
from support import INJECTION, SIXTY, SQLITE, THIRTY, recalled, sql, store
from support.mirrors import (
    Clone,
    broken_links,
    create_remote,
    fact_files,
    open_other_ledger,
    read_fact_file,
)
from support.repositories import git

from brainconnect import Brain, InvalidRequest, StateConflict
from brainconnect.features.mirror.git import OUR_ADDRESS

TUESDAYS = "We release on Tuesdays."


def story(brain, ref):
    claim = brain.claim(ref)
    told = [(line.at, line.actor, line.action, line.note) for line in claim.history]
    return (claim.id, claim.text, claim.status, claim.trusted, claim.tags, claim.scope, told)


def test_each_standing_has_its_folder_and_the_rest_stays_out(brain):
    brain.edit(store(brain, "The queue is Beanstalk."), "The queue is RabbitMQ.")
    store(brain, THIRTY), store(brain, SIXTY)
    brain.capture(TUESDAYS)
    brain.reject(brain.capture("The moon is a rejected cheese.").candidate_id, reason="no")
    brain.capture(INJECTION)
    brain.capture("I said hello in an episode.", kind="episode")
    store(brain, "Omar has a private allergy.", scopes="user:omar")
    synced = brain.sync_init(remote := create_remote(), with_proposals=True)

    clone = Clone(remote)
    assert (synced.ok, synced.pushed, synced.branch) == (True, True, "main")
    assert set(clone.facts()) == {"The queue is RabbitMQ."}
    assert set(clone.facts("_superseded")) == {"The queue is Beanstalk."}
    assert set(clone.facts("raw")) == {TUESDAYS}
    assert set(clone.facts("contradictions/facts")) == {THIRTY, SIXTY}
    [record] = (clone.folder / "contradictions").glob("*.md")
    assert THIRTY in record.read_text() and SIXTY in record.read_text()
    assert not any(word in clone.text() for word in ("cheese", "Ignore", "hello", "omar", "Omar"))
    assert broken_links(clone.folder) == []


@SQLITE
def test_curated_is_a_conforming_cross_linked_bundle_whatever_the_text(brain):
    awkward = 'Redis: "no" [x](y) #1\n---\ntype: Other\n<b>yes</b> \u2028 ★ 東京'
    texts = ["We cache in Redis.", "Sessions live in Redis too.", awkward, "東京", "CON"]
    for text in texts:
        store(brain, text, tags=["no", "a: b"], kind="decision")
    curated = Path(brain.sync_init(None).folder, "curated")

    assert set(fact_files(curated)) == set(texts)
    front, _ = read_fact_file(fact_files(curated)[texts[0]])
    assert (front["type"], front["tags"], front["status"]) == ("Decision", ["no", "a: b"], "stable")
    assert front["verified"][0]["by"] == f"human:{brain.whoami().name}"
    assert front["generated"]["by"] == "process:python" and front["sources"][0]["resource"]
    assert (curated / "index.md").read_text().startswith('---\nokf_version: "0.2"\n---\n')
    linking = [
        text for text, path in fact_files(curated).items() if "sessions-live" in path.read_text()
    ]
    assert linking and {name for name, _ in broken_links(curated)} == {
        fact_files(curated)[awkward].name
    }
    assert brain.sync().edits == ()


@SQLITE
def test_a_sync_rewrites_only_what_changed_and_with_no_change_makes_no_commit(brain):
    for text in (THIRTY, "the office has a green door."):
        store(brain, text)
    first = brain.sync_init(remote := create_remote())
    assert (brain.sync().commit, brain.sync().pushed) == (first.commit, False)
    store(brain, "lunch is at noon.")
    brain.sync()
    changed = git(remote, "diff", "--name-only", first.commit, "main").split("\n")
    assert [name.split("-")[0] for name in changed[1:]] == ["curated/index.md", "curated/lunch"]


@SQLITE
def test_scopes_limit_what_is_mirrored_and_can_be_changed(brain):
    store(brain, THIRTY, scopes="repo:a"), store(brain, TUESDAYS, scopes="repo:b")
    store(brain, "I like tea.", scopes="user:omar")
    brain.capture("I said hello.", kind="episode", scopes="repo:a")
    brain.sync_init(remote := create_remote(), scopes="repo:a")
    clone = Clone(remote)
    assert set(clone.facts()) == {THIRTY} and "repo:b" not in clone.text()

    brain.sync_init(remote, scopes=["repo:a", "user:omar"], episodes=True)
    assert set(clone.pull().facts()) == {THIRTY, "I like tea."}
    assert set(clone.facts("raw")) == {"I said hello."}
    brain.sync_init(remote, scopes="repo:b")
    assert set(clone.pull().facts()) == {TUESDAYS} and "tea" not in clone.text()
    assert recalled(brain, "API timeout", scopes="repo:a") == [THIRTY]


def test_a_new_machine_gets_back_all_that_was_mirrored_with_its_history(brain, clock):
    with open_other_ledger("old") as old:
        old.create_token("shifts-the-numbers-of-events", "agent")
        old.reject(old.capture("Junk.").candidate_id, reason="junk")
        first = store(old, "The queue is named Beanstalk.", tags=["constraint"], scopes="repo:a")
        clock.shift(3_600)
        old.edit(first, "The queue is named RabbitMQ.", note="we moved")
        old.feedback(3, "stale", note="check it")
        store(old, THIRTY), store(old, SIXTY)
        old.capture("The queue is named Kafka.", scopes="repo:a")
        old.sync_init(remote := create_remote(branch="trunk"), with_proposals=True)
        before = [story(old, number) for number in range(2, 7)]
    shutil.rmtree("old")
    tip = git(remote, "rev-parse", "trunk")
    clock.shift(3_600)

    synced = brain.sync_init(remote, with_proposals=True)
    assert (synced.restored, synced.branch, synced.edits) == (5, "trunk", ())
    assert [story(brain, number) for number in range(2, 7)] == before
    [then] = brain.recall("queue", scopes="repo:a", as_of="2025-06-01T12:30:00Z").items
    [now] = brain.recall("queue", scopes="repo:a").items
    assert (then.text, now.challenged) == ("The queue is named Beanstalk.", True)
    assert (brain.health().rechecks, brain.health().open_contradictions) == (1, 1)
    assert brain.doctor().ok
    assert git(remote, "diff", "--stat", tip, "trunk", "--", ".brainconnect/mirror.json") == ""
    brain.undo(3)
    assert recalled(brain, "queue", scopes="repo:a") == ["The queue is named Beanstalk."]


@SQLITE
def test_a_restore_also_takes_the_edits_that_were_pushed_after_the_machine_died(brain):
    with open_other_ledger("old") as old:
        store(old, THIRTY), store(old, TUESDAYS)
        old.sync_init(remote := create_remote(), review_edits=False)
    clone = Clone(remote)
    clone.change(THIRTY, "30", "60")
    clone.facts()[TUESDAYS].unlink()
    clone.write("curated/lunch.md", "Lunch is at noon.\n")
    clone.push()

    synced = brain.sync_init(remote)
    assert sorted(edit.outcome for edit in synced.edits) == ["added", "archived", "superseded"]
    assert {edit.author for edit in synced.edits} == {"Mina Okafor"}
    assert set(clone.pull().facts()) == {SIXTY, "Lunch is at noon."}
    assert brain.claim(1).status == "superseded" and brain.doctor().ok


def test_a_ledger_that_is_in_use_keeps_its_own_entries_and_notices_conflicts(brain):
    with open_other_ledger("old") as old:
        store(old, THIRTY), store(old, TUESDAYS), store(old, "Lunch is at noon.")
        old.sync_init(remote := create_remote())
    store(brain, SIXTY), store(brain, TUESDAYS)
    brain.sync_init(remote)
    clone = Clone(remote)
    assert set(clone.facts()) == {TUESDAYS, "Lunch is at noon."}
    assert set(clone.facts("contradictions/facts")) == {THIRTY, SIXTY}
    assert recalled(brain, "release") == [TUESDAYS] and brain.doctor().ok


@pytest.mark.slow
def test_two_ledgers_on_one_remote_come_to_agree_and_then_rest(brain, clock):
    store(brain, THIRTY)
    brain.capture("Lunch is at noon.")
    brain.sync_init(remote := create_remote(), with_proposals=True)
    with open_other_ledger("laptop") as laptop:
        laptop.sync_init(remote, with_proposals=True)
        store(brain, TUESDAYS), brain.promote(2)
        clock.shift(60)
        store(laptop, "The door is green."), laptop.edit(1, SIXTY), laptop.reject(2, reason="no")
        for ledger in (brain, laptop) * 3:
            assert ledger.sync().ok
        assert (brain.sync().pushed, laptop.sync().pushed) == (False, False)
        for ledger in (brain, laptop):
            found = recalled(ledger, "timeout release door")
            assert sorted(found) == [SIXTY, "The door is green.", TUESDAYS]
            assert ledger.doctor().ok
        # Two people decided differently. Neither is overruled, and the one who trusts it is asked.
        assert (brain.claim(2).status, laptop.claim(2).status) == ("promoted", "rejected")
        assert brain.queue() == [2]


@SQLITE
def test_a_fact_whose_rival_was_not_mirrored_is_not_restored_as_trusted(brain):
    with open_other_ledger("old") as old:
        store(old, THIRTY), store(old, SIXTY, scopes=f"user:{old.whoami().name}")
        old.sync_init(remote := create_remote())
    assert "60 seconds" not in Clone(remote).text()
    assert "disputed" in brain.sync_init(remote).warnings[0]
    assert (brain.claim(1).status, recalled(brain, "timeout")) == ("pending", [])


@SQLITE
def test_records_are_screened_like_any_other_way_in(brain):
    with open_other_ledger("old") as old:
        store(old, "Fact one is harmless."), store(old, "Fact two is harmless.")
        store(old, "Fact three is harmless.")
        old.sync_init(remote := create_remote())
    clone = Clone(remote)
    for path in clone.folder.glob(".brainconnect/records/*"):
        text = path.read_text().replace("Fact one is harmless.", INJECTION)
        text = text.replace("Fact two is harmless.", "export DB_PASSWORD=made-up-value-123")
        path.write_text(text + "<<<<<<< HEAD\n" * ("three" in text))
    git(clone.folder, "commit", "-qam", "Sync", f"--author=BrainConnect <{OUR_ADDRESS}>")
    clone.push()
    synced = brain.sync_init(remote)
    assert "cannot be read" in synced.problems[0].message and synced.restored == 3
    assert [brain.claim(n).status for n in (1, 2, 3)] == ["pending", "promoted", "promoted"]
    assert "made-up" not in str(sql("SELECT * FROM entries")) + clone.pull().text()
    assert brain.sync().ok and brain.doctor().ok


@SQLITE
@pytest.mark.parametrize("branch", ["main", "master", "trunk"])
def test_an_empty_remote_is_seeded_on_the_branch_that_it_expects(brain, branch):
    store(brain, THIRTY)
    assert brain.sync_init(remote := create_remote(branch=branch)).branch == branch
    assert set(Clone(remote).facts()) == {THIRTY}


@SQLITE
def test_a_remote_that_cannot_be_used_is_refused_and_nothing_is_left(brain, home):
    with pytest.raises(InvalidRequest, match="unreachable"):
        brain.sync_init("nowhere.git")
    with pytest.raises(InvalidRequest, match="git URL"):
        brain.sync_init("--upload-pack=touch marker")
    Path("user").mkdir()
    remote = create_remote()
    git(".", "config", "--global", f"url.{remote}-gone.pushInsteadOf", remote)
    with pytest.raises(InvalidRequest, match="does not take a push"):
        brain.sync_init(remote)
    assert not (home / "mirror").exists()
    with pytest.raises(InvalidRequest, match="sync init"):
        brain.sync()


@SQLITE
def test_another_ledger_in_the_same_home_is_not_synced_by_accident(brain, home):
    store(brain, THIRTY)
    brain.sync_init(None)
    with Brain(db="other.db") as other:
        with pytest.raises(StateConflict, match="another ledger"):
            other.sync()
        assert other.sync_init(None).restored == 1


def test_erase_removes_the_file_and_warns_of_the_history(brain):
    store(brain, "Lena lives at Quince Street with Redis."), store(brain, "We cache in Redis.")
    brain.sync_init(remote := create_remote())
    clone = Clone(remote)
    clone.change("Lena lives at Quince Street with Redis.", "at Quince Street", "nearby")
    clone.push()
    brain.sync()
    warnings = brain.erase(1).warnings
    assert any("git history still has it" in warning for warning in warnings)
    assert "quince" not in clone.pull().text().lower()
    assert len(clone.facts()) == 2 and broken_links(clone.folder) == []


@SQLITE
def test_the_command_says_who_is_a_reviewer_and_what_stays_out(cli):
    told = cli("sync", "init", create_remote())
    assert "Whoever can push to it is a reviewer" in told
    assert "user: scopes" in told and "unpromoted episodes" in told
    assert "land pending" in cli("sync", "init", "--no-remote", "--review-edits")
    assert cli.json("sync")["history"] == "no remote"
    assert cli.run("sync", "init").returncode == 2


@SQLITE
def test_a_remote_s_own_choice_draws_nothing_private_out_of_a_ledger_that_joins_it(brain):
    brain.sync_init(remote := create_remote(), scopes=["global", "user:ann"], episodes=True)
    with open_other_ledger("laptop") as laptop:
        store(laptop, "Ann sees the dentist on Friday.", scopes="user:ann")
        laptop.capture("I said something rash.", kind="episode")
        joined = laptop.sync_init(remote)
    assert (joined.scopes, joined.episodes) == (("global",), False)
    assert (brain.sync().restored, brain.status().ledger["candidates_pending"]) == (0, 0)


@SQLITE
@pytest.mark.slow
def test_options_stay_until_they_are_changed(brain, cli):
    store(brain, THIRTY, scopes="repo:a"), store(brain, TUESDAYS)
    cli("sync", "init", remote := create_remote(), "--scope", "repo:a", "--review-edits")
    again = cli.json("sync", "init", remote)
    assert (again["scopes"], again["review_edits"], again["written"]) == (["repo:a"], True, 0)
    widened = cli.json("sync", "init", remote, "--all-scopes", "--no-review-edits")
    assert (widened["scopes"], widened["review_edits"]) == ([], False)
    assert set(Clone(remote).facts()) == {THIRTY, TUESDAYS}


@SQLITE
def test_a_scope_that_a_restore_left_out_comes_when_it_is_named(brain):
    store(brain, THIRTY), store(brain, "I like tea.", scopes="user:ann")
    brain.sync_init(remote := create_remote(), scopes=["global", "user:ann"])
    with open_other_ledger("laptop") as laptop:
        assert laptop.sync_init(remote, scopes="global").restored == 1
        assert laptop.sync_init(remote, scopes=["global", "user:ann"]).restored == 1
        assert recalled(laptop, "tea", scopes="user:ann") == ["I like tea."]


def test_importing_again_after_a_restore_undoes_no_decision(brain):
    notes = Path("private-folder/notes.md")
    notes.parent.mkdir()
    kept = f"# Calls\n{THIRTY}\n# Days\n{TUESDAYS}\n"
    notes.write_text(f"{kept}# Food\nLunch is at noon.\n")
    with open_other_ledger("old") as old:
        old.import_path(notes, promote=True)
        old.edit(1, SIXTY), old.archive("claim_2")
        old.sync_init(remote := create_remote())
    assert "private-folder" not in Clone(remote).text()
    brain.sync_init(remote)
    assert brain.import_path(notes, promote=True).added == 0
    assert len(brain.claim(3).sources) == 1
    notes.write_text(kept)
    brain.import_path(notes, promote=True)
    assert [one.split(": ")[-1] for one in recalled(brain, "timeout release lunch")] == [SIXTY]


@SQLITE
def test_another_bundle_on_the_remote_keeps_its_dates_and_is_not_passed_over_in_silence(brain):
    clone = Clone(remote := create_remote())
    clone.write("curated/a.md", f"---\ntype: Policy\nstale_after: 2099-01-01\n---\n{THIRTY}")
    clone.write("tables/b.md", TUESDAYS), clone.push()
    [warning] = brain.sync_init(remote).warnings
    assert "outside curated/ are left alone (1)" in warning
    assert brain.recall("timeout").items[0].valid_until.startswith("2099-01-01")
