import pytest
from support.repositories import create_checkout


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The test runs in a repository with no commits, whose scope is `repo:acme/shop`."""
    root = create_checkout(tmp_path / "shop", "acme/shop")
    monkeypatch.chdir(root)
    return root
