"""Asks a language model for JSON, within the caps on calls, and retries where that can help."""

import json
import re
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import ValidationError

from brainconnect.core.config.settings import LibrarianSettings
from brainconnect.core.model.display import take_start
from brainconnect.features.librarian import prompts
from brainconnect.features.librarian.transport import (
    CONTEXT_TOO_SMALL,
    Completion,
    LengthExceeded,
    OptionRefused,
    RunStopped,
    TemporaryFailure,
    UnusableReply,
    open_transport,
)

ReplyT = TypeVar("ReplyT", bound=prompts.Reply)

_FIRST_PAUSE_SECONDS = 1.0
_MAX_PAUSE_SECONDS = 120.0
# One prompt may upset an endpoint. This many in a row mean that the endpoint is down.
_MAX_FAILURES_IN_A_ROW = 3

# A reasoning model's thoughts. Some chat templates write the opening tag themselves, so only the
# closing one arrives.
_THINKING = re.compile(r"(?is)\s*(?:<think(?:ing)?>|(?![\s{`])).*?</think(?:ing)?>")
# The start of a thought or of a JSON object, whose end may have been cut off.
_UNFINISHED = re.compile(r'(?i)\s*(?:<think|(?:```\w*\s*)?{\s*")')
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# The rest of the context is for the reply, and for an estimate that is too low.
_PROMPT_SHARE_OF_CONTEXT = 2 / 3
_MIN_SHARE_OF_DATA = 0.1
# Added to a prompt to make it longer without changing what it asks.
_PADDING = "Write nothing before or after that object."
_MAX_OBJECTS_TRIED = 200
_MAX_STRING_CHARACTERS = 10_000
_MAX_LIST_ITEMS = 100

# A token each: a few letters, a run of spaces that is not one space before a word, or a character.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}| {2,4}| (?![A-Za-z])|[^ ]")
# Tokenizers know the Russian alphabet. Any other character may cost a token for each of its bytes.
_COMMON_CHARACTERS = re.compile("[\0-\x7fа-яА-Я]+")
_MAX_CHARACTERS_PER_TOKEN = 6
# Below this, a count is not a context's size. Some gateways send a constant, or count no cache.
_MIN_CONTEXT_TOKENS = 256
# When data is shortened, each text keeps a share of the larger length, and at least the smaller.
_MIN_TEXT_CHARACTERS = 200
_MAX_TEXT_CHARACTERS = 2_000


class CallLimitReached(RunStopped):
    """The cap on calls was reached. That is no fault: the next run goes on from here."""


