import pytest


@pytest.fixture(autouse=True)
def clients(tmp_path, monkeypatch):
    """Claude Code and Codex keep their logs in the test's own folder."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
