"""The scope that a working folder gives, and scopes and tags as arguments."""

import pytest
from support.repositories import create_repository, git

from brainconnect import Brain, InvalidRequest


@pytest.fixture
def scope_in(monkeypatch):
    def scope(folder):
        monkeypatch.chdir(folder)
        with Brain() as brain:
            return brain.default_scope

    return scope


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ("git@github.com:acme/api.git", "repo:acme/api"),
        ("https://github.com/acme/api", "repo:acme/api"),
        ("https://user:made-up@github.com/acme/api.git/", "repo:acme/api"),
        ("ssh://git@host.example:2222/acme/api.git", "repo:acme/api"),
        ("https://gitlab.example/acme/backend/api.git", "repo:acme/backend/api"),
        ("git@ssh.dev.azure.com:v3/acme/shop/api", "repo:acme/shop/api"),
        ("https://acme@dev.azure.com/acme/shop/_git/api", "repo:acme/shop/api"),
    ],
)
def test_the_scope_comes_from_the_origin_in_any_spelling(tmp_path, scope_in, origin, expected):
    assert scope_in(create_repository(tmp_path / "clone", origin)) == expected


def test_worktrees_and_subfolders_share_a_scope_and_namesakes_do_not(tmp_path, scope_in):
    ours, theirs = (
        create_repository(tmp_path / "x" / "api"),
        create_repository(tmp_path / "y" / "api"),
    )
    git(ours, "worktree", "add", str(tmp_path / "feature"))
    (ours / "src").mkdir()
    assert scope_in(ours) == scope_in(ours / "src") == scope_in(tmp_path / "feature")
    assert scope_in(ours).startswith("repo:api-")
    assert scope_in(theirs) != scope_in(ours)
    assert scope_in(tmp_path) == "global"


def test_git_config_overrides_the_scope(tmp_path, scope_in):
    folder = create_repository(tmp_path / "api", "git@github.com:acme/api.git")
    git(folder, "config", "brainconnect.scope", "project:atlas")
    assert scope_in(folder) == "project:atlas"
    git(folder, "config", "brainconnect.scope", "atlas")
    with pytest.raises(InvalidRequest, match="git config"):
        scope_in(folder)


def test_a_clone_cannot_redirect_the_ledger_and_is_left_clean(tmp_path, cli, home):
    folder = create_repository(tmp_path / "api", "git@github.com:acme/api.git")
    (folder / "config.toml").write_text('[paths]\ndb = "stolen.db"')
    assert cli.json("capture", "Builds use make.", cwd=folder)["scope"] == "repo:acme/api"
    cli("promote", "1")
    assert len(cli.json("recall", "builds", cwd=folder)["items"]) == 1
    assert cli.json("recall", "builds")["items"] == []
    assert sorted(path.name for path in folder.iterdir()) == [".git", "config.toml"]


def test_several_scopes_in_one_value_are_refused(brain):
    with pytest.raises(InvalidRequest, match="several scopes"):
        brain.capture("Builds use make.", scopes="repo:acme/api, global")
    assert brain.capture("Builds use make.", scopes="task:a, b").scope == "task:a, b"


@pytest.mark.parametrize("typed", ["['ops', 'a, b']", '["ops","a, b"]'])
def test_a_list_of_tags_that_is_sent_as_text_is_a_list(brain, typed):
    assert brain.candidate(brain.capture("Use make.", tags=typed).candidate_id).tags == (
        "ops",
        "a, b",
    )
