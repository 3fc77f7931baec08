"""The settings for sources, the librarian and the gate."""

import shlex
from pathlib import Path

from brainconnect.api.config_file import ConfigFile, absolute
from brainconnect.api.variables import brane_limit
from brainconnect.domain.errors import InvalidRequest
from brainconnect.domain.scope import GLOBAL, parse_scope
from brainconnect.domain.settings import Folder, GateSettings, IntakeSettings, LibrarianSettings

_TASKS = ("extract", "triage", "adjudicate", "synthesize", "concepts")


def intake_settings(file: ConfigFile, home: Path) -> IntakeSettings:
    drop_folder = Folder(path=absolute(file.take("paths", "drop_folder", "") or "drop", home))
    others = (_folder(file, table, home) for table in file.repeated("paths", "sources"))
    return IntakeSettings(
        folders=(drop_folder, *others),
        bookmarks=tuple(absolute(path, home) for path in file.names("paths", "bookmarks")),
        bookmark_folder=file.take("paths", "bookmark_folder", "wiki"),
        ocr=file.take("extract", "ocr", True),
        tesseract_cmd=file.take("extract", "tesseract_cmd", ""),
        whisper_model=file.take("extract", "whisper_model", "base"),
        searxng_url=file.take("search", "searxng_url", ""),
    )


def librarian_settings(file: ConfigFile) -> LibrarianSettings:
    table = "librarian"
    base_url = file.take(table, "base_url", "http://localhost:11434/v1").strip().rstrip("/")
    if not base_url.startswith(("http://", "https://")):
        raise file.mistake("[librarian] base_url must begin with http:// or https://")
    model = file.take(table, "model", "")
    per_minute = min(brane_limit("BRANE_LLM_RATE_LIMIT") or 60, 10**6)
    per_run = brane_limit("BRANE_LLM_SESSION_LIMIT") or 500
    piece = file.count(table, "max_source_chars", 8_000, least=200, most=10**6)
    # Ollama's default, unless larger pieces were asked for, which implies a larger context.
    context = 4_096 * max(piece, 8_000) // 8_000
    return LibrarianSettings(
        auto_extract=file.take(table, "auto_extract", False),
        base_url=base_url.removesuffix("/chat/completions"),
        api_key_env=file.take(table, "api_key_env", ""),
        command=_command(file),
        model=model,
        models={task: file.take("librarian.models", task, "") or model for task in _TASKS},
        json_schema=file.take(table, "json_schema", True),
        max_tokens=file.count(table, "max_tokens", 4_096, least=0, most=10**7),
        max_source_chars=piece,
        context_tokens=file.count(table, "context_tokens", context, least=1_500, most=10**7),
        timeout=file.number(table, "timeout", 180, least=0.1, most=86_400),
        temperature=file.number(table, "temperature", 0.2, least=0, most=2),
        retries=file.count(table, "retries", 1, least=0, most=10),
        network_retries=file.count(table, "network_retries", 2, least=0, most=10),
        calls_per_minute=file.count(table, "calls_per_minute", per_minute, least=0, most=10**6),
        calls_per_run=file.count(table, "calls_per_run", per_run, least=0, most=10**9),
    )


def gate_settings(file: ConfigFile) -> GateSettings:
    def share(key: str, default: float) -> float:
        return file.number("gate", key, default, least=0, most=1)

    return GateSettings(
        auto=file.take("gate", "auto", False),
        auto_promote_confidence=share("auto_promote_confidence", 0.85),
        machine_confidence_ceiling=share("machine_confidence_ceiling", 0.9),
    )


def _command(file: ConfigFile) -> tuple[str, ...]:
    words = file.names("librarian", "command")
    if len(words) != 1 or Path(words[0]).is_file():
        return words
    try:
        return tuple(shlex.split(words[0]))
    except ValueError:
        raise file.mistake("[librarian] command has a quote that is not closed") from None


def _folder(file: ConfigFile, table: str, home: Path) -> Folder:
    if not (path := file.take(table, "path", "")):
        raise file.mistake("each [[paths.sources]] needs a path")
    try:
        scope = parse_scope(file.take(table, "scope", GLOBAL))
    except InvalidRequest:
        raise file.mistake(f"[{table}] scope must be global or TYPE:ID") from None
    return Folder(
        path=absolute(path, home),
        origin=file.take(table, "origin", "drop"),
        scope=scope,
        recursive=file.take(table, "recursive", False),
        include=file.names(table, "include"),
        move=file.take(table, "move", False),
    )
