"""What holds of every toolset: how it is chosen, and that none opens the gate."""

import inspect
import json
import subprocess
import sys

import pytest
from support import INJECTION, SIXTY, SQLITE, THIRTY, add_settings, recalled, store
from support.servers import ServeCommand, ServerThread

from brainconnect import BackendError, Brain, InvalidRequest
from brainconnect.cli.serve import collect_launch_tokens
from brainconnect.compat import open_brain
from brainconnect.compat.brane import tools as brane_tools
from brainconnect.compat.know import tools as know_tools
from brainconnect.compat.open_brain import tools as open_brain_tools
from brainconnect.core import config

pytestmark = SQLITE

TOOLSETS = {
    "open-brain": open_brain_tools.TOOLSET,
    "know": know_tools.TOOLSET,
    "brane": brane_tools.TOOLSET,
}
SECRET = "made-up-value-123"


def every_call(toolset, text, ref):
    """Each tool, with this text and this entry wherever it takes one."""
    named = {"id": ref, "entry_id": ref, "table": "thoughts", "tier": "cold", "score": 0}
    named |= {"entries": [{"table": "thoughts", "id": ref, "tier": "cold"}], "dry_run": False}
    named |= {"decision": "replace", "event_type": "fact", "action": "demote", "session_key": "k"}
    named |= {"create_if_missing": True, "relation": "USES"}
    named |= {"kind": "task_state", "from_id": ref, "to_id": 2, "event_id": ref}
    named |= {"turns": [{"turn_uuid": "u", "turn_index": 0, "role": "user", "content": text}]}
    for tool, definition in toolset.tools.items():
        given = {
            name: named.get(name, "all" if name == "mode" else text)
            for name, one in definition.arguments.items()
            if one.default is inspect.Parameter.empty
            or name in ("content", "correction", "dry_run", "create_if_missing", "session_key")
        }
        if not definition.is_local:
            yield tool, given


@pytest.mark.parametrize("toolset", TOOLSETS)
@pytest.mark.parametrize("role", ["agent", "contributor", "readonly"])
def test_no_tool_changes_what_is_trusted_or_shows_what_is_not_the_callers(
    brain, tools_of, toolset, role
):
    fact = store(brain, THIRTY)
    store(brain, "The port is 80.")
    store(brain, "The port is 81.")
    store(brain, "The timeout of Zanzibar is long.", scopes="repo:zanzibar")
    other = brain.capture("The API timeout is 4711 seconds.").candidate_id
    brain.add_lane_event("k", "The timeout is 4711 seconds in this lane.", type="fact")

    def standing():
        held = brain.claims(status=None, limit=None)
        return {one.id: (one.status, one.trusted, one.tier, one.tags, one.text) for one in held}

    before, tools = standing(), tools_of(toolset, "bot", role, scopes=["repo:ours"])
    told = [
        tools.result(tool, **given)
        for text in (SIXTY, INJECTION, f"export DB_PASSWORD={SECRET}")
        for ref in (fact, other, "contradiction_1", "claim_4")
        if text == SIXTY or ref == fact
        for tool, given in every_call(TOOLSETS[toolset], text, ref)
    ]
    after = standing()
    assert {ref: after[ref] for ref in before} == before
    assert {after[ref][0] for ref in after.keys() - before.keys()} == (
        set() if role == "readonly" else {"pending"}
    )
    assert brain.candidate(other).retracted is None
    assert recalled(brain, "API timeout") == [THIRTY]
    spelled = json.dumps(told)
    assert not [
        leak for leak in ("4711 s", "Zanzibar", SECRET, "Error executing") if leak in spelled
    ]
    assert (THIRTY in spelled) == (role != "contributor")
    assert SECRET not in json.dumps(after)


def test_one_server_offers_each_token_its_own_toolset(brain, tools_of):
    offered = {name: set(tools_of(name, f"bot-{name}").listed()) for name in (*TOOLSETS, None)}
    assert offered["know"] == set(
        "recall save list supersede contradictions resolve viewer".split()
    )
    # The two that read the client's files are offered over stdio only.
    assert offered["brane"] == set(
        "remember recall ask reflect relate search consolidate decay forget verify".split()
    )
    assert "search_brain" in offered["open-brain"] and "brain_recall" in offered[None]

    server = tools_of.server
    assert brain.rotate_token("bot-know").toolset == "know"
    assert (
        "remember" in server.tools(brain.rotate_token("bot-know", toolset="brane").token).listed()
    )
    with pytest.raises(InvalidRequest, match="open-brain, know, brane"):
        brain.create_token("typo", "agent", toolset="openbrain")


def test_the_servers_toolset_is_for_tokens_that_name_none(brain):
    ours = brain.create_token("new", "agent", toolset="brainconnect").token
    with ServerThread(tokens={"agent": "the-old-secret-of-know"}, toolset="know") as server:
        assert "save" in server.tools("the-old-secret-of-know").listed()
        assert "brain_recall" in server.tools(ours).listed()


