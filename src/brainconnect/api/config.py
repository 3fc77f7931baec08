"""Reads `config.toml` in the home. Never the working directory's: a clone must not redirect us."""

import os
import re
from pathlib import Path
from typing import Any, TypeVar

from brainconnect.domain import limits
from brainconnect.domain.errors import BackendError, InvalidRequest
from brainconnect.domain.settings import (
    DEFAULT_MODEL,
    AuditSettings,
    EmbedSettings,
    RemoteSettings,
    ServerSettings,
    Settings,
)

T = TypeVar("T", str, bool, int)
PathLike = str | os.PathLike[str]

TEMPLATE = f"""\
# BrainConnect settings. Each is shown with its default; remove the # to change one.

[paths]
# The ledger: a file, or a postgresql:// URL. BRAINCONNECT_DB wins over this.
# A relative path starts in this folder.
# db = "ledger.db"

[embed]
# With false, search goes by keyword alone.
# enabled = true
# A Hugging Face repository with ONNX weights; with base_url, the endpoint's name for its model.
# model = "{DEFAULT_MODEL}"
# With false, a missing model is never fetched.
# download = true
# A folder with tokenizer.json and model.onnx, used in place of the download.
# folder = ""
# An OpenAI-compatible endpoint, such as "http://localhost:11434/v1". It is sent your entries.
# base_url = ""
# The name of the environment variable that holds the endpoint's key.
# api_key_env = ""

[mcp]
# With true, `mcp serve` offers no tool that writes, unless it is started with --review.
# read_only = false
# How many items brain_recall returns when the agent does not say.
# recall_k = 8

[server]
# The address at which people reach `serve`. Connect cards show it, and its host is allowed.
# public_url = ""
# Further names that a request's Host and Origin may have.
# allowed_hosts = []
# How many requests a minute each worker takes from one token; 0 for no limit.
# rate_limit = 1200
# How many of one token's proposals may wait for review; 0 for no limit.
# max_pending = 1000

[audit]
# With false, calls are not logged. Who was given which entry still is.
# enabled = true
# retention_days = 30

[lint]
# A proposal that has waited this many days counts against `health`, and `lint` reports it.
# stale_days = 30
# `lint` reports a contradiction that has been open this many days.
# contradiction_days = 14
"""

# brainconnect-ai's files name the original of the default model.
_MEANS_DEFAULT = ("", "sentence-transformers/all-MiniLM-L6-v2")
# Narrow, since connect cards put it in shell commands.
SERVER_URL = re.compile(r"https?://[\w.:\[\]-]+(?:/[\w./-]*)?")
_POSTGRES = re.compile(r"(?is)\s*postgres(?:ql)?(?:\+\w+)?://(.*?)\s*")
_NOT_A_PATH = re.compile(r"(?i)://|^\W*postgres(?:ql)?:|(?:^|\s)(?:host|dbname|password)=")
_TYPE_NAMES = {str: "text in quotes", bool: "true or false", int: "a whole number"}


def load(home: PathLike | None, db: PathLike | None) -> Settings:
    folder = _absolute(home or os.environ.get("BRAINCONNECT_HOME") or "~/.brainconnect")
    file = _File(folder / "config.toml")
    configured = file.take("paths", "db", "") or "ledger.db"
    named = db or os.environ.get("BRAINCONNECT_DB") or os.environ.get("WIKIBRAIN_DB")
    return Settings(
        home=folder,
        database=database(named) if named else database(configured, folder),
        audit=AuditSettings(
            enabled=file.take("audit", "enabled", True),
            retention_days=file.count("audit", "retention_days", 30, most=36_500),
        ),
        server=_server_settings(file),
        embed=_embed_settings(file, folder),
        mcp_read_only=file.take("mcp", "read_only", False),
        recall_k=file.count("mcp", "recall_k", 8, most=limits.RESULTS),
        stale_days=file.count("lint", "stale_days", 30, most=36_500),
        contradiction_days=file.count("lint", "contradiction_days", 14, most=36_500),
        unknown_keys=file.untaken(),
    )


def database(named: PathLike, base: Path | None = None) -> Path | str:
    """A SQLite file's absolute path, or a PostgreSQL URL as libpq reads it."""
    spelled = os.fspath(named)
    if postgres := _POSTGRES.fullmatch(spelled):
        return f"postgresql://{postgres[1]}"
    if spelled.startswith("sqlite:///"):
        return _absolute(spelled.removeprefix("sqlite:///"), base)
    # Taken for a path, it would become an empty ledger with a password in its name.
    if _NOT_A_PATH.search(spelled):
        raise BackendError(
            "The database must be a file's path or postgresql://USER:PASSWORD@HOST/NAME; "
            "a server's address goes in BRAINCONNECT_URL."
        )
    return _absolute(named, base)


