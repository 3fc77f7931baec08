"""Finds a local model's two files, and downloads them once."""

from pathlib import Path
from typing import NamedTuple

from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.model.errors import ModelUnavailable
from brainconnect.core.system import models

_TOKENIZER = "tokenizer.json"
_WEIGHTS_ON_HUB = ("onnx/model_quantized.onnx", "onnx/model.onnx")
_WEIGHTS = (*_WEIGHTS_ON_HUB, "model_quantized.onnx", "model.onnx")


class ModelFiles(NamedTuple):
    """A local model's name, and the paths of its ONNX weights and its tokenizer."""

    name: str
    weights: Path
    tokenizer: Path


def locate(settings: EmbedSettings) -> ModelFiles | None:
    """Return the model's files if they are on disk. This never touches the network."""
    folder = settings.folder or models.find_cached_folder(settings.model)
    if folder is None or not (folder / _TOKENIZER).is_file():
        return None
    name = settings.folder.name if settings.folder else settings.model
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    return ModelFiles(name, weights, folder / _TOKENIZER) if weights else None


def explain_missing(settings: EmbedSettings) -> str:
    """Return a message that says why the model is not on disk, and how to get it."""
    if settings.folder:
        return (
            f"The folder {settings.folder} lacks {_TOKENIZER} or model.onnx; "
            "correct [embed] folder."
        )
    if not may_download(settings):
        return (
            "The embedding model is not on this machine and downloading is switched off; "
            "allow it, or name a copy in [embed] folder."
        )
    return "The embedding model is not downloaded yet; run `brainconnect init` to fetch it."


def download(settings: EmbedSettings) -> None:
    """Fetch the model into the Hugging Face cache, if it is missing and that is allowed."""
    if locate(settings) or not may_download(settings):
        return
    models.announce_download(
        f"Downloading the embedding model {settings.model} from Hugging Face, once. "
        "To go without, set download = false under [embed]."
    )
    try:
        models.require_reachable(settings.model, _TOKENIZER)
        models.download_file(settings.model, [_TOKENIZER])
        models.download_file(settings.model, _WEIGHTS_ON_HUB)
    except models.DownloadFailed as error:
        raise ModelUnavailable(
            f"The embedding model could not be downloaded ({error}); "
            "check the network and run `brainconnect init` again."
        ) from error


def may_download(settings: EmbedSettings) -> bool:
    """Return whether models may be fetched. Whoever supplies a folder wants no download."""
    return settings.download and not settings.folder and not models.is_offline()
