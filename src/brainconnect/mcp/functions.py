"""The default `brain_*` tools as plain functions, for an agent that is built with a framework."""

import copy
import inspect
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import ContextVar
from functools import cache, cached_property
from typing import Annotated, Any, cast, get_args, get_origin

from mcp.types import TextContent
from pydantic import BaseModel, Field, SkipValidation, create_model

from brainconnect.brain import Brain
from brainconnect.core.model.actor import ROLES, Role
from brainconnect.core.model.agent_tool import AgentTool
from brainconnect.core.model.errors import BrainError
from brainconnect.core.operations.agent_view import is_for_one_user, limit_to_agent
from brainconnect.core.operations.declaration import OPERATIONS
from brainconnect.core.operations.wire import parse_request
from brainconnect.mcp.arguments import read_arguments
from brainconnect.mcp.caller import Caller, Json
from brainconnect.mcp.declaration import Tool
from brainconnect.mcp.toolsets import LoadedToolset, load_own_toolset
from brainconnect.mcp.user_tools import build_user_tools, omit_user_scope

# Takes a function of a `Brain`, and calls it in a thread.
RunInThread = Callable[[Callable[[Brain], str]], Awaitable[str]]

# An application has no checkout, so it gets no `brain_graph`.
_OFFERED = ("brain_recall", "brain_history", "brain_capture", "brain_feedback", "brain_lane")
_CALLER_NAME = "tools"
# Arguments that need a checkout or an MCP client, with the values that they get instead.
_FIXED_ARGUMENTS = {
    "context": None,
    "file": "",
    "task_id": "",
    "all_projects": False,
    "anchor": "off",
    "ask": False,
    "harness": _CALLER_NAME,
    "actor_id": _CALLER_NAME,
}
_SENTENCE_ABOUT_ASK = re.compile(r" Set ask [^.]*\.")
# The tools are built once, and shared by every `Brain`.
_caller: ContextVar[Caller] = ContextVar("caller")


def make_functions(brain: Brain) -> list[AgentTool[str]]:
    """Return a function for each tool that this `Brain`'s role may use."""
    agent = limit_to_agent(brain)

    def wrap(declared: _Declaration) -> AgentTool[str]:
        def tool(*args: Any, **kwargs: Any) -> str:
            return declared.call(agent, args, kwargs)

        return declared.describe(tool)

    return list(map(wrap, _list_offered(brain.actor.role, is_for_one_user(brain))))


def make_async_functions(
    run: RunInThread, role: Role, *, has_one_user: bool
) -> list[AgentTool[Coroutine[Any, Any, str]]]:
    """Return the same tools as `async` functions."""
    get_agent = cache(limit_to_agent)

    def wrap(declared: _Declaration) -> AgentTool[Coroutine[Any, Any, str]]:
        async def tool(*args: Any, **kwargs: Any) -> str:
            return await run(lambda brain: declared.call(get_agent(brain), args, kwargs))

        return declared.describe(tool)

    return list(map(wrap, _list_offered(role, has_one_user)))


