"""`setup`: merging into each client's files, taking it out again, and the round trip."""

import json
import os
import re
import stat
import subprocess
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support import EVERYWHERE, ROOT, SQLITE, THIRTY, sql, store, write
from support.repositories import git
from support.servers import ServerThread

from brainconnect import BackendError, BrainError, InvalidRequest, StateConflict
from brainconnect.cli.main import brainconnect
from brainconnect.features.hooks.clients import load_clients
from brainconnect.features.setup import jsonc, toml
from brainconnect.features.setup.client_setup import ClientSetup
from brainconnect.features.setup.clients import find_layout

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and a shell")

EACH = [(client.name, reach) for client in load_clients() for reach in client.scopes]
THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit.sh"}]}
COMMENTED = """\
// Mine.
{
\t"servers": {
\t\t/* Docs. */ "docs": {"url": "https://example.invalid/a//b",}, // Keep.
\t},
\t"inputs": [] // None yet.
}
"""
CODEX = """\
# Mine.
model = "o5"  # The big one.

[mcp_servers.docs]
command = 'docs'

# Looks.
[tui]
theme = "dark"
"""


@pytest.fixture(autouse=True)
def project(home, tmp_path, monkeypatch):
    for name in ("COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


def add(client, reach="user", url=None):
    """Without the round trip, which takes a process."""
    connection = ClientSetup(client, reach)
    return connection.add(connection.choose_server(url))


def remove(client, reach="user"):
    return ClientSetup(client, reach).remove()


def files(client, reach="user"):
    return find_layout(client, reach, Path.cwd())


def read(path):
    return jsonc.loads(path.read_text("utf-8-sig"))


def snapshot(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".bak")
    return {path: path.read_bytes() for path in found}


def run(*arguments):
    result = CliRunner().invoke(brainconnect, ["setup", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize(("client", "reach"), EACH)
def test_it_is_safe_to_repeat_and_removal_leaves_nothing(client, reach, tmp_path):
    before = snapshot(tmp_path)
    assert "mcp serve" in run(client, "--scope", reach, "--dry-run")
    assert snapshot(tmp_path) == before
    assert {file.action for file in add(client, reach).files} == {"created"}
    assert {(file.action, file.backup) for file in add(client, reach).files} == {
        ("unchanged", None)
    }
    assert "Would delete" in run(client, "--scope", reach, "--remove", "--dry-run")
    assert {file.action for file in remove(client, reach).files} == {"deleted"}
    assert snapshot(tmp_path) == before
    assert list(Path.cwd().rglob("*.bak")) == []
    assert "nothing of ours" in run(client, "--scope", reach, "--remove")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("client", "text"),
    [
        ("vscode", COMMENTED),
        ("codex", CODEX),
        ("copilot-cli", COMMENTED.replace("servers", "mcpServers")),
        ("gemini-cli", '// Mine.\n{\n  /* Dark. */\n  "ui": {"theme": "Dracula"}\n}\n'),
        ("opencode", COMMENTED.replace("servers", "mcp")),
        ("claude-code", json.dumps({"mcpServers": {"é": {"n": 1.50}}, "x": []}, indent=4)),
    ],
)
def test_the_rest_of_a_file_stays_byte_for_byte(client, text, saved):
    path = write(files(client).servers, saved(text))
    changed = add(client).files[0]
    assert Path(changed.backup).read_bytes() == saved(text).encode()
    merged = path.read_bytes().decode()
    assert "brainconnect" in merged
    assert merged.count("\r\n") in (0, merged.count("\n"))
    assert all(line.strip() in merged for line in text.splitlines())
    remove(client)
    assert path.read_bytes() == saved(text).encode()


@pytest.mark.parametrize(
    "text",
    [
        "mcp_servers = { docs = { command = 'docs' } } # Mine.\n",
        "mcp_servers.docs.command = 'docs' # Mine.",
        "[mcp_servers]\ndocs = { command = 'docs' } # Mine.\n",
        "[mcp_servers.docs]\ncommand = 'docs'\n[mcp_servers.'brainconnect']\n"
        "command = 'brainconnect'\nargs = [\n  'mcp',\n  'serve',\n]\n\n# Mine.\n[tui]\n",
    ],
)
def test_other_layouts_of_toml_keep_their_servers_and_comments(text):
    path = write(files("codex").servers, text)
    for step, names in ((add, {"docs", "brainconnect"}), (remove, {"docs"})):
        step("codex")
        assert set(tomllib.loads(path.read_text())["mcp_servers"]) == names
        assert "# Mine." in path.read_text()


KEYS = st.sampled_from(["a", "b", "//", '",}'])
VALUES = st.recursive(
    KEYS, lambda v: st.lists(v, max_size=3) | st.dictionaries(KEYS, v), max_leaves=6
)


@settings(max_examples=60, deadline=None, database=None)
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES))
def test_any_change_to_commented_json_or_toml_gives_the_wanted_values(before, wanted):
    text = json.dumps(before, indent=1).replace("\n", " // a, b]\n")
    assert jsonc.loads(jsonc.rewrite(text, wanted)) == wanted
    tables = {key: value for key, value in wanted.items() if isinstance(value, str | dict)}
    assert tomllib.loads(toml.rewrite(CODEX, tables)) == tables


