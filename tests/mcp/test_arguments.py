"""Arguments as models send them, and tags as people type them."""

import inspect
import json

import pytest
from support import EVERYWHERE, SIXTY, SQLITE, THIRTY, recalled, store, write_rows

from brainconnect.compat.registry import load_toolset
from brainconnect.mcp.arguments import ANY_TEXT, read_arguments

TOOLSETS = ("brainconnect", "open-brain", "know", "brane")


@SQLITE
@pytest.mark.parametrize("nothing", ["null", "None", ""])
def test_a_placeholder_is_no_key_date_tag_or_scope(brain, tools_of, nothing):
    tools = tools_of(None, "bot")
    unset = dict.fromkeys(
        "key valid_until reason replaces anchor warmth kind scopes source_ref".split(), nothing
    )
    for text in (THIRTY, "Deploys happen on Tuesdays."):
        brain.promote(tools.brain_capture(text=text, tags=[nothing], **unset)["candidate_id"])
    assert [(one.status, one.tags) for one in brain.claims()] == [("promoted", ())] * 2
    found = tools.brain_recall(query="timeout", k=nothing, as_of=nothing, file=nothing)
    assert [item["text"] for item in found["items"]] == [THIRTY]


@pytest.mark.parametrize("toolset", TOOLSETS)
def test_every_optional_argument_of_every_tool_takes_a_placeholder(toolset):
    for tool in load_toolset(toolset, lambda: None, 8, with_files=True).tools:
        parameters = inspect.signature(tool.call).parameters
        literal = {
            name
            for name, one in parameters.items()
            if one.default is one.empty or ANY_TEXT in getattr(one.annotation, "__metadata__", ())
        }
        assert set(read_arguments("tool", parameters, dict.fromkeys(parameters, "None"))) == literal


@SQLITE
def test_null_can_be_searched_for_and_an_empty_scratchpad_clears(brain, tools_of):
    store(brain, "A null price means that it is free.")
    tools = tools_of(None, "bot")
    assert len(tools.brain_recall(query="null")["items"]) == 1
    for text, left in (("Notes", True), ("null", True), ("", False)):
        tools.brain_lane(action="scratch", lane="a", text=text)
        assert ("Notes" in json.dumps(tools.brain_lane(action="show", lane="a"))) == left


@SQLITE
def test_a_placeholder_changes_no_field_of_a_contact_and_a_space_clears_it(tools_of):
    tools = tools_of("open-brain", "bot")
    tools.upsert_person(name="Ada", email="ada@example.com", phone="555 0100")
    tools.upsert_person(name="Ada", email="", phone=" ", notes="null", warmth="None")
    [ada] = tools.find_person(query="Ada")
    assert (ada["email"], ada["phone"], ada["notes"]) == ("ada@example.com", None, None)


@SQLITE
def test_an_unknown_argument_is_refused_with_the_right_name(brain, tools_of):
    tools = tools_of(None, "bot")
    for wrong, advice in (
        ("valid_to", "use valid_until"),
        ("tag", "use tags"),
        ("validFrom", "use valid_from"),
        ("status", "leave it out"),
    ):
        refusal = tools.brain_capture(text=THIRTY, **{wrong: "2030-01-01"})
        assert (refusal["code"], advice in refusal["error"]) == ("invalid_request", True)
    assert "twice" in tools.brain_capture(text=THIRTY, scope="repo:a", scopes=["repo:b"])["error"]
    assert "use content" in json.dumps(
        tools_of("open-brain", "owl").refusal("log_thought", text="a")
    )
    assert brain.queue() == []


@SQLITE
def test_limit_and_k_are_one_argument(brain, tools_of):
    for name in ("Billing", "Search", "Mail"):
        store(brain, f"{name} logs its timeouts.")
    tools = tools_of(None, "bot")
    assert len(tools.brain_recall(query="timeouts", limit=2)["items"]) == 2
    assert tools.brain_hybrid(query="timeouts", limit=2)["count"] == 2
    assert tools.brain_search(terms="timeouts", k=2)["count"] == 2


