"""Lanes, decisions, contacts and preferences over MCP, and what the tool list costs."""

import pytest
from huggingface_hub import hf_hub_download
from support import SQLITE
from support.mcp_clients import connect_in_process
from tokenizers import Tokenizer

pytestmark = [pytest.mark.anyio, SQLITE]


async def call(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).structured_content


async def test_the_longest_tool_list_is_a_dozen_tools_and_under_2500_tokens(brain):
    async with connect_in_process(brain) as client:
        listed = await client.list_tools()
    reply = listed.model_dump_json(by_alias=True, exclude_none=True)
    gpt2 = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()
    assert len(listed.tools) <= 12
    assert len(gpt2.encode(reply).ids) < 2_500
    assert "anyOf" not in reply


async def test_a_lane_is_kept_and_resumed(agent):
    async with connect_in_process(agent) as client:

        async def lane(action, **arguments):
            return await call(client, "brain_lane", action=action, lane="login", **arguments)

        assert (await lane("start", text="Fix the loop"))["is_new"]
        await lane("note", text="Staging is down.", type="blocker", importance="hot")
        await lane("scratch", text='{"step": 2}')
        assert "needs text" in (await lane("scratch"))["error"]
        assert "Only wrap" in (await lane("note", text="x", blockers=["Lost"]))["error"]
        assert "scratch" in (await lane("delete"))["error"]
        await lane("wrap", text="Found it.", next_steps=["Ship"], blockers="No VPN")
        resumed = await lane("start")
        assert (await lane("show", type="question"))["events"] == []
        assert (await lane("show", scope="repo:other"))["code"] == "not_found"
        await lane("archive")
        [listed] = (await lane("list"))["lanes"]
    assert (listed["status"], listed["topic"]) == ("archived", "Fix the loop")
    assert (resumed["scratchpad"]["text"], resumed["events"][0]["type"]) == (
        '{"step": 2}',
        "blocker",
    )
    wrap_up = resumed["wrap_up"]
    assert (wrap_up["blockers"], wrap_up["next_steps"]) == (["No VPN"], ["Ship"])
    assert wrap_up["trusted"] is False


async def test_capture_proposes_decisions_contacts_and_corrections(brain, agent):
    rule = brain.add_preference("Be brief.")
    brain.promote(brain.add_contact("Mina", context="Leads billing.", warmth=2).candidate_id)
    async with connect_in_process(agent) as client:
        for arguments in (
            {"text": "Use Go", "kind": "decision", "reason": "Fast", "alternatives": ["C"]},
            {"text": "", "kind": "contact", "key": "mina", "warmth": 4},
            {"text": "Explain at length.", "reason": "I am new here.", "replaces": 1},
        ):
            assert (await call(client, "brain_capture", **arguments))["status"] == "pending"
        refusal = await call(client, "brain_capture", text="Mina is kind.", warmth=4)
    assert "kind contact" in refusal["error"]
    brain.promote(brain.queue())
    assert brain.decisions().decisions[0].alternatives == ("C",)
    assert (brain.contact("Mina").context, brain.contact("Mina").warmth) == ("Leads billing.", 4)
    [corrected] = brain.preferences().preferences
    assert (corrected.reason, corrected.replaces) == ("I am new here.", rule.id)
