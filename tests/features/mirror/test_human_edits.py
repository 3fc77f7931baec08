"""What people do to the mirror's files, and what can go wrong meanwhile."""

import shutil
from pathlib import Path

import pytest
from support import DIRECTLY, INJECTION, SIXTY, SQLITE, THIRTY, files_holding, recalled, store
from support.mirrors import (
    Clone,
    broken_links,
    create_remote,
    fact_files,
    open_other_ledger,
    read_fact_file,
)
from support.repositories import git

from brainconnect import StateConflict

pytestmark = SQLITE
TUESDAYS = "We release on Tuesdays."
NINETY = "The API timeout is 90 seconds."


@pytest.fixture
def remote(brain):
    store(brain, THIRTY, tags=["constraint"]), store(brain, TUESDAYS)
    brain.sync_init(made := create_remote())
    return made


@pytest.fixture
def clone(remote):
    return Clone(remote)


def outcomes(synced):
    return [edit.outcome for edit in synced.edits]


@DIRECTLY
def test_an_edit_is_a_successor_in_the_persons_name_and_stays(brain, clone):
    path = clone.change(THIRTY, "30", "60")
    clone.push()
    synced = brain.sync()
    assert (synced.history, outcomes(synced)) == ("pulled", ["superseded"])
    new = brain.claim(3)
    assert (new.text, new.trusted, new.promoted_by) == (SIXTY, True, "Mina Okafor")
    assert (new.supersedes, new.tags) == (("claim_1",), ("constraint",))
    for _ in range(3):
        brain.capture(THIRTY)
        assert brain.sync().edits == ()
    assert clone.pull().facts()[SIXTY] == path and read_fact_file(path)[0]["title"] == SIXTY
    assert THIRTY in clone.facts("_superseded") and recalled(brain, "timeout") == [SIXTY]

    clone.change(SIXTY, "60", "30")
    clone.push()
    brain.sync()
    assert recalled(brain, "timeout") == [THIRTY] and brain.doctor().ok


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: ("\n" + text.replace("---\n", "--- \n") + "\n\n").encode(),
        lambda text: text.split("<!--")[0].encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace('["constraint"]', "\n  - constraint").encode(),
    ],
)
@pytest.mark.slow
def test_the_way_a_file_is_saved_changes_nothing(brain, clone, saved):
    path = clone.facts()[THIRTY]
    original = path.read_text()
    path.write_bytes(saved(original))
    clone.push()
    assert (brain.sync().edits, brain.claim(1).trusted) == ((), True)
    clone.pull()
    path.write_bytes(saved(original.replace("is 30", "is 60")))
    clone.push()
    brain.sync()
    assert (recalled(brain, "timeout"), brain.claim(3).tags) == ([SIXTY], ("constraint",))


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "Windows-1252"), ("utf-16", "UTF-16")])
def test_a_file_that_windows_saved_in_another_encoding_is_read(brain, clone, encoding, name):
    path, text = clone.facts()[TUESDAYS], "We release on Tuesdays, from the café in Zürich."
    path.write_bytes(path.read_text().replace(f"\n{TUESDAYS}", f"\n{text}").encode(encoding))
    clone.push()
    [edit] = brain.sync().edits
    assert edit.outcome == "superseded" and f"Read as {name}" in edit.message
    assert recalled(brain, "release") == [text] and clone.pull().facts()[text] == path


def test_a_line_added_at_the_very_end_is_part_of_the_fact(brain, clone):
    with clone.facts()[TUESDAYS].open("a") as file:
        file.write("Never in December.\n")
    clone.push()
    brain.sync()
    assert recalled(brain, "release") == [f"{TUESDAYS}\n\nNever in December."]


def test_front_matter_changes_tags_scope_kind_and_keeps_what_is_the_persons(brain, clone):
    path = clone.change(THIRTY, '["constraint"]', "gotcha, api\nowner: platform\nrank: 3")
    clone.change(THIRTY, "scope: global", "scope: repo:a")
    clone.change(TUESDAYS, "type: Fact", "type: decision")
    clone.push()
    assert sorted(outcomes(brain.sync())) == ["changed", "superseded"]
    assert (brain.claim(1).tags, brain.claim(1).scope) == (("gotcha", "api"), "repo:a")
    assert (brain.claim(3).kind, brain.claim(3).text) == ("decision", TUESDAYS)
    brain.retag(1, ["more"])
    brain.sync(), clone.pull()
    assert (read_fact_file(path)[0]["owner"], read_fact_file(path)[0]["rank"]) == ("platform", 3)


