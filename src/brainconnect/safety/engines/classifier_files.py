"""Finds the injection classifier's files, and downloads them only if that is allowed."""

import logging
from pathlib import Path
from typing import NamedTuple

from brainconnect.domain.safety_settings import EngineSettings
from brainconnect.safety import telemetry
from brainconnect.safety.engines.interface import CouldNotRun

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
    telemetry.switch_off()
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
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(settings.model, name, revision=settings.revision)
    return Path(cached) if isinstance(cached, str) else None


def _download(names: tuple[str, ...], model: str, revision: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    logging.getLogger("brainconnect").warning(
        "Downloading %s of the injection classifier %s from Hugging Face, once.", names[0], model
    )
    for name in names:
        try:
            return Path(hf_hub_download(model, name, revision=revision, token=False))
        except errors.RemoteEntryNotFoundError:
            continue
        # The client lets the errors of its transports through, and they share no base class.
        except Exception as error:  # noqa: BLE001
            reason = f"its download failed ({type(error).__name__}); check `model` and the network"
            raise CouldNotRun("unavailable", reason) from None
    raise CouldNotRun("unavailable", f"its model has no {names[0]}; name an ONNX model in `model`")
