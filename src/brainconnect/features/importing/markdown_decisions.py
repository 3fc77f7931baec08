"""Tells a decision from the options that were weighed, and gives each option with the decision.

Alone, "Considered Options: No license" reads as a fact, and it is the opposite of one.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from brainconnect.core.model.display import truncate
from brainconnect.features.importing.markdown_blocks import (
    MarkdownBlock,
    MarkdownSection,
    join_blocks,
)
from brainconnect.features.importing.markdown_thoughts import (
    Thought,
    fold_subsections,
    split_sentences,
    split_thoughts,
)

# A heading may start with a number or an emoji.
_START = r"(?i)[\W\d]{0,8}(?:the |our )?"
_OUTCOME = (
    r"(?:(?:final )?decisions?(?![ -](?:drivers?|records?|log|makers?|making|criteria|factors))"
    r"|(?:chosen|selected) (?:option|solution|approach|alternative)|choice"
    r"|what we (?:decided|chose))"
)
_OUTCOME_HEADING = re.compile(rf"{_START}{_OUTCOME}\b")
# These hold the outcome of a record that has no heading such as "Decision".
_WEAK_OUTCOME_HEADING = re.compile(
    rf"{_START}(?:proposal|(?:proposed )?solution|outcome|resolution|conclusion|recommendation)\b"
)
_MARKED_AS_CHOSEN = re.compile(r"(?i)[(\[:—–-] ?(?:chosen|selected|accepted)\W*$")
_BACKGROUND_HEADING = re.compile(rf"{_START}(?:context|consequences|problem)\b")
_CHOICES = r"(?:options?|alternatives?|approach(?:es)?|solutions?|ideas?|designs?)"
_PASSED_OVER = r"(?:considered|rejected|discarded|evaluated|explored|abandoned|not chosen)"
# These name options that lost in any document. "Options" may also be those of a command.
_LOST = (
    rf"(?:{_PASSED_OVER} {_CHOICES}|(?:other |alternative )?{_CHOICES} (?:we )?{_PASSED_OVER}"
    r"|pros (?:and|&) cons of the options|rationale and alternatives)"
)
_LOST_HEADING = re.compile(rf"{_START}{_LOST}\b")
_OPTIONS_HEADING = re.compile(
    rf"{_START}(?:{_LOST}|(?:other|possible|available|design|decision|solution) {_CHOICES}"
    r"|(?:options?|alternatives?|pros ?(?:and|&|/) ?cons|rejected|why not|candidates|comparison)\b)"
    r"|.{0,200}(?:\bwe (?:evaluate|consider|reject)|[(\[:—–-] ?(?:rejected|not chosen)\W*$)"
)
# The heading of several options, where "Option 2" or "Why not Redis" is that of one.
_NAMES_ONE_OPTION = re.compile(
    rf"{_START}(?:(?:option|alternative) \w{{1,5}}\b|why not .|(?:rejected|alternative): )"
    r"|.{0,200}(?:rejected|not chosen)\W+$"
)
_ASPECT_HEADING = re.compile(
    r"(?i)\W*(?:pros?|cons?|(?:dis)?advantages|benefits|drawbacks|risks|strengths|weaknesses"
    r"|description|verdict|why (?:not|rejected)|rejected because)\W*"
)
_OUTCOME_LABEL = re.compile(rf"{_START}{_OUTCOME}(?: outcome| \d+)?: (?=\S)")
_OPTIONS_LABEL = re.compile(rf"(?im)^\W{{0,8}}(?:{_LOST}|alternatives?|rejected|options?(?: \w)?):")
_MENTIONS_OPTIONS = re.compile(
    r"(?i)\b(?:options|alternatives?|option \w|we (?:\w+ )?considered)\b"
)
_STATES_CHOICE = re.compile(
    r"(?i)\b(?:chosen|chose|choose|decided|selected|agreed|we(?: will|'ll| are going to| use))\b"
)
# The outcome's own passage has its reason.
_REASON = re.compile(r", because\b.*")
# Each option repeats the decision, so it is cut to about a sentence.
_SHORTEST_DECISION = 60
_LONGEST_DECISION = 300
OPTION_NOTICE = "Considered, not necessarily chosen:"


def has_record_headings(sections: list[MarkdownSection]) -> bool:
    """Return whether headings alone show a decision record: an outcome, and what led to it."""
    headings = [name for section in sections for name in _below_title(section)[-1:]]
    has_background = any(map(_BACKGROUND_HEADING.match, headings))
    has_options = any(map(_OPTIONS_HEADING.match, headings))
    if any(map(_OUTCOME_HEADING.match, headings)):
        return has_background or has_options
    return has_background and has_options and any(map(_WEAK_OUTCOME_HEADING.match, headings))


class Decisions:
    """The decisions in one file. A log has several, each under a heading of its own."""

    def __init__(self, sections: list[MarkdownSection], *, is_record: bool) -> None:
        self._is_record = is_record
        # What was chosen, by the headings of the part of the file that it settles.
        self._chosen: dict[tuple[str, ...], str] = {}
        for headings, blocks in list(self._find_outcomes(sections)):
            if blocks and headings not in self._chosen:
                self._chosen[headings] = _summarize(blocks)

    def is_outcome(self, section: MarkdownSection) -> bool:
        """Return whether a section of a record says what was decided."""
        return (
            self._is_record
            and self._find_options_depth(section) is None
            and any(
                _OUTCOME_HEADING.match(name) or _WEAK_OUTCOME_HEADING.match(name)
                for name in _below_title(section)
            )
        )

    def fold_options(self, sections: list[MarkdownSection]) -> list[MarkdownSection]:
        """Move an option's subsections, such as its pros and its cons, into it."""

        def is_about_option(above: MarkdownSection, section: MarkdownSection) -> bool:
            depth = self._find_options_depth(above)
            if depth is None or not _ASPECT_HEADING.fullmatch(section.headings[-1]):
                return False
            return len(above.headings) > _count_headings_above_option(above, depth)

        return fold_subsections(sections, is_about_option)

    def split(self, section: MarkdownSection) -> Iterator[tuple[MarkdownSection, Thought]]:
        """Yield a section's thoughts, each with the section whose headings go in front of it.

        An option starts with the decision, so that no shortened view shows the option alone.
        """
        depth = self._find_options_depth(section)
        chosen = self._find_chosen(section)
        if depth is None:
            for thought in split_thoughts(section.blocks, is_one_subject=self.is_outcome(section)):
                if _OUTCOME_LABEL.match(thought.text):
                    # One section may log several decisions, each before its alternatives.
                    chosen = _summarize([MarkdownBlock(thought.line, "paragraph", thought.text)])
                elif chosen and self._weighs_options(section, thought, chosen):
                    thought = thought._replace(text=f"{chosen}\n{thought.text}")
                yield section, thought
            return
        # The option's own heading goes after the decision too.
        kept = _count_headings_above_option(section, depth)
        option = " > ".join(section.headings[kept:])
        opening = "\n".join(filter(None, (chosen, f"{OPTION_NOTICE} {option}".strip())))
        under = replace(section, headings=section.headings[:kept])
        if section.is_bare and option:
            yield under, Thought(section.line, opening)
        for thought in split_thoughts(section.blocks, is_one_subject=True):
            yield under, thought._replace(text=f"{opening}\n{thought.text}")

    def lists_options(self, section: MarkdownSection) -> bool:
        """Return whether a section is about options that were weighed."""
        return self._find_options_depth(section) is not None

    def _find_options_depth(self, section: MarkdownSection) -> int | None:
        """Return which of a section's headings starts the options, if one does."""
        first = len(section.headings) - len(_below_title(section))
        for depth, name in enumerate(section.headings[first:], start=first):
            pattern = (
                _OPTIONS_HEADING if self._may_hold_options(section, first, depth) else _LOST_HEADING
            )
            if pattern.match(name):
                return depth
        return None

    def _may_hold_options(self, section: MarkdownSection, first: int, depth: int) -> bool:
        """Return whether the headings above `depth` are a record's, and not "Usage", say."""
        if depth == first:
            return self._is_record
        part = section.headings[first]
        is_part_of_record = _BACKGROUND_HEADING.match(part) or _OUTCOME_HEADING.match(part)
        return (
            bool(self._is_record and is_part_of_record) or section.headings[:depth] in self._chosen
        )

    def _find_outcomes(
        self, sections: list[MarkdownSection]
    ) -> Iterator[tuple[tuple[str, ...], list[MarkdownBlock]]]:
        """Yield what may be an outcome, the surest first, with the headings that it settles."""
        for section in sections:
            for block in section.blocks:
                for part in block.parts or (block,):
                    if _OUTCOME_LABEL.match(part.text):
                        yield section.headings, [part]
        yield from self._find_outcome_sections(sections, _OUTCOME_HEADING)
        for section in sections:
            if section.headings and _MARKED_AS_CHOSEN.search(section.headings[-1]):
                name = MarkdownBlock(section.line, "paragraph", section.headings[-1])
                yield section.headings[: self._find_options_depth(section) or -1], [name]
        yield from self._find_outcome_sections(sections, _WEAK_OUTCOME_HEADING)

    def _find_outcome_sections(
        self, sections: list[MarkdownSection], pattern: re.Pattern[str]
    ) -> Iterator[tuple[tuple[str, ...], list[MarkdownBlock]]]:
        for section in sections:
            names = _below_title(section)
            found = next((at for at, name in enumerate(names) if pattern.match(name)), None)
            if found is None or self.lists_options(section):
                continue
            # In "Decision 2: Use Postgres", or "Decisions > Postgres", a heading says it.
            named = " ".join([names[found].partition(": ")[2], *names[found + 1 :]]).strip()
            label = [MarkdownBlock(section.line, "paragraph", f"{named}:")] if named else []
            # It settles its own subsections, and those of the record that it is part of.
            yield section.headings, label + section.blocks
            yield section.headings[: found - len(names)], label + section.blocks

    def _find_chosen(self, section: MarkdownSection) -> str:
        above = (section.headings[:depth] for depth in range(len(section.headings), -1, -1))
        return next((self._chosen[names] for names in above if names in self._chosen), "")

    def _weighs_options(self, section: MarkdownSection, thought: Thought, chosen: str) -> bool:
        """Return whether a thought under another heading names options without the decision."""
        if chosen.partition(": ")[2].rstrip("…") in " ".join(thought.text.split()):
            return False
        if _OPTIONS_LABEL.search(thought.text):
            return True
        return (
            self._is_record
            and not self.is_outcome(section)
            and _MENTIONS_OPTIONS.search(thought.text) is not None
        )