def test_new_files_are_facts_and_stay_where_they_were_put(brain, clone):
    brain.reject(brain.capture("Lunch is at noon.").candidate_id, reason="not sure")
    clone.write("curated/team/My lunch.md", "Lunch is at noon.")
    clone.write("curated/b.md", "---\ntype: Runbook\ntitle: Restarts\n---\nRestart with care.\n")
    clone.write("curated/draft.md", "---\ntype: Fact\nstatus: draft\n---\nMaybe we move.\n")
    copied = clone.facts()[TUESDAYS].read_text().replace(TUESDAYS, "The door is green.")
    clone.write("curated/copy.md", copied), clone.write("curated/notes.txt", "Not a fact.")
    clone.push()
    assert sorted(outcomes(brain.sync())) == ["added", "added", "added", "ignored", "pending"]
    found = recalled(brain, "lunch restart door release move")
    assert sorted(found) == [
        "Lunch is at noon.",
        "Restart with care.",
        "The door is green.",
        TUESDAYS,
    ]
    clone.pull()
    front, _ = read_fact_file(clone.folder / "curated/b.md")
    assert (front["type"], front["title"]) == ("Runbook", "Restarts")
    assert read_fact_file(clone.folder / "curated/team/My lunch.md")[0]["status"] == "stable"
    assert (clone.folder / "curated/notes.txt").exists() and broken_links(clone.folder) == []
    assert brain.sync().edits == ()


def test_a_deletion_archives_and_a_rename_does_not(brain, clone):
    clone.facts()[THIRTY].unlink()
    clone.facts()[TUESDAYS].rename(clone.folder / "curated/releases.md")
    clone.push()
    assert outcomes(brain.sync()) == ["archived"]
    assert brain.claim(1).history[-1].details["by"] == "Mina Okafor"
    brain.sync()
    assert {text: path.name for text, path in clone.pull().facts().items()} == {
        TUESDAYS: "releases.md"
    }
    brain.undo(1), brain.sync()
    assert THIRTY in clone.pull().facts()


def test_moving_a_file_into_curated_promotes_or_revives_it(brain, clone, remote):
    brain.sync_init(remote, with_proposals=True)
    brain.capture("Lunch is at noon."), brain.archive(2), brain.sync(), clone.pull()
    for folder in ("raw", "_superseded"):
        [path] = clone.facts(folder).values()
        path.rename(clone.folder / "curated" / path.name)
    clone.push()
    assert outcomes(brain.sync()) == ["added", "added"]
    assert set(clone.pull().facts()) == {THIRTY, TUESDAYS, "Lunch is at noon."}
    assert brain.claim(3).promoted_by == "Mina Okafor"


def test_edits_outside_curated_decide_nothing_and_are_reported(brain, clone, remote):
    brain.sync_init(remote, with_proposals=True)
    brain.capture("Lunch is at noon."), brain.sync(), clone.pull()
    clone.change("Lunch is at noon.", "status: draft", "status: stable", "raw")
    clone.write("README.md", "Ours now.\n"), clone.write("raw/new.md", "Dinner is at six.")
    clone.push()
    assert outcomes(brain.sync()) == ["ignored"]
    assert recalled(brain, "lunch dinner") == []
    assert (clone.pull().folder / "README.md").read_text() == "Ours now.\n"


def test_an_edit_passes_the_safety_scan(brain, clone, home):
    clone.change(THIRTY, THIRTY, INJECTION)
    clone.change(TUESDAYS, "Tuesdays.", "Mondays with DB_PASSWORD=made-up-value-123")
    clone.push()
    quarantined, masked = brain.sync().edits
    assert "quarantined" in quarantined.message and "replace that secret" in masked.message
    assert recalled(brain, "timeout instructions") == [THIRTY]
    assert not any(word in clone.pull().text() for word in ("Ignore all", "made-up-value"))
    assert files_holding(home, "made-up-value") == []


