"""config.toml: writing it, mistakes in it, and variables that override it."""

import tomllib

import pytest
from support import SQLITE, THIRTY, write


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[paths\n", "line 1"),
        ("[mcp]\nrecall_k = 'many'", "recall_k must be a whole number"),
        ("[mcp]\nrecall_k = 0", "from 1 to"),
        ("embed = 3", "must be a table"),
        ("[embed]\nbase_url = 'localhost:11434'", "http://"),
        ("# café".encode("cp1252"), "not UTF-8"),
    ],
)
@SQLITE
def test_a_bad_config_is_named(home, cli, content, cause):
    write(home / "config.toml", content)
    refusal = cli.refusal("capture", THIRTY)
    assert cause in refusal
    assert "config.toml" in refusal


@SQLITE
def test_init_writes_a_config_whose_comments_are_the_defaults(tmp_path, cli, downloaded_model):
    config = tmp_path / "fresh" / "config.toml"
    cli("init", "--home", "fresh")
    assert " = " not in "".join(line for line in config.read_text().split("\n") if line[:1] != "#")
    assert sorted(path.name for path in config.parent.iterdir()) == ["config.toml", "ledger.db"]
    lines = [
        line.removeprefix("# ") if " = " in line else line
        for line in config.read_text().split("\n")
    ]
    config.write_text("\n".join(lines))
    cli("init", "--home", "fresh")
    assert tomllib.loads(config.read_text())["mcp"]["recall_k"] == 8
    assert {check["status"] for check in cli.json("doctor", "--home", "fresh")["checks"]} == {"ok"}


@SQLITE
def test_the_environment_beats_the_config_and_unknown_keys_only_warn(home, tmp_path, cli):
    write(home / "config.toml", "[paths]\ndb = 'mine.db'\n[embed]\nenabled = false\n[gate]\nx = 1")
    assert cli.json("init")["database"] == str(home / "mine.db")
    other = {"BRAINCONNECT_DB": "other.db"}
    assert cli.json("init", env=other)["database"] == str(tmp_path / "other.db")
    assert "[gate] x" in cli("doctor")
    server = cli.json("mcp", "info", "--read-only", env=other)["mcpServers"]["brainconnect"]
    assert server["args"][-3:] == ["mcp", "serve", "--read-only"]
    assert server["env"] == {
        "BRAINCONNECT_HOME": str(home),
        "BRAINCONNECT_DB": str(tmp_path / "other.db"),
    }
