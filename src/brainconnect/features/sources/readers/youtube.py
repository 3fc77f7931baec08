"""The captions of a YouTube video."""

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
_ADDRESS = re.compile(
    r"(?:https?://)?((?:(?:www|m|music)\.)?(?:youtube\.com|youtube-nocookie\.com|youtu\.be)/.*)",
    re.IGNORECASE,
)
_VIDEO_PATH = re.compile(r"/(?:embed|shorts|live|v)/([^/]+)/?")


def find_video_id(target: str) -> str | None:
    """None if this is no YouTube address. One that names no video is refused."""
    if not (address := _ADDRESS.fullmatch(target.strip())):
        return None
    url = urlsplit(f"//{address[1]}")
    if url.netloc.lower().endswith("youtu.be"):
        named = url.path.strip("/")
    elif in_path := _VIDEO_PATH.fullmatch(url.path):
        named = in_path[1]
    else:
        named = parse_qs(url.query).get("v", [""])[0]
    if not re.fullmatch(r"[A-Za-z0-9_-]{11}", named):
        raise InvalidRequest("This YouTube address names no video; give the address of one video.")
    return named


def fetch_captions(video: str) -> SourceText:
    import requests
    import youtube_transcript_api as library

    class Session(requests.Session):
        """The library sets no timeout, and throws away the title that it is sent."""

        title: str | None = None

        def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
            response = super().send(request, **options | {"timeout": REQUEST_SECONDS})
            if response.ok and "/player" in request.path_url.partition("?")[0]:
                self.title = response.json().get("videoDetails", {}).get("title")
            return response

    try:
        with Session() as session:
            tracks = list(library.YouTubeTranscriptApi(http_client=session).list(video))
            lines = _best(tracks).fetch() if tracks else ()
    except library.TranscriptsDisabled:
        lines = ()
    except (library.VideoUnavailable, library.VideoUnplayable, library.AgeRestricted):
        raise InvalidRequest(
            "The video is private, removed or needs a login; check its address in a browser."
        ) from None
    except library.RequestBlocked:
        raise InvalidRequest(
            "YouTube turns away requests from this network; try later or from another one."
        ) from None
    except requests.RequestException as error:
        raise InvalidRequest(
            f"YouTube could not be reached ({type(error).__name__}); check the network."
        ) from None
    except (library.YouTubeTranscriptApiException, ParseError, KeyError) as error:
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


def _best(tracks: list["Transcript"]) -> "Transcript":
    """The spoken language, which automatic captions give away; a person's captions if any."""
    spoken = next((track.language_code for track in tracks if track.is_generated), "en")
    return min(
        tracks,
        key=lambda track: (
            track.language_code.partition("-")[0] != spoken.partition("-")[0],
            track.is_generated,
        ),
    )