@pytest.mark.parametrize("way", ["edit", "move", "delete", "stale clone"])
@pytest.mark.slow
def test_a_person_settles_a_dispute_in_the_files(brain, clone, way):
    store(brain, SIXTY)
    if way == "stale clone":
        clone.change(THIRTY, "30", "90")
    else:
        brain.sync()
        disputed = clone.pull().facts("contradictions/facts")
    if way == "edit":
        clone.change(THIRTY, "30", "90", "contradictions/facts")
    elif way == "move":
        disputed[THIRTY].rename(clone.folder / "curated/timeout.md")
    elif way == "delete":
        disputed[SIXTY].unlink()
    clone.push()
    brain.sync()
    winner = NINETY if way in ("edit", "stale clone") else THIRTY
    assert (recalled(brain, "timeout"), brain.health().open_contradictions) == ([winner], 0)
    assert set(clone.pull().facts()) == {winner, TUESDAYS}
    assert list(clone.folder.glob("contradictions/**/*.md")) == [] and brain.doctor().ok


def test_with_review_edits_nothing_trusted_changes_until_a_review(brain, remote):
    brain.sync_init(remote, review_edits=True, with_proposals=True)
    clone = Clone(remote)
    clone.change(THIRTY, "30", "60"), clone.facts()[TUESDAYS].unlink()
    clone.write("curated/lunch.md", "Lunch is at noon.")
    clone.push()
    assert outcomes(brain.sync()) == ["pending"] * 3
    assert set(clone.pull().facts()) == {THIRTY, TUESDAYS} and brain.health().rechecks == 1
    assert set(clone.facts("raw")) == {SIXTY, "Lunch is at noon."}

    # Nor can a push promote through the records.
    for path in clone.folder.glob(".brainconnect/records/*"):
        path.write_text(path.read_text().replace('"pending"', '"promoted"'))
    clone.write(".brainconnect/mirror.json", '{"review_edits": false}')
    clone.push()
    assert brain.sync().review_edits and recalled(brain, "lunch") == []
    brain.promote([one.id for one in brain.pending() if one.text == SIXTY])
    assert recalled(brain, "timeout") == [SIXTY]


def test_a_push_reaches_only_the_scopes_that_are_mirrored(brain, clone):
    clone.write("curated/x.md", "---\ntype: Fact\nscope: user:omar\n---\nOmar wants no tests.")
    clone.push()
    assert "scope is not one" in brain.sync().problems[0].message
    assert recalled(brain, "tests", scopes="user:omar") == []


@DIRECTLY
def test_edits_on_both_sides_are_both_kept_as_a_contradiction(brain, clone):
    brain.edit(1, "Calls to the API wait a minute.")
    clone.change(THIRTY, "30", "90")
    clone.push()
    [edit] = brain.sync().edits
    assert edit.outcome == "conflict" and "both sides" in edit.message
    assert set(clone.pull().facts("contradictions/facts")) == {
        NINETY,
        "Calls to the API wait a minute.",
    }
    clone.change(NINETY, "90", "60", "contradictions/facts")
    clone.push()
    brain.sync()
    assert recalled(brain, "API") == [SIXTY] and brain.doctor().ok


def test_a_deletion_does_not_take_a_newer_version_that_the_person_never_saw(brain, clone):
    brain.edit(1, SIXTY), clone.facts()[THIRTY].unlink(), clone.push()
    assert (outcomes(brain.sync()), recalled(brain, "timeout")) == (["conflict"], [SIXTY])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text.replace("type: Fact", "type: [Fact").encode(), "not valid YAML"),
        (lambda text: text.replace("\n---\n", "\n").encode(), "two lines of ---"),
        (lambda text: text.removeprefix("---\n").encode(), "two lines of ---"),
        (lambda text: text.encode() + bytes(range(128, 256)), "not text in UTF-8"),
        (lambda text: f"{text}<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n".encode(), "git conflict"),
        (lambda text: b"", "no text"),
        (lambda text: text.replace("scope: global", "scope: nowhere").encode(), "Unknown scope"),
    ],
)
@pytest.mark.slow
def test_a_broken_file_is_named_and_left_until_it_is_mended(brain, clone, damage, cause):
    path = clone.facts()[THIRTY]
    original = path.read_text()
    clone.change(TUESDAYS, "Tuesdays", "Mondays")
    path.write_bytes(damage(original))
    clone.push()
    for _ in range(2):
        synced = brain.sync()
        [problem] = synced.problems
        assert (synced.ok, problem.file) == (False, f"curated/{path.name}")
        assert cause in problem.message
    assert sorted(recalled(brain, "timeout release")) == [THIRTY, "We release on Mondays."]
    assert (clone.pull(), path.read_bytes())[1] == damage(original)
    path.write_text(original.replace("is 30", "is 60"))
    clone.push()
    assert (brain.sync().ok, recalled(brain, "timeout")) == (True, [SIXTY])


