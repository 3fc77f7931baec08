"""Downloads a web page or a file straight from its host, within limits of time and size."""

import threading
from concurrent.futures import Future
from pathlib import PurePosixPath

import httpx2
from httpx2 import URL, Client, Response

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers import addresses, dispatch, media_types
from brainconnect.features.sources.readers.plain_text import SourceText, UnsupportedFile

MAX_BYTES = limits.SOURCE_FILE_BYTES
MAX_SECONDS = 60
MAX_REDIRECTS = 10
USER_AGENT = "brainconnect"
_SAVE_ADVICE = "save it from a browser and add the file."


def fetch_url(url: str, settings: SourceSettings) -> SourceText:
    """Download a URL and return its text."""
    response, body = _download_with_deadline(addresses.parse_web_url(url))
    try:
        if not body:
            raise InvalidRequest("The answer is empty; check the address.")
        return dispatch.read_bytes(
            body, _choose_mime_type(response), settings, response.charset_encoding
        )
    except InvalidRequest as error:
        raise type(error)(f"{addresses.redact_url(response.url)}: {error}") from None


def _download_with_deadline(url: URL) -> tuple[Response, bytes]:
    """Download in another thread, and give up after `MAX_SECONDS` in all.

    The client's own timeout is for each read, so a server that sends a byte at a time could go on
    for ever.
    """
    outcome: Future[tuple[Response, bytes]] = Future()

    def download() -> None:
        try:
            outcome.set_result(_follow_redirects(client, url))
        except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
            outcome.set_exception(error)

    # Closing the client ends a download that has been given up on.
    with httpx2.Client(
        headers={"User-Agent": USER_AGENT},
        timeout=MAX_SECONDS,
        # Each request makes its own connection, so that each one's address is checked.
        limits=httpx2.Limits(max_keepalive_connections=0),
    ) as client:
        threading.Thread(target=download, daemon=True).start()
        try:
            return outcome.result(MAX_SECONDS)
        except (TimeoutError, httpx2.TimeoutException):
            problem = f"took more than {MAX_SECONDS} seconds; try again later, or {_SAVE_ADVICE}"
        except httpx2.ConnectError as error:
            problem = f"could not be reached ({error}); check the address and the network."
        # Only the error's type is shown, since its text may quote a URL with a credential.
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            problem = f"sent a broken answer ({type(error).__name__}); try again, or {_SAVE_ADVICE}"
    raise InvalidRequest(f"{addresses.redact_url(url)} {problem}")


def _follow_redirects(client: Client, url: URL) -> tuple[Response, bytes]:
    """Request a URL, checking the target of each redirect. Returns the last response and body."""
    shown_url = addresses.redact_url(url)
    hop = addresses.RedirectHop(url)
    for _ in range(MAX_REDIRECTS + 1):
        with client.stream("GET", hop.url, extensions={"trace": hop.watch_connection}) as response:
            if response.next_request is None:
                return response, _read_body(response, shown_url)
        try:
            url = addresses.parse_web_url(str(response.next_request.url))
        except InvalidRequest as error:
            raise InvalidRequest(f"{shown_url} redirects elsewhere. {error}") from None
        hop = addresses.RedirectHop(url, previous=hop)
    raise InvalidRequest(f"{shown_url} redirects more than {MAX_REDIRECTS} times; {_SAVE_ADVICE}")


def _read_body(response: Response, shown_url: str) -> bytes:
    if not response.is_success:
        advice = _advise_on_status(response)
        raise InvalidRequest(f"{shown_url} answered HTTP {response.status_code}; {advice}")
    limit = limits.format_size(MAX_BYTES)
    too_large = InvalidRequest(
        f"{shown_url} is over the limit of {limit}; download it and split it."
    )
    declared_length = response.headers.get("Content-Length", "")
    if declared_length.isdecimal() and int(declared_length) > MAX_BYTES:
        raise too_large
    body = bytearray()
    for decompressed in response.iter_bytes():
        body += decompressed
        if len(body) > MAX_BYTES:
            raise too_large
    return bytes(body)


def _advise_on_status(response: Response) -> str:
    if response.status_code in (401, 402, 403):
        return f"it needs a login or turns programs away, so {_SAVE_ADVICE}"
    if response.status_code == 429 or response.is_server_error:
        return "try again later."
    return "check the address."


def _choose_mime_type(response: Response) -> str | None:
    """Return the type that the server declares if a reader takes it, or else go by the suffix."""
    declared: str = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    by_suffix = media_types.TYPE_OF_SUFFIX.get(PurePosixPath(response.url.path).suffix.lower())
    if declared == "application/xhtml+xml":
        return media_types.HTML
    if declared.startswith(("audio/", "video/")):
        raise UnsupportedFile("It is a recording; download it and use `brainconnect transcribe`.")
    # Servers say text/plain and octet-stream of whatever they do not know.
    if declared == "text/plain":
        return by_suffix or declared
    return declared if declared in media_types.TYPE_OF_SUFFIX.values() else by_suffix
