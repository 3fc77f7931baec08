"""Every setting, declared once. The order here is the order in `config.toml`.

The safety engines' settings are in `safety.py`, and the database's is in `locations.py`.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from brainconnect.core.config import aliases, converters
from brainconnect.core.config.declarations import (
    Setting,
    group,
    list_settings,
    read_section,
    section,
    setting,
    subsection,
)
from brainconnect.core.config.file import ConfigFile
from brainconnect.core.config.safety import SafetySettings
from brainconnect.core.model import limits
from brainconnect.core.model.actor import Toolset
from brainconnect.core.model.scope import GLOBAL
from brainconnect.core.model.serialization import record
from brainconnect.core.system.invocation import absolute_path, get_environment

DEFAULT_MODEL = "default"
FAST_MODEL = "Xenova/all-MiniLM-L6-v2"
# A file in the home's run/ folder, whose time is the start of the librarian's last run.
LIBRARIAN_LAST_RUN_FILE = "librarian-ran"
# The one table that a file may repeat.
SOURCES_TABLE = "paths.sources"
# Older files name the model that the fast one was converted from.
_MEANS_FAST_MODEL = ("fast", "sentence-transformers/all-MiniLM-L6-v2")
_CENTURY_IN_DAYS = 36_500
_DAY_IN_SECONDS = 86_400


@section(SOURCES_TABLE)
class SourceFolder:
    """A folder whose files `drop` adds as sources."""

    path: Path = setting("", example="~/notes", convert=converters.to_optional_path)
    origin: str = setting("drop")
    scope: str = setting(GLOBAL, convert=converters.to_scope)
    recursive: bool = setting(False)
    include: tuple[str, ...] = setting(
        (), 'Patterns for file names, such as ["*.pdf"]. With none, every file that can be read.'
    )
    move: bool = setting(
        False, "With true, a file that has been added moves to .processed/ in that folder."
    )


def _read_folders(file: ConfigFile) -> tuple[SourceFolder, ...]:
    folders = tuple(
        read_section(SourceFolder, file, table) for table in file.split_array(SOURCES_TABLE)
    )
    if not all(folder.path for folder in folders):
        raise file.error(f"each [[{SOURCES_TABLE}]] needs a path")
    return folders


@section("paths")
class SourceSettings:
    """Where sources come from, and how they are read."""

    drop_folder: Path = setting(
        "drop",
        "`drop` adds the files that are directly in this folder.",
        blank_is_default=True,
        convert=absolute_path,
    )
    bookmarks: tuple[Path, ...] = setting(
        (),
        "Chrome's Bookmarks, Firefox's places.sqlite or HTML exports, and the folder to read.",
        convert=converters.to_paths,
    )
    bookmark_folder: str = setting("wiki")
    sources: tuple[SourceFolder, ...] = group(
        list(list_settings(SourceFolder)), _read_folders, default=()
    )
    ocr: bool = setting(
        True,
        "Whether images are read with Tesseract, and its path if it is not on the PATH.",
        table="extract",
    )
    tesseract_cmd: str = setting("", table="extract")
    whisper_model: str = setting("base", table="extract")
    searxng_url: str = setting(
        "", "A SearXNG server for `websearch`, in place of the `search` extra.", table="search"
    )

    @property
    def folders(self) -> tuple[SourceFolder, ...]:
        """Every folder that `drop` reads, starting with the drop folder."""
        return (SourceFolder(path=self.drop_folder), *self.sources)


_TASK_MODELS = [
    Setting("", "Each falls back to [librarian] model.", table="librarian.models", key="extract"),
    Setting("", table="librarian.models", key="triage"),
    Setting("", table="librarian.models", key="adjudicate"),
    Setting("", table="librarian.models", key="synthesize"),
    Setting("", table="librarian.models", key="concepts"),
]


def _read_task_models(file: ConfigFile) -> dict[str, str]:
    return {task.key: task.read(file) for task in _TASK_MODELS}


@section("librarian")
class LibrarianSettings:
    """The language model that the librarian calls."""

    base_url: str = setting(
        "http://localhost:11434/v1",
        "An OpenAI-compatible endpoint. It is sent your sources and entries, with secrets masked.",
        convert=converters.to_chat_url,
    )
    model: str = setting("")
    api_key_env: str = setting(
        "", "The name of the environment variable that holds the endpoint's key."
    )
    command: tuple[str, ...] = setting(
        (),
        "In place of an endpoint: a program and its arguments, which reads the prompt on standard "
        "input.",
        convert=converters.to_command,
    )
    auto_extract: bool = setting(
        False, "With true, adding a source starts one worker in the background."
    )
    json_schema: bool = setting(True, "With false, the endpoint is never asked to follow a schema.")
    max_source_chars: int = setting(
        8_000, "The longest piece of a source that goes into one call.", between=(200, 10**6)
    )
    # The default is Ollama's.
    context_tokens: int = setting(
        4_096,
        "The model's context, which every prompt is cut to fit. The default grows with "
        "max_source_chars.",
        between=(1_500, 10**7),
    )
    max_tokens: int = setting(4_096, "0 leaves it to the endpoint.", between=(0, 10**7))
    temperature: float = setting(0.2, between=(0, 2))
    timeout: float = setting(
        180.0, "Seconds to wait for one reply.", between=(0.1, _DAY_IN_SECONDS)
    )
    retries: int = setting(
        1,
        "How often to ask again after an unusable reply, and after a failure of the endpoint.",
        between=(0, 10),
    )
    network_retries: int = setting(2, between=(0, 10))
    calls_per_minute: int = setting(
        60, "0 sets no limit.", between=(0, 10**6), variable=aliases.CALLS_PER_MINUTE
    )
    calls_per_run: int = setting(500, between=(0, 10**9), variable=aliases.CALLS_PER_RUN)
    # The model for each task.
    models: Mapping[str, str] = group(_TASK_MODELS, _read_task_models)


def _read_librarian(file: ConfigFile) -> LibrarianSettings:
    """Read the section, and fill in the defaults that depend on other keys."""
    is_context_given = "context_tokens" in file.unread_in("librarian")
    librarian = read_section(LibrarianSettings, file)
    context_tokens = librarian.context_tokens
    default_chars = LibrarianSettings.max_source_chars
    if not is_context_given and librarian.max_source_chars > default_chars:
        context_tokens = context_tokens * librarian.max_source_chars // default_chars
    models = {task: model or librarian.model for task, model in librarian.models.items()}
    return replace(librarian, context_tokens=context_tokens, models=models)


@section("gate")
class GateSettings:
    """Which of the librarian's drafts `gate` promotes."""

    auto: bool = setting(False, "With true, `gate` follows every extraction, in your name.")
    auto_promote_confidence: float = setting(0.85, between=(0, 1))
    machine_confidence_ceiling: float = setting(
        0.9,
        "The most confidence that a draft from a session/* or autoresearch source can have.",
        between=(0, 1),
    )