def test_open_brains_variables_give_tokens_with_our_roles(brain):
    variables = {
        "AUTH_TOKEN_ADMIN": ("admin", "admin"),
        "AUTH_TOKEN_OB_ADMIN": ("ob-admin", "admin"),
        "AUTH_TOKEN_PROMOTER": ("promoter", "reviewer"),
        "AUTH_TOKEN_AGENT": ("agent", "agent"),
        "AUTH_TOKEN_DISCORD": ("discord", "contributor"),
        "AUTH_TOKEN_READONLY": ("readonly", "readonly"),
        "AUTH_TOKEN_USER_NIGHT_OWL": ("night-owl", "reviewer"),
    }
    env = {name: f"secret:of-{name}" for name in variables}
    given = {"AUTH_TOKEN_USER_NIGHT_OWL": f"promoter:{env['AUTH_TOKEN_USER_NIGHT_OWL']}"}
    with ServeCommand(
        env=env | given | {"AUTH_TOKEN_N8N": "x", "AUTH_TOKEN_USER_GONE": ""}
    ) as server:
        for name, secret in env.items():
            me = server.post("/v1/whoami", secret).json()
            assert (me["name"], me["role"]) == variables[name]
        assert "log_thought" in server.tools(env["AUTH_TOKEN_DISCORD"]).listed()
        assert server.tools("x").post("tools/list").status_code == 401
        log = server.stop()
    assert "AUTH_TOKEN_N8N is ignored" in log and "secret:of" not in log


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"AUTH_TOKEN_ADMIN": "change-me", "AUTH_TOKEN_AGENT": "change-me"}, "are the same"),
        ({"AUTH_TOKEN_USER_ANN": "only-a-secret"}, "must be ROLE:TOKEN"),
        ({"AUTH_TOKEN_USER_ANN": "agent:"}, "is empty"),
    ],
)
def test_a_mistake_in_those_variables_is_named_without_the_secret(monkeypatch, env, cause):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InvalidRequest, match=cause) as refusal:
        collect_launch_tokens(None, None)
    assert "change-me" not in str(refusal.value) and "only-a" not in str(refusal.value)


def test_the_embedding_variables_name_an_endpoint_unless_the_config_does(
    home, endpoint, monkeypatch
):
    (home / "config.toml").unlink()
    monkeypatch.setenv("EMBEDDING_MODEL", "gemma")
    assert config.load(None, None).embed.model != "gemma"

    monkeypatch.setenv("EMBEDDING_BASE_URL", endpoint.url)
    monkeypatch.setenv("EMBEDDING_API_KEY", "a-key")
    endpoint.dimensions, endpoint.synonyms = 768, {"deadline": "timeout"}
    with Brain() as brain:
        store(brain, THIRTY)
        brain.reindex()
        assert recalled(brain, "deadline") == [THIRTY]
    assert {(key, body["model"]) for _, key, body in endpoint.requests} == {
        ("Bearer a-key", "gemma")
    }

    add_settings(home, "embed", model="some/other")
    assert config.load(None, None).embed.base_url == ""


def test_branes_limits_bound_the_librarian_unless_the_config_does(home, monkeypatch):
    monkeypatch.setenv("BRANE_LLM_RATE_LIMIT", "3")
    monkeypatch.setenv("BRANE_LLM_SESSION_LIMIT", " 7 ")
    limits = config.load(None, None).librarian
    assert (limits.calls_per_minute, limits.calls_per_run) == (3, 7)
    add_settings(home, "librarian", calls_per_run=9)
    assert config.load(None, None).librarian.calls_per_run == 9
    monkeypatch.setenv("BRANE_LLM_RATE_LIMIT", "ten")
    with pytest.raises(BackendError, match="BRANE_LLM_RATE_LIMIT must be a whole number"):
        config.load(None, None)


def test_the_commands_pass_a_toolset_on(cli):
    entry = cli.json("mcp", "info", "--toolset", "brane")["mcpServers"]["brainconnect"]
    assert entry["args"][-2:] == ["--toolset", "brane"]
    assert "only propose" in cli.run("mcp", "serve", "--toolset", "know", "--review").stderr
    assert "with the know tools" in cli(
        "token", "create", "ann", "--role", "agent", "--toolset", "know"
    )
    assert cli.json("token", "list")[0]["toolset"] == "know"


@pytest.mark.parametrize(
    ("toolset", "loaded"), [("brainconnect", set()), ("know", {know_tools.__name__})]
)
def test_a_toolset_is_imported_only_when_it_is_asked_for(toolset, loaded):
    command = ["-X", "importtime", "-m", "brainconnect", "mcp", "serve", "--toolset", toolset]
    served = subprocess.run(
        [sys.executable, *command], input="", capture_output=True, encoding="utf-8", check=True
    )
    modules = {line.rpartition("|")[2].strip() for line in served.stderr.splitlines()}
    assert modules & {brane_tools.__name__, know_tools.__name__, open_brain.__name__} == loaded