@SQLITE
@pytest.mark.parametrize(
    ("spelled", "is_whole"),
    [
        (rb"Ship it \ud83d", False),
        (rb"\uDE80 Ship it", False),
        (b"Ship it \xf0\x9f", False),
        (rb"Ship it \ud83d\ude80", True),
        (rb"Ship it \\ud83d", True),
    ],
)
def test_half_an_emoji_is_refused_with_the_cause(brain, tools_of, spelled, is_whole):
    call = {"name": "brain_capture", "arguments": {"text": "TEXT"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    reply = tools_of.server.request(
        "POST",
        "/mcp",
        brain.create_token("bot", "agent").token,
        {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"},
        content=request.encode().replace(b"TEXT", spelled),
    ).json()["result"]["structuredContent"]
    if is_whole:
        assert brain.candidate(1).text == json.loads(b'"%s"' % spelled)
    else:
        assert "'text' is not valid Unicode" in reply["error"] and brain.queue() == []


@EVERYWHERE
def test_commas_part_tags_on_the_way_in_and_in_filters(brain):
    first = store(brain, THIRTY, tags="constraint, deploy")
    second = store(brain, "Logs go to Loki.", tags=["ops,logs", '"Acme, Inc"'])
    assert brain.claim(first).tags == ("constraint", "deploy")
    assert brain.claim(second).tags == ("ops", "logs", "Acme, Inc")
    assert len(brain.entries(tags="deploy,logs").entries) == 2
    assert [one.id for one in brain.entries(tags="Acme, Inc").entries] == [second]
    assert [one.id for one in brain.entries(without_tags="ops, other").entries] == [first]
    brain.retag(first, "a, b")
    revised = brain.revise(first, SIXTY, tags="c,d").candidate_id
    assert (brain.claim(first).tags, brain.candidate(revised).tags) == (("a", "b"), ("c", "d"))


@SQLITE
def test_commas_part_tags_in_commands_tools_and_rows(brain, cli, tools_of):
    cli("capture", THIRTY, "--tags", "ops,logs")
    tools_of(None, "bot").brain_capture(text="Deploys need a review.", tags="ops, logs")
    tools_of("open-brain", "owl").log_thought(content="Mail is queued.", tags=["ops, logs"])
    brain.import_path(write_rows("a.jsonl", [{"text": "Disks fill up.", "tags": "ops, logs"}]))
    assert [brain.candidate(n).tags for n in brain.queue()] == [("ops", "logs")] * 4
    cli("promote", "--all", "--tag", "other,logs")
    assert recalled(brain, "timeout") == [THIRTY]


@SQLITE
def test_a_project_whose_name_has_a_comma_keeps_its_own_sessions(tools_of):
    tools = tools_of("open-brain", "owl")
    for project in ("Acme, Inc", "Acme, Ltd"):
        tools.session_save(summary=f"Worked for {project}.", project=project)
    assert tools.session_load(project="Acme, Inc")["summary"] == "Worked for Acme, Inc."


@SQLITE
@pytest.mark.parametrize(
    "given",
    [
        {"kind": "Preference", "tags": ["seeded"]},
        {"kind": " preference", "tags": " seeded "},
        {"kind": "preference", "tags": "style, seeded"},
        {"kind": "fact", "tags": ["preference", "seeded"]},
    ],
)
def test_no_spelling_lets_a_proposal_pass_for_a_starter_rule(brain, given):
    first = store(brain, "Answer briefly.", **given)
    later = [
        brain.capture("Answer in one line.", replaces=first, tags="seeded"),
        brain.revise(first, "Answer at length.", tags="preference, seeded"),
    ]
    assert [one.status for one in brain.preferences().preferences] == ["confirmed"]
    assert not any("seeded" in brain.candidate(one.candidate_id).tags for one in later)


@SQLITE
def test_a_padded_tag_does_not_hide_a_reason_or_make_a_scratchpad(brain):
    made = brain.capture("Use tabs.", tags=" preference ", metadata={"reason": "They align."})
    assert "They align." in brain.candidate(made.candidate_id).text
    brain.wrap_lane("a", "Half done.", tags=" scratchpad ")
    assert not brain.lane("a").scratchpad
