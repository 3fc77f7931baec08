"""The settings of one ledger, once the configuration file and the environment are read."""

from pathlib import Path

from brainconnect.domain.records import record

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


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


@record
class RemoteSettings:
    url: str
    token: str
    allow_http: bool


@record
class Settings:
    home: Path
    # A SQLite file, or a PostgreSQL URL, which may hold a password.
    database: Path | str
    embed: EmbedSettings
    audit: AuditSettings
    server: ServerSettings
    mcp_read_only: bool
    recall_k: int
    stale_days: int
    contradiction_days: int
    # Keys in the file that this version does not read.
    unknown_keys: tuple[str, ...]

    @property
    def config_file(self) -> Path:
        return self.home / "config.toml"