class ModelClient:
    """Sends prompts to the model that the settings name for each task, such as `extract`."""

    def __init__(self, settings: LibrarianSettings) -> None:
        self.settings = settings
        self.calls = 0
        self._transport = open_transport(settings)
        self._recent_call_times: deque[float] = deque()
        self._failures_in_a_row = 0

    @property
    def endpoint(self) -> str:
        """The endpoint's URL without credentials, or the command's name."""
        return self._transport.name

    def name_for(self, task: str) -> str:
        """Return the name to credit with a task's work: its model's, or else the endpoint's."""
        return self.settings.models[task] or self.endpoint

    def check(self, *tasks: str, thorough: bool = False) -> str:
        """Return a sentence that says the endpoint is there, or raise `RunStopped`.

        `thorough` also checks the models of these tasks, which may cost a call to each.
        """
        models = {self.settings.models[task] for task in tasks}
        return self._transport.check(models, thorough=thorough)

    def start_run(self) -> None:
        """Start counting calls and failures afresh."""
        self.calls = self._failures_in_a_row = 0

    def measure_fullness(self, instructions: str, material: str, reply_type: type[ReplyT]) -> float:
        """Return the share of the prompt's room that `material` takes. Over 1, it may not fit."""
        system_tokens = _estimate_tokens(_build_system_prompt(instructions, reply_type))
        room = self.settings.context_tokens * _PROMPT_SHARE_OF_CONTEXT - system_tokens
        return _estimate_tokens(material) / max(room, 1)

    def ask_about(
        self, task: str, instructions: str, reply_type: type[ReplyT], **data: object
    ) -> ReplyT:
        """Ask about data that cannot be read in pieces, shortening it until it fits."""
        material = prompts.encode_data(**data)
        share = 1.0
        while share > _MIN_SHARE_OF_DATA:
            if self.measure_fullness(instructions, material, reply_type) <= 1:
                break
            share *= 0.8
            shorter = {name: _shorten_data(value, share) for name, value in data.items()}
            material = prompts.encode_data(**shorter)
        return self.ask(task, instructions, material, reply_type)

    def ask(self, task: str, instructions: str, material: str, reply_type: type[ReplyT]) -> ReplyT:
        """Return the model's reply as a `reply_type`, asking again if it does not parse.

        Raises `UnusableReply` if this prompt fails, and `RunStopped` if every other would too.
        """
        schema = _make_strict(reply_type.model_json_schema())
        system = _build_system_prompt(instructions, reply_type)
        for _ in range(1 + self.settings.retries):
            reply = _drop_thoughts(self._send_uncut(task, system, material, schema))
            is_still_thinking = reply.lstrip().lower().startswith("<think")
            if is_still_thinking:
                continue
            for value in _find_json_objects(reply):
                with suppress(ValidationError, RecursionError):
                    return reply_type.model_validate(_make_storable(value))
        if is_still_thinking or (_UNFINISHED.match(reply) and reply.count("{") > reply.count("}")):
            raise LengthExceeded("The reply was cut off; raise [librarian] max_tokens.")
        raise UnusableReply(
            f"{self.name_for(task)} did not reply with the JSON asked for; try a larger model."
        )

    def _send_uncut(self, task: str, system: str, user: str, schema: dict[str, Any]) -> str:
        """Return the reply's text, or raise `LengthExceeded` if the endpoint cut the prompt.

        What was cut may have been the instructions.
        """
        reply = self._send_with_retries(task, system, user, schema)
        if not _may_be_cut(system + user, reply.prompt_tokens, self.settings.context_tokens):
            return reply.text
        # The count may be a coincidence, so send a longer prompt. If its count is no higher, the
        # endpoint is cutting.
        padded_reply = self._send_with_retries(task, f"{system}\n{_PADDING}", user, schema)
        if 0 < padded_reply.prompt_tokens <= reply.prompt_tokens:
            raise LengthExceeded(CONTEXT_TOO_SMALL)
        return padded_reply.text

    def _send_with_retries(
        self, task: str, system: str, user: str, schema: dict[str, Any]
    ) -> Completion:
        """Send a request, and wait longer after each temporary failure before trying again."""
        retries = 0
        while True:
            self._count_call()
            try:
                reply = self._transport.send(self.settings.models[task], system, user, schema)
            except OptionRefused:
                continue
            except TemporaryFailure as error:
                self._wait_or_give_up(error, retries)
                retries += 1
            else:
                self._failures_in_a_row = 0
                return reply

    def _wait_or_give_up(self, error: TemporaryFailure, retries: int) -> None:
        if error.seconds is not None and error.seconds > _MAX_PAUSE_SECONDS:
            raise RunStopped(f"{error} It asks for a wait of {error.seconds:.0f} s.") from None
        if retries >= self.settings.network_retries:
            self._failures_in_a_row += 1
            if self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW:
                raise RunStopped(str(error)) from None
            raise UnusableReply(str(error)) from None
        pause = _FIRST_PAUSE_SECONDS * 2**retries if error.seconds is None else error.seconds
        time.sleep(min(pause, _MAX_PAUSE_SECONDS))

    def _count_call(self) -> None:
        """Count a request against the caps, and wait if this minute's are used up.

        Every request counts, even one that then fails.
        """
        per_run = self.settings.calls_per_run
        per_minute = self.settings.calls_per_minute
        if per_run and self.calls >= per_run:
            raise CallLimitReached(f"This run has made its {per_run} calls; run it again to go on.")
        if per_minute and len(self._recent_call_times) >= per_minute:
            time.sleep(max(0.0, self._recent_call_times.popleft() + 60 - time.monotonic()))
        if per_minute:
            self._recent_call_times.append(time.monotonic())
        self.calls += 1


