"""`brain.tools()` in the real OpenAI Agents SDK and pydantic-ai. See `make test-frameworks`."""

import json

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from support import SQLITE
from support.frameworks import run_example

from brainconnect import AsyncBrain

pytestmark = SQLITE
agents.set_trace_processors([])
agents.set_tracing_disabled(True)
pydantic_ai.Agent.instrument_all(False)

FACT = "Alice is vegetarian."
CALLS = [
    ("brain_capture", {"text": FACT, "kind": None, "tags": ["diet"]}),
    ("brain_recall", {"query": "vegetarian", "k": "a few"}),
    ("brain_recall", {"query": "vegetarian", "include_pending": True, "k": None}),
]


def script_openai():
    calls = [[function_call(*call, call_id=str(number))] for number, call in enumerate(CALLS)]
    return ScriptedModel([*calls, [assistant_message("Noted.")]])


def read_openai_replies(model):
    return [item["output"] for item in model.last_call.input if "output" in item]


def script_pydantic_ai(replies):
    def answer(messages, info):
        assert "The most items" in json.dumps(info.function_tools[0].parameters_json_schema)
        replies.extend(part.content for part in messages[-1].parts if hasattr(part, "tool_name"))
        if len(replies) == len(CALLS):
            return ModelResponse([TextPart("Noted.")])
        return ModelResponse([ToolCallPart(*CALLS[len(replies)])])

    return FunctionModel(answer)


def assert_remembered(brain, replies):
    receipt, refusal, pack = map(json.loads, replies)
    assert receipt["status"] == "pending"
    assert "k must be a whole number" in refusal["error"]
    assert [(item["text"], item["trusted"]) for item in pack["items"]] == [(FACT, False)]
    assert [entry.text for entry in brain.for_user("alice").pending()] == [FACT]
    assert brain.for_user("bob").pending() == []


def test_the_example_for_the_openai_agents_sdk(brain):
    model = script_openai()
    run_example("openai-agents-sdk", model)
    assert_remembered(brain, read_openai_replies(model))


def test_the_example_for_pydantic_ai(brain):
    replies = []
    run_example("pydantic-ai", script_pydantic_ai(replies))
    assert_remembered(brain, replies)


def test_our_schemas_are_those_that_the_sdk_derives_for_strict_mode(brain):
    for tool in (*brain.tools(), *brain.for_user("alice").tools()):
        derived = agents.function_tool(tool)
        assert (derived.name, derived.description) == (tool.__name__, tool.__doc__)
        schema = derived.params_json_schema
        for described in (schema, *schema["properties"].values()):
            del described["title"]
        assert schema == tool.schema["parameters"]


@pytest.mark.anyio
async def test_async_tools_in_the_openai_agents_sdk(brain):
    model = script_openai()
    async with AsyncBrain() as opened:
        tools = list(map(agents.function_tool, opened.for_user("alice").tools()))
        await agents.Runner.run(agents.Agent(name="a", model=model, tools=tools), "Hello.")
    assert_remembered(brain, read_openai_replies(model))


@pytest.mark.anyio
async def test_async_tools_in_pydantic_ai(brain):
    replies = []
    async with AsyncBrain() as opened:
        tools = opened.for_user("alice").tools()
        await pydantic_ai.Agent(script_pydantic_ai(replies), tools=tools).run("Hello.")
    assert_remembered(brain, replies)