def test_their_hooks_and_statusline_stay():
    combined = {"type": "command", "command": "brainconnect hook stop && notify-send done"}
    theirs = {
        "hooks": {"PreToolUse": [THEIR_HOOK], "Stop": [{"hooks": [combined]}]},
        "statusLine": {"type": "command", "command": "prompt.sh; brainconnect statusline"},
    }
    path = write(files("claude-code").hooks, json.dumps(theirs))
    assert "Your statusline stays" in add("claude-code").notes[0]
    assert (read(path)["statusLine"], len(read(path)["hooks"])) == (theirs["statusLine"], 6)
    assert "wider scope" in " ".join(add("claude-code", "local").notes)
    assert "statusLine" not in read(files("claude-code", "local").hooks)

    shared = read(path)
    shared["hooks"]["PreToolUse"][1]["hooks"] += THEIR_HOOK["hooks"]
    write(path, json.dumps(shared))
    remove("claude-code")
    matcher = shared["hooks"]["PreToolUse"][1]["matcher"]
    theirs["hooks"]["PreToolUse"].append(THEIR_HOOK | {"matcher": matcher})
    assert read(path) == theirs


def test_setup_again_has_an_earlier_versions_hook_watch_edits_too():
    add("codex")
    path = files("codex").hooks
    earlier = read(path)
    [ours] = earlier["hooks"]["PreToolUse"]
    ours["matcher"] = "Bash"
    earlier["hooks"]["PreToolUse"].append(THEIR_HOOK)
    write(path, json.dumps(earlier))
    add("codex")
    matchers = [group["matcher"] for group in read(path)["hooks"]["PreToolUse"]]
    assert matchers == ["Bash|apply_patch", "Bash"]


def test_a_new_ledger_replaces_the_old_and_their_own_additions_stay(monkeypatch, tmp_path):
    mine = {"command": "brainconnect", "args": ["mcp", "serve", "--read-only"], "timeout": 5}
    mine["env"] = {"BRAINCONNECT_DB": "/old/ledger.db", "TZ": "UTC"}
    path = write(files("cursor").servers, json.dumps({"mcpServers": {"brainconnect": mine}}))
    with pytest.raises(InvalidRequest, match="BRAINCONNECT_DB, which is not set now"):
        add("cursor")
    monkeypatch.setenv("BRAINCONNECT_DB", database := str(tmp_path / "new.db"))
    monkeypatch.setenv("BRAINCONNECT_HOME", moved := str(tmp_path / "it's $mine; (new)"))
    add("cursor")
    entry = read(path)["mcpServers"]["brainconnect"]
    assert (entry["args"][-1], entry["timeout"], entry["env"]["TZ"]) == ("--read-only", 5, "UTC")
    assert (entry["env"]["BRAINCONNECT_HOME"], entry["env"]["BRAINCONNECT_DB"]) == (moved, database)
    [hook] = read(files("cursor").hooks)["hooks"]["sessionStart"]
    printing = hook["command"].replace(entry["command"], "printf '%s\\n'")
    words = subprocess.check_output(printing, shell=True, text=True).splitlines()
    assert words[words.index("--home") + 1] == moved and f"BRAINCONNECT_DB={database}" in words


