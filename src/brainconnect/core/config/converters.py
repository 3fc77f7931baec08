"""Checks and converts the values of settings. Each function suits the `convert` of a `Setting`.

A converter takes the value and the home folder, and raises `BadValue` if the value is wrong.
"""

import shlex
from pathlib import Path

from brainconnect.core.config.declarations import BadValue
from brainconnect.core.config.locations import is_server_url
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.model.scope import parse_scope
from brainconnect.core.system.invocation import absolute_path


def to_optional_path(path: str, home: Path) -> Path | None:
    """Return an absolute path, or None for an empty value."""
    return absolute_path(path, home) if path else None


def to_paths(paths: tuple[str, ...], home: Path) -> tuple[Path, ...]:
    """Return each path as an absolute one."""
    return tuple(absolute_path(path, home) for path in paths)


def to_model(model: str, home: Path) -> Path | str:
    """Return the absolute path of a model's folder, or else the name of a published model."""
    return absolute_path(model, home) if is_folder_name(model) else model


def is_folder_name(model: str) -> bool:
    """Return whether a `model` setting names a folder, and not a published model."""
    return model.startswith((".", "~")) or Path(model).is_absolute()


def to_program(program: str, home: Path) -> Path | str:
    """Leave a bare name to be looked up on the PATH, and make any other path absolute."""
    return program if Path(program).name == program else absolute_path(program, home)


def to_command(words: tuple[str, ...], _home: Path) -> tuple[str, ...]:
    """Split a command that was given as one string, unless that string names a file."""
    if len(words) != 1 or Path(words[0]).is_file():
        return words
    try:
        return tuple(shlex.split(words[0]))
    except ValueError:
        raise BadValue("has a quote that is not closed") from None


def to_scope(scope: str, _home: Path) -> str:
    """Return a scope in its stored form."""
    try:
        return parse_scope(scope)
    except InvalidRequest:
        raise BadValue("must be global or TYPE:ID") from None


def to_optional_url(url: str, _home: Path) -> str:
    """Return an HTTP URL, or an empty value."""
    return _require_http(url) if url else ""


def to_webhook_url(url: str, home: Path) -> str:
    """Like `to_optional_url`, ignoring spaces around the value."""
    return to_optional_url(url.strip(), home)


def to_chat_url(url: str, _home: Path) -> str:
    """Return a chat endpoint's base URL, even if the whole route was given."""
    return _require_http(url.strip().rstrip("/")).removesuffix("/chat/completions")


def to_public_url(url: str, _home: Path) -> str:
    """Return a server's address without a closing slash, or an empty value."""
    url = url.strip().rstrip("/")
    if url and not is_server_url(url):
        raise BadValue("must be like https://brain.example.com")
    return url


def _require_http(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise BadValue("must begin with http:// or https://")
    return url
