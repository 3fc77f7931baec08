"""A README's headings and paragraphs as plain words, without its badges, logos and code."""

import re
from typing import NamedTuple

from bs4 import BeautifulSoup, Comment, Tag
from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (*_HEADINGS, "p", "div", "center", "li", "blockquote", "td", "th", "dd", "dt")
_UNSEEN = ("script", "style", "pre", "svg", "details", "nav", "s", "del", "sup", "sub", "template")
_HIDDEN = re.compile(r"display:\s*none")
_EMOJI_CODE = re.compile(r"(?<![\w:]):[a-z][a-z0-9_+-]+:(?![\w:])")
# A reference whose definition is past the part that was read, or missing.
_LOOSE_IMAGE = re.compile(r"\[?!\[[^\]]{0,200}\](?:\[[^\]]{0,200}\])?(?:\]\[[^\]]{0,200}\])?")
_LOOSE_LINK = re.compile(r"(?<!\w)\[([^\[\]]{1,200})\]\[[^\[\]]{0,200}\]")

_LOOKS_LIKE_RST = re.compile(r"(?m)^\.\. (?:\|[^|\n]+\| )?[\w-]+::|>`_")
_RST_RULE = re.compile(r"([=\-~^\"'`#*+.:_])\1{2,}")
_RST_NOTICE = re.compile(r"\.\. (?:note|warning|attention|important|caution|deprecated)::(.*)")
_RST_INLINE = (
    (re.compile(r"\\ "), ""),
    (re.compile(r"(?<!`)`([^`<]{1,200}?)\s*(?:<[^`>]{1,500}>)?`__?"), r"[\1](#)"),
    (re.compile(r":[\w:]{1,30}:`~?([^`<]{1,200}?)\s*(?:<[^`>]{1,500}>)?`"), r"\1"),
    (re.compile(r"\|[^|\s][^|\n]{0,60}\|_{0,2}"), ""),
    (re.compile(r"(?<=[^\W_])__?(?=[\s.,;:)]|$)"), ""),
    (re.compile(r"(?m)^:(\w[\w ]{0,30}): "), r"- \1: "),
)


class TextBlock(NamedTuple):
    # `heading`, `paragraph`, `quote`, `item` (of a list) or `cell` (of a table).
    shape: str
    # Its lines as they were written, or as <br> breaks them.
    lines: tuple[str, ...]
    is_mostly_links: bool

    @property
    def text(self) -> str:
        return " ".join(self.lines)


class ReadmeOutline(NamedTuple):
    blocks: list[TextBlock]
    # The addresses of its images, in which badges spell what they show.
    images: list[str]


def parse_outline(content: str, file_name: str) -> ReadmeOutline:
    """Plain text is read as Markdown, which it mostly is."""
    suffix = file_name.lower().rpartition(".")[2]
    images: list[str] = []
    if suffix == "rst" or (suffix not in ("md", "markdown") and _LOOKS_LIKE_RST.search(content)):
        images = re.findall(r"image::\s*(\S+)", content)
        content = _as_markdown(content)
    elif suffix not in ("md", "markdown"):
        # Indentation centres a title here; it does not mark code.
        content = re.sub(r"(?m)^[ \t]+", "", content)
    page = BeautifulSoup(_MARKDOWN.render(content), "lxml")
    images += [str(image.get("src", "")) for image in page.find_all("img")]
    for tag in [
        *page.find_all(_UNSEEN),
        *page.find_all(hidden=True),
        *page.find_all(style=_HIDDEN),
    ]:
        tag.extract()
    for tag in page.find_all("br"):
        tag.replace_with("\n")
    return ReadmeOutline(_blocks(page), images)


def _blocks(page: BeautifulSoup) -> list[TextBlock]:
    runs: list[tuple[Tag | None, list[str], list[str]]] = []
    # Each tag's block, and whether it is in a link. Looking upwards is slow if tags are left open.
    places: dict[int, tuple[Tag | None, bool]] = {}
    for node in page.descendants:
        holder, is_linked = places.get(id(node.parent), (None, False))
        if isinstance(node, Tag):
            holder = node if node.name in _BLOCKS else holder
            places[id(node)] = holder, is_linked or node.name == "a"
        elif not isinstance(node, Comment):
            if not runs or runs[-1][0] is not holder:
                runs.append((holder, [], []))
            runs[-1][1].append(str(node))
            if is_linked:
                runs[-1][2].append(str(node))
    blocks = []
    for holder, pieces, linked in runs:
        text = _LOOSE_LINK.sub(r"\1", _LOOSE_IMAGE.sub("", _EMOJI_CODE.sub("", "".join(pieces))))
        lines = tuple(" ".join(line.split()) for line in text.split("\n") if line.strip())
        if letters := _letters(text):
            blocks.append(
                TextBlock(_shape(holder), lines, _letters("".join(linked)) > 0.8 * letters)
            )
    return blocks


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _shape(holder: Tag | None) -> str:
    around = {holder.name, *(tag.name for tag in holder.parents)} if holder else set()
    shapes = (("quote", ["blockquote"]), ("heading", _HEADINGS), ("item", ["li"]))
    for shape, names in (*shapes, ("cell", ["table"])):
        if not around.isdisjoint(names):
            return shape
    return "paragraph"


def _as_markdown(rst: str) -> str:
    """Enough of reStructuredText for an opening. No directive is carried out."""
    lines: list[str] = []
    indented_as: str | None = "> "
    for line in rst.split("\n"):
        if not line.strip():
            lines.append("")
        elif line[0].isspace():
            if lines and lines[-1] and not lines[-1].startswith(">") and indented_as:
                lines.append(line.strip())
            elif indented_as:
                lines.append(indented_as + line.strip())
        elif notice := _RST_NOTICE.match(line):
            indented_as = "> "
            lines += ["", f"> Note: {notice[1].strip()}"]
        elif line.startswith(("..", ">>>")) and not _RST_RULE.fullmatch(line.strip()):
            indented_as = None
        elif _RST_RULE.fullmatch(line.strip()):
            indented_as = "> "
            if lines and lines[-1]:
                lines[-1] = f"# {lines[-1].removeprefix('> ')}"
            lines.append("")
        else:
            indented_as = None if line.rstrip().endswith("::") else "> "
            lines.append(line.rstrip().replace("::", ":") if not indented_as else line.rstrip())
    text = "\n".join(lines)
    for pattern, replacement in _RST_INLINE:
        text = pattern.sub(replacement, text)
    return text
