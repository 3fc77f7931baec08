"""Finds a local model's two files, and downloads them once."""

from pathlib import Path
from typing import NamedTuple

from brainconnect.domain.errors import ModelUnavailable
from brainconnect.domain.settings import EmbedSettings
from brainconnect.safety import telemetry

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class ModelFiles(NamedTuple):
    name: str
    weights: Path
    tokenizer: Path


def locate(settings: EmbedSettings) -> ModelFiles | None:
    """The model's files if they are on disk. This never touches the network."""
    folder = settings.folder or _cached_snapshot(settings.model)
    if folder is None or not (folder / _TOKENIZER).is_file():
        return None
    name = settings.folder.name if settings.folder else settings.model
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    return ModelFiles(name, weights, folder / _TOKENIZER) if weights else None


def why_missing(settings: EmbedSettings) -> str:
    if settings.folder:
        return (
            f"The folder {settings.folder} lacks {_TOKENIZER} or model.onnx; "
            "correct [embed] folder."
        )
    if not _may_download(settings):
        return (
            "The embedding model is not on this machine and downloading is switched off; "
            "allow it, or name a copy in [embed] folder."
        )
    return "The embedding model is not downloaded yet; run `brainconnect init` to fetch it."


def download(settings: EmbedSettings) -> None:
    """Fetch the model into the Hugging Face cache, if it is missing and that is allowed."""
    if locate(settings) or not _may_download(settings):
        return
    import logging

    logging.getLogger("brainconnect").warning(
        "Downloading the embedding model %s from Hugging Face, once. "
        "To go without, set download = false under [embed].",
        settings.model,
    )
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # One quick look first: offline, the download itself would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(settings.model, _TOKENIZER), token=False, timeout=30)
        hf_hub_download(settings.model, _TOKENIZER, token=False)
        try:
            hf_hub_download(settings.model, _WEIGHTS[0], token=False)
        except errors.RemoteEntryNotFoundError:
            hf_hub_download(settings.model, _WEIGHTS[1], token=False)
    # The client lets the errors of its transports through, and they share no base class.
    except Exception as error:
        raise ModelUnavailable(
            f"The embedding model could not be downloaded ({type(error).__name__}); "
            "check the network and run `brainconnect init` again."
        ) from error


def _may_download(settings: EmbedSettings) -> bool:
    from huggingface_hub import constants

    return settings.download and not settings.folder and not constants.HF_HUB_OFFLINE


def _cached_snapshot(repository: str) -> Path | None:
    telemetry.switch_off()
    # The client's own cache look-up takes longer to import than a whole recall does to run.
    from huggingface_hub.constants import HF_HUB_CACHE

    cached = Path(HF_HUB_CACHE) / f"models--{repository.replace('/', '--')}"
    main = cached / "refs" / "main"
    return cached / "snapshots" / main.read_text("ascii").strip() if main.is_file() else None
