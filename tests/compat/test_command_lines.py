"""The command lines that brainconnect-ai's and brane's manuals show."""

import os
import re
import shlex
from pathlib import Path

import click
import pytest
from mcp import Client, StdioServerParameters
from support import COMMAND, SQLITE, add_settings, recalled, store, write
from support.mcp_clients import call_tool, connect_over_stdio

from brainconnect.cli.main import brainconnect
from brainconnect.compat.brainconnect_ai import command_lines as brainconnect_ai
from brainconnect.compat.brane import command_lines as brane
from brainconnect.compat.command_lines import Refused
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.hooks.guard import check_tool_call

REWRITTEN = {
    "pending sources --json": "pending --json",
    "triage summary": "triage",
    "ledger-health": "health",
    "embed --all": "reindex",
    "migrate --no-backup": "init",
    "graph Redis --hops 2": "graph neighbors Redis --include-pending --depth 2",
    "graph --promoted-only --json --hops=2 'My App'": "graph neighbors 'My App' --json --depth 2",
    "backup --out=a.db --json": "backup a.db --json",
    "backup --out -a.db --home h": "backup --home h -- -a.db",
    "restore --no-pre-restore --from a.db": "restore a.db --yes",
    "export okf --output k --trusted-only": "export k --format okf",
    "export okf --scope global --output k": "export k --format okf --scope global",
    "serve --auto-migrate --port 9000": "serve --port 9000",
    "mcp serve --contribute-only --auto-migrate": "mcp serve --write-only",
    "mcp info --contribute-only": "mcp info --write-only",
    "skill new s --description --claims --claims 1,2": "skill new s --description --claims "
    "--claim 1,2",
    "skill set s": "skill edit s --body -",
    "skill set s NAME": "skill edit s --body NAME",
    "skill describe s 'For releases'": "skill edit s --description 'For releases'",
    "skill versions s": "skill show s",
    "mcp": "mcp serve --toolset brane",
    "verify --exit-code -r cycles -j": "verify --rule cycles --json",
    "pr-verify -p src --dry-run -r cycles": "pr-verify --path src --dry-run --rule cycles",
    "c create -n -t -t Service": "concept create --name -t --type Service",
    "e create -f A -t 404 -r CALLS -w 0.5": "edge create --from A --to 404 --rel CALLS "
    "--weight 0.5",
    "r create -n a -d b -b c": "rule create --name a --description b --body c",
    "g viz -f mermaid -c A -l 5": "graph viz --format mermaid --center A --limit 5",
    "lens import -r team.yml": "lens import team.yml --replace",
    "lens bless -s -r HATES -d Strong": "lens bless --symmetric --rel HATES --description Strong",
    "context query 'login flow' -m exact": "context query 'login flow' --mode exact",
    "decay --dry-run": "decay",
    "m list -l 3 -j": """api /mind/episodes/list '{"limit": 3}'""",
}
REFUSED = {
    "import okf k --scope repo:a --by ann": "import DIR",
    "export okf --output k --include-superseded": "export FILE.jsonl",
    "okf validate k": "import DIR --dry-run",
    "restore --from a.db --pre-restore-out b.db": "backup FILE",
    "migrate --check": "doctor",
    "websearch redis --for 3": "websearch QUERY",
    "queue add Why?": "add URL",
    "registry list": "capture TEXT",
    "contradiction propose 1 Newer": "triage advise-contradiction",
    "skill attach s 1,2": "skill edit NAME --claim",
    "edge create --from 1 --to 2 --rel HATES": "concept list",
    "search database -l 2": "ask QUERY",
    "digest README.md": "learn PATH",
    "a list": "capture TEXT --anchor",
}
OURS = (
    "backup a.db",
    "export okf",
    "export --format okf --output k",
    "import okf",
    "graph summary",
    "graph sumary",
    "graph --help",
    "context query -- -j",
    "digest --day 2025-06-01",
    "mcp --help",
    "mcp serve --read-only",
    "search -- -l",
    "concept create --name",
    "verify --json=no",
    "decay --apply",
)


def rewritten(line):
    name, _, rest = brainconnect.resolve_command(click.Context(brainconnect), shlex.split(line))
    return [name, *rest]


def parse(words):
    """Parse a command line as the program would, and run nothing."""
    command, words = brainconnect, list(words)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(click.Context(command), words.pop(0))
    command.make_context("brainconnect", words)


def needs_a_person(words):
    return check_tool_call({"command": shlex.join(["brainconnect", *words])}) is not None


