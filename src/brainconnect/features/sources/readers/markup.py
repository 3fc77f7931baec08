"""Converts an HTML page to Markdown, without the menus and footers around its content."""

import re
import warnings
from collections import Counter
from textwrap import indent
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector, UnicodeDammit
from markdownify import MarkdownConverter

from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.system.files import DecodedText, NotText, decode_text
from brainconnect.features.sources.readers import media_types
from brainconnect.features.sources.readers.plain_text import (
    SourceText,
    find_opening_heading,
    make_title,
    normalize_text,
)

_INVISIBLE_SELECTOR = "title, script, style, template, noscript, svg, iframe, [hidden]"
_NAVIGATION_SELECTOR = "nav, footer, [role=navigation], [role=contentinfo]"
# On a page with less text, the search for an article drops content or runs its lines together.
_MIN_CHARACTERS_FOR_ARTICLE = 1_000
# An article that is less of the page than this has probably missed the content.
_MIN_ARTICLE_SHARE = 0.25
_MAIN_SELECTOR = "main, [role=main], article"
_WORD = re.compile(r"[^\W_]+")
# An article may lack this share of the main words: a byline, and words that markup splits.
_MAX_MISSING_SHARE = 0.02
# Opening and closing tags both count. Each takes up to two kilobytes of memory while it is read.
MOST_TAGS = 500_000


def read_html(data: bytes, charset: str | None = None) -> SourceText:
    """Return a page's content as Markdown. `charset` is what its server said."""
    decoded = _decode_page(data, charset)
    if "\0" in decoded.text:
        raise NotText("It is binary data and not HTML; check that it was saved whole.")
    refuse_too_many_tags(decoded.text.count("<"), "The page")
    page = _parse_html(normalize_text(decoded.text))
    title_tag = page.select_one("title:not(svg title)")
    title = make_title(title_tag.get_text() if title_tag else None)
    _blank_out(page, _INVISIBLE_SELECTOR)
    text = _extract_content(page)
    if not text:
        raise InvalidRequest(
            "The page has no text; if scripts draw it, print it to PDF in a browser and add that."
        )
    return SourceText(
        text=text,
        mime_type=media_types.HTML,
        title=title or find_opening_heading(text),
        warning=decoded.note,
    )


def refuse_too_many_tags(count: int, what: str) -> None:
    """Refuse markup that would take too much memory. `what` names it in the message."""
    if count > MOST_TAGS:
        raise InvalidRequest(
            f"{what} has more than the limit of {MOST_TAGS:,} tags or attributes; "
            "split it, or export it as PDF."
        )


def convert_to_markdown(html: str) -> str:
    """Convert HTML to Markdown, without its images."""
    try:
        # An escape inside a name or a key would hide it from search and from masking.
        text = _LinearListConverter(
            heading_style="ATX",
            bullets="-",
            strip=["img"],
            escape_underscores=False,
            escape_asterisks=False,
            table_infer_header=True,
        ).convert(html)
    except RecursionError:
        raise InvalidRequest(
            "Its markup is nested too deeply to read; print it to PDF and add that."
        ) from None
    return re.sub(r"\n{3,}", "\n\n", normalize_text(text)).strip()


def _decode_page(data: bytes, charset: str | None) -> DecodedText:
    """Decode a page as its server or its own `<meta>` says, and otherwise like any other file."""
    if not (charset or EncodingDetector.find_declared_encoding(data, is_html=True)):
        return decode_text(data, "It is not HTML: it")
    page = UnicodeDammit(data, [charset] if charset else [], is_html=True, user_encodings=["utf-8"])
    return DecodedText(page.unicode_markup or "")


def _parse_html(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        return BeautifulSoup(html, "lxml")


def _blank_out(page: BeautifulSoup, selector: str) -> None:
    """Turn each matching element into an empty span.

    Removing an element searches its siblings, which would take quadratic time.
    """
    for element in page.select(selector):
        element.clear()
        element.name = "span"
        element.attrs.clear()


def _extract_content(page: BeautifulSoup) -> str:
    """Return the page's article if a whole one is found, or else all but its navigation."""
    whole_page = str(page)
    _blank_out(page, _NAVIGATION_SELECTOR)
    size = len(page.get_text(strip=True))
    if size >= _MIN_CHARACTERS_FOR_ARTICLE:
        article = _extract_article(whole_page)
        if len(article) >= size * _MIN_ARTICLE_SHARE and _has_main_text(article, page):
            return article
    for link in page.select("a[href]"):
        del link["href"]
    return convert_to_markdown(str(page)) or convert_to_markdown(whole_page)


def _extract_article(html: str) -> str:
    """Return, as Markdown, what trafilatura takes to be the page's article."""
    # Slow to load. Importing it warns that its downloader, which is not used, lacks SOCKS support.
    with warnings.catch_warnings(action="ignore"):
        from trafilatura import extract

    # Ask for HTML, because its own Markdown escapes underscores.
    article = extract(html, output_format="html", include_formatting=True, favor_recall=True)
    # Its HTML has <pre> for inline code too, and two of them around a block.
    article = re.sub(r"<pre>([^<\n]*)</pre>", r"<code>\1</code>", article or "")
    return convert_to_markdown(re.sub(r"<pre>\s*(<pre>[^<]*</pre>)\s*</pre>", r"\1", article))


def _has_main_text(article: str, page: BeautifulSoup) -> bool:
    """Tell whether an article kept the words of the page's main part, its links aside.

    The search for an article can drop whole sections, and a stray sidebar does less harm.
    """
    main = page.select_one(_MAIN_SELECTOR) or page
    words = Counter(_WORD.findall(main.get_text(" ")))
    for link in main.select("a[href]"):
        words.subtract(_WORD.findall(link.get_text(" ")))
    missing = words - Counter(_WORD.findall(article))
    return missing.total() <= words.total() * _MAX_MISSING_SHARE


class _LinearListConverter(MarkdownConverter):
    """markdownify's converter, changed to take linear time on numbered lists.

    It keeps a count for each list, where the library counts the earlier items again for each item.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._items_seen: Counter[int] = Counter()

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """Convert one list item, and number it if its list is ordered."""
        parent = el.parent
        if parent is None or parent.name != "ol":
            return str(super().convert_li(el, text, parent_tags))  # type: ignore[misc]
        start = str(parent.get("start"))
        first = int(start) if start.isdecimal() and len(start) < 10 else 1
        marker = f"{first + self._items_seen[id(parent)]}. "
        self._items_seen[id(parent)] += 1
        body = indent(text.strip(), " " * len(marker)).lstrip()
        return f"{marker}{body}\n" if body else "\n"
