import pytest
from support import SQLITE, write
from support.terminal import run_in_terminal

from brainconnect.core import config


@SQLITE
@pytest.mark.parametrize(("key", "is_on"), [("y", True), ("\n", False)])
def test_setup_asks_once_with_one_key_whether_to_keep_conversations(
    tmp_path, monkeypatch, key, is_on
):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    path = write(
        config.load(None, None).home / "config.toml", "# Mine.\n[hooks]\nedit_budget = 9\n"
    )
    run_in_terminal(["setup", "codex"], ("Keep conversations? [y/N]", key))
    hooks = config.load(None, None).hooks
    assert (hooks.capture, hooks.edit_budget) == (is_on, 9) and "# Mine." in path.read_text()
    if not is_on:
        assert "Keep conversations" not in run_in_terminal(["setup", "codex"])