@pytest.mark.parametrize(("theirs", "ours"), REWRITTEN.items())
def test_their_line_becomes_ours_and_gets_nothing_past_the_guard(theirs, ours):
    write("team.yml", "")
    words = rewritten(theirs)
    assert words == shlex.split(ours)
    parse(words)
    assert needs_a_person(shlex.split(theirs)) or not needs_a_person(words)


@pytest.mark.parametrize(("theirs", "advice"), REFUSED.items())
def test_what_we_lack_is_refused_with_our_equivalent(theirs, advice):
    with pytest.raises(InvalidRequest, match=f"`{advice}"):
        rewritten(theirs)


@pytest.mark.parametrize("line", OURS)
def test_our_own_line_is_left_alone(line):
    assert rewritten(line) == shlex.split(line)


def test_a_folder_named_okf_is_imported_as_any_other():
    write("okf/a.md", "Text")
    assert rewritten("import okf docs") == ["import", "okf", "docs"]


def test_advice_names_only_commands_and_options_that_exist():
    replacements = [
        replacement
        for spelling in (*brainconnect_ai.SPELLINGS, *brane.SPELLINGS)
        if spelling.theirs != "memory"
        for replacement in (spelling.ours, *spelling.options.values())
    ]
    advice = " ".join(each.advice for each in replacements if isinstance(each, Refused))
    lines = set(re.findall("`(.*?)`", advice)) - {"okf"}
    assert len(lines) > 30
    for name, *words in map(str.split, lines):
        if name == "brainconnect-librarian":
            continue
        command = brainconnect.get_command(None, name)
        if isinstance(command, click.Group):
            command = command.commands[words[0]]
        options = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options


@SQLITE
def test_a_backup_is_restored_without_a_question(cli):
    cli("capture", "We ship on Tuesdays.", "--promote")
    cli("backup", "--out", "snapshot.db")
    cli("archive", "claim_1")
    cli("restore", "--from", "snapshot.db")
    assert "Tuesdays" in cli("recall", "--query", "ship")


@SQLITE
def test_a_bundle_is_exported(brain, cli):
    brain.capture("Lunch is at noon.")
    store(brain, "We ship on Tuesdays.")
    result = cli.run("export", "okf", "--output", "bundle")
    assert "only the trusted facts" in result.stderr
    text = "".join(file.read_text() for file in Path("bundle").glob("*.md"))
    assert ("Tuesdays" in text, "Lunch" in text) == (True, False)


@SQLITE
def test_the_graph_labels_proposals_or_leaves_them_out(cli):
    cli("e", "create", "-f", "Api", "-t", "Redis", "-r", "USES", "--promote")
    cli("e", "create", "-f", "Redis", "-t", "Disk", "-r", "USES")
    assert re.search("Disk.*UNTRUSTED", cli("graph", "Api", "--hops", "2"))
    assert "Disk" not in cli("graph", "Api", "--hops", "2", "--promoted-only")


@SQLITE
def test_a_memory_is_a_proposal_until_it_is_forgotten(brain, cli):
    cli("memory", "remember", "Tokens expire early", "-c", "staging", "-t", "auth,jwt")
    [found] = cli.json("memory", "recall", "tokens", "-l", "1")["result"]["matches"]
    assert (found["context"], found["tags"], found["trusted"]) == (
        "staging",
        ["auth", "jwt"],
        False,
    )
    assert recalled(brain, "tokens") == []
    cli("memory", "forget", str(found["id"]))
    assert cli.json("memory", "list")["result"]["episodes"] == []


@SQLITE
@pytest.mark.anyio
async def test_a_contributor_proposes_and_reads_nothing(brain):
    store(brain, "The API timeout is 30 seconds.")
    async with connect_over_stdio("--contribute-only") as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        receipt = await call_tool(client, "brain_capture", text="The API timeout is 60 seconds.")
        refused = await client.call_tool("brain_recall", {"query": "timeout"})
    assert names == {"brain_capture"}
    assert receipt["status"] == "pending"
    assert refused.is_error
    assert "30 seconds" not in f"{receipt} {refused}"


@SQLITE
def test_a_contributor_does_not_override_read_only(brain, cli, home):
    add_settings(home, "mcp", read_only=True)
    assert "read_only" in cli.refusal("mcp", "serve", "--contribute-only")


@SQLITE
@pytest.mark.anyio
async def test_branes_client_entry_gets_branes_tools(brain):
    entry = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(os.environ)
    )
    async with Client(entry) as client:
        assert "remember" in {tool.name for tool in (await client.list_tools()).tools}
