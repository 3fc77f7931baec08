"""Finds a model's files in the Hugging Face cache, and downloads them.

The hub's client is slow to import, so it is loaded on first use. No request carries the
user's token.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

_REACH_SECONDS = 30


class DownloadFailed(Exception):
    """A download failed.

    The message is only the class name of the client's error, whose text may hold an address.
    """


class NoSuchModelFile(DownloadFailed):
    """The hub has the model, but not the file."""


def switch_off_telemetry() -> None:
    """Keep ONNX Runtime and the hub's client from reporting to their makers.

    Call it before importing either, since they read these variables only then.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def is_offline() -> bool:
    """Return whether the user has forbidden downloads with HF_HUB_OFFLINE."""
    return bool(_hub_settings().HF_HUB_OFFLINE)


def find_cached_folder(model: str, *, revision: str | None = None) -> Path | None:
    """Return the cache's folder for a revision, by default the main one. It may lack some files.

    Recall uses this, because what `find_cached_file` imports takes longer than a whole recall.
    """
    cached = Path(_hub_settings().HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"
    if revision:
        return cached / "snapshots" / revision
    main = cached / "refs" / "main"
    if not main.is_file():
        return None
    return cached / "snapshots" / main.read_text("ascii").strip()


def find_cached_file(model: str, name: str, *, revision: str | None = None) -> Path | None:
    """Return one of a model's files if it is in the cache. This never touches the network."""
    with _calling_hub() as hub:
        cached = hub.try_to_load_from_cache(model, name, revision=revision)
    return Path(cached) if isinstance(cached, str) else None


def require_reachable(model: str, name: str) -> None:
    """Ask the hub once about a file, and raise `DownloadFailed` unless it has it.

    With no network this fails at once, whereas a download retries for half a minute.
    """
    with _calling_hub() as hub:
        hub.get_hf_file_metadata(hub.hf_hub_url(model, name), token=False, timeout=_REACH_SECONDS)


def download_file(model: str, names: Sequence[str], *, revision: str | None = None) -> Path:
    """Download the first of `names` that the model has, and return its path in the cache."""
    for name in names:
        try:
            with _calling_hub() as hub:
                return Path(hub.hf_hub_download(model, name, revision=revision, token=False))
        except NoSuchModelFile:
            if name == names[-1]:
                raise
    raise ValueError("Name at least one file.")


def download_folder(model: str, names: Sequence[str]) -> Path:
    """Download all of `names` that the model has, and return its folder in the cache."""
    with _calling_hub() as hub:
        return Path(hub.snapshot_download(model, allow_patterns=list(names), token=False))


def announce_download(message: str) -> None:
    """Tell the user that a download is starting, since it may take minutes."""
    import logging

    logging.getLogger("brainconnect").warning(message)


def _hub_settings() -> ModuleType:
    """Return the client's constants, which load much more quickly than the rest of it."""
    switch_off_telemetry()
    from huggingface_hub import constants

    return constants


@contextmanager
def _calling_hub() -> Iterator[ModuleType]:
    """Yield the hub's client with its telemetry off, and turn any error into `DownloadFailed`."""
    switch_off_telemetry()
    import huggingface_hub.errors

    try:
        yield huggingface_hub
    except huggingface_hub.errors.RemoteEntryNotFoundError as error:
        raise NoSuchModelFile(type(error).__name__) from error
    # The client lets the errors of its transports through, and they share no base class.
    except Exception as error:
        raise DownloadFailed(type(error).__name__) from error
