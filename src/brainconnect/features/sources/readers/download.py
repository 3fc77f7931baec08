"""Downloads a page or a file, straight from its host."""

import threading
from concurrent.futures import Future
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.features.sources.readers import addresses, dispatch, markup
from brainconnect.features.sources.readers.plain_text import SourceText, UnsupportedFile

if TYPE_CHECKING:
    from httpx2 import URL, Client, Response

MAX_BYTES = limits.SOURCE_FILE_BYTES
MAX_SECONDS = 60
MAX_REDIRECTS = 10
USER_AGENT = "brainconnect"
_BY_HAND = "save it from a browser and add the file."


def fetch_url(url: str, settings: SourceSettings) -> SourceText:
    response, body = _download_in_time(addresses.parse_web_url(url))
    try:
        if not body:
            raise InvalidRequest("The answer is empty; check the address.")
        return dispatch.read_bytes(body, _mime_type(response), settings, response.charset_encoding)
    except InvalidRequest as error:
        raise type(error)(f"{addresses.redact_url(response.url)}: {error}") from None


def _download_in_time(url: "URL") -> tuple["Response", bytes]:
    """The client's timeout is for each read, so a server that drips could go on for ever."""
    import httpx2

    outcome: Future[tuple[Response, bytes]] = Future()

    def download() -> None:
        try:
            outcome.set_result(_download(client, url))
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
            problem = f"took more than {MAX_SECONDS} seconds; try again later, or {_BY_HAND}"
        except httpx2.ConnectError as error:
            problem = f"could not be reached ({error}); check the address and the network."
        # The text of these may quote a URL.
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            problem = f"sent a broken answer ({type(error).__name__}); try again, or {_BY_HAND}"
    raise InvalidRequest(f"{addresses.redact_url(url)} {problem}")


def _download(client: "Client", url: "URL") -> tuple["Response", bytes]:
    name, hop = addresses.redact_url(url), addresses.RedirectHop(url)
    for _ in range(MAX_REDIRECTS + 1):
        with client.stream("GET", hop.url, extensions={"trace": hop.watch_connection}) as response:
            if response.next_request is None:
                return response, _body(response, name)
        try:
            url = addresses.parse_web_url(str(response.next_request.url))
        except InvalidRequest as error:
            raise InvalidRequest(f"{name} redirects elsewhere. {error}") from None
        hop = addresses.RedirectHop(url, after=hop)
    raise InvalidRequest(f"{name} redirects more than {MAX_REDIRECTS} times; {_BY_HAND}")


def _body(response: "Response", name: str) -> bytes:
    if not response.is_success:
        raise InvalidRequest(f"{name} answered HTTP {response.status_code}; {_advice(response)}")
    too_large = InvalidRequest(
        f"{name} is over the limit of {limits.format_size(MAX_BYTES)}; download it and split it."
    )
    announced = response.headers.get("Content-Length", "")
    if announced.isdecimal() and int(announced) > MAX_BYTES:
        raise too_large
    body = bytearray()
    for decompressed in response.iter_bytes():
        body += decompressed
        if len(body) > MAX_BYTES:
            raise too_large
    return bytes(body)


def _advice(response: "Response") -> str:
    if response.status_code in (401, 402, 403):
        return f"it needs a login or turns programs away, so {_BY_HAND}"
    if response.status_code == 429 or response.is_server_error:
        return "try again later."
    return "check the address."


def _mime_type(response: "Response") -> str | None:
    declared: str = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    by_name = dispatch.TYPE_OF_SUFFIX.get(PurePosixPath(response.url.path).suffix.lower())
    if declared == "application/xhtml+xml":
        return markup.MIME_TYPE
    if declared.startswith(("audio/", "video/")):
        raise UnsupportedFile("It is a recording; download it and use `brainconnect transcribe`.")
    # Servers say text/plain and octet-stream of whatever they do not know.
    if declared == "text/plain":
        return by_name or declared
    return declared if declared in dispatch.TYPE_OF_SUFFIX.values() else by_name
