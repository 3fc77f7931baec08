"""Transcribes a recording on this machine, with the speech model Whisper.

Its libraries are in the `media` extra. Switch their telemetry off before importing this module.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import onnx_asr
import onnxruntime

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system import models
from brainconnect.features.sources.readers.audio_windows import (
    SAMPLE_RATE,
    Samples,
    split_into_windows,
)
from brainconnect.features.sources.readers.cues import Cue, join_into_paragraphs
from brainconnect.features.sources.readers.plain_text import SourceText

# Given silence, Whisper makes words up.
_SILENCE_LEVEL = 0.003
_MODEL_FILES = (
    "config.json",
    "vocab.json",
    "added_tokens.json",
    "onnx/encoder_model.onnx",
    "onnx/decoder_model_merged.onnx",
)


def read_recording(path: Path, settings: SourceSettings) -> SourceText:
    """Return the speech in an audio or video file, as paragraphs with their times."""
    model = None  # Loaded only once there is a sound.
    cues = []
    for start, samples in split_into_windows(_decode_audio(path)):
        if abs(samples).max() > _SILENCE_LEVEL:
            model = model or _load_model(settings.whisper_model)
            cues.append(Cue(start, start + len(samples) / SAMPLE_RATE, model.recognize(samples)))
    if not (text := join_into_paragraphs(cues)):
        raise InvalidRequest("No speech was heard in the recording; check that it has sound.")
    return SourceText(text=text, mime_type="text/plain")


def _decode_audio(path: Path) -> Iterator[Samples]:
    """Yield the first sound track as mono samples at `SAMPLE_RATE`."""
    resampler = av.AudioResampler(format="flt", layout="mono", rate=SAMPLE_RATE)
    try:
        # A playlist under a recording's name must not reach the network.
        with av.open(str(path.resolve()), options={"protocol_whitelist": "file"}) as recording:
            if not recording.streams.audio:
                raise InvalidRequest("The file has no sound track; give one that has.")
            for frame in recording.decode(audio=0):
                for resampled in resampler.resample(frame):
                    yield resampled.to_ndarray()[0].astype("float32")
    except (av.FFmpegError, ValueError):
        raise InvalidRequest(
            "The recording is damaged or unreadable; check that it plays, or export it as MP3."
        ) from None


def _load_model(name: str) -> Any:
    options = onnxruntime.SessionOptions()
    # The exported models draw hundreds of warnings about unused weights.
    options.log_severity_level = 3
    try:
        return onnx_asr.load_model(
            "whisper",
            _fetch_model_folder(name),
            sess_options=options,
            providers=["CPUExecutionProvider"],
        )
    # ONNX Runtime's errors share no base class.
    except Exception as error:
        cause = error if isinstance(error, models.DownloadFailed) else type(error).__name__
        raise InvalidRequest(
            f"The Whisper model {name} could not be loaded ({cause}); check the "
            "network, and that whisper_model under [extract] is tiny, base, small or a folder."
        ) from error


def _fetch_model_folder(name: str) -> Path:
    """Return the folder of a model that is named by its path, size or repository.

    A model that is not cached is downloaded.
    """
    if (folder := Path(name).expanduser()).is_absolute():
        return folder
    repository = name if "/" in name else f"Xenova/whisper-{name}"
    cached = [models.find_cached_file(repository, file) for file in _MODEL_FILES]
    if cached[0] and all(cached):
        return cached[0].parent
    models.announce_download(
        f"Downloading the speech model {repository} from Hugging Face, once. "
        "To go without, set whisper_model under [extract] to a folder that holds one."
    )
    return models.download_folder(repository, _MODEL_FILES)
