import pytest


@pytest.fixture(autouse=True)
def clients(tmp_path, monkeypatch):
    """The clients keep their logs in the test's own folder."""
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    for name in ("COPILOT_HOME", "GEMINI_CLI_HOME", "OPENCODE_DB", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
