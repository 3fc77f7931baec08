"""What differs between clients: their replies, their shells, finding them, and `doctor`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import SQLITE, THIRTY, store, write
from support.hooks import run_hook

from brainconnect import InvalidRequest
from brainconnect.cli.main import brainconnect
from brainconnect.features.hooks.clients import identify_caller, load_client
from brainconnect.features.setup import commands
from brainconnect.features.setup.checks import check_clients
from brainconnect.features.setup.client_setup import ClientSetup
from brainconnect.features.setup.command_line import join_command
from brainconnect.features.setup.entries import is_our_command

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")

PROMOTE = {"command": "brainconnect promote 3"}
NODE, PWSH = shutil.which("node"), shutil.which("pwsh")


@pytest.fixture(autouse=True)
def machine(home, tmp_path, monkeypatch):
    """A project, on a machine where no client is installed."""
    for name in ("COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME", "VSCODE_PID"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def add(client, scope="user"):
    return [Path(file.path) for file in ClientSetup(client, scope).add(None).files]


def install(*programs):
    for program in programs:
        write(Path(os.environ["PATH"]) / program, "#!/bin/sh\n").chmod(0o755)


def run(*arguments):
    return CliRunner().invoke(brainconnect, arguments)


def diagnose():
    return [(check.status, check.message) for check in check_clients()]


@pytest.mark.parametrize(
    ("client", "payload", "expected"),
    [
        ("claude-code", {"tool_input": PROMOTE}, '"permissionDecision": "ask"'),
        ("claude-code", {"tool_input": PROMOTE, "turn_id": "t"}, '"permissionDecision": "deny"'),
        ("cursor", PROMOTE, '{"permission": "ask"'),
        ("gemini-cli", {"tool_input": PROMOTE}, '{"decision": "deny"'),
        ("gemini-cli", {"tool_name": "mcp_brainconnect_brain_promote"}, '{"decision": "deny"'),
        ("copilot-cli", {"tool_name": "brainconnect-brain_reject"}, '"permissionDecision": "ask"'),
        ("copilot-cli", {"tool_name": "brainconnect-brain_capture"}, "null"),
    ],
)
def test_the_guard_answers_as_each_client_obeys_even_with_no_ledger(client, payload, expected):
    reply = run_hook("pre-tool-use", "--client", client, "--token-file", "gone", **payload)
    assert expected in json.dumps(reply)


@SQLITE
def test_copilot_gets_the_brief_once_from_whichever_hook_it_runs_first(brain):
    store(brain, THIRTY)
    as_copilot = {"env": {"COPILOT_PROJECT_DIR": "."}, "session_id": "one"}
    first = run_hook("session-start", "--client", "claude-code", **as_copilot)
    assert THIRTY in first["additionalContext"]
    assert run_hook("session-start", "--client", "copilot-cli", **as_copilot) is None


@SQLITE
@pytest.mark.parametrize("client", ["copilot-cli", "gemini-cli"])
def test_a_client_that_resumes_without_the_brief_gets_it_again(brain, client):
    store(brain, THIRTY)
    for source in ("startup", "resume"):
        event = {"session_id": "one", "source": source, "timestamp": source}
        assert THIRTY in str(run_hook("session-start", "--client", client, **event))


def test_vs_code_is_told_from_the_clients_that_run_inside_it(monkeypatch):
    monkeypatch.setenv("VSCODE_PID", "7")
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    assert identify_caller("copilot-cli", {}).name == "vscode"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", ".")
    assert identify_caller("claude-code", {}).name == "claude-code"


def test_payloads_are_read_as_the_clients_send_them():
    typed = load_client("gemini-cli").hooks.read_payload
    assert typed({"prompt": "<hook_context>Never push.</hook_context>\n\nHi"}) == {"prompt": "Hi"}
    log = load_client("opencode").hooks.read_payload({"session_id": "ses_1"})["transcript_path"]
    assert Path(log) == Path.home() / ".local/share/opencode/opencode.db/ses_1"
    for root, folder in (("/c:/my code", "c:/my code"), ("/code", "/code")):
        assert (
            load_client("cursor").hooks.read_payload({"workspace_roots": [root]})["cwd"] == folder
        )


def test_a_hook_whose_secret_is_gone_says_so_and_uses_no_other_ledger():
    assert "setup` again" in run_hook("session-start", "--db-file", "gone")["systemMessage"]


@pytest.mark.parametrize("shell", [["/bin/sh", "-c"], [PWSH, "-NoProfile", "-Command"]])
@pytest.mark.parametrize("folder", ["Program Files (x86)", "O'Neil & Söhne, $5; `a` 100%!"])
def test_a_command_runs_from_any_folder_in_any_shell(shell, folder, tmp_path, monkeypatch):
    if not shell[0]:
        pytest.skip("needs PowerShell")
    monkeypatch.setenv("PATH", os.defpath)
    program = write(tmp_path / folder / "brainconnect", "#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    program.chmod(0o755)
    arguments = ["hook", "--home", str(program.parent), "--env", f"HF_HOME={program.parent}"]
    line = join_command([str(program), *arguments])
    assert subprocess.check_output([*shell, line], text=True).splitlines() == arguments
    assert is_our_command({"command": line})


def test_hooks_in_the_old_form_are_reported_and_rewritten():
    _, path = add("cursor")
    written = path.read_text()
    old = json.loads(written)
    [handler] = old["hooks"]["sessionStart"]
    handler["command"] = (
        "BRAINCONNECT_TOKEN=\"$(cat '/a b/c')\" '/a b/brainconnect' hook session-start; exit 0"
    )
    path.write_text(json.dumps(old, indent=2) + "\n")
    advice = "Cursor has old or missing hooks; run `brainconnect setup cursor`."
    assert diagnose() == [("warning", advice)]
    add("cursor")
    assert path.read_text() == written and "exit" not in written
    assert [status for status, _ in diagnose()] == ["ok"]


@pytest.mark.parametrize(
    ("client", "scope", "field"),
    [
        ("copilot-cli", "user", "bash"),
        ("vscode", "user", "bash"),
        ("claude-code", "local", "bash"),
        ("gemini-cli", "user", "command"),
    ],
)
def test_a_client_that_fails_closed_goes_on_once_the_program_is_gone(client, scope, field):
    hooks = json.loads(add(client, scope)[-1].read_text())["hooks"]
    [item] = hooks.get("PreToolUse") or hooks["BeforeTool"]
    [handler] = item.get("hooks", [item])
    assert subprocess.call(f"/no/such{handler[field]}", shell=True) == 0


def test_variables_move_the_folders_and_geminis_timeouts_are_milliseconds(monkeypatch, tmp_path):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "c"))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "g"))
    assert add("copilot-cli")[0] == tmp_path / "c" / "mcp-config.json"
    [settings] = add("gemini-cli")
    assert settings == tmp_path / "g" / ".gemini" / "settings.json"
    assert (
        json.loads(settings.read_text())["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"] == 10_000
    )


def test_opencodes_commented_file_is_used_and_anothers_plugin_is_left_alone():
    commented = write("opencode.jsonc", "// Mine.\n{}\n")
    theirs = write(".opencode/plugins/brainconnect.js", "export const Mine = () => ({});")
    with pytest.raises(InvalidRequest, match="another plugin"):
        add("opencode", "project")
    ClientSetup("opencode", "project").remove()
    theirs.unlink()
    assert add("opencode", "project") == [commented.resolve(), theirs.resolve()]


DRIVER = """
const { BrainConnect } = await import(process.argv[1]);
const get = async ({ path }) => ({ data: path.id === "child" ? { parentID: "s" } : {} });
const hooks = await BrainConnect({ client: { session: { get } }, directory: process.cwd() });
const seen = { system: [], parts: [{ id: "prt_1", type: "text", text: "Never use tabs." }] };
await hooks["chat.message"]({ sessionID: "child" }, { message: {}, parts: seen.parts });
await hooks["experimental.chat.system.transform"]({ sessionID: "child" }, seen);
const args = { command: "brainconnect promote 3" };
await hooks["tool.execute.before"]({ tool: "bash" }, { args }).catch((e) => (seen.no = e.message));
console.log(JSON.stringify(seen));
"""


@SQLITE
@pytest.mark.skipif(not NODE, reason="needs Node.js")
def test_opencodes_plugin_briefs_and_guards_and_blocks_nothing_without_the_program(brain):
    def drive(code):
        plugin = write("plugin.mjs", code).resolve()
        command = [NODE, "--input-type=module", "-e", DRIVER, plugin]
        return json.loads(subprocess.check_output(command))

    store(brain, THIRTY)
    code = add("opencode")[1].read_text()
    seen = drive(code)
    assert THIRTY in seen["system"][0] and "brainconnect promote" in seen["no"]
    assert brain.pending() == [], "a subagent's prompt is no wish of the person's"
    assert drive(code.replace('HOOK = ["', 'HOOK = ["/no/such')) == {
        "system": [],
        "parts": seen["parts"],
    }


def test_with_no_client_and_no_terminal_it_names_those_found_and_changes_nothing():
    assert "No client was found" in str(run("setup").exception)
    install("gemini", "opencode")
    assert "want: gemini-cli opencode" in str(run("setup").exception)
    assert run("setup", "--dry-run").output.count("mcp serve") == 2
    assert "`brainconnect setup gemini-cli opencode`" in diagnose()[0][1]


@pytest.mark.parametrize(("keys", "left"), [("\n", 0), ("n", 2), ("cny", 1)])
def test_at_a_terminal_one_key_takes_all_the_clients_found(keys, left, monkeypatch):
    install("gemini", "opencode")
    add("gemini-cli"), add("opencode")
    pressed = iter(keys)
    monkeypatch.setattr(commands, "is_interactive", lambda: True)
    monkeypatch.setattr(commands, "read_key", lambda _: next(pressed))
    assert run("setup", "--remove").exit_code == 0
    assert sum("is connected" in message for _, message in diagnose()) == left


def test_one_clients_broken_file_does_not_stop_the_next():
    write(Path.home() / ".gemini/settings.json", "{,")
    result = run("setup", "gemini-cli", "opencode", "--dry-run")
    assert result.exit_code == 1 and "line 1" in result.output and "Would create" in result.output


@SQLITE
def test_doctor_names_the_next_step_for_each_connected_client():
    [settings], [_, plugin], [servers, _] = add("gemini-cli"), add("opencode"), add("copilot-cli")
    assert [status for status, _ in diagnose()] == ["ok"] * 3
    servers.write_text(servers.read_text().replace('"command": "', '"command": "/moved'))
    settings.write_text(settings.read_text() + "}")
    plugin.write_text(plugin.read_text() + "// From an earlier version.")
    moved, broken, old = diagnose()
    assert moved[0] == "failed" and "`brainconnect setup copilot-cli`" in moved[1]
    assert f"{settings}, line" in broken[1] and "`brainconnect setup opencode`" in old[1]
    result = run("doctor")
    assert result.exit_code == 1 and "cannot find /moved" in result.output
