from pathlib import Path

import pytest
from support import write
from support.anchors import CLIENT
from support.repositories import commit_all, git


@pytest.fixture
def checkout(home, monkeypatch):
    """The working folder is a repository with one commit, which holds `src/client.py`."""
    git(".", "init", "-q", "api")
    monkeypatch.chdir("api")
    git(".", "remote", "add", "origin", "https://example.com/acme/api")
    write("src/client.py", CLIENT)
    write(".gitignore", ".env\n")
    commit_all()
    return Path.cwd()
