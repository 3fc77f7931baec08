from pathlib import Path

import pytest


@pytest.fixture
def own(home):
    """The file of the skill `releasing` in the ledger's home."""
    return home / ".claude" / "skills" / "releasing" / "SKILL.md"


@pytest.fixture
def installed(home):
    """Where `skill install` puts that skill for the user."""
    return Path.home() / ".claude" / "skills" / "releasing" / "SKILL.md"
