"""Real git repositories for tests."""

import subprocess
import uuid


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def commit(folder, *options):
    """Make an empty commit that no other repository has."""
    git(folder, "commit", "--allow-empty", "-m", uuid.uuid4().hex, *options)


def repository(folder, origin=None, commits=1):
    folder.mkdir(parents=True)
    git(folder, "init")
    for _ in range(commits):
        commit(folder)
    if origin:
        git(folder, "remote", "add", "origin", origin)
    return folder
