"""Finds a local model's two files, and downloads them once."""

from pathlib import Path
from typing import NamedTuple

from brainconnect.core.config.settings import DEFAULT_MODEL, EmbedSettings
from brainconnect.core.model.errors import ModelUnavailable
from brainconnect.core.search.named_models import NAMED_MODELS, NamedModel
from brainconnect.core.system import models

_TOKENIZER = "tokenizer.json"
_CHECKPOINT = "model.safetensors"
_WEIGHTS_ON_HUB = ("onnx/model_quantized.onnx", "onnx/model.onnx")
_WEIGHTS = (*_WEIGHTS_ON_HUB, "model_quantized.onnx", "model.onnx")


class ModelFiles(NamedTuple):
    """A local model's name, and the paths of its weights and its tokenizer."""

    name: str
    weights: Path
    tokenizer: Path
    # With a named model the weights are a safetensors file, and otherwise an ONNX one.
    named: NamedModel | None = None


def locate(settings: EmbedSettings) -> ModelFiles | None:
    """Return the model's files if they are on disk. This never touches the network."""
    named = _find_named_model(settings)
    repository, revision = _source(settings)
    folder = settings.folder or models.find_cached_folder(repository, revision=revision)
    if folder is None or not (folder / _TOKENIZER).is_file():
        return None
    paths = (folder / file for file in ([_CHECKPOINT] if named else _WEIGHTS))
    weights = next(filter(Path.is_file, paths), None)
    return ModelFiles(name_of(settings), weights, folder / _TOKENIZER, named) if weights else None


def name_of(settings: EmbedSettings) -> str:
    """Return the name under which a ledger records the configured model."""
    if settings.folder and not _find_named_model(settings):
        return settings.folder.name
    repository, _ = _source(settings)
    return repository


def explain_missing(settings: EmbedSettings) -> str:
    """Return a message that says why the model is not on disk, and how to get it."""
    if settings.folder:
        weights = _CHECKPOINT if _find_named_model(settings) else "model.onnx"
        return (
            f"The folder {settings.folder} lacks {_TOKENIZER} or {weights}; correct [embed] folder."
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
    named = _find_named_model(settings)
    repository, revision = _source(settings)
    size = f" ({named.weights_bytes // 1_000_000} MB)" if named else ""
    models.announce_download(
        f"Downloading the embedding model {repository}{size} from Hugging Face, once. "
        "To go without, set download = false under [embed]."
    )
    try:
        models.require_reachable(repository, _TOKENIZER)
        for names in ([_TOKENIZER], [_CHECKPOINT] if named else _WEIGHTS_ON_HUB):
            models.download_file(repository, names, revision=revision)
    except models.DownloadFailed as error:
        raise ModelUnavailable(
            f"The embedding model could not be downloaded ({error}); "
            "check the network and run `brainconnect init` again."
        ) from error


def may_download(settings: EmbedSettings) -> bool:
    """Return whether models may be fetched. Whoever supplies a folder wants no download."""
    return settings.download and not settings.folder and not models.is_offline()


def _source(settings: EmbedSettings) -> tuple[str, str | None]:
    """Return the model's repository on the hub, and its revision if that is pinned."""
    named = _find_named_model(settings)
    return (named.repository, named.revision) if named else (settings.model, None)


def _find_named_model(settings: EmbedSettings) -> NamedModel | None:
    """Return the model that the settings name by one word. An endpoint has its own names."""
    folder = settings.folder
    if folder and settings.model == DEFAULT_MODEL:
        # A folder with no model named beside it may hold the ONNX weights of any model.
        has_onnx = any((folder / file).is_file() for file in _WEIGHTS)
        if has_onnx or not (folder / _CHECKPOINT).is_file():
            return None
    return None if settings.base_url else NAMED_MODELS.get(settings.model)