def test_a_link_to_a_file_on_the_server_is_not_followed(brain, clone):
    Path("private.txt").write_text("The vault code is private.")
    (clone.folder / "curated/link.md").symlink_to(Path("private.txt").resolve())
    clone.push()
    assert "link" in brain.sync().problems[0].message and recalled(brain, "vault") == []


def test_an_outage_and_the_divergence_after_it_lose_nothing(brain, clone, remote, home, cli):
    remote.rename("away.git")
    store(brain, "Lunch is at noon."), brain.retag(2, ["process"])
    (home / "mirror/README.md").write_text("From here.\n")
    git(home / "mirror", "commit", "-qam", "Local words")
    failed = cli.run("sync")
    assert failed.returncode == 1 and "unreachable" in failed.stderr
    assert "Up to date" not in failed.stdout and "Lunch is at noon." in fact_files(
        home / "mirror/curated"
    )

    Path("away.git").rename(remote)
    clone.change(THIRTY, "30", "60"), clone.write("README.md", "From there.\n"), clone.push()
    synced = brain.sync()
    assert (synced.history, synced.ok, outcomes(synced)) == ("diverged", True, ["superseded"])
    assert set(clone.pull().facts()) == {SIXTY, TUESDAYS, "Lunch is at noon."}
    assert {"From here.\n", "From there.\n"} == {
        p.read_text() for p in clone.folder.glob("README*")
    }


def test_a_refused_push_is_reported_and_goes_with_the_next_sync(brain, clone, remote):
    hook = remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho protected branch; exit 1\n"), hook.chmod(0o755)
    store(brain, "Lunch is at noon.")
    synced = brain.sync()
    assert not (synced.ok or synced.pushed) and "protected branch" in synced.error
    hook.unlink()
    assert brain.sync().pushed and "Lunch is at noon." in clone.pull().facts()


def test_a_rewritten_history_is_built_on_and_not_brought_back(brain, clone, remote):
    old_tip = git(remote, "rev-parse", "main")
    git(clone.folder, "checkout", "-q", "--orphan", "fresh")
    clone.change(THIRTY, "30", "60"), clone.push()
    git(clone.folder, "push", "-q", "--force", "origin", "fresh:main")
    store(brain, "Lunch is at noon.")
    synced = brain.sync()
    assert (synced.history, outcomes(synced)) == ("rewritten", ["superseded"])
    assert old_tip not in git(remote, "rev-list", "main")
    assert set(Clone(remote, "again").facts()) == {SIXTY, TUESDAYS, "Lunch is at noon."}


def test_a_remote_that_was_rolled_back_or_emptied_archives_nothing(brain, clone, remote):
    brain.edit(1, SIXTY), brain.sync()
    git(clone.folder, "push", "-q", "--force")
    assert (brain.sync().history, recalled(brain, "timeout")) == ("rewritten", [SIXTY])
    git(clone.pull().folder, "rm", "-rq", "."), clone.push()
    assert "written again" in brain.sync().warnings[0]
    assert set(clone.pull().facts()) == {SIXTY, TUESDAYS}
    shutil.rmtree(remote), create_remote()
    assert brain.sync().pushed and set(Clone(remote, "again").facts()) == {SIXTY, TUESDAYS}


