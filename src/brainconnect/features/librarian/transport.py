"""Sends one request to a language model: to an OpenAI-compatible endpoint, or to a command."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import httpx2

from brainconnect.core.config.settings import LibrarianSettings
from brainconnect.core.model.errors import BackendError
from brainconnect.core.system.network import is_loopback, parse_retry_after

Json = dict[str, Any]

# What reading a reply raises when it is not JSON, or not of the expected shape.
_MALFORMED_JSON_ERRORS = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_CHECK_SECONDS = 10.0
_MENTIONS_LENGTH = re.compile(
    r"(?i)context.{0,20}(?:length|size|window)|too (?:long|large|many tokens)"
)
_MENTIONS_FORMAT = re.compile(r"(?i)response_format|json_schema|json_object|grammar|structured")
_ADVICE_FOR_STATUS = {
    401: "check the key that [librarian] api_key_env names",
    403: "check the key that [librarian] api_key_env names",
    404: "check [librarian] base_url, and that it has the model (`ollama pull` gets one)",
    429: "lower [librarian] calls_per_minute, or check your quota",
}
CONTEXT_TOO_SMALL = (
    "The prompt does not fit the model's context; enlarge that (for Ollama, with "
    "OLLAMA_CONTEXT_LENGTH), or set [librarian] context_tokens to its size."
)


class RunStopped(BackendError):
    """No further call can succeed in this run."""


class TemporaryFailure(BackendError):
    """The same call may succeed later; `seconds` is how long the endpoint asked us to wait."""

    def __init__(self, message: str, seconds: float | None = None) -> None:
        super().__init__(message)
        self.seconds = seconds


class UnusableReply(BackendError):
    """This prompt got no usable reply, though another may."""


class LengthExceeded(UnusableReply):
    """The prompt or its reply did not fit."""


class OptionRefused(Exception):
    """The endpoint refused an option, which the next request leaves out."""


class Completion(NamedTuple):
    """A model's reply."""

    text: str
    # As the endpoint counted them, or 0 if it did not say.
    prompt_tokens: int = 0


class Transport(Protocol):
    """A way to reach a model. `name` says which in messages."""

    name: str

    def check(self, models: set[str], *, thorough: bool) -> str:
        """Return a sentence that says it is there, or raise `RunStopped`.

        `thorough` may cost a call to each model.
        """

    def send(self, model: str, system: str, user: str, schema: Json) -> Completion:
        """Send a system prompt and a user's message once, and ask for JSON in this schema."""


def open_transport(settings: LibrarianSettings) -> Transport:
    """Return the transport that the settings choose."""
    return CommandTransport(settings) if settings.command else HttpTransport(settings)


