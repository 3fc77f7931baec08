"""Asks a model for JSON: within the caps, trying again where that can help."""

import json
import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from operator import itemgetter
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

Reply = TypeVar("Reply", bound=prompts.Reply)

_FIRST_PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 120.0
# One prompt may upset an endpoint. This many in a row mean that the endpoint is down.
_FAILURES_IN_A_ROW = 3
# Some chat templates write the opening tag themselves, so only the closing one arrives.
_THINKING = re.compile(r"(?is)\s*(?:<think(?:ing)?>|(?![\s{`])).*?</think(?:ing)?>")
_UNFINISHED = re.compile(r'(?i)\s*(?:<think|(?:```\w*\s*)?{\s*")')
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# The rest of the context is for the reply, and for an estimate that is too low.
_PROMPTS_SHARE = 2 / 3
_SMALLEST_SHARE = 0.1
_PADDING = "Write nothing before or after that object."
_OBJECTS_TRIED = 200
_LONGEST_STRING = 10_000
_LONGEST_LIST = 100
# A token each: a few letters, a run of spaces that is not one space before a word, or a character.
_TOKEN = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}| {2,4}| (?![A-Za-z])|[^ ]")
# Tokenizers know the Russian alphabet. Any other character may cost a token for each of its bytes.
_WITHOUT_BYTE_TOKENS = re.compile("[\0-\x7fа-яА-Я]+")
_MOST_CHARACTERS_A_TOKEN = 6
# Below this, a count is not a context's size. Some gateways send a constant, or count no cache.
_SMALLEST_CONTEXT = 256
_SHORTEST_TEXT, _LONGEST_TEXT = 200, 2_000


class CallLimitReached(RunStopped):
    """The cap was reached, which is no fault: the next run goes on from here."""


class ModelClient:
    def __init__(self, settings: LibrarianSettings) -> None:
        self.settings = settings
        self.calls = 0
        self._transport = open_transport(settings)
        self._recent: deque[float] = deque()
        self._failures = 0

    @property
    def endpoint(self) -> str:
        return self._transport.name

    def name(self, task: str) -> str:
        return self.settings.models[task] or self.endpoint

    def check(self, *tasks: str, thorough: bool = False) -> str:
        models = {self.settings.models[task] for task in tasks}
        return self._transport.check(models, thorough=thorough)

    def start_run(self) -> None:
        self.calls = self._failures = 0

    def fullness(self, instructions: str, material: str, shape: type[Reply]) -> float:
        """How much of the room for material this takes. Over 1, it may not fit the context."""
        taken = estimate_tokens(_system_prompt(instructions, shape))
        room = self.settings.context_tokens * _PROMPTS_SHARE - taken
        return estimate_tokens(material) / max(room, 1)

    def ask_about(self, task: str, instructions: str, shape: type[Reply], **data: object) -> Reply:
        """Ask about data that cannot be read in pieces, and is shortened until it fits."""
        material, share = prompts.encode_data(**data), 1.0
        while self.fullness(instructions, material, shape) > 1 and share > _SMALLEST_SHARE:
            share *= 0.8
            shorter = {name: shorten_data(value, share) for name, value in data.items()}
            material = prompts.encode_data(**shorter)
        return self.ask(task, instructions, material, shape)

    def ask(self, task: str, instructions: str, material: str, shape: type[Reply]) -> Reply:
        schema = _strict(shape.model_json_schema())
        system = _system_prompt(instructions, shape)
        for _ in range(1 + self.settings.retries):
            reply = self._send_whole(task, system, material, schema)
            while thought := _THINKING.match(reply):
                reply = reply[thought.end() :]
            is_thinking = reply.lstrip().lower().startswith("<think")
            # Beside its answer, a model may repeat the shape, which is shorter.
            for _, found in [] if is_thinking else sorted(_objects_in(reply), key=itemgetter(0)):
                with suppress(ValidationError, RecursionError):
                    return shape.model_validate(_storable(found))
        if is_thinking or (_UNFINISHED.match(reply) and reply.count("{") > reply.count("}")):
            raise LengthExceeded("The reply was cut off; raise [librarian] max_tokens.")
        raise UnusableReply(
            f"{self.name(task)} did not reply with the JSON asked for; try a larger model."
        )

    def _send_whole(self, task: str, system: str, user: str, schema: dict[str, Any]) -> str:
        """Raise `TooLong` if the endpoint cut the prompt, and so perhaps the instructions."""
        reply = self._send(task, system, user, schema)
        if not may_be_cut(system + user, reply.prompt_tokens, self.settings.context_tokens):
            return reply.text
        # The count may be chance. If it is not, a longer prompt is counted as no longer.
        again = self._send(task, f"{system}\n{_PADDING}", user, schema)
        if 0 < again.prompt_tokens <= reply.prompt_tokens:
            raise LengthExceeded(CONTEXT_TOO_SMALL)
        return again.text

    def _send(self, task: str, system: str, user: str, schema: dict[str, Any]) -> Completion:
        failed = 0
        while True:
            self._take_turn()
            try:
                reply = self._transport.send(self.settings.models[task], system, user, schema)
            except OptionRefused:
                continue
            except TemporaryFailure as error:
                pause = _FIRST_PAUSE_SECONDS * 2**failed if error.seconds is None else error.seconds
                if (error.seconds or 0) > _LONGEST_PAUSE_SECONDS:
                    raise RunStopped(f"{error} It asks for a wait of {pause:.0f} s.") from None
                if (failed := failed + 1) > self.settings.network_retries:
                    self._failures += 1
                    is_down = self._failures >= _FAILURES_IN_A_ROW
                    raise (RunStopped if is_down else UnusableReply)(str(error)) from None
                time.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
            else:
                self._failures = 0
                return reply

    def _take_turn(self) -> None:
        """Every request counts, those that fail too."""
        per_run, per_minute = self.settings.calls_per_run, self.settings.calls_per_minute
        if per_run and self.calls >= per_run:
            raise CallLimitReached(f"This run has made its {per_run} calls; run it again to go on.")
        if per_minute and len(self._recent) >= per_minute:
            time.sleep(max(0.0, self._recent.popleft() + 60 - time.monotonic()))
        if per_minute:
            self._recent.append(time.monotonic())
        self.calls += 1


