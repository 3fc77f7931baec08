"""What is said in a video or a recording, from wherever it can be had."""

import os
from pathlib import Path

from brainconnect.core.config.settings import IntakeSettings
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers import (
    addresses,
    disk,
    dispatch,
    speech,
    subtitles,
    youtube,
)
from brainconnect.features.sources.readers.material import Material, UnknownType


def transcribe(target: str, settings: IntakeSettings) -> Material:
    """`target` is a YouTube address, or the path of a subtitle, audio or video file."""
    if video := youtube.video_id(target):
        return youtube.captions(video)
    if addresses.is_web(target):
        raise InvalidRequest(
            "Only YouTube addresses are transcribed; download the file and give its path."
        )
    # Unlike pathlib's, this leaves alone a name that merely starts with a tilde.
    path = Path(os.path.expanduser(target))  # noqa: PTH111
    if path.suffix.lower() in subtitles.SUFFIXES:
        return dispatch.read_file(path, settings)
    if path.suffix.lower() in speech.SUFFIXES:
        return speech.read(path, settings)
    disk.size_of(path)
    raise UnknownType(
        "It is neither subtitles nor a recording; give a file such as .srt, .vtt, .mp3 or .mp4."
    )
