"""Finds a model's files in the Hugging Face cache, and downloads them.

The hub's client is slow to import, so each function imports what it needs. No request carries
the user's token.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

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
    switch_off_telemetry()
    from huggingface_hub import constants

    return constants.HF_HUB_OFFLINE


def find_cached_folder(model: str) -> Path | None:
    """Return the cache's folder for a model's main revision, which may lack some files.

    Recall uses this, because what `find_cached_file` imports takes longer than a whole recall.
    """
    switch_off_telemetry()
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE) / f"models--{model.replace('/', '--')}"
    main = cached / "refs" / "main"
    if not main.is_file():
        return None
    return cached / "snapshots" / main.read_text("ascii").strip()


def find_cached_file(model: str, name: str, *, revision: str | None = None) -> Path | None:
    """Return one of a model's files if it is in the cache. This never touches the network."""
    switch_off_telemetry()
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(model, name, revision=revision)
    return Path(cached) if isinstance(cached, str) else None


def require_reachable(model: str, name: str) -> None:
    """Ask the hub once about a file, and raise `DownloadFailed` unless it has it.

    With no network this fails at once, whereas a download retries for half a minute.
    """
    with _calling_hub():
        from huggingface_hub import get_hf_file_metadata, hf_hub_url

        get_hf_file_metadata(hf_hub_url(model, name), token=False, timeout=_REACH_SECONDS)


def download_file(model: str, names: Sequence[str], *, revision: str | None = None) -> Path:
    """Download the first of `names` that the model has, and return its path in the cache."""
    for name in names:
        try:
            with _calling_hub():
                from huggingface_hub import hf_hub_download

                return Path(hf_hub_download(model, name, revision=revision, token=False))
        except NoSuchModelFile:
            if name == names[-1]:
                raise
    raise ValueError("Name at least one file.")


def download_folder(model: str, names: Sequence[str]) -> Path:
    """Download all of `names` that the model has, and return its folder in the cache."""
    with _calling_hub():
        from huggingface_hub import snapshot_download

        return Path(snapshot_download(model, allow_patterns=list(names), token=False))


def announce_download(message: str) -> None:
    """Tell the user that a download is starting, since it may take minutes."""
    import logging

    logging.getLogger("brainconnect").warning(message)


@contextmanager
def _calling_hub() -> Iterator[None]:
    """Switch telemetry off, and turn any error in the block into `DownloadFailed`."""
    switch_off_telemetry()
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        yield
    except RemoteEntryNotFoundError as error:
        raise NoSuchModelFile(type(error).__name__) from error
    # The client lets the errors of its transports through, and they share no base class.
    except Exception as error:
        raise DownloadFailed(type(error).__name__) from error
