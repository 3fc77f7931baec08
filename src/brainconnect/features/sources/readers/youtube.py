"""Fetches the captions of a YouTube video."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, urlsplit
from xml.etree.ElementTree import ParseError

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.plain_text import SourceText, make_title
from brainconnect.features.sources.readers.subtitles import Cue, join_into_paragraphs

if TYPE_CHECKING:
    from youtube_transcript_api import Transcript

REQUEST_SECONDS = 30
_YOUTUBE_URL = re.compile(
    r"(?:https?://)?((?:(?:www|m|music)\.)?(?:youtube\.com|youtube-nocookie\.com|youtu\.be)/.*)",
    re.IGNORECASE,
)
_VIDEO_PATH = re.compile(r"/(?:embed|shorts|live|v)/([^/]+)/?")


def find_video_id(target: str) -> str | None:
    """Return the video's id from a YouTube address, or None for any other target.

    A YouTube address that names no video is refused.
    """
    if not (address := _YOUTUBE_URL.fullmatch(target.strip())):
        return None
    url = urlsplit(f"//{address[1]}")
    if url.netloc.lower().endswith("youtu.be"):
        video_id = url.path.strip("/")
    elif in_path := _VIDEO_PATH.fullmatch(url.path):
        video_id = in_path[1]
    else:
        video_id = parse_qs(url.query).get("v", [""])[0]
    if not re.fullmatch(r"[A-Za-z0-9_-]{11}", video_id):
        raise InvalidRequest("This YouTube address names no video; give the address of one video.")
    return video_id


def fetch_captions(video_id: str) -> SourceText:
    """Return a video's captions as a transcript."""
    # Both are slow to load.
    import requests
    import youtube_transcript_api as youtube_api

    class CaptionSession(requests.Session):
        """Adds a timeout, which the library lacks, and keeps the title, which it throws away."""

        title: str | None = None

        def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
            response = super().send(request, **options | {"timeout": REQUEST_SECONDS})
            if response.ok and "/player" in request.path_url.partition("?")[0]:
                self.title = response.json().get("videoDetails", {}).get("title")
            return response

    try:
        with CaptionSession() as session:
            tracks = list(youtube_api.YouTubeTranscriptApi(http_client=session).list(video_id))
            lines = _choose_track(tracks).fetch() if tracks else ()
    except youtube_api.TranscriptsDisabled:
        lines = ()
    except (youtube_api.VideoUnavailable, youtube_api.VideoUnplayable, youtube_api.AgeRestricted):
        raise InvalidRequest(
            "The video is private, removed or needs a login; check its address in a browser."
        ) from None
    except youtube_api.RequestBlocked:
        raise InvalidRequest(
            "YouTube turns away requests from this network; try later or from another one."
        ) from None
    except requests.RequestException as error:
        raise InvalidRequest(
            f"YouTube could not be reached ({type(error).__name__}); check the network."
        ) from None
    except (youtube_api.YouTubeTranscriptApiException, ParseError, KeyError) as error:
        raise InvalidRequest(
            f"YouTube gave no captions that can be read ({type(error).__name__}); "
            "try again, or upgrade youtube-transcript-api."
        ) from None
    text = join_into_paragraphs(
        Cue(line.start, line.start + line.duration, line.text) for line in lines
    )
    if not text:
        raise InvalidRequest("The video has no captions; transcribe a file of its audio instead.")
    return SourceText(text=text, mime_type="text/plain", title=make_title(session.title))


def _choose_track(tracks: list["Transcript"]) -> "Transcript":
    """Prefer captions in the spoken language, and then those that a person wrote.

    The spoken language is that of the automatic captions, or English if there are none.
    """
    spoken = next((track.language_code for track in tracks if track.is_generated), "en")
    return min(
        tracks,
        key=lambda track: (
            track.language_code.partition("-")[0] != spoken.partition("-")[0],
            track.is_generated,
        ),
    )
