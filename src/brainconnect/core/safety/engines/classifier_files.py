"""Finds the injection classifier's files, and downloads them only if that is allowed."""

from pathlib import Path
from typing import NamedTuple

from brainconnect.core.config.safety import EngineSettings
from brainconnect.core.safety.engines.interface import CouldNotRun
from brainconnect.core.system import models

_PLACES = (
    ("config.json", "onnx/config.json"),
    ("tokenizer.json", "onnx/tokenizer.json"),
    ("onnx/model.onnx", "model.onnx", "onnx/model_quantized.onnx", "model_quantized.onnx"),
)


class ClassifierFiles(NamedTuple):
    config: Path
    tokenizer: Path
    weights: Path


def classifier_files(settings: EngineSettings) -> ClassifierFiles:
    models.switch_off_telemetry()
    return ClassifierFiles(*(_one_of(names, settings) for names in _PLACES))


def _one_of(names: tuple[str, ...], settings: EngineSettings) -> Path:
    for name in names:
        if found := _on_disk(name, settings):
            return found
    if isinstance(settings.model, Path):
        raise CouldNotRun("unavailable", f"its model's folder lacks {names[0]}; correct `model`")
    if not settings.allow_download:
        reason = "its model is not on this machine; set `allow_download`, or a folder as `model`"
        raise CouldNotRun("unavailable", reason)
    return _download(names, settings.model, settings.revision)


def _on_disk(name: str, settings: EngineSettings) -> Path | None:
    if isinstance(settings.model, Path):
        return settings.model / name if (settings.model / name).is_file() else None
    return models.find_cached_file(settings.model, name, revision=settings.revision)


def _download(names: tuple[str, ...], model: str, revision: str) -> Path:
    models.announce_download(
        f"Downloading {names[0]} of the injection classifier {model} from Hugging Face, once."
    )
    try:
        return models.download_file(model, names, revision=revision)
    except models.NoSuchModelFile:
        reason = f"its model has no {names[0]}; name an ONNX model in `model`"
    except models.DownloadFailed as error:
        reason = f"its download failed ({error}); check `model` and the network"
    raise CouldNotRun("unavailable", reason)