def test_a_server_of_our_name_that_is_not_ours_is_left_alone():
    text = '{"mcpServers": {"brainconnect": {"url": "https://example.invalid/mcp"}}}'
    path = write(files("claude-desktop").servers, text)
    with pytest.raises(InvalidRequest, match="another server is named"):
        add("claude-desktop")
    assert "it stays" in remove("claude-desktop").notes[0]
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("client", "which", "text", "cause"),
    [
        ("claude-code", "hooks", '{\n  "a": 1\n  "b": 2}', "line 3"),
        ("claude-code", "hooks", "{\n  // It cannot read these.\n}", "line 2"),
        ("claude-code", "hooks", '{"hooks": {"Stop": 1}}', "`Stop` must be a list"),
        ("claude-code", "servers", '{"mcpServers": [1]}', "`mcpServers` must hold"),
        ("vscode", "servers", "/* one\ntwo */ {\n,}", "line 3"),
        ("vscode", "servers", '{"servers": {}, "servers": {}}', "`servers` is there twice"),
        ("cursor", "hooks", "[]", "must open an object"),
        ("cursor", "servers", "{}".encode("utf-16"), "not UTF-8"),
        ("codex", "servers", "a = 1\nb = \n", "line 2"),
    ],
)
def test_a_file_that_cannot_be_merged_is_named_and_none_is_touched(
    client, which, text, cause, tmp_path
):
    path = write(getattr(files(client), which), text)
    before = snapshot(tmp_path)
    with pytest.raises(InvalidRequest, match=f"{path}.*{cause}"):
        add(client)
    assert snapshot(tmp_path) == before


def test_links_and_modes_are_kept(tmp_path):
    real = write(tmp_path / "dotfiles" / "mcp.json", "{}")
    real.chmod(0o640)
    (link := files("cursor").servers).parent.mkdir(parents=True)
    link.symlink_to(real)
    backup = Path(add("cursor").files[0].backup)
    assert (link.is_symlink(), "brainconnect" in read(real)["mcpServers"]) == (True, True)
    assert [stat.S_IMODE(one.stat().st_mode) for one in (real, backup)] == [0o640, 0o600]
    remove("cursor")
    assert (link.is_symlink(), read(real), list(real.parent.iterdir())) == (True, {}, [real])


def test_a_change_that_the_client_made_meanwhile_is_not_lost():
    path = write(files("claude-code").servers, "{}")
    connection = ClientSetup("claude-code", "user")
    write(path, '{"numStartups": 2}')
    with pytest.raises(StateConflict, match="changed just now"):
        connection.add(None)
    assert read(path) == {"numStartups": 2}


