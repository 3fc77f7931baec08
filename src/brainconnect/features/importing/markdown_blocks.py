"""Cuts Markdown into sections of plain blocks, each with its line, and leaves out the filler."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from textwrap import indent
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from brainconnect.features.importing import markdown_filler as filler
from brainconnect.features.importing.markdown_inline import strip_html, strip_markup

# Only the blocks are needed. `strip_markup` deals with what is inside them.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 40}).enable("table").disable("inline")
# Every passage repeats its headings, and every row its table's header. What is longer than this
# is a paragraph that happens to have a rule under it, or a table that stays whole.
LONGEST_REPEATED = 1_000
# A few words in bold on a line of their own are a heading in all but name.
_BOLD_LINE = re.compile(r"\*\*[^*\n]{1,50}(?<![.!?])\*\*:?")
_BOLD_LEVEL = 7
_TABBED_BULLET = re.compile(r"\t+[-*+](?: |$)")
_LISTS = ("bullet_list", "ordered_list")
# Fenced languages that are a note-taking app's queries, not content.
_QUERIES = ("dataview", "dataviewjs", "base", "query")
_ANNOUNCES_NEXT = re.compile(r"[:：][^\w:：]{0,8}\Z")
# A longer paragraph says something even without the list or the tree that it announces.
_LONGEST_CAPTION = 80

Shape = Literal["paragraph", "list", "steps", "item", "table", "code"]


class MarkdownBlock(NamedTuple):
    """A paragraph, a list, its item, a table or a piece of code, without its markup."""

    line: int
    # `steps` is a numbered list.
    shape: Shape
    text: str
    # A list's items, an item's blocks, or a table's rows each under the header.
    parts: tuple["MarkdownBlock", ...] = ()

    @property
    def announces_next(self) -> bool:
        """Whether it ends with a colon."""
        return self.shape != "code" and _ANNOUNCES_NEXT.search(self.text[-10:]) is not None


@dataclass
class MarkdownSection:
    """The blocks under one heading. `headings` lists it last, after those above it."""

    headings: tuple[str, ...]
    level: int
    line: int
    blocks: list[MarkdownBlock] = field(default_factory=list)
    # Nothing at all stands under its heading.
    is_bare: bool = False
    # Its first heading is the file's title, which names a subject and not a part of one.
    is_under_title: bool = False


def split_sections(content: str) -> list[MarkdownSection]:
    """Split Markdown at its headings. The first section is what comes before any of them."""
    lines = [line.rstrip() for line in content.split("\n")]
    nodes = _parse(lines)
    if _outdent_outlines(nodes, lines):
        nodes = _parse(lines)
    sections = [MarkdownSection(headings=(), level=0, line=1)]
    open_headings: dict[int, str] = {}
    has_later_top_heading = False
    for node, following in zip(nodes, [*nodes[1:], None], strict=False):
        is_bold_heading = (
            node.type == "paragraph"
            and _BOLD_LINE.fullmatch(_read_source(node, lines))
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
            headings = tuple(open_headings.values())
            has_later_top_heading |= level == 1 and len(sections) > 1
            sections.append(
                MarkdownSection(
                    headings,
                    level,
                    _first_line(node),
                    is_bare=True,
                    is_under_title=1 in open_headings and not has_later_top_heading,
                )
            )
        else:
            _add_to_section(sections[-1], node, lines)
    return sections


def join_blocks(blocks: Iterable[MarkdownBlock]) -> str:
    """Return the text of blocks that follow one another."""
    return "\n".join(block.text for block in blocks)


def drop_blocks(
    blocks: Iterable[MarkdownBlock], is_unwanted: Callable[[str], object]
) -> list[MarkdownBlock]:
    """Return blocks without those, and without the bullets, whose text `is_unwanted`."""
    kept = []
    for block in blocks:
        if block.shape != "list":
            if not is_unwanted(block.text):
                kept.append(block)
        elif items := tuple(item for item in block.parts if not is_unwanted(item.text)):
            text = "\n".join(f"- {item.text}" for item in items)
            kept.append(MarkdownBlock(items[0].line, "list", text, items))
    return kept


def _parse(lines: list[str]) -> list[SyntaxTreeNode]:
    return SyntaxTreeNode(_PARSER.parse("\n".join(lines))).children


def _outdent_outlines(nodes: list[SyntaxTreeNode], lines: list[str]) -> bool:
    """Move tab-indented bullets that are in no list to the margin. Return whether there were any.

    Logseq writes them under a heading, where Markdown takes them for code.
    """
    found = False
    for node in nodes:
        if node.type not in ("code_block", "paragraph", "heading"):
            continue
        start, end = node.map or (0, 0)
        bullets = (row for row in range(start, end) if _TABBED_BULLET.match(lines[row]))
        first = next(bullets, None)
        if first is not None and (first == start or node.type != "code_block"):
            tabs = lines[first][: -len(lines[first].lstrip("\t"))]
            lines[first:end] = [line.removeprefix(tabs) for line in lines[first:end]]
            found = True
    return found


def _add_to_section(section: MarkdownSection, node: SyntaxTreeNode, lines: list[str]) -> None:
    """Add a node's blocks. A list or a tree that says nothing takes its caption with it."""
    section.is_bare = False
    blocks = section.blocks
    is_announced = blocks and blocks[-1].shape == "paragraph" and blocks[-1].announces_next
    lead_in = blocks[-1].text if is_announced else ""
    if node.type in _LISTS:
        heading = " ".join(section.headings[-1:])
        is_filler = filler.is_bare_link_list(_read_source(node, lines), heading, lead_in)
    else:
        is_filler = node.type in ("fence", "code_block") and filler.is_bare_tree(
            node.content, lead_in
        )
    if not is_filler:
        blocks += _make_blocks(node, lines, is_listed=bool(lead_in))
    elif lead_in and len(lead_in) <= _LONGEST_CAPTION:
        blocks.pop()