def remote(
    db: PathLike | None, url: str | None, token: str | None, allow_http: bool
) -> RemoteSettings | None:
    """The server to call, if any. A database named in the call wins over the environment's URL."""
    if db and url:
        raise InvalidRequest("Give a database or a server's URL, but not both.")
    if db or not (url := (url or os.environ.get("BRAINCONNECT_URL", "")).strip()):
        return None
    opted_in = os.environ.get("BRAINCONNECT_ALLOW_HTTP", "").lower() in ("1", "true", "yes")
    return RemoteSettings(
        url=url,
        token=(os.environ.get("BRAINCONNECT_TOKEN", "") if token is None else token).strip(),
        allow_http=allow_http or opted_in,
    )


def write_template(settings: Settings) -> None:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not settings.config_file.exists():
            settings.config_file.touch(mode=0o600)
            settings.config_file.write_text(TEMPLATE, encoding="utf-8")
    except OSError as error:
        raise BackendError(
            f"{settings.config_file} cannot be written ({error.strerror}); make its folder "
            "writable, or set BRAINCONNECT_HOME to another place."
        ) from error


def _embed_settings(file: "_File", home: Path) -> EmbedSettings:
    model = file.take("embed", "model", "")
    folder, base_url = file.take("embed", "folder", ""), file.take("embed", "base_url", "")
    if base_url and not base_url.startswith(("http://", "https://")):
        raise file.mistake("[embed] base_url must begin with http:// or https://")
    if base_url and (folder or not model):
        raise file.mistake("[embed] base_url needs a model name beside it, and no folder")
    if not base_url and (model.startswith((".", "~")) or Path(model).is_absolute()):
        folder = folder or model
    return EmbedSettings(
        enabled=file.take("embed", "enabled", True),
        model=DEFAULT_MODEL if model in _MEANS_DEFAULT and not base_url else model,
        folder=_absolute(folder, home) if folder else None,
        base_url=base_url,
        api_key_env=file.take("embed", "api_key_env", ""),
        download=file.take("embed", "download", True),
    )


def _server_settings(file: "_File") -> ServerSettings:
    public_url = file.take("server", "public_url", "").strip().rstrip("/")
    if public_url and not SERVER_URL.fullmatch(public_url):
        raise file.mistake("[server] public_url must be like https://brain.example.com")
    return ServerSettings(
        public_url=public_url,
        allowed_hosts=file.names("server", "allowed_hosts"),
        rate_limit=file.count("server", "rate_limit", 1_200, least=0, most=10**9),
        max_pending=file.count("server", "max_pending", 1_000, least=0, most=10**9),
    )


def _absolute(path: PathLike, base: Path | None = None) -> Path:
    return ((base or Path()) / os.path.expanduser(path)).absolute()  # noqa: PTH111


class _File:
    """The parsed file. Taking a key removes it, so what is left is what nothing reads."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._tables: dict[str, Any] = {}
        try:
            content = path.read_text(encoding="utf-8-sig")
            import tomllib

            self._tables = tomllib.loads(content)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise self.mistake(f"it cannot be read ({error.strerror})") from None
        except UnicodeDecodeError:
            raise self.mistake("it is not UTF-8 text") from None
        except ValueError as error:
            raise self.mistake(f"it is not valid TOML: {error}") from None

    def take(self, table: str, key: str, default: T) -> T:
        value: T = self._pop(table, key, default)
        if type(value) is not type(default) or "\0" in str(value):
            raise self.mistake(f"[{table}] {key} must be {_TYPE_NAMES[type(default)]}")
        return value

    def count(self, table: str, key: str, default: int, *, least: int = 1, most: int) -> int:
        value = self.take(table, key, default)
        if not least <= value <= most:
            raise self.mistake(f"[{table}] {key} must be from {least} to {most}")
        return value

    def names(self, table: str, key: str) -> tuple[str, ...]:
        value = self._pop(table, key, [])
        names = value if isinstance(value, list) else [value]
        if not all(isinstance(name, str) for name in names):
            raise self.mistake(f'[{table}] {key} must be a list of names, as in ["one", "two"]')
        return tuple(names)

    def untaken(self) -> tuple[str, ...]:
        return tuple(
            name
            for table, values in self._tables.items()
            for name in (
                [f"[{table}] {key}" for key in values] if isinstance(values, dict) else [table]
            )
        )

    def mistake(self, what: str) -> BackendError:
        return BackendError(f"In {self._path}, {what}; correct the file or remove it.")

    def _pop(self, table: str, key: str, default: object) -> Any:
        values = self._tables.get(table, {})
        if not isinstance(values, dict):
            raise self.mistake(f"{table} must be a table, written [{table}]")
        return values.pop(key, default)
