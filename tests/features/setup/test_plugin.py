"""The Claude Code plugin, and the MCP prompts that teach other clients its habits."""

import json
import os
import re
import shutil
import subprocess

import anyio
import click
import httpx2
import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from ruamel.yaml import YAML
from support import COMMAND, INJECTION, ROOT, SIXTY, SQLITE, THIRTY, store, write
from support.servers import ServerThread

from brainconnect import __version__
from brainconnect.cli.main import brainconnect
from brainconnect.features.hooks import guard
from brainconnect.features.hooks.clients import load_client
from brainconnect.features.hooks.invocations import find_invocations
from brainconnect.mcp.prompts import PROMPTS
from brainconnect.mcp.tools import build_tools
from brainconnect.mcp.tools.code import build_learn_tool

PLUGIN = ROOT / "plugin"
SKILLS = {path.parent.name: path.read_text("utf-8") for path in PLUGIN.glob("skills/*/SKILL.md")}


def manifest(name):
    return json.loads((PLUGIN / name).read_text("utf-8"))


def blocks(skill):
    return re.findall(r"```sh\n(.*?)```", SKILLS[skill], re.DOTALL)


def parse(arguments):
    command, rest = brainconnect, list(arguments)
    while isinstance(command, click.Group) and rest and not rest[0].startswith("-"):
        command = command.get_command(click.Context(command), rest.pop(0))
        assert command, arguments
    command.make_context("brainconnect", rest)


def run(*arguments, input=None):
    result = CliRunner().invoke(brainconnect, arguments, input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.skipif(not shutil.which("claude"), reason="needs Claude Code")
@pytest.mark.parametrize("folder", [ROOT, PLUGIN])
def test_claude_code_finds_it_valid(folder, tmp_path):
    own = {"CLAUDE_CONFIG_DIR": str(tmp_path), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    command = ["claude", "plugin", "validate", "--strict", folder]
    result = subprocess.run(command, env=os.environ | own, capture_output=True, check=False)
    assert result.returncode == 0, result.stdout


def test_the_manifests_agree_with_the_package():
    plugin = manifest(".claude-plugin/plugin.json")
    [listed] = manifest("../.claude-plugin/marketplace.json")["plugins"]
    assert (listed["name"], ROOT / listed["source"]) == (plugin["name"], PLUGIN)
    assert plugin["version"] == __version__
    assert [name for name, one in plugin["userConfig"].items() if one["sensitive"]] == [
        "url",
        "token",
    ]
    assert len(SKILLS) == 7
    for name, text in SKILLS.items():
        front = YAML().load(text.split("---\n")[1])
        assert (front["name"], "Use " in front["description"]) == (name, True)


def test_the_hooks_are_those_that_setup_writes():
    hooks = manifest("hooks/hooks.json")["hooks"]
    runs = {
        event: next(find_invocations(group["hooks"][0]["command"]))
        for event, [group] in hooks.items()
    }
    shape = load_client("claude-code").hooks
    assert {event: arguments[1] for event, arguments in runs.items()} == shape.events
    assert hooks["PreToolUse"][0]["matcher"] == "|".join(shape.matchers["pre-tool-use"])
    for arguments in runs.values():
        parse(arguments)


@pytest.mark.parametrize("skill", SKILLS)
def test_a_skills_commands_exist_and_its_steps_need_no_approval(skill):
    write("docs/adr/0001.md", THIRTY)
    for script in blocks(skill) + re.findall(r"`(brainconnect [^`]+)`", SKILLS[skill]):
        [*runs] = find_invocations(script)
        assert runs
        for arguments in runs:
            parse(arguments)
    assert not any(guard.check_tool_call({"tool_input": {"command": one}}) for one in blocks(skill))


def test_every_tool_that_a_skill_or_a_prompt_names_exists():
    texts = [*SKILLS.values(), *(prompt.write() for prompt in PROMPTS)]
    named = set(re.findall(r"\bbrain_\w+", " ".join(texts)))
    offered = [*build_tools(None, 8), build_learn_tool(None)]
    assert {"brain_recall"} < named <= {tool.call.__name__ for tool in offered}


@SQLITE
def test_an_agent_maintains_the_memory_and_nothing_becomes_trusted(brain):
    brain.add(write("handbook.md", "In short, we keep the PostgreSQL dumps for 35 days."))
    piece = json.loads(run("source", "read", "1", "--json"))
    assert "35 days" in piece["text"]
    [filing] = [one for one in blocks("maintain") if "file-claims" in one]
    example = json.loads(filing[filing.index("{") : filing.rindex("}") + 1]) | {"source_id": 1}
    span = ("--piece", str(piece["first"]), str(piece["last"]))
    run("file-claims", "--source", "1", *span, "--json", "-", input=json.dumps(example))
    assert brain.sources() == []
    doubtful = brain.capture("We release on Tuesdays.").candidate_id
    brain.capture(INJECTION)

    listed = run("triage", "next", "--json")
    assert INJECTION not in listed
    assert [one["ref"] for one in json.loads(listed)["proposals"]] == [doubtful]
    run("triage", "advise", doubtful, "--recommendation", "hold", "--reason", "No source.")
    assert "0 listed" in run("triage", "next")
    advised = {one.text: (one.recommendation, one.model) for one in brain.triaged()}
    assert advised["We release on Tuesdays."] == ("hold", "agent")
    assert (len(advised), brain.claims()) == (3, [])


@SQLITE
def test_advice_on_a_contradiction_leaves_it_open(brain):
    store(brain, THIRTY)
    newer = store(brain, SIXTY)
    assert SIXTY in run("triage", "next")
    run("triage", "advise-contradiction", "1", "--keep", newer, "--reason", "The config says so.")
    assert "The config says so." in run("contradiction", "list")
    assert len(brain.contradictions()) == 1


@SQLITE
def test_the_plugins_options_reach_a_team_and_prompts_come_over_both_transports(brain):
    store(brain, THIRTY)
    entry = manifest(".mcp.json")["mcpServers"]["brainconnect"]

    async def over_stdio(options):
        filled = {k: options[v[len("${user_config.") : -1]] for k, v in entry["env"].items()}
        environment = os.environ | filled | {"BRAINCONNECT_HOME": "elsewhere"}
        arguments = COMMAND[1:] + entry["args"]
        server = StdioServerParameters(command=COMMAND[0], args=arguments, env=environment)
        async with Client(server) as client:
            found = await client.call_tool("brain_recall", {"query": "timeout"})
            assert THIRTY in found.content[0].text
            assert len((await client.list_prompts()).prompts) == len(PROMPTS)
            [message] = (await client.get_prompt("recall", {"task": "Fix {it}."})).messages
            assert "Fix {it}." in message.content.text

    async def over_http(url, token):
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)
        async with Client(streamable_http_client(f"{url}/mcp", http_client=http)) as client:
            assert [one.name for one in (await client.list_prompts()).prompts] == ["recall"]
            assert "brain_recall" in (await client.get_prompt("recall")).messages[0].content.text

    with ServerThread() as server:
        anyio.run(over_stdio, {"url": server.url, "token": brain.create_token("a", "agent").token})
        anyio.run(over_http, server.url, brain.create_token("b", "readonly").token)