class HttpTransport:
    """Calls an OpenAI-compatible endpoint, and learns which options each model takes."""

    def __init__(self, settings: LibrarianSettings) -> None:
        self._settings = settings
        try:
            url = httpx2.URL(settings.base_url)
        except httpx2.InvalidURL:
            raise RunStopped(
                "[librarian] base_url is not a URL; correct it in config.toml."
            ) from None
        self.name = str(url.copy_with(userinfo=b"", query=None))
        self._url = url
        self._client = httpx2.Client(trust_env=not is_loopback(url.host))
        # The values of `response_format` to try, the strictest first.
        self._all_formats = ["json_object", "text"]
        if settings.json_schema:
            self._all_formats.insert(0, "json_schema")
        # For each model, the formats and options that it has not refused so far.
        self._formats: dict[str, list[str]] = {}
        self._options: dict[str, Json] = {}

    def check(self, models: set[str], *, thorough: bool) -> str:
        """Check that the endpoint answers, and if `thorough` that it has these models."""
        if "" in models:
            raise RunStopped(
                f"No model is named for {self.name}; set [librarian] model in config.toml."
            )
        try:
            response = self._request("GET", "models", None, _CHECK_SECONDS)
        except TemporaryFailure as error:
            raise RunStopped(str(error)) from None
        if response.status_code in (502, 503, 504):
            raise RunStopped(self._describe_refusal(response))
        # A key may allow chat and not the list, gateways need not list their models, and
        # llama.cpp takes any name. Only a call can tell those from a model that is missing.
        listed: set[str] = set()
        with suppress(*_MALFORMED_JSON_ERRORS):
            listed = {model["id"].removesuffix(":latest") for model in response.json()["data"]}
        for model in sorted(models):
            if thorough and model.removesuffix(":latest") not in listed:
                self._try_model(model)
        return f"{self.name} answers."

    def _try_model(self, model: str) -> None:
        """Ask for one token, and raise `RunStopped` if the key or the model is refused."""
        body = {"model": model, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
        try:
            response = self._request("POST", "chat/completions", body, self._settings.timeout)
        except TemporaryFailure as error:
            raise RunStopped(str(error)) from None
        # A rate limit or a complaint about `max_tokens` shows that key and model were accepted.
        if response.is_success or response.status_code == 429 or "max_tokens" in response.text:
            return
        if response.status_code in (400, 404):
            raise RunStopped(
                f"{self.name} does not have the model {model}; for Ollama, run `ollama pull "
                f"{model}`, or else correct [librarian] model and base_url."
            )
        raise RunStopped(self._describe_refusal(response))

    def send(self, model: str, system: str, user: str, schema: Json) -> Completion:
        """Request a chat completion. After `OptionRefused`, the same call is worth making again."""
        settings = self._settings
        formats = self._formats.setdefault(model, [*self._all_formats])
        limit = {"max_tokens": settings.max_tokens} if settings.max_tokens else {}
        options = self._options.setdefault(model, {"temperature": settings.temperature} | limit)
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        body = {"model": model, "messages": messages, **options}
        if formats[0] == "json_schema":
            strict_schema = {"name": "reply", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": strict_schema}
        elif formats[0] == "json_object":
            body["response_format"] = {"type": "json_object"}
        response = self._request("POST", "chat/completions", body, settings.timeout)
        if response.is_success:
            return self._parse_completion(response)
        raise self._adjust_or_explain(response, formats, options)

    def _request(
        self, method: str, path: str, body: Json | None, seconds: float
    ) -> httpx2.Response:
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}")
        try:
            return self._client.request(
                method, url, json=body, headers=self._build_auth_header(), timeout=seconds
            )
        except httpx2.TimeoutException:
            advice = "check it, or raise [librarian] timeout"
            raise TemporaryFailure(
                f"{self.name} did not answer within {seconds:g} s; {advice}."
            ) from None
        except httpx2.HTTPError as error:
            advice = "start it, or correct [librarian] base_url"
            raise TemporaryFailure(
                f"{self.name} is not reachable ({type(error).__name__}); {advice}."
            ) from None

    def _build_auth_header(self) -> dict[str, str]:
        if not self._settings.api_key_env:
            return {}
        key = os.environ.get(self._settings.api_key_env, "").strip()
        # The message does not quote the setting, since people paste the key itself there.
        if not (key and key.isascii() and key.isprintable()):
            raise RunStopped(
                f"The variable that [librarian] api_key_env names holds no key for {self.name}; "
                "export your key under that name."
            )
        return {"Authorization": f"Bearer {key}"}

    def _parse_completion(self, response: httpx2.Response) -> Completion:
        try:
            reply = response.json()
            [choice, *_] = reply["choices"]
            content = choice["message"].get("content") or ""
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
        except _MALFORMED_JSON_ERRORS:
            advice = "check that [librarian] base_url ends as its documentation says, often in /v1"
            raise TemporaryFailure(f"{self.name} sent no chat completion; {advice}.") from None
        if choice.get("finish_reason") == "length":
            raise LengthExceeded("The reply was cut off; raise [librarian] max_tokens.")
        with suppress(*_MALFORMED_JSON_ERRORS, OverflowError):
            return Completion(str(content), int(reply["usage"]["prompt_tokens"]))
        return Completion(str(content))

    def _adjust_or_explain(
        self, response: httpx2.Response, formats: list[str], options: Json
    ) -> Exception:
        """Return the error to raise for a failed request.

        If the endpoint refused an option or a format, change `options` or `formats` in place to do
        without it, and return `OptionRefused`.
        """
        status = response.status_code
        body = response.text[:2_000]
        is_bad_request = status in (400, 413, 422)
        if is_bad_request and "max_completion_tokens" in body and "max_tokens" in options:
            options["max_completion_tokens"] = options.pop("max_tokens")
            return OptionRefused()
        if is_bad_request and "temperature" in body and "temperature" in options:
            del options["temperature"]
            return OptionRefused()
        if status == 413 or (status in (400, 422, 500) and _MENTIONS_LENGTH.search(body)):
            return LengthExceeded(CONTEXT_TOO_SMALL)
        may_be_format = is_bad_request or (status in (500, 501) and _MENTIONS_FORMAT.search(body))
        if may_be_format and len(formats) > 1:
            formats.pop(0)
            return OptionRefused()
        message = self._describe_refusal(response)
        if status in (408, 409, 429) or status >= 500:
            seconds = parse_retry_after(response.headers.get("Retry-After", ""))
            return TemporaryFailure(message, seconds)
        # Plain text was refused too, so the format was not the trouble.
        formats[:] = self._all_formats
        return UnusableReply(message) if is_bad_request else RunStopped(message)

    def _describe_refusal(self, response: httpx2.Response) -> str:
        """Explain a status without the endpoint's own words, which can quote the key or prompt."""
        advice = _ADVICE_FOR_STATUS.get(response.status_code, "see its log")
        return f"{self.name} answered {response.status_code}; {advice}."


class CommandTransport:
    """Runs `[librarian] command` for each request."""

    def __init__(self, settings: LibrarianSettings) -> None:
        self._settings = settings
        self.name = settings.command[0]

    def check(self, models: set[str], *, thorough: bool) -> str:
        """Check that the program is installed."""
        if not shutil.which(self.name):
            raise RunStopped(f"There is no program {self.name}; correct [librarian] command.")
        return f"{self.name} is installed."

    def send(self, model: str, system: str, user: str, schema: Json) -> Completion:
        """Give the command the prompt on its standard input, and return what it prints."""
        # Only the model's name goes into an argument. A source's text never does.
        words = [word.replace("{model}", model) for word in self._settings.command]
        try:
            result = subprocess.run(
                words,
                input=f"{system}\n\n{user}".encode(),
                capture_output=True,
                timeout=self._settings.timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise TemporaryFailure(
                f"{self.name} did not finish; raise [librarian] timeout."
            ) from None
        except OSError as error:
            advice = "correct [librarian] command"
            raise RunStopped(f"{self.name} cannot be run ({error.strerror}); {advice}.") from None
        if result.returncode:
            raise TemporaryFailure(
                f"{self.name} exited with {result.returncode}; run it by hand to see why."
            )
        return Completion(result.stdout.decode(errors="replace"))