def _system_prompt(instructions: str, shape: type[prompts.Reply]) -> str:
    return f"{instructions}\nReply with one JSON object only, in this shape:\n{shape.outline}"


def _objects_in(reply: str) -> Iterator[tuple[int, Any]]:
    """Each with minus its length. Models put fences and sentences around their JSON."""
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    start = reply.find("{")
    for _ in range(_OBJECTS_TRIED):
        if start < 0:
            return
        try:
            found, end = decoder.raw_decode(reply, start)
            yield start - end, found
        except (ValueError, RecursionError):
            end = start + 1
        start = reply.find("{", end)


def _storable(value: Any) -> Any:
    if isinstance(value, str):
        return _UNSTORABLE.sub("", value[:_LONGEST_STRING])
    if isinstance(value, list):
        return [_storable(item) for item in value[:_LONGEST_LIST]]
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    return value


def _strict(schema: Any) -> Any:
    """OpenAI's strict mode wants every field required, no others allowed, and no defaults."""
    if isinstance(schema, list):
        return list(map(_strict, schema))
    if not isinstance(schema, dict):
        return schema
    strict = {
        key: _strict(value) for key, value in schema.items() if key not in ("default", "title")
    }
    if "properties" in schema:
        strict |= {"required": list(schema["properties"]), "additionalProperties": False}
    return strict


def estimate_tokens(text: str) -> int:
    """Count high: about as a tokenizer with a small, English vocabulary would."""
    rare = _WITHOUT_BYTE_TOKENS.sub("", text)
    return len(_TOKEN.findall(text)) + len(rare.encode(errors="replace")) - len(rare)


def may_be_cut(prompt: str, counted: int, context: int) -> bool:
    """Whether the endpoint's count of a prompt's tokens suggests that it dropped some.

    Ollama cuts a long prompt to its context, or to half of it and two tokens, with no error.
    """
    if counted < _SMALLEST_CONTEXT:
        return False
    sizes = (context, context // 2, 1 << (counted + 1).bit_length() - 1)
    fewest = len(" ".join(prompt.split())) // _MOST_CHARACTERS_A_TOKEN
    return counted < fewest or any(-1 <= counted - size <= 4 for size in sizes)


def shorten_data(value: object, share: float) -> object:
    """Keep about this share of each list's items, and cut the texts that are long for it."""
    if isinstance(value, str):
        most = max(_SHORTEST_TEXT, int(_LONGEST_TEXT * share))
        return value if len(value) <= most else take_start(value, most) + "…"
    if isinstance(value, list | tuple):
        return [shorten_data(one, share) for one in value[: max(1, int(len(value) * share))]]
    if isinstance(value, Mapping):
        return {name: shorten_data(one, share) for name, one in value.items()}
    return value