class _Declaration:
    """A tool with only the arguments that an application's model chooses."""

    def __init__(self, tool: Tool, *, has_one_user: bool) -> None:
        self.name = tool.call.__name__
        self.permissions = {OPERATIONS[name].permission for name in (tool.operation, *tool.also)}
        self._description = _SENTENCE_ABOUT_ASK.sub("", " ".join((tool.call.__doc__ or "").split()))
        fixed = _FIXED_ARGUMENTS | ({"scopes": None} if has_one_user else {})
        declared = inspect.signature(tool.call).parameters
        self._fixed = {name: value for name, value in fixed.items() if name in declared}
        self._parameters = {name: each for name, each in declared.items() if name not in fixed}
        if "file" in self._fixed:
            # With no file to recall by, it needs a query.
            query = self._parameters["query"]
            self._parameters["query"] = query.replace(default=query.empty)
        self._has_one_user = has_one_user

    def describe(self, function: Any) -> AgentTool[Any]:
        """Give a function the name, docstring and types that frameworks read, and return it."""
        function.__name__ = function.__qualname__ = self.name
        function.__doc__ = self._description
        function.__signature__ = self._signature
        parameters = self._signature.parameters.values()
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        function.__annotations__["return"] = str
        function.schema = copy.deepcopy(self._schema)
        return cast(AgentTool[Any], function)

    def call(self, agent: Brain, args: tuple[Any, ...], kwargs: Json) -> str:
        """Run the tool, and return its reply or its refusal."""
        toolset = _load_toolset(agent.settings.recall_k)
        tool = _load_tools(agent.settings.recall_k, self._has_one_user)[self.name]
        given = self._signature.bind_partial(*args).arguments | kwargs
        outer = _caller.set(Caller(agent, agent.actor.may, name=_CALLER_NAME))
        try:
            reply = tool.call(**self._check(given), **self._fixed)
            reply = omit_user_scope(reply) if self._has_one_user else reply
            result = toolset.answer(self.name, reply)
        except BrainError as refusal:
            result = toolset.refusal(self.name, refusal)
        finally:
            _caller.reset(outer)
        return cast(TextContent, result.content[0]).text

    def _check(self, given: Json) -> Json:
        arguments = read_arguments(self.name, self._parameters, given)
        return dict(parse_request(self._model, arguments))

    @cached_property
    def _model(self) -> type[BaseModel]:
        fields: Json = {
            name: (each.annotation, ... if each.default is each.empty else each.default)
            for name, each in self._parameters.items()
        }
        return create_model(self.name, **fields)

    @cached_property
    def _signature(self) -> inspect.Signature:
        parameters = map(_simplify_parameter, self._parameters.values())
        return inspect.Signature(list(parameters), return_annotation=str)

    @cached_property
    def _schema(self) -> Json:
        """Strict mode requires every argument, so a model sends null for one that it omits."""
        fields: Json = {name: each.annotation for name, each in self._signature.parameters.items()}
        parameters = create_model(self.name, **fields).model_json_schema()
        for described in (parameters, *parameters["properties"].values()):
            del described["title"]
        return {
            "name": self.name,
            "description": self._description,
            "parameters": parameters | {"additionalProperties": False},
            "strict": True,
        }


def _simplify_parameter(parameter: inspect.Parameter) -> inspect.Parameter:
    """Return a parameter with its first type alone, which may be null if it is optional.

    A framework is told to leave the checking to us: the OpenAI Agents SDK would not tell the model
    what was wrong.
    """
    hint, marks = parameter.annotation, list[Any]()
    if get_origin(hint) is Annotated:
        hint, *marks = get_args(hint)
    if get_args(hint):
        hint = get_args(hint)[0]
    if parameter.default is not parameter.empty:
        hint |= None
        parameter = parameter.replace(default=None)
    description = next((mark.description for mark in marks if not isinstance(mark, str)), None)
    annotation: Any = Annotated[hint, SkipValidation, Field(description=description)]
    return parameter.replace(annotation=annotation)


def _list_offered(role: Role, has_one_user: bool) -> list[_Declaration]:
    return [each for each in _declare_tools(has_one_user) if each.permissions <= ROLES[role]]


@cache
def _declare_tools(has_one_user: bool) -> list[_Declaration]:
    # How many items a recall gives is no part of its declaration.
    tools = _load_tools(1, has_one_user)
    return [_Declaration(tools[name], has_one_user=has_one_user) for name in _OFFERED]


@cache
def _load_tools(recall_k: int, has_one_user: bool) -> dict[str, Tool]:
    tools = {tool.call.__name__: tool for tool in _load_toolset(recall_k).tools}
    return build_user_tools(_caller.get, tools) if has_one_user else tools


@cache
def _load_toolset(recall_k: int) -> LoadedToolset:
    return load_own_toolset(_caller.get, recall_k, with_files=False, lists_all=False)
