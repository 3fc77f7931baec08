"""Cuts a section into whole thoughts: each rule with its reason, its example and its condition.

Whether two blocks belong together depends on those two alone, and nothing is packed to fill a
size. So an edit changes the thought that holds it, and the cuts around it stay where they were.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from brainconnect.core.model import limits
from brainconnect.core.model.display import take_end, take_start
from brainconnect.features.importing.markdown_blocks import (
    MarkdownBlock,
    MarkdownSection,
    join_blocks,
)

# In characters. A section, a list, or paragraphs that continue one another stay whole up to the
# first size. Numbered steps, and an item with its sub-items, do so up to the second.
_SHORT = 600
_LONG = 1_000
_SHORT_PARAGRAPH = 160
_LONGEST_LEAD_IN = 400
# A character takes up to four bytes, and the headings need room too.
_LONGEST_THOUGHT = limits.ENTRY_BYTES // 5

# One or two words that are no sentence.
_FRAGMENT = re.compile(r"(?!.*:)(?:[!-~]{1,30} )?[!-~]{1,30}(?<![.!?])")
_SUPPORT = (
    r"(?:why|reason(?:s|ing)?|rationale|how to apply|exceptions?|caveats?|(?:in)?correct|wrong"
    r"|right|good|bad|before|after|(?:(?:good|bad|for) )?examples?)"
)
_SUPPORT_HEADING = re.compile(rf"(?i)\W*{_SUPPORT}\W*")
_SUPPORTS_PREVIOUS = re.compile(
    rf"(?i)[\W_]{{0,4}}(?:{_SUPPORT}[*_]*[:?]|(?:and|but|because|unless|except|otherwise|e\.g|i\.e"
    r"|for (?:instance|example)|the reason|th(?:is|at) is because|the only exception)\b)"
)
_CONTINUES_PREVIOUS = re.compile(
    r"(?i)(?:this|these|that|those|it|they|such|however|therefore|so|or|also|instead|then|afterwards"
    r"|which|doing so|alternatively|in (?:this|that) case|if (?:so|not)|as a result)\b"
    r"|[\W_]{0,4}(?:note|warning|caution|tip)(?![a-z])"
)
_ONLY_REFERS = re.compile(r"(?i)(?:see|refer to) (?:[^.:]|[.:](?=\S)){1,400}\.")
# A sentence with one of these changes the meaning of what it announces.
_RESTRICTS = re.compile(
    r"(?i)\b(?:never|not|don't|avoid|forbidden|banned|deprecated|only|when|if|unless|before|after)\b"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) ")


class Thought(NamedTuple):
    """The text of one passage, without its headings."""

    line: int
    text: str


class _Bond(IntEnum):
    """How much a block needs the one before it."""

    NONE = 0
    LOOSE = 1
    TIGHT = 2


def split_thoughts(
    blocks: Sequence[MarkdownBlock], *, is_one_subject: bool = False
) -> Iterator[Thought]:
    """Yield a short section whole, and a long one cut between its thoughts.

    One that `is_one_subject`, as an option's pros and cons are, may be longer and stay whole.
    """
    if len(blocks) == 1 and blocks[0].shape == "list" and len(blocks[0].parts) == 1:
        blocks = blocks[0].parts
    if blocks and _measure(blocks) <= (_LONG if is_one_subject else _SHORT):
        yield Thought(blocks[0].line, join_blocks(blocks))
    else:
        yield from _split_blocks(list(_rejoin_lists(blocks)), lead_in="")


def fold_subsections(
    sections: list[MarkdownSection], belongs: Callable[[MarkdownSection, MarkdownSection], bool]
) -> list[MarkdownSection]:
    """Move each subsection that `belongs` to the section above it into that, under a label."""
    folded: list[MarkdownSection] = []
    for section in sections:
        above = folded[-1] if folded else None
        if above and section.level > above.level and belongs(above, section):
            if section.blocks:
                label = MarkdownBlock(section.line, "paragraph", f"{section.headings[-1]}:")
                above.blocks += [label, *section.blocks]
            above.is_bare = False
        else:
            folded.append(replace(section, blocks=list(section.blocks)))
    return folded


def supports_rule(above: MarkdownSection, section: MarkdownSection) -> bool:
    """Return whether a subsection, such as "Why" or "Bad", only explains the rule above it."""
    return bool(above.blocks and _SUPPORT_HEADING.fullmatch(section.headings[-1]))


def find_condition(section: MarkdownSection) -> str:
    """Return a closing sentence, such as "Never do these:", that a section's subsections need."""
    if not (section.blocks and section.blocks[-1].shape == "paragraph"):
        return ""
    last = section.blocks[-1]
    sentence = _shorten_lead_in(split_sentences(last.text)[-1])
    return sentence if last.announces_next and _RESTRICTS.search(sentence) else ""


def split_sentences(paragraph: str) -> list[str]:
    """Split a paragraph after its full stops."""
    return _SENTENCE_END.split(paragraph)


def _rejoin_lists(blocks: Sequence[MarkdownBlock]) -> Iterator[MarkdownBlock]:
    """Make one list of what a comment, or an item's unindented code, has broken in two."""
    run: list[MarkdownBlock] = []
    for block in blocks:
        if run and block.shape not in (run[0].shape, "code"):
            yield from _merge_lists(run)
            run = []
        if run or block.shape in ("list", "steps"):
            run.append(block)
        else:
            yield block
    if run:
        yield from _merge_lists(run)