@section("embed")
class EmbedSettings:
    """The embedding model, for search by meaning."""

    enabled: bool = setting(True, "With false, search goes by keyword alone.")
    model: str = setting(
        DEFAULT_MODEL,
        'One of "default", "fast", "accurate" and "multilingual", or a Hugging Face repository '
        "with ONNX weights; with base_url, the endpoint's name for its model.",
    )
    download: bool = setting(True, "With false, a missing model is never fetched.")
    folder: Path | None = setting(
        "",
        "A folder with tokenizer.json and either model.onnx or the named model's "
        "model.safetensors, used in place of the download.",
        convert=converters.to_optional_path,
    )
    base_url: str = setting(
        "",
        'An OpenAI-compatible endpoint, such as "http://localhost:11434/v1". It is sent your '
        "entries.",
        convert=converters.to_optional_url,
    )
    api_key_env: str = setting(
        "", "The name of the environment variable that holds the endpoint's key."
    )


def _read_embed(file: ConfigFile) -> EmbedSettings:
    """Read the section, and decide between an endpoint, a folder and a published model."""
    is_model_given = "model" in file.unread_in("embed")
    embed = read_section(EmbedSettings, file)
    model = embed.model if is_model_given else ""
    if embed.base_url:
        if embed.folder or not model:
            raise file.error("[embed] base_url needs a model name beside it, and no folder")
        return embed
    if not (model or embed.folder) and (endpoint := aliases.read_embedding_endpoint()):
        base_url, model, api_key_env = endpoint
        return replace(embed, base_url=base_url, model=model, api_key_env=api_key_env)
    if not model:
        return replace(embed, model=DEFAULT_MODEL)
    if model in _MEANS_FAST_MODEL:
        return replace(embed, model=FAST_MODEL)
    if converters.is_folder_name(model) and not embed.folder:
        return replace(embed, folder=absolute_path(model, file.home))
    return embed


@section("judge")
class JudgeSettings:
    """The local model that notices when a note outdates a fact."""

    enabled: bool = setting(
        True,
        "With false, or BRAINCONNECT_JUDGE=off, only the rules compare facts.\n"
        "[embed] download applies here too.",
    )
    folder: Path | None = setting(
        "",
        "A folder with the model's tokenizer.json and model.safetensors, used in place of the "
        "download.",
        convert=converters.to_optional_path,
    )


