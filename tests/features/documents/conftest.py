from pathlib import Path

import pytest
from support import write
from support.documents import PNPM, TESTS, make_rules
from support.repositories import commit_all, create_checkout, git


@pytest.fixture
def checkout(home, monkeypatch):
    """The working folder is a repository on `main`, whose AGENTS.md has two rules."""
    monkeypatch.chdir(create_checkout("api", "acme/api"))
    git(".", "checkout", "-qb", "main")
    write("AGENTS.md", make_rules(PNPM, TESTS))
    commit_all()
    return Path.cwd()


@pytest.fixture
def trusted(checkout, brain):
    """The same, once a person has trusted that file."""
    brain.import_path("AGENTS.md", promote=True)
    return checkout