def _build_system_prompt(instructions: str, reply_type: type[prompts.Reply]) -> str:
    return f"{instructions}\nReply with one JSON object only, in this shape:\n{reply_type.outline}"


def _drop_thoughts(reply: str) -> str:
    while thought := _THINKING.match(reply):
        reply = reply[thought.end() :]
    return reply


def _find_json_objects(reply: str) -> list[Any]:
    """Return the JSON objects in a reply, the longest first.

    Models put code fences and sentences around their JSON. Beside its answer, one may also repeat
    the shape that it was shown, which is shorter.
    """
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    lengths_and_values = []
    start = reply.find("{")
    for _ in range(_MAX_OBJECTS_TRIED):
        if start < 0:
            break
        try:
            value, end = decoder.raw_decode(reply, start)
            lengths_and_values.append((end - start, value))
        except (ValueError, RecursionError):
            end = start + 1
        start = reply.find("{", end)
    lengths_and_values.sort(key=lambda pair: pair[0], reverse=True)
    return [value for _, value in lengths_and_values]


def _make_storable(value: Any) -> Any:
    """Cut long strings and lists, and drop the characters that a database refuses."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("", value[:_MAX_STRING_CHARACTERS])
    if isinstance(value, list):
        return [_make_storable(item) for item in value[:_MAX_LIST_ITEMS]]
    if isinstance(value, dict):
        return {_make_storable(key): _make_storable(item) for key, item in value.items()}
    return value


def _make_strict(schema: Any) -> Any:
    """Return a JSON schema for OpenAI's strict mode.

    That wants every field required, no others allowed, and no defaults.
    """
    if isinstance(schema, list):
        return list(map(_make_strict, schema))
    if not isinstance(schema, dict):
        return schema
    strict = {
        key: _make_strict(value) for key, value in schema.items() if key not in ("default", "title")
    }
    if "properties" in schema:
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict


def _estimate_tokens(text: str) -> int:
    """Estimate a text's length in tokens, without the model's own tokenizer.

    It errs high, about as a tokenizer with a small, English vocabulary would.
    """
    rare = _COMMON_CHARACTERS.sub("", text)
    return len(_TOKEN.findall(text)) + len(rare.encode(errors="replace")) - len(rare)


def _may_be_cut(prompt: str, reported_tokens: int, context_tokens: int) -> bool:
    """Return whether the endpoint's count of a prompt's tokens suggests that it dropped some.

    Ollama cuts a long prompt to its context, or to half of it and two tokens, with no error.
    """
    if reported_tokens < _MIN_CONTEXT_TOKENS:
        return False
    # The real context may not be the configured one, but is likely to be a power of two.
    power_of_two = 2 ** ((reported_tokens + 1).bit_length() - 1)
    sizes = (context_tokens, context_tokens // 2, power_of_two)
    min_tokens = len(" ".join(prompt.split())) // _MAX_CHARACTERS_PER_TOKEN
    return reported_tokens < min_tokens or any(-1 <= reported_tokens - size <= 4 for size in sizes)


def _shorten_data(value: object, share: float) -> object:
    """Keep about this share of each list's items, and cut the texts that are long for it."""
    if isinstance(value, str):
        max_characters = max(_MIN_TEXT_CHARACTERS, int(_MAX_TEXT_CHARACTERS * share))
        return value if len(value) <= max_characters else take_start(value, max_characters) + "…"
    if isinstance(value, list | tuple):
        kept = value[: max(1, int(len(value) * share))]
        return [_shorten_data(item, share) for item in kept]
    if isinstance(value, Mapping):
        return {name: _shorten_data(item, share) for name, item in value.items()}
    return value