def _read_judge(file: ConfigFile) -> JudgeSettings:
    """Read the section. The environment can switch the judge off, as for a ledger in a test."""
    judge = read_section(JudgeSettings, file)
    switch = get_environment().get("BRAINCONNECT_JUDGE", "")
    is_off = switch.strip().lower() in ("0", "false", "no", "off")
    return replace(judge, enabled=False) if is_off else judge


@section("hooks")
class HookSettings:
    """What the hooks of a coding agent store, and add to a conversation."""

    capture: bool = setting(
        False,
        "With true, each conversation's new turns are stored as episodes, and durable sentences "
        "proposed.",
    )
    remember: bool = setting(
        True,
        "With true, a sentence of a prompt that asks for something to be remembered is proposed.",
    )
    start_budget: int = setting(
        1_500,
        "The most tokens to add at the start of a conversation, and to one prompt; 0 for none.",
        between=(0, 100_000),
    )
    prompt_budget: int = setting(400, between=(0, 100_000))
    edit_budget: int = setting(
        3_000,
        "The most tokens of rules and facts to add when the agent edits a file; 0 for none.",
        between=(0, 100_000),
    )


@section("server")
class ServerSettings:
    """The address and the limits of `serve`."""

    public_url: str = setting(
        "",
        "The address at which people reach `serve`. Connect cards show it, and its host is "
        "allowed.",
        convert=converters.to_public_url,
    )
    allowed_hosts: tuple[str, ...] = setting(
        (), "Further names that a request's Host and Origin may have."
    )
    rate_limit: int = setting(
        1_200,
        "How many requests a minute each worker takes from one token; 0 for no limit.",
        between=(0, 10**9),
    )
    max_pending: int = setting(
        1_000,
        "How many of one token's proposals may wait for review; 0 for no limit.",
        between=(0, 10**9),
    )
    # For the tokens that name none. It comes from the command line, not from the file.
    toolset: Toolset = "brainconnect"


@section("sync")
class SyncSettings:
    """When `serve` syncs the git mirror."""

    auto: bool = setting(True, "With false, `serve` syncs the git mirror only on POST /wake.")
    delay: int = setting(
        5,
        "After a change, `serve` syncs once this many seconds have passed since the last sync.",
        between=(0, _DAY_IN_SECONDS),
    )
    interval: int = setting(
        300,
        "With no change, it pulls this often, in seconds; 0 for never.",
        between=(0, _DAY_IN_SECONDS),
    )
    webhook: str = setting(
        "",
        'A URL that is sent {"text": ...} when a sync fails or needs a person.',
        convert=converters.to_webhook_url,
    )


@section("audit")
class AuditSettings:
    """The audit log of calls."""

    enabled: bool = setting(
        True, "With false, calls are not logged. Who was given which entry still is."
    )
    retention_days: int = setting(30, between=(1, _CENTURY_IN_DAYS))


@section()
class Settings:
    """All the settings of one ledger."""

    home: Path
    # A SQLite file, or a PostgreSQL URL, which may hold a password.
    database: Path | str
    # Keys in the file that this version does not read.
    unknown_keys: tuple[str, ...]

    intake: SourceSettings = subsection(SourceSettings)
    librarian: LibrarianSettings = subsection(LibrarianSettings, _read_librarian)
    gate: GateSettings = subsection(GateSettings)
    embed: EmbedSettings = subsection(EmbedSettings, _read_embed)
    judge: JudgeSettings = subsection(JudgeSettings, _read_judge)
    mcp_read_only: bool = setting(
        False,
        "With true, `mcp serve` offers no tool that writes, unless it is started with --review.",
        table="mcp",
        key="read_only",
    )
    recall_k: int = setting(
        8,
        "The most items that brain_recall returns when the agent does not say how many.",
        table="mcp",
        between=(1, limits.RESULTS),
    )
    hooks: HookSettings = subsection(HookSettings)
    server: ServerSettings = subsection(ServerSettings)
    sync: SyncSettings = subsection(SyncSettings)
    audit: AuditSettings = subsection(AuditSettings)
    stale_days: int = setting(
        30,
        "A proposal that has waited this many days counts against `health`, and `lint` reports it.",
        table="lint",
        between=(1, _CENTURY_IN_DAYS),
    )
    contradiction_days: int = setting(
        14,
        "`lint` reports a contradiction that has been open this many days.",
        table="lint",
        between=(1, _CENTURY_IN_DAYS),
    )
    safety: SafetySettings = subsection(SafetySettings)

    @property
    def config_file(self) -> Path:
        """The path of `config.toml`, which may not exist."""
        return self.home / "config.toml"


@record
class RemoteSettings:
    """The server that holds the ledger. These come from the caller or the environment."""

    url: str
    token: str
    allow_http: bool