def _count_headings_above_option(section: MarkdownSection, options_depth: int) -> int:
    names_one = _NAMES_ONE_OPTION.match(section.headings[options_depth])
    return options_depth if names_one else options_depth + 1


def _below_title(section: MarkdownSection) -> tuple[str, ...]:
    return section.headings[1:] if section.is_under_title else section.headings


def _summarize(outcome: list[MarkdownBlock]) -> str:
    """Return the first sentences of an outcome, from the paragraph that states the choice."""
    stating = (at for at, block in enumerate(outcome) if _STATES_CHOICE.search(block.text))
    is_named = outcome[0].announces_next
    blocks = outcome[0 if is_named else next(stating, 0) :]
    # A paragraph that ends with a colon goes on in the next block.
    text = join_blocks(blocks[: 2 if blocks[0].announces_next else 1])
    summary = ""
    for sentence in split_sentences(" ".join(text.split())):
        summary = f"{summary} {sentence}".strip()
        is_stated = _STATES_CHOICE.search(summary) or not _STATES_CHOICE.search(
            text[:_LONGEST_DECISION]
        )
        if is_stated and len(summary) >= _SHORTEST_DECISION:
            break
    summary = truncate(_REASON.sub(".", summary).rstrip(":"), _LONGEST_DECISION)
    return summary if _OUTCOME_LABEL.match(summary) else f"Decision: {summary}"
