"""Reduces a README to its headings and paragraphs as plain text, without badges and code."""

import re
from typing import NamedTuple

from bs4 import BeautifulSoup, Comment, Tag
from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCK_TAGS = (*_HEADING_TAGS, "p", "div", "center", "li", "blockquote", "td", "th", "dd", "dt")
_SKIPPED_TAGS = (
    "script",
    "style",
    "pre",
    "svg",
    "details",
    "nav",
    "s",
    "del",
    "sup",
    "sub",
    "template",
)
_HIDDEN_STYLE = re.compile(r"display:\s*none")
_EMOJI_CODE = re.compile(r"(?<![\w:]):[a-z][a-z0-9_+-]+:(?![\w:])")
# A reference to an image or a link whose definition is missing, or past the part that was read.
_LOOSE_IMAGE = re.compile(r"\[?!\[[^\]]{0,200}\](?:\[[^\]]{0,200}\])?(?:\]\[[^\]]{0,200}\])?")
_LOOSE_LINK = re.compile(r"(?<!\w)\[([^\[\]]{1,200})\]\[[^\[\]]{0,200}\]")

_LOOKS_LIKE_RST = re.compile(r"(?m)^\.\. (?:\|[^|\n]+\| )?[\w-]+::|>`_")
_RST_RULE = re.compile(r"([=\-~^\"'`#*+.:_])\1{2,}")
_RST_NOTICE = re.compile(r"\.\. (?:note|warning|attention|important|caution|deprecated)::(.*)")
# In order: escaped spaces, links, roles, substitutions, reference marks and field lists.
_RST_INLINE = (
    (re.compile(r"\\ "), ""),
    (re.compile(r"(?<!`)`([^`<]{1,200}?)\s*(?:<[^`>]{1,500}>)?`__?"), r"[\1](#)"),
    (re.compile(r":[\w:]{1,30}:`~?([^`<]{1,200}?)\s*(?:<[^`>]{1,500}>)?`"), r"\1"),
    (re.compile(r"\|[^|\s][^|\n]{0,60}\|_{0,2}"), ""),
    (re.compile(r"(?<=[^\W_])__?(?=[\s.,;:)]|$)"), ""),
    (re.compile(r"(?m)^:(\w[\w ]{0,30}): "), r"- \1: "),
)


class TextBlock(NamedTuple):
    """One heading, paragraph or other block of a README, as plain text."""

    # `heading`, `paragraph`, `quote`, `item` (of a list) or `cell` (of a table).
    shape: str
    # Its lines as they were written, or as <br> breaks them.
    lines: tuple[str, ...]
    is_mostly_links: bool

    @property
    def text(self) -> str:
        """Its lines, joined by spaces."""
        return " ".join(self.lines)


class ReadmeOutline(NamedTuple):
    """A README's blocks of text in order, and its images."""

    blocks: list[TextBlock]
    # The addresses of its images, because a badge's address spells out what it shows.
    images: list[str]


def parse_outline(content: str, file_name: str) -> ReadmeOutline:
    """Parse a README in Markdown, reStructuredText, or plain text, which is read as Markdown."""
    suffix = file_name.lower().rpartition(".")[2]
    images: list[str] = []
    if suffix == "rst" or (suffix not in ("md", "markdown") and _LOOKS_LIKE_RST.search(content)):
        images = re.findall(r"image::\s*(\S+)", content)
        content = _convert_rst(content)
    elif suffix not in ("md", "markdown"):
        # Indentation centres a title here; it does not mark code.
        content = re.sub(r"(?m)^[ \t]+", "", content)
    page = BeautifulSoup(_MARKDOWN.render(content), "lxml")
    images += [str(image.get("src", "")) for image in page.find_all("img")]
    for tag in [
        *page.find_all(_SKIPPED_TAGS),
        *page.find_all(hidden=True),
        *page.find_all(style=_HIDDEN_STYLE),
    ]:
        tag.extract()
    for tag in page.find_all("br"):
        tag.replace_with("\n")
    return ReadmeOutline(_collect_blocks(page), images)


class _TextRun(NamedTuple):
    """Consecutive pieces of text in one block tag, and those of them that are in links."""

    block_tag: Tag | None
    pieces: list[str]
    linked_pieces: list[str]


def _collect_blocks(page: BeautifulSoup) -> list[TextBlock]:
    blocks = []
    for run in _collect_runs(page):
        text = _EMOJI_CODE.sub("", "".join(run.pieces))
        text = _LOOSE_LINK.sub(r"\1", _LOOSE_IMAGE.sub("", text))
        lines = tuple(" ".join(line.split()) for line in text.split("\n") if line.strip())
        if letters := _count_letters(text):
            is_mostly_links = _count_letters("".join(run.linked_pieces)) > 0.8 * letters
            blocks.append(TextBlock(_classify_block(run.block_tag), lines, is_mostly_links))
    return blocks


def _collect_runs(page: BeautifulSoup) -> list[_TextRun]:
    runs: list[_TextRun] = []
    # Each tag's block, and whether it is in a link. Looking upwards is slow if tags are left open.
    contexts: dict[int, tuple[Tag | None, bool]] = {}
    for node in page.descendants:
        block_tag, is_linked = contexts.get(id(node.parent), (None, False))
        if isinstance(node, Tag):
            if node.name in _BLOCK_TAGS:
                block_tag = node
            contexts[id(node)] = (block_tag, is_linked or node.name == "a")
        elif not isinstance(node, Comment):
            if not runs or runs[-1].block_tag is not block_tag:
                runs.append(_TextRun(block_tag, [], []))
            runs[-1].pieces.append(str(node))
            if is_linked:
                runs[-1].linked_pieces.append(str(node))
    return runs


def _count_letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _classify_block(block_tag: Tag | None) -> str:
    """Return a block's `shape`, from its own tag and those around it."""
    if block_tag is None:
        return "paragraph"
    tags = {block_tag.name, *(tag.name for tag in block_tag.parents)}
    if "blockquote" in tags:
        return "quote"
    if not tags.isdisjoint(_HEADING_TAGS):
        return "heading"
    if "li" in tags:
        return "item"
    if "table" in tags:
        return "cell"
    return "paragraph"


def _convert_rst(rst: str) -> str:
    """Convert enough of reStructuredText to Markdown for a README's opening. No directive runs."""
    lines: list[str] = []
    # What is indented under a directive or after `::` is no prose, and is dropped.
    is_dropping_indented = False
    for line in rst.split("\n"):
        previous = lines[-1] if lines else ""
        stripped = line.strip()
        if not stripped:
            lines.append("")
        elif line[0].isspace():
            if not is_dropping_indented:
                continues_paragraph = previous and not previous.startswith(">")
                lines.append(stripped if continues_paragraph else f"> {stripped}")
        elif notice := _RST_NOTICE.match(line):
            is_dropping_indented = False
            lines += ["", f"> Note: {notice[1].strip()}"]
        elif _RST_RULE.fullmatch(stripped):
            is_dropping_indented = False
            if previous:
                lines[-1] = f"# {previous.removeprefix('> ')}"
            lines.append("")
        elif line.startswith(("..", ">>>")):
            is_dropping_indented = True
        else:
            is_dropping_indented = stripped.endswith("::")
            lines.append(stripped.replace("::", ":") if is_dropping_indented else stripped)
    text = "\n".join(lines)
    for pattern, replacement in _RST_INLINE:
        text = pattern.sub(replacement, text)
    return text