def _merge_lists(run: list[MarkdownBlock]) -> list[MarkdownBlock]:
    if not _is_divided(run[0]) and all(block.shape == "code" for block in run[1:]):
        # A long example or diagram after a short list is no reason to cut the list up.
        return run
    parts = tuple(part for block in run for part in block.parts or (block,))
    return [run[0]._replace(text=join_blocks(run), parts=parts)]


def _split_blocks(blocks: Sequence[MarkdownBlock], lead_in: str) -> Iterator[Thought]:
    """Cut blocks where they are independent, and what is still long where they are nearly so."""
    for run in _cut(blocks, _Bond.NONE):
        for group in [run] if _measure(run) <= _SHORT else _cut(run, _Bond.LOOSE):
            yield from _split_group(group, lead_in)


def _cut(blocks: Sequence[MarkdownBlock], at_most: _Bond) -> Iterator[list[MarkdownBlock]]:
    run: list[MarkdownBlock] = []
    for block in blocks:
        # Code that no sentence has introduced is explained by what follows it.
        is_unexplained = run and run[0].shape == run[-1].shape == "code" and block.shape != "item"
        if run and not is_unexplained and _find_bond(run[-1], block) <= at_most:
            yield run
            run = []
        run.append(block)
    if run:
        yield run


def _find_bond(previous: MarkdownBlock, block: MarkdownBlock) -> _Bond:
    if block.shape == "item":
        # Items are peers, unless one is the reason or the example of another, or a mere word.
        is_dependent = _SUPPORTS_PREVIOUS.match(block.text) or _FRAGMENT.fullmatch(
            block.text.rstrip(".")
        )
        return _Bond.TIGHT if is_dependent else _Bond.NONE
    if previous.announces_next or block.shape == "code" or _SUPPORTS_PREVIOUS.match(block.text):
        return _Bond.TIGHT
    if block.shape != "paragraph":
        return _Bond.TIGHT if previous.shape == "paragraph" else _Bond.NONE
    if _is_divided(previous):
        return _Bond.NONE
    continues = _CONTINUES_PREVIOUS.match(block.text) or block.text[0].islower()
    is_fragment = _FRAGMENT.fullmatch(block.text) or _FRAGMENT.fullmatch(previous.text)
    return _Bond.LOOSE if continues or is_fragment else _Bond.NONE


def _is_divided(block: MarkdownBlock) -> bool:
    """Return whether a block is too long to give whole, and has parts that can stand alone."""
    if not block.parts:
        return False
    are_peers = block.shape in ("list", "table") and not all(
        _FRAGMENT.fullmatch(part.text) for part in block.parts
    )
    return len(block.text) > (_SHORT if are_peers else _LONG)


def _split_group(group: list[MarkdownBlock], lead_in: str) -> Iterator[Thought]:
    """Yield blocks that belong together as one thought, apart from the items of a long list."""
    held: list[MarkdownBlock] = []
    size = 0
    outer = lead_in
    for block in group:
        if _is_divided(block):
            # Without "Never do the following." above them, the items would say the opposite.
            above = held[-1].text if held and held[-1].shape == "paragraph" else ""
            repeated = _choose_lead_in(above)
            if held and join_blocks(held) != repeated:
                yield _make_thought(held, lead_in)
            # What follows, such as the reason for the whole list, needs it too.
            lead_in = _extend_lead_in(outer, repeated)
            yield from _split_parts(block, lead_in)
            held, size = [], 0
            continue
        if held and size + len(block.text) > _LONGEST_THOUGHT:
            yield _make_thought(held, lead_in)
            held, size = [], 0
        held.append(block)
        size += len(block.text) + 1
    if held:
        yield _make_thought(held, lead_in)


def _split_parts(block: MarkdownBlock, lead_in: str) -> Iterator[Thought]:
    if block.shape == "table":
        yield from (_make_thought([row], lead_in) for row in block.parts)
    elif block.shape != "item":
        yield from _split_blocks(block.parts, lead_in)
    else:
        # All that follows an item's opening is about it.
        opening, *rest = block.parts
        repeated = _shorten_lead_in(opening.text) if opening.shape == "paragraph" else ""
        if not rest or repeated != opening.text:
            yield from _split_group([opening], lead_in)
        yield from _split_blocks(rest, _extend_lead_in(lead_in, repeated))


def _make_thought(blocks: list[MarkdownBlock], lead_in: str) -> Thought:
    text = join_blocks(blocks)
    return Thought(blocks[0].line, f"{lead_in}\n{text}" if lead_in else text)


def _choose_lead_in(paragraph: str) -> str:
    """Return what a list's items repeat: a short paragraph, or a long one's last sentence."""
    if _ONLY_REFERS.fullmatch(paragraph):
        return ""
    if len(paragraph) <= _SHORT_PARAGRAPH:
        return paragraph
    return _shorten_lead_in(split_sentences(paragraph)[-1])


def _extend_lead_in(outer: str, inner: str) -> str:
    return _shorten_lead_in(f"{outer} {inner}".strip())


def _shorten_lead_in(text: str) -> str:
    """Take the middle out of a text too long to repeat. Its first word may be a "Never"."""
    if len(text) <= _LONGEST_LEAD_IN:
        return text
    half = _LONGEST_LEAD_IN // 2
    return f"{take_start(text, half)} … {take_end(text, half)}"


def _measure(blocks: Sequence[MarkdownBlock]) -> int:
    return sum(len(block.text) for block in blocks)
