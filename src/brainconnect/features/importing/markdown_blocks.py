"""Cuts Markdown into sections of plain blocks, each with its line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Only the blocks are needed. `strip_markup` deals with what is inside them.
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
# The search for a closing bracket gives up after a few others, or a text full of openings would
# be read to its end from each of them.
_ADDRESS = r"[^)\]\s]*(?:\][^)\]\s]*){0,4}"
# Code spans come first and are kept whole, so that nothing inside them is taken for markup.
_MARKUP = re.compile(
    r"(?P<code>`[^`\n]+`)"
    r"|<!--.*?-->|<!--(?P<unclosed>.*)|%%.*?%%"
    r"|!\[\[[^\[\]\n]*\]\]|!\[[^\[\]\n]*\]\([^)\]\n]*(?:\][^)\]\n]*){0,4}\)"
    r"|\[\[(?:[^\[\]|\n]*\|)?(?P<page>[^\[\]\n]*)\]\]"
    r"|(?<![\w\]])\[(?P<label>[^\[\]]{0,300})\]"
    rf"\((?:(?P<url>https?://{_ADDRESS})|{_ADDRESS})(?: \"[^\"\n]*\")?\)"
    r"|\*\*(?P<bold>[^\s*/][^*]{0,500})\*\*",
    re.DOTALL,
)
# Every passage repeats its headings, and every row its table's header. What is longer than this
# is a paragraph that happens to have a rule under it, or a table that stays whole.
LONGEST_REPEATED = 1_000
# A few words in bold on a line of their own are a heading in all but name.
_BOLD_LINE = re.compile(r"\*\*[^*\n]{1,50}(?<![.!?])\*\*:?")
_BOLD_LEVEL = 7
_LIST_MARKER = re.compile(r"\A\s*(?:[-*+]|\d+[.)])\s+")
# Fenced languages that are a note-taking app's queries, not content.
_QUERIES = ("dataview", "dataviewjs", "base", "query")


class MarkdownBlock(NamedTuple):
    """A paragraph, list, table or piece of code, without its markup."""

    line: int
    # `paragraph`, `list`, or `exhibit` (code or a table), which explains nothing by itself.
    shape: str
    text: str
    # A list's items, or a table's rows each under the header, for when the whole is too long.
    pieces: tuple["MarkdownBlock", ...] = ()


@dataclass
class MarkdownSection:
    """The blocks under one heading. `headings` lists it last, after those above it."""

    headings: tuple[str, ...]
    level: int
    line: int
    blocks: list[MarkdownBlock] = field(default_factory=list)
    # Nothing at all stands under its heading.
    is_bare: bool = False


def split_sections(content: str) -> list[MarkdownSection]:
    """Split Markdown at its headings. The first section is what comes before any of them."""
    lines = [line.rstrip() for line in content.split("\n")]
    sections = [MarkdownSection(headings=(), level=0, line=1)]
    open_headings: dict[int, str] = {}
    nodes = SyntaxTreeNode(_PARSER.parse("\n".join(lines))).children
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        start, end = _line_range(node)
        is_bold_heading = (
            node.type == "paragraph"
            and _BOLD_LINE.fullmatch("\n".join(lines[start:end]))
            and following is not None
            and following.type != "heading"
            and sections[-1].headings[-1:] != ("Status",)
        )
        is_heading = node.type == "heading" and len(node.children[0].content) <= LONGEST_REPEATED
        if is_heading or is_bold_heading:
            level = _BOLD_LEVEL if is_bold_heading else int(node.tag[1])
            open_headings = {above: name for above, name in open_headings.items() if above < level}
            heading = " ".join(strip_markup(node.children[0].content).split())
            open_headings[level] = heading.rstrip(":")
            sections.append(
                MarkdownSection(tuple(open_headings.values()), level, start + 1, is_bare=True)
            )
        else:
            sections[-1].blocks += [
                block for block in _make_blocks(node, lines) if _has_words(block)
            ]
            sections[-1].is_bare = False
    return sections


def strip_markup(markdown: str) -> str:
    """Drop comments, images and embeds, and reduce links and bold to their words."""
    return _MARKUP.sub(_replace_markup, markdown).strip()


def _replace_markup(match: re.Match[str]) -> str:
    if match["unclosed"] is not None:
        # No later comment is closed either, so what lies between their openings is text.
        return "<!--".join(_MARKUP.sub(_replace_markup, part) for part in match[0].split("<!--"))
    if match["url"] and match["url"] != match["label"]:
        return f"{match['label']} ({match['url']})"
    if match["bold"]:
        return strip_markup(match["bold"])
    return match["code"] or match["page"] or match["label"] or ""


def _make_blocks(node: SyntaxTreeNode, lines: list[str]) -> Iterator[MarkdownBlock]:
    """Yield the block for a node that is no heading, unless it is only an app's query."""
    start, end = _line_range(node)
    raw = "\n".join(lines[start:end])
    if node.type in ("bullet_list", "ordered_list"):
        items = [_make_list_item(item, lines) for item in node.children]
        pieces = [
            item._replace(text=_LIST_MARKER.sub("", item.text + " ").strip()) for item in items
        ]
        text = "\n".join(item.text for item in items)
        yield MarkdownBlock(start + 1, "list", text, tuple(filter(_has_words, pieces)))
    elif node.type == "table":
        # The second line is the rule under the header, unless a comment has swallowed it.
        table_lines = strip_markup(raw).split("\n")
        header, rows = table_lines[0], table_lines[2:]
        pieces = []
        if len(header) <= LONGEST_REPEATED:
            for line, row in enumerate(rows, start=start + 3):
                pieces.append(MarkdownBlock(line, "exhibit", f"{header}\n{row}"))
        yield MarkdownBlock(start + 1, "exhibit", "\n".join([header, *rows]), tuple(pieces))
    elif node.type in ("fence", "code_block"):
        if node.info.strip() not in _QUERIES:
            yield MarkdownBlock(start + 1, "exhibit", f"```\n{node.content.rstrip()}\n```")
    else:
        unquoted = re.sub(r"(?m)^[ >]*> ?", "", raw)
        yield MarkdownBlock(start + 1, "paragraph", " ".join(strip_markup(unquoted).split()))


def _make_list_item(node: SyntaxTreeNode, lines: list[str]) -> MarkdownBlock:
    start, end = _line_range(node)
    text = strip_markup("\n".join(lines[start:end]))
    is_one_paragraph = len(node.children) == 1 and node.children[0].type == "paragraph"
    if is_one_paragraph:
        text = " ".join(text.split())
    return MarkdownBlock(start + 1, "paragraph", text)


def _line_range(node: SyntaxTreeNode) -> tuple[int, int]:
    return node.map or (0, 0)


def _has_words(block: MarkdownBlock) -> bool:
    return re.search(r"\w", block.text) is not None
