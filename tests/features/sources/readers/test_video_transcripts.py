"""Transcripts of video and audio, from subtitles or from speech."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from support import write
from support.site_server import Site
from youtube_transcript_api import _transcripts

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers import audio_windows, dispatch, urls
from brainconnect.features.sources.readers.cues import Cue, join_into_paragraphs

VIDEO = "abcDEF_12-x"
SRT = """1
00:00:01,000 --> 00:00:02,000
<i>We ship</i>
on Friday.

2
01:02:03,000 --> 01:02:04,000
Q&A follows.
"""
VTT = """WEBVTT

intro
00:01.000 --> 00:02.000 align:start
We<00:01.200><c> ship</c><00:01.400>
on Friday.

NOTE check this

the-end
01:02:03.000 --> 01:02:04.000
Q&amp;A follows.
"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]

[Events]
Dialogue: 0,1:02:03.00,1:02:04.00,Default,,0,0,0,,Q&A follows.
Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,check this
Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\i1}We ship\Non Friday.
"""


def transcribe(target):
    return dispatch.read_transcript(str(target), SourceSettings(whisper_model="tiny"))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.ass"])
def test_subtitles_become_timed_paragraphs(name, line_end):
    content = {"a.srt": SRT, "a.vtt": VTT, "a.ass": ASS}[name].replace("\n", line_end)
    text = transcribe(write(name, content)).text
    assert text == "[0:00:01] We ship on Friday.\n\n[1:02:03] Q&A follows."


def test_a_speaker_is_kept():
    file = write("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\n<v Ana Li>Agreed.</v>\n")
    assert transcribe(file).text == "[0:00:01] Ana Li: Agreed."


def test_rolling_lines_are_dropped_but_what_is_said_twice_is_kept():
    rolling = [Cue(0, 2, " \none"), Cue(2, 2.01, "one"), Cue(2.01, 4, "one\ntwo")]
    cues = [*rolling, Cue(4, 6, "two\nNo."), Cue(7, 8, "No.")]
    assert join_into_paragraphs(cues) == "[0:00:00] one two No. No."


def test_unbroken_speech_is_parted_at_a_full_stop_or_after_a_minute():
    cues = [Cue(n, n + 10, f"w{n}{'.' * (n == 30)}") for n in range(0, 110, 10)]
    assert join_into_paragraphs(cues).split("\n\n") == [
        "[0:00:00] w0 w10 w20 w30.",
        "[0:00:40] w40 w50 w60 w70 w80 w90",
        "[0:01:40] w100",
    ]


@pytest.mark.parametrize(
    "spelling",
    [
        "https://www.youtube.com/watch?v={}",
        "http://m.youtube.com/watch?feature=share&v={}&t=9s",
        "youtube.com/watch?v={}#t=9",
        " https://youtu.be/{}?si=x ",
        "https://YouTube.com/shorts/{}/",
        "https://www.youtube.com/live/{}",
        "https://www.youtube-nocookie.com/embed/{}",
    ],
)
def test_a_video_is_recognised_in_its_usual_spellings(spelling):
    assert urls.find_video_id(spelling.format(VIDEO)) == VIDEO


@pytest.fixture
def fake_youtube(monkeypatch):
    with Site() as site:
        page = site.serve("/watch", '"INNERTUBE_API_KEY": "key"')
        monkeypatch.setattr(_transcripts, "WATCH_URL", page + "?v={video_id}")
        monkeypatch.setattr(_transcripts, "INNERTUBE_API_URL", f"{site.url}/player")
        yield site


def track(site, language, kind, text):
    body = f'<transcript><text start="61.5" dur="2">{text}</text></transcript>'
    url = site.serve(f"/{language}{kind}", body, "text/xml; charset=utf-8")
    return {
        "baseUrl": url,
        "name": {"runs": [{"text": ""}]},
        "languageCode": language,
        "kind": kind,
    }


def test_a_persons_captions_in_the_spoken_language_are_preferred(fake_youtube):
    offered = [("en", "", "Hello"), ("de", "asr", "gruss"), ("de-AT", "", "Grüß Gott")]
    tracks = {"captionTracks": [track(fake_youtube, *one) for one in offered]}
    player = {
        "playabilityStatus": {"status": "OK"},
        "videoDetails": {"title": "A talk"},
        "captions": {"playerCaptionsTracklistRenderer": tracks},
    }
    fake_youtube.serve("/player", json.dumps(player))
    material = transcribe(f"https://youtu.be/{VIDEO}")
    assert (material.text, material.title) == ("[0:01:01] Grüß Gott", "A talk")
    assert fake_youtube.requests[0] == f"/watch?v={VIDEO}"


@pytest.mark.parametrize(
    ("state", "status", "cause"),
    [
        ("OK", 200, "no captions;"),
        ("LOGIN_REQUIRED", 200, "private"),
        ("OK", 429, "turns away"),
        ("OK", 500, "try again"),
    ],
)
def test_a_video_without_captions_to_be_had_says_why(fake_youtube, state, status, cause):
    body = json.dumps({"playabilityStatus": {"status": state}})
    fake_youtube.serve("/player", body, status=status)
    with pytest.raises(InvalidRequest, match=cause):
        transcribe(f"https://youtu.be/{VIDEO}")


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("https://www.youtube.com/playlist?list=x", "names no video"),
        (f"https://youtube.com.example/watch?v={VIDEO}", "Only YouTube"),
        ("gone.mp3", "no such file"),
        ("home/config.toml", "neither subtitles nor a recording"),
    ],
)
def test_other_targets_are_refused(fake_youtube, target, cause):
    with pytest.raises(InvalidRequest, match=cause):
        transcribe(target)


def test_a_recording_without_the_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx_asr", None)
    with pytest.raises(InvalidRequest, match=r'uv tool install "\.\[media\]"'):
        transcribe(write("a.mp3", "sound"))


def test_a_long_recording_is_cut_in_a_pause_and_loses_nothing():
    sound = np.ones(40 * audio_windows.SAMPLE_RATE, dtype=np.float32)
    sound[27 * audio_windows.SAMPLE_RATE : 28 * audio_windows.SAMPLE_RATE] = 0
    [(first, one), (second, two)] = audio_windows.split_into_windows(np.array_split(sound, 100))
    assert first == 0
    assert 27 < second < 28
    assert np.array_equal(np.concatenate([one, two]), sound)


def test_transcribing_switches_telemetry_off_before_it_loads_anything(monkeypatch):
    names = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")
    for name in names:
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(InvalidRequest, match=r"media extra|damaged"):
        transcribe(write("a.mp4", "No recording."))
    assert [os.environ.get(name) for name in names] == ["1", "1"]


@pytest.mark.skipif(
    not (find_spec("onnx_asr") and shutil.which("espeak-ng")),
    reason="needs the media extra and espeak-ng",
)
def test_whisper_hears_a_recording():
    words = "Good morning. The meeting is on Friday."
    subprocess.run(["espeak-ng", "-v", "en-us", "-s", "170", "-w", "a.wav", words], check=True)
    text = transcribe("a.wav").text
    assert text.startswith("[0:00:00] Good morning")
    assert "Friday" in text
    with pytest.raises(InvalidRequest, match="damaged"):
        transcribe(write("a.mp4", words))
