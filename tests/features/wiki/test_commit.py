"""`commit`, with real git and no identity configured."""

import pytest
from support import SQLITE, THIRTY, store, write
from support.repositories import git

from brainconnect import BackendError, Brain, InvalidRequest, StateConflict

pytestmark = SQLITE

KEY = "AKIA" + "Q7RT2MZX4LPB9WNC"


def test_only_files_made_from_the_ledger_are_committed(brain, home):
    first = store(brain, THIRTY)
    brain.render()
    for name in (
        *("drop/a.md", "backups/b.db", "mirror/curated/c.md", "ledger.db.schema-1.bak"),
        *("librarian.log", "wiki/config.toml", "wiki/old.db", "wiki/.obsidian/plugins/p/data.json"),
        *("raw/INDEX.md", "wiki/my [note]*.md"),
    ):
        write(home / name, "Text.")
    committed = brain.commit("-First")

    assert git(home, "ls-files").splitlines() == [
        *("raw/INDEX.md", "wiki/index.md", "wiki/ledger.md", "wiki/log.md"),
        *("wiki/my [note]*.md", "wiki/preferences.md", "wiki/scopes/global.md"),
    ]
    assert (committed.files, git(home, "log", "--format=%H %s").splitlines()) == (
        7,
        [f"{committed.commit} -First"],
    )
    assert brain.commit("Again").commit is None

    brain.archive(first)
    brain.render()
    assert (
        brain.commit("Second").commit
        and "wiki/scopes/global.md" not in git(home, "ls-files").splitlines()
    )
    git(home, "add", "--all")
    assert not {"ledger.db", "config.toml", "drop/a.md"} & set(git(home, "ls-files").splitlines())


def test_a_database_inside_the_vault_stays_out(home):
    with Brain(db=home / "wiki/memory") as brain:
        store(brain, THIRTY)
        brain.render()
        brain.commit("First")
    assert [name for name in git(home, "ls-files").splitlines() if not name.endswith(".md")] == []


def test_an_enclosing_repository_is_left_alone(brain, home, tmp_path, monkeypatch):
    git(tmp_path, "init", "--quiet")
    brain.render()
    with monkeypatch.context() as in_a_hook:
        in_a_hook.setenv("GIT_DIR", str(tmp_path / ".git"))
        in_a_hook.setenv("GIT_INDEX_FILE", str(tmp_path / ".git/index"))
        assert brain.commit("First").files == 4
    assert (
        git(tmp_path, "rev-list", "--all").splitlines()
        == git(tmp_path, "ls-files").splitlines()
        == []
    )

    (home / ".git").rename(home / "moved")
    (home / ".git").mkdir()
    with pytest.raises(BackendError, match="not a whole repository"):
        brain.commit("Second")
    assert git(tmp_path, "ls-files").splitlines() == []


def test_a_persons_repository_keeps_its_identity_and_what_they_staged(brain, home):
    git(home, "init", "--quiet")
    git(home, "config", "user.name", "Ann")
    git(home, "config", "user.email", "ann@example.com")
    git(home, "add", "config.toml")
    brain.render()
    with pytest.raises(StateConflict, match=r"config\.toml is staged"):
        brain.commit("First")
    git(home, "reset", "--quiet")
    brain.commit(f"Rotate {KEY}")
    assert git(home, "log", "--format=%an %ae %s").splitlines() == [
        "Ann ann@example.com Rotate " + "█" * 20
    ]


def test_a_note_with_a_secret_is_left_out_and_named(brain, home, cli):
    brain.render()
    write(home / "wiki/keys.md", f"Use {KEY}")
    result = cli.run("commit", "First")
    assert result.returncode == 0 and "Committed 4 files" in result.stdout
    assert "wiki/keys.md" in result.stderr and KEY not in result.stderr
    assert "wiki/keys.md" not in git(home, "ls-files").splitlines()


def test_nothing_to_commit_is_fine_and_no_message_or_no_git_is_not(brain, cli, monkeypatch):
    assert "Nothing to commit" in cli("commit", "First")
    with pytest.raises(InvalidRequest, match="message is empty"):
        brain.commit(" ")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BackendError, match="install it"):
        brain.commit("First")