def test_with_the_plugin_only_the_statusline_is_ours(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    add("claude-code")
    path = tmp_path / "claude" / "settings.json"
    write(path, json.dumps(read(path) | {"enabledPlugins": {"brainconnect@team": True}}))
    add("claude-code")
    assert set(read(path)) == {"enabledPlugins", "statusLine"}
    assert not (tmp_path / "claude" / ".claude.json").exists()
    write(".claude/settings.local.json", '{"enabledPlugins": {"brainconnect@team": false}}')
    assert "hooks" in add("claude-code", "local").files[1].entries


def test_a_worktrees_local_server_is_filed_under_its_main_checkout(project, monkeypatch):
    for step in ("init", "commit --allow-empty -m Start", "worktree add ../linked"):
        git(".", *step.split())
    monkeypatch.chdir(project.parent / "linked")
    add("claude-code", "local")
    assert list(read(Path.home() / ".claude.json")["projects"]) == [str(project.resolve())]


@SQLITE
def test_no_clients_file_holds_a_token_and_a_wrong_one_changes_nothing(brain, home, monkeypatch):
    def holding(secret):
        found = [*Path.home().rglob("*"), *Path.cwd().rglob("*"), *home.glob("clients/*")]
        return [one for one in found if one.is_file() and secret in one.read_text()]

    with ServerThread() as server:
        for wrong in ("bct_wrong", brain.create_token("writer", "contributor").token):
            monkeypatch.setenv("BRAINCONNECT_TOKEN", wrong)
            with pytest.raises(BrainError, match="token"):
                add("codex", url=server.url)
        assert holding("") == []
        monkeypatch.setenv("BRAINCONNECT_TOKEN", token := brain.create_token("bot", "agent").token)
        for client in ("claude-code", "codex", "vscode", "opencode", "gemini-cli"):
            add(client, "project", server.url)
        assert holding(token) == []
        assert '"${BRAINCONNECT_TOKEN}"' in Path(".mcp.json").read_text()
        assert '"${env:BRAINCONNECT_TOKEN}"' in Path(".vscode/mcp.json").read_text()
        assert '"{env:BRAINCONNECT_TOKEN}"' in Path("opencode.json").read_text()
        assert 'env_vars = ["BRAINCONNECT_TOKEN"]' in Path(".codex/config.toml").read_text()

        done = add("codex", url=f"{server.url}/mcp/")
        [kept] = holding(token)
        assert (kept.parent, stat.S_IMODE(kept.stat().st_mode)) == (home / "clients", 0o600)
        hook = done.files[1].entries["hooks"]["Stop"]
        assert hook.endswith(f" --token-file {kept}")
        store(brain, THIRTY)
        start = done.files[1].entries["hooks"]["SessionStart"]
        assert THIRTY in subprocess.check_output(start, shell=True, text=True, env={}, input="{}")
        monkeypatch.delenv("BRAINCONNECT_TOKEN")
        assert {file.action for file in add("codex", url=server.url).files} == {"unchanged"}
        assert {file.action for file in add("codex").files} == {"unchanged"}
        assert ClientSetup("codex", "user").choose_server("https://other.example").token == ""
    remove("codex")
    assert holding(token) == []


def test_what_cannot_work_is_refused():
    with pytest.raises(InvalidRequest, match="--scope user or project"):
        add("cursor", "local")
    for url in ("brain.example.com", "https://example.invalid/mcp/bct_x", "https://a:b@c.invalid"):
        with pytest.raises(InvalidRequest, match="just the server's address"):
            add("cursor", url=url)


@EVERYWHERE
def test_the_round_trip_reaches_the_same_ledger_and_leaves_nothing_in_it(brain):
    store(brain, THIRTY)
    done = json.loads(run("cursor", "--json"))
    assert done["round_trip"]["tools"] == 6
    assert "postgresql://" not in files("cursor").servers.read_text()
    assert sql("SELECT count(*) FROM entries") == [(1,)]
    assert brain.claim(1).recalled == ()
    assert len(brain.audit(operation="recall")) == 1


def test_a_server_that_cannot_start_says_why(monkeypatch):
    monkeypatch.setenv("BRAINCONNECT_DB", str(write("notes.db", "Not a database. " * 99)))
    with pytest.raises(BackendError, match=r"does not work yet.*notes\.db"):
        run("claude-desktop")


@pytest.mark.parametrize("client", ["claude-code", "codex", "copilot-cli", "cursor", "vscode"])
def test_a_shared_hook_is_plain_and_blocks_nobody_who_has_another_program_of_our_name(
    client, monkeypatch
):
    write("bin/brainconnect", "#!/bin/sh\nexit 2\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}")
    file = add(client, "project").files[1]
    path, written = Path(file.path), Path(file.path).read_text()
    plugin = json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]
    commands = [group["hooks"][0]["command"] for [group] in plugin.values()]
    for command in [*commands, *file.entries["hooks"].values()]:
        assert not re.search(r"[;|&$]", command)
        # Only 2 blocks. This is the shell's status for a missing program.
        assert subprocess.call(command, shell=True, env={"PATH": "bin"}) == 127

    older = re.sub(r'("command": "brainconnect)-ledger( hook [^"]*)', r"\1\2; exit 0", written)
    path.write_text(older)
    assert add(client, "project").files[1].action == "updated"
    assert path.read_text() == written
