"""config.toml: writing it, mistakes in it, and variables that override it."""

import tomllib

import pytest
from support import SQLITE, THIRTY, add_settings, write

from brainconnect import Brain, BrainError, InvalidRequest
from brainconnect.core.config import load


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


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[librarian]\ncommand = 'ask \"unclosed'", "has a quote that is not closed"),
        ("[librarian]\nbase_url = 'localhost:11434'", "must begin with http:// or https://"),
        ("[server]\npublic_url = 'brain.example.com'", "must be like https://brain.example.com"),
        ("[[paths.sources]]\npath = 'notes'\nscope = 'ours'", "must be global or TYPE:ID"),
        ("[[paths.sources]]\nscope = 'repo:a'", "each [[paths.sources]] needs a path"),
        ("[paths]\nsources = ['notes']", "must be a table, written [[paths.sources]]"),
        ("[embed]\nbase_url = 'http://localhost/v1'", "base_url needs a model name beside it"),
    ],
)
def test_a_bad_value_is_explained_when_the_settings_load(home, content, cause):
    write(home / "config.toml", content)
    with pytest.raises(BrainError) as refusal:
        load(home, None)
    assert cause in str(refusal.value)


def test_a_config_that_cannot_be_read_is_not_taken_for_a_missing_one(tmp_path):
    (tmp_path / "other" / "config.toml").mkdir(parents=True)
    with pytest.raises(BrainError, match=r"config\.toml.*it cannot be read"):
        Brain(tmp_path / "other")


def test_a_command_in_one_string_is_split_as_a_shell_would(home):
    add_settings(home, "librarian", command="ask --system 'Be brief.'")
    assert load(home, None).librarian.command == ("ask", "--system", "Be brief.")


def test_longer_sources_get_a_larger_context_by_default(home):
    default = load(home, None).librarian
    add_settings(home, "librarian", max_source_chars=2 * default.max_source_chars)
    assert load(home, None).librarian.context_tokens == 2 * default.context_tokens


def test_a_blank_database_path_means_the_default(home):
    add_settings(home, "paths", db="")
    assert load(home, None).database == home / "ledger.db"


def test_a_model_that_is_written_as_a_path_is_a_folder_in_the_home(home):
    write(home / "config.toml", "[embed]\nmodel = './models/mine'")
    assert load(home, None).embed.folder == home / "models" / "mine"


@SQLITE
def test_a_database_and_a_server_cannot_both_be_given(server):
    with pytest.raises(InvalidRequest, match="a database or a server's URL, but not both"):
        Brain(db="ledger.db", url=server.url)