def _make_blocks(
    node: SyntaxTreeNode, lines: list[str], *, is_listed: bool
) -> Iterator[MarkdownBlock]:
    """Yield what a node says: nothing, one block, or the several that a quotation holds."""
    if node.type == "blockquote" and node.children:
        for child in node.children:
            yield from _make_blocks(child, lines, is_listed=is_listed)
        return
    line = _first_line(node)
    if node.type in _LISTS:
        block = _make_list(node, lines)
    elif node.type == "table":
        block = _make_table(node, lines)
    elif node.type in ("fence", "code_block"):
        code = "" if node.info.strip() in _QUERIES else node.content.rstrip()
        block = MarkdownBlock(line, "code", f"```\n{code}\n```")
    elif node.type == "html_block":
        block = MarkdownBlock(line, "paragraph", strip_html(node.content))
    else:
        source = node.children[0].content if node.children else _read_source(node, lines)
        source = filler.drop_settings(source)
        # A row of links is a menu, where one link may be the answer to its heading.
        is_menu = not is_listed and source.count("](") > 1 and filler.is_only_links(source)
        if is_menu or filler.is_pointer(source, is_listed=is_listed):
            return
        block = MarkdownBlock(line, "paragraph", " ".join(strip_markup(source).split()))
    if re.search(r"\w", block.text):
        yield block


def _make_list(node: SyntaxTreeNode, lines: list[str]) -> MarkdownBlock:
    items, texts = [], []
    for item in node.children:
        # An item has no children where the parser stops, in lists nested too deeply.
        children = item.children or [item]
        parts = [part for one in children for part in _make_blocks(one, lines, is_listed=True)]
        if parts and (item.children or re.search(r"[^\W\d]", parts[0].text)):
            first, _, rest = join_blocks(parts).partition("\n")
            text = f"{first}\n{indent(rest, '  ')}".rstrip()
            items.append(MarkdownBlock(_first_line(item), "item", text, tuple(parts)))
            texts.append(f"{item.info}. {text}" if item.info else f"- {text}")
    shape: Shape = "steps" if node.type == "ordered_list" else "list"
    line = items[0].line if items else _first_line(node)
    return MarkdownBlock(line, shape, "\n".join(texts), tuple(items))


def _make_table(node: SyntaxTreeNode, lines: list[str]) -> MarkdownBlock:
    """Make a table without the padding of its cells, which changes whenever a row does.

    It is read from its lines, since the parser drops the cells after a `|` in a code span.
    """
    all_rows = []
    for row in (row for group in node.children for row in group.children):
        text = strip_markup(_read_source(row, lines).lstrip(" \t>"))
        all_rows.append(MarkdownBlock(_first_line(row), "table", " ".join(text.split())))
    header, rows = all_rows[0], [row for row in all_rows[1:] if re.search(r"\w", row.text)]
    parts = []
    if len(header.text) <= LONGEST_REPEATED:
        parts = [row._replace(text=join_blocks([header, row])) for row in rows]
    return MarkdownBlock(header.line, "table", join_blocks([header, *rows]), tuple(parts))


def _read_source(node: SyntaxTreeNode, lines: list[str]) -> str:
    start, end = node.map or (0, 0)
    return "\n".join(lines[start:end])


def _first_line(node: SyntaxTreeNode) -> int:
    return (node.map or (0, 0))[0] + 1
