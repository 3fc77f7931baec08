"""Finds pages on the web, through a SearXNG server or the `search` extra."""

from typing import Any

import httpx2

from brainconnect.core.config.settings import SourceSettings
from brainconnect.core.model.errors import InvalidRequest, describe_missing_extra
from brainconnect.features.sources.readers import urls
from brainconnect.features.sources.readers.download import USER_AGENT
from brainconnect.features.sources.readers.plain_text import collapse_whitespace
from brainconnect.features.sources.records import WebPage

SEARCH_SECONDS = 20
_CHECK_SETTING = "check searxng_url under [search]"


def search_web(query: str, limit: int, settings: SourceSettings) -> list[WebPage]:
    """Return up to `limit` different web pages, the best first."""
    if not query.strip() or limit < 1:
        raise InvalidRequest("Give at least one word to search for, and a limit of 1 or more.")
    if settings.searxng_url:
        results = _search_searxng(query, settings.searxng_url)
    else:
        results = _search_ddgs(query, limit)
    pages: dict[str, WebPage] = {}
    for page in results:
        if urls.is_web_url(page.url):
            pages.setdefault(page.url, page)
    return list(pages.values())[:limit]


def _search_searxng(query: str, server: str) -> list[WebPage]:
    try:
        response = httpx2.get(
            server.rstrip("/").removesuffix("/search") + "/search",
            params={"q": query, "format": "json"},
            headers={"User-Agent": USER_AGENT},
            timeout=SEARCH_SECONDS,
        )
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise InvalidRequest(
            f"SearXNG could not be reached ({type(error).__name__}); {_CHECK_SETTING}."
        ) from None
    if response.status_code == 403:
        raise InvalidRequest(
            "SearXNG refuses to answer in JSON; add json to search.formats in its settings.yml."
        )
    if not response.is_success:
        raise InvalidRequest(
            f"SearXNG answered HTTP {response.status_code}; {_CHECK_SETTING}, or try again later."
        )
    try:
        return [_build_page(row, "url", "content") for row in response.json()["results"]]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InvalidRequest(f"The answer is not SearXNG's JSON; {_CHECK_SETTING}.") from None


def _search_ddgs(query: str, limit: int) -> list[WebPage]:
    """Search public engines through the ddgs library, which the `search` extra installs."""
    try:
        from ddgs import DDGS
        from ddgs.exceptions import DDGSException
    except ImportError:
        raise InvalidRequest(
            describe_missing_extra(
                "With no searxng_url under [search], searching the web", "search"
            )
        ) from None
    try:
        rows = DDGS(timeout=SEARCH_SECONDS).text(query, max_results=limit)
    # It raises the same error for no results as for no network.
    except DDGSException:
        raise InvalidRequest(
            "The search engines found nothing or did not answer; try other words, "
            "check the network, or set searxng_url under [search]."
        ) from None
    return [_build_page(row, "href", "body") for row in rows]


def _build_page(row: dict[str, Any], url_key: str, snippet_key: str) -> WebPage:
    return WebPage(
        title=collapse_whitespace(row.get("title") or ""),
        url=collapse_whitespace(row.get(url_key) or ""),
        snippet=collapse_whitespace(row.get(snippet_key) or ""),
    )