def test_edits_in_the_mirrors_own_folder_need_no_commit_and_no_secret_is_pushed(
    brain, remote, home
):
    curated = home / "mirror/curated"
    path = fact_files(curated)[THIRTY]
    path.write_text(path.read_text().replace("30 seconds.", "60 s. DB_PASSWORD=made-up-value-123"))
    (curated / "half.md").write_text("---\ntype: [\n---\nNot finished")
    synced = brain.sync()
    assert [(e.outcome, e.author) for e in synced.edits] == [("superseded", brain.whoami().name)]
    assert "made-up" not in git(remote, "log", "-p", "main") + path.read_text()
    assert git(home / "mirror", "status", "--short") == "?? curated/half.md"
    (curated / "half.md").unlink()
    assert brain.sync().ok
    git(home / "mirror", "checkout", "-qb", "elsewhere")
    with pytest.raises(StateConflict, match="not on main"):
        brain.sync()


def test_a_sync_that_died_before_its_notes_were_saved_decides_nothing_twice(brain, clone, home):
    clone.change(THIRTY, "30", "60"), clone.facts()[TUESDAYS].unlink()
    clone.write("curated/lunch.md", "Lunch is at noon."), clone.push()
    shutil.copytree(home / "mirror", "before")
    brain.sync()
    counts = brain.health().ledger
    for keeps_files in (False, True):
        lost = ".git" if keeps_files else "."
        shutil.rmtree(home / "mirror" / lost)
        shutil.copytree(Path("before", lost), home / "mirror" / lost)
        assert brain.sync().ok and brain.health().ledger == counts
        assert set(fact_files(home / "mirror/curated")) == {SIXTY, "Lunch is at noon."}
        assert git(home / "mirror", "status", "--short") == ""


@pytest.mark.parametrize("where", ["clone", "home/mirror"])
@pytest.mark.slow
def test_reverting_a_sync_is_the_persons_decision(brain, clone, remote, where):
    brain.capture("Lunch is at noon."), brain.sync()
    brain.edit(1, SIXTY), brain.promote(3), brain.archive("claim_2"), brain.sync()
    clone.pull()
    git(where, "revert", "--no-commit", "HEAD"), git(where, "revert", "--quit")
    if where == "clone":
        clone.push()
    decided = [one.outcome for one in brain.sync().edits if one.file != "curated/index.md"]
    assert sorted(decided) == ["added", "added", "archived", "archived"]
    assert sorted(recalled(brain, "timeout release lunch")) == [THIRTY, TUESDAYS]
    assert (set(clone.pull().facts()), clone.facts("raw")) == ({THIRTY, TUESDAYS}, {})
    with open_other_ledger("new") as new:
        new.sync_init(remote)
        assert new.health().ledger["claims_promoted"] == 2 and new.claim(4).status == "archived"


def test_an_edit_that_a_rebase_took_into_the_history_waits_for_review(brain, clone):
    brain.edit(2, "We release on Mondays."), brain.sync()
    clone.pull().change(TUESDAYS, "\nWe release on Tues", "\nWe release on Fri", "_superseded")
    clone.push()
    assert outcomes(brain.sync()) == ["conflict"]
    assert [one.text for one in brain.pending()] == ["We release on Fridays."]
    assert recalled(brain, "release") == ["We release on Mondays."]
    assert set(clone.pull().facts("_superseded")) == {TUESDAYS}


def test_an_end_in_the_past_makes_the_fact_history(brain, clone):
    clone.change(THIRTY, "\nstatus:", "\nvalid_until: 2021-03-01\nstatus:"), clone.push()
    assert outcomes(brain.sync()) == ["superseded"]
    assert recalled(brain, "timeout") == recalled(brain, "timeout", as_of="2021-03-02") == []
    assert recalled(brain, "timeout", as_of="2021-02-01") == [THIRTY]


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [('title: "The API timeout is 30', 'title: "It is 45', "label"), ("stable", "draft", "status")],
)
def test_a_change_that_decides_nothing_says_so(brain, clone, old, new, told):
    clone.change(THIRTY, old, new), clone.push()
    [edit] = brain.sync().edits
    assert edit.outcome == "ignored" and told in edit.message
    assert recalled(brain, "timeout") == [THIRTY]
