"""Real git repositories for tests."""

import os
import subprocess
import uuid
from pathlib import Path

AUTHOR = "Mina Okafor"


def git(folder, *arguments, who=AUTHOR, check=True):
    """Run git in a folder as the person `who`, and return what it printed, stripped."""
    identity = ["-c", f"user.name={who}", "-c", "user.email=someone@example.com"]
    done = subprocess.run(
        ["git", *identity, "-C", os.fspath(folder), *map(os.fspath, arguments)],
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode == 0 or not check, done.stderr
    return done.stdout.strip()


def commit_all(folder="."):
    """Commit every file in the folder."""
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Work")


def commit_empty(folder, *options):
    """Make an empty commit that no other repository has."""
    git(folder, "commit", "--allow-empty", "-m", uuid.uuid4().hex, *options)


def create_repository(folder, origin=None, commits=1):
    """Make a new folder a repository with that many empty commits, and return it."""
    folder.mkdir(parents=True)
    git(folder, "init")
    for _ in range(commits):
        commit_empty(folder)
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder


def create_checkout(folder, name):
    """Make a repository with no commits whose scope is `repo:NAME`, and return its full path."""
    git(".", "init", "-q", folder)
    git(folder, "remote", "add", "origin", f"git@example.com:{name}.git")
    return Path(folder).absolute()
