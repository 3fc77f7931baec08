"""Running git."""

import os
import sys

import pytest
from support.repositories import create_repository

from brainconnect.core.system.git import (
    GitMissing,
    GitTimeout,
    isolated_environment,
    offline_environment,
    run_git,
)


def test_a_failure_is_returned_with_its_status_and_message(tmp_path):
    result = run_git(tmp_path, "rev-parse", "HEAD", environment=offline_environment())
    assert result.returncode == 128
    assert result.stderr.startswith(b"fatal")


def test_git_is_given_the_settings_and_the_input(tmp_path):
    result = run_git(
        tmp_path,
        "stripspace",
        "--comment-lines",
        environment=offline_environment(),
        settings=["core.commentChar=;"],
        stdin=b"hello\n",
    )
    assert result.stdout == b"; hello\n"


def test_an_isolated_git_ignores_the_repository_of_a_hook_that_runs_us(tmp_path, monkeypatch):
    ours, theirs = create_repository(tmp_path / "ours"), create_repository(tmp_path / "theirs")
    monkeypatch.setenv("GIT_DIR", str(theirs / ".git"))

    def git_folder(environment):
        result = run_git(ours, "rev-parse", "--absolute-git-dir", environment=environment)
        return os.fsdecode(result.stdout).strip()

    assert (theirs / ".git").samefile(git_folder(os.environ))
    assert (ours / ".git").samefile(git_folder(isolated_environment()))


def test_an_offline_git_cannot_fetch(tmp_path):
    ours, theirs = create_repository(tmp_path / "ours"), create_repository(tmp_path / "theirs")
    assert run_git(ours, "fetch", str(theirs), environment=offline_environment()).returncode != 0
    assert run_git(ours, "fetch", str(theirs), environment=isolated_environment()).returncode == 0


def test_a_missing_git_has_its_own_error(tmp_path):
    with pytest.raises(GitMissing):
        run_git(tmp_path, "status", environment={"PATH": str(tmp_path)})


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
@pytest.mark.parametrize("without_terminal", [False, True])
def test_a_git_that_never_answers_is_stopped(tmp_path, without_terminal):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(GitTimeout, match=r"no answer within 0\.1 seconds"):
        run_git(
            tmp_path,
            "hash-object",
            "pipe",
            environment=offline_environment(),
            timeout=0.1,
            without_terminal=without_terminal,
        )
