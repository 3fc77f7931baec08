"""`housekeeping`, as a scheduler runs it."""

import json

import pytest
from filelock import FileLock
from support import SQLITE, THIRTY, add_settings, file_claims_from, recalled, store, write


def test_one_run_takes_in_renders_checks_and_commits(brain, cli, home):
    store(brain, THIRTY)
    write(home / "drop/notes.md", "Lunch is at noon.")
    done = cli.json("housekeeping")

    assert list(done) == ["ok", "drop", "render", "lint", "health", "commit", "skipped", "errors"]
    assert (done["ok"], set(done["skipped"])) == (True, {"bookmarks", "gate", "sync"})
    assert [one["outcome"] for one in done["drop"]] == ["added"]
    assert (done["lint"]["findings"], done["commit"]["files"]) == ([], 5)
    assert THIRTY in (home / "wiki/ledger.md").read_text(encoding="utf-8")
    assert "Nothing to commit" in cli("housekeeping")
    quiet = cli.run("housekeeping", "--quiet")
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")


@SQLITE
def test_the_gate_runs_only_if_switched_on_and_before_the_render(brain, cli, home):
    file_claims_from(brain, "a.md", THIRTY)
    cli("housekeeping", "--skip", "commit")
    assert (recalled(brain, "timeout"), (home / ".git").exists()) == ([], False)
    add_settings(home, "gate", auto=True)
    done = cli.json("housekeeping")
    assert (done["gate"]["promoted"], done["render"]["facts"]) == ([1], 1)


@SQLITE
def test_an_edit_in_the_mirror_reaches_the_wiki_in_the_same_run(brain, cli, home):
    brain.sync_init(None)
    write(home / "mirror/curated/timeout.md", THIRTY)
    assert "Took in 1 edit." in cli("housekeeping")
    assert THIRTY in (home / "wiki/ledger.md").read_text(encoding="utf-8")


@SQLITE
def test_a_stage_that_fails_is_reported_and_the_rest_run(cli, home):
    add_settings(home, "paths", bookmarks=["missing/Bookmarks"])
    write(home / "wiki", "A file is in the way.")
    write(home / "drop/notes.md", "Lunch is at noon.")
    result = cli.run("housekeeping", "--json")
    done = json.loads(result.stdout)

    assert (result.returncode, done["ok"]) == (1, False)
    assert [one["stage"] for one in done["errors"]] == ["bookmarks", "render"]
    assert done["drop"][0]["outcome"] == "added" and {"lint", "health", "commit"} <= set(done)
    quiet = cli.run("housekeeping", "--quiet")
    assert quiet.stdout == "" and "error: render: " in quiet.stderr


@SQLITE
def test_a_leaked_key_is_the_one_finding_that_fails_the_run(cli, home):
    write(home / "wiki/loose.md", "[[nowhere]]")
    assert "1 broken_wikilink" in cli("housekeeping")
    write(home / "wiki/loose.md", "AKIA" + "Q7RT2MZX4LPB9WNC")
    result = cli.run("housekeeping", "--quiet")
    assert result.returncode == 1 and "lint: wiki/loose.md: An AWS access key" in result.stderr


@SQLITE
def test_a_drifted_skill_is_counted(brain, cli):
    brain.new_skill("timeouts", claims=store(brain, THIRTY))
    brain.archive(1)
    assert "· 1 drifted skill\n" in cli("housekeeping", "--skip", "commit")


@SQLITE
def test_runs_do_not_pile_up(cli, home):
    (home / "run").mkdir()
    with FileLock(home / "run/housekeeping.lock"):
        assert "already at work" in cli.refusal("housekeeping")


@pytest.mark.ledgers("server")
def test_with_a_server_the_wiki_is_left_to_its_host(cli, home):
    write(home / "drop/notes.md", "Lunch is at noon.")
    done = cli.json("housekeeping")
    assert done["ok"] and done["health"]["ledger"]["sources"] == 1
    assert done["skipped"]["render"] == done["skipped"]["commit"]
