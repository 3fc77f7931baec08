"""Reduces the markup inside a Markdown block to the words that a reader sees."""

import html
import re
from html.entities import html5

# The search for a closing bracket gives up after a few others, or a text full of openings would
# be read to its end from each of them.
_ADDRESS = r"[^)\]\s]*(?:\][^)\]\s]*){0,4}"
_TARGET = r"(?:\([^)\]\n]*(?:\][^)\]\n]*){0,4}\)|\[[^\[\]\n]*\])"
_IMAGE = rf"(?:!\[[^\[\]\n]*\]{_TARGET}|<img\s[^<>]*>)"
# Code spans come first and are kept whole, so that nothing inside them is taken for markup.
_MARKUP = re.compile(
    r"(?P<code>`[^`\n]+`)"
    r"|<!--.*?-->|<!--(?P<unclosed>.*)|%%.*?%%"
    rf"|!\[\[[^\[\]\n]*\]\]|\[{_IMAGE}\]{_TARGET}|{_IMAGE}"
    r"|<a\s[^<>]*>|</a>|(?P<line_break></?br ?/?>)|(?P<entity>&#?\w{2,8};)"
    r"|<(?P<tag>b|i|u|em|strong|kbd|su[bp]|small|mark)>(?P<styled>[^<>]{1,500})</(?P=tag)>"
    # The ids of headings and blocks, as Pandoc, kramdown, Obsidian and Logseq write them.
    r"|(?<!\S)\{(?:#|: ?[.#])[\w .#-]{1,80}\}|(?<!\S)\^(?=[a-z]*\d)[a-z\d]{6}(?=\n|\Z)"
    r"|(?:\{\{embed )?\(\([\da-f-]{36}\)\)(?:\}\})?"
    r"|\[\[(?:[^\[\]|\n]*\|)?(?P<page>[^\[\]\n]*)\]\]"
    r"|(?<![\w\]])\[(?P<label>[^\[\]]{0,300})\]"
    rf"\((?:(?P<url>https?://{_ADDRESS})|{_ADDRESS})(?: \"[^\"\n]*\")?\)"
    # A link by reference. One plain word may be something else, as in the title "[fix][api]".
    r"|(?<![\w\]])\[(?P<referring>`[^\[\]]{1,200}|[^\[\]\s]{1,99}\s[^\[\]]{1,200})\]"
    r"\[[^\[\]\n]{0,200}\]"
    r"|\*\*(?P<bold>[^\s*/][^*]{0,500})\*\*",
    re.DOTALL,
)
# Other tags stay: `<package>` is a placeholder, and `<important if="...">` a condition.
_LAYOUT_TAG = re.compile(
    r"(?i)(?P<code>`[^`\n]+`)|</?(?:a|b|blockquote|center|code|d[dlt]|details|div|em|figcaption"
    r"|figure|font|h[1-6r]|i|iframe|kbd|li|[ou]l|p|picture|pre|samp|small|source|span|strong|su[bp]"
    r"|summary|t[dhr]|table|tbody|thead|video)(?:\s[^<>]*)?/?>"
)
_SCRIPT = re.compile(r"(?i)\s*<(?:script|style)\b")


def strip_markup(markdown: str) -> str:
    """Drop comments, images, badges and ids, and reduce links and bold to their words."""
    return _MARKUP.sub(_replace_markup, markdown).strip()


def strip_html(block: str) -> str:
    """Return the lines of text in a block of HTML."""
    if _SCRIPT.match(block):
        return ""
    text = strip_markup(_LAYOUT_TAG.sub(lambda tag: tag["code"] or " ", block))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def _replace_markup(match: re.Match[str]) -> str:
    if match["unclosed"] is not None:
        # No later comment is closed either, so what lies between their openings is text.
        return "<!--".join(_MARKUP.sub(_replace_markup, part) for part in match[0].split("<!--"))
    if match["url"] and match["label"] and match["url"] != match["label"]:
        return f"{strip_markup(match['label'])} ({match['url']})"
    if words := match["bold"] or match["label"] or match["referring"] or match["styled"]:
        return strip_markup(words)
    if match["entity"]:
        # `unescape` alone would find "&reg" in an address's "&region;".
        is_known = match[0][1] == "#" or match[0][1:] in html5
        return html.unescape(match[0]) if is_known else match[0]
    return " " if match["line_break"] else match["code"] or match["page"] or ""
