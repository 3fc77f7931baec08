"""Reads `config.toml` in the home. Never the working directory's: a clone must not redirect us."""

import os
import re
from pathlib import Path

from brainconnect.api import librarian_config, variables
from brainconnect.api.config_file import ConfigFile, absolute
from brainconnect.api.config_template import TEMPLATE
from brainconnect.api.locating import PathLike as PathLike
from brainconnect.api.locating import locate, server_url
from brainconnect.api.safety_config import safety_settings
from brainconnect.domain import limits
from brainconnect.domain.errors import BackendError, InvalidRequest
from brainconnect.domain.settings import (
    DEFAULT_MODEL,
    AuditSettings,
    EmbedSettings,
    HookSettings,
    RemoteSettings,
    ServerSettings,
    Settings,
    SyncSettings,
)

# brainconnect-ai's files name the original of the default model.
_MEANS_DEFAULT = ("", "sentence-transformers/all-MiniLM-L6-v2")
# Narrow, since connect cards put it in shell commands.
SERVER_URL = re.compile(r"https?://[\w.:\[\]-]+(?:/[\w./-]*)?")


def load(home: PathLike | None, db: PathLike | None) -> Settings:
    folder, file, database = locate(home, db)
    return Settings(
        home=folder,
        database=database,
        audit=AuditSettings(
            enabled=file.take("audit", "enabled", True),
            retention_days=file.count("audit", "retention_days", 30, most=36_500),
        ),
        server=_server_settings(file),
        embed=_embed_settings(file, folder),
        safety=safety_settings(file, folder),
        intake=librarian_config.intake_settings(file, folder),
        librarian=librarian_config.librarian_settings(file),
        gate=librarian_config.gate_settings(file),
        sync=_sync_settings(file),
        hooks=HookSettings(
            capture=file.take("hooks", "capture", False),
            start_budget=file.count("hooks", "start_budget", 1_500, least=0, most=100_000),
            prompt_budget=file.count("hooks", "prompt_budget", 400, least=0, most=100_000),
        ),
        mcp_read_only=file.take("mcp", "read_only", False),
        recall_k=file.count("mcp", "recall_k", 8, most=limits.RESULTS),
        stale_days=file.count("lint", "stale_days", 30, most=36_500),
        contradiction_days=file.count("lint", "contradiction_days", 14, most=36_500),
        unknown_keys=file.untaken(),
    )


def remote(
    db: PathLike | None, url: str | None, token: str | None, allow_http: bool
) -> RemoteSettings | None:
    """The server to call, if any. A database named in the call wins over the environment's URL."""
    if db and url:
        raise InvalidRequest("Give a database or a server's URL, but not both.")
    if db or not (url := server_url(url)):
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


def _embed_settings(file: ConfigFile, home: Path) -> EmbedSettings:
    model = file.take("embed", "model", "")
    folder, base_url = file.take("embed", "folder", ""), file.take("embed", "base_url", "")
    api_key_env = file.take("embed", "api_key_env", "")
    if not (model or folder or base_url) and (endpoint := variables.embedding_endpoint()):
        base_url, model, api_key_env = endpoint
    if base_url and not base_url.startswith(("http://", "https://")):
        raise file.mistake("[embed] base_url must begin with http:// or https://")
    if base_url and (folder or not model):
        raise file.mistake("[embed] base_url needs a model name beside it, and no folder")
    if not base_url and (model.startswith((".", "~")) or Path(model).is_absolute()):
        folder = folder or model
    return EmbedSettings(
        enabled=file.take("embed", "enabled", True),
        model=DEFAULT_MODEL if model in _MEANS_DEFAULT and not base_url else model,
        folder=absolute(folder, home) if folder else None,
        base_url=base_url,
        api_key_env=api_key_env,
        download=file.take("embed", "download", True),
    )


def _server_settings(file: ConfigFile) -> ServerSettings:
    public_url = file.take("server", "public_url", "").strip().rstrip("/")
    if public_url and not SERVER_URL.fullmatch(public_url):
        raise file.mistake("[server] public_url must be like https://brain.example.com")
    return ServerSettings(
        public_url=public_url,
        allowed_hosts=file.names("server", "allowed_hosts"),
        rate_limit=file.count("server", "rate_limit", 1_200, least=0, most=10**9),
        max_pending=file.count("server", "max_pending", 1_000, least=0, most=10**9),
    )


def _sync_settings(file: ConfigFile) -> SyncSettings:
    webhook = file.take("sync", "webhook", "").strip()
    if webhook and not webhook.startswith(("http://", "https://")):
        raise file.mistake("[sync] webhook must begin with http:// or https://")
    return SyncSettings(
        auto=file.take("sync", "auto", True),
        delay=file.count("sync", "delay", 5, least=0, most=86_400),
        interval=file.count("sync", "interval", 300, least=0, most=86_400),
        webhook=webhook,
    )
