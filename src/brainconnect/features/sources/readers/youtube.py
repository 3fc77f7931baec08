"""Fetches the captions of a YouTube video."""

from typing import Any
from xml.etree.ElementTree import ParseError

import requests
import youtube_transcript_api as youtube_api
from youtube_transcript_api import Transcript

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers.cues import Cue, join_into_paragraphs
from brainconnect.features.sources.readers.plain_text import SourceText, make_title

REQUEST_SECONDS = 30


class _CaptionSession(requests.Session):
    """Adds a timeout, which the library lacks, and keeps the title, which it throws away."""

    title: str | None = None

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        response = super().send(request, **options | {"timeout": REQUEST_SECONDS})
        if response.ok and "/player" in request.path_url.partition("?")[0]:
            self.title = response.json().get("videoDetails", {}).get("title")
        return response


def fetch_captions(video_id: str) -> SourceText:
    """Return a video's captions as a transcript."""
    try:
        with _CaptionSession() as session:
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


def _choose_track(tracks: list[Transcript]) -> Transcript:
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
