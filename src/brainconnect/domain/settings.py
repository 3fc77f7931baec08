"""The settings of one ledger, once the configuration file and the environment are read."""

from collections.abc import Mapping
from pathlib import Path

from brainconnect.domain.actor import Toolset
from brainconnect.domain.records import record
from brainconnect.domain.safety_settings import SafetySettings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# A file in the home's run/ folder, whose time is the start of the librarian's last run.
LIBRARIAN_MARK = "librarian-ran"


@record
class EmbedSettings:
    enabled: bool = True
    # A Hugging Face repository; with `base_url`, the name that the endpoint knows.
    model: str = DEFAULT_MODEL
    folder: Path | None = None
    base_url: str = ""
    api_key_env: str = ""
    download: bool = True


@record
class AuditSettings:
    enabled: bool
    retention_days: int


@record
class ServerSettings:
    public_url: str
    allowed_hosts: tuple[str, ...]
    # Zero switches either limit off.
    rate_limit: int
    max_pending: int
    # For the tokens that name none.
    toolset: Toolset = "brainconnect"


@record
class RemoteSettings:
    url: str
    token: str
    allow_http: bool


@record
class Folder:
    path: Path
    origin: str = "drop"
    scope: str = "global"
    recursive: bool = False
    include: tuple[str, ...] = ()
    move: bool = False


@record
class IntakeSettings:
    # The drop folder is the first.
    folders: tuple[Folder, ...] = ()
    bookmarks: tuple[Path, ...] = ()
    bookmark_folder: str = "wiki"
    ocr: bool = True
    tesseract_cmd: str = ""
    whisper_model: str = "base"
    searxng_url: str = ""


@record
class LibrarianSettings:
    auto_extract: bool
    base_url: str
    api_key_env: str
    command: tuple[str, ...]
    model: str
    # For each task, with `model` filled in.
    models: Mapping[str, str]
    json_schema: bool
    max_tokens: int
    max_source_chars: int
    context_tokens: int
    timeout: float
    temperature: float
    retries: int
    network_retries: int
    calls_per_minute: int
    calls_per_run: int


@record
class GateSettings:
    auto: bool
    auto_promote_confidence: float
    machine_confidence_ceiling: float


@record
class SyncSettings:
    auto: bool
    delay: int
    interval: int
    webhook: str


@record
class HookSettings:
    capture: bool
    start_budget: int
    prompt_budget: int


@record
class Settings:
    home: Path
    # A SQLite file, or a PostgreSQL URL, which may hold a password.
    database: Path | str
    embed: EmbedSettings
    audit: AuditSettings
    server: ServerSettings
    safety: SafetySettings
    intake: IntakeSettings
    librarian: LibrarianSettings
    gate: GateSettings
    sync: SyncSettings
    hooks: HookSettings
    mcp_read_only: bool
    recall_k: int
    stale_days: int
    contradiction_days: int
    # Keys in the file that this version does not read.
    unknown_keys: tuple[str, ...]

    @property
    def config_file(self) -> Path:
        return self.home / "config.toml"
