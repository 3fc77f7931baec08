"""Recognises web addresses and YouTube's, without loading an HTTP client."""

import re
from urllib.parse import parse_qs, urlsplit

from brainconnect.core.model.errors import InvalidRequest

_YOUTUBE_URL = re.compile(
    r"(?:https?://)?((?:(?:www|m|music)\.)?(?:youtube\.com|youtube-nocookie\.com|youtu\.be)/.*)",
    re.IGNORECASE,
)
_VIDEO_PATH = re.compile(r"/(?:embed|shorts|live|v)/([^/]+)/?")


def is_web_url(url: str) -> bool:
    """Return whether a URL starts with http:// or https://."""
    return url.lower().startswith(("http://", "https://"))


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
