"""Reads what a README says of its project: a one-liner, and perhaps a category and a status."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from brainconnect.core.search.names import fold_name
from brainconnect.features.importing.markdown_file import split_front_matter
from brainconnect.features.projects.outline import TextBlock, parse_outline
from brainconnect.features.sources.readers.plain_text import normalize_text

_OPENING_CHARACTERS = 24_000
_MAX_SUMMARY_CHARACTERS = 240
# How many blocks from the top are searched for a notice such as DEPRECATED.
_NOTICE_BLOCKS = 12
_MIN_WORDS = 3
# A first sentence with fewer words takes the next one along.
_FULL_SENTENCE_WORDS = 6

_ABOUT_HEADING = re.compile(
    r"(?i)\W*(?:about|overview|introduction|intro|description|summary|synopsis|purpose|what\b.*)"
    r"(?: th(?:e|is) \w+)?\W*"
)
_OTHER_HEADING = re.compile(
    r"(?i)\W*(?:\d\W*)?(?:install|usage|use\b|getting started|get started|quick ?start|setup|set up"
    r"|(?:table of )?contents|toc\b|licen[sc]|contribut|requirements|prerequisites|examples?\b"
    r"|api\b|documentation|docs\b|(?:key |main )?features|sponsor|support\b|change ?log|news\b"
    r"|build(?:ing)?\W*$|develop(?:ment|ing)\W*$|test(?:s|ing)\W*$|download|credits|authors?\b"
    r"|available scripts|(?:project )?status\b|todo\b|roadmap|how to|running|configuration|why\b)"
)
_NOT_A_DESCRIPTION = re.compile(
    r"(?i)^\W*(?:note|warning|important|caution|tip|notice|update|new|todo|attention)\s*[:!\]]"
    r"|^\W*(?:copyright|©|\(c\)|licensed under|spdx|please\b|see\b|visit\b|check out|click here"
    r"|try it\b|thanks?\b|if you\b|for (?:more|full|the latest|details)|to (?:install|get started)"
    r"|read (?:this|the|more)|join\b|follow\b|looking for|sponsor|made (?:with|by)|created by"
    r"|written by|maintained by|(?:pip|npm|yarn|cargo|brew|go) (?:install|add|get|i)\b|\$ "
    r"|https?://\S+$|(?:the )?(?:full )?(?:documentation|docs) (?:is|are|can)\b|english\s*[|·/])"
    # What project generators leave behind.
    r"|bootstrapped with|was generated (?:with|using|by)|this template (?:provides|should)"
    r"|this readme would normally|to make it easy for you to get started|a new flutter project"
    r"|add your description here|this project is a starting point|give a short introduction"
    r"|default readme|^\W*(?:this (?:file|readme) (?:is|was) )?(?:auto-?)?generated (?:by|from)"
    r"|^\W*this is (?:the )?readme|all rights reserved|permission is hereby granted"
    r"|^this file is part of|is free software[;:]|distributed in the hope|should have received a"
)
# These may be about the project, but a manifest's description is likelier to say what it is.
_ASIDE = re.compile(
    r"(?i)^(?:it|it's|its|they|all|even|although|though|while|when|because|but|however|also|i|we)\s"
    r"|\b(?:derives from|stands for|etymology|named after|pronounced|the following)\b"
)
_LABEL = re.compile(r"\W*(?P<name>[A-Za-z][A-Za-z -]{1,24}?)\s*:\s+(?P<value>\S.*)")
_KNOWN_LABEL_NAME = re.compile(
    r"(?i)(?:project |development )?(?:status|category)|authors?|version|licen[sc]e|date"
    r"|web(?:site)?|(?:build|ci|test) (?:status|state)|coverage"
    r"|home ?page|(?:source )?code|source|documentation|docs|download|keywords|tags|maintainers?"
    r"|contact|demo|last updated|owner"
)
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)(?<!\b[A-Z])(?<!\.\.)[.!?](?=\s+[^a-z\s])"
    r"|(?<=[a-z]{4})[.!?](?=\s)|[。！？]"
)
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_TITLE_AND_TAGLINE = re.compile(r"(?:\S+ ){0,2}\S+?(?::| [-–—|]{1,2}) (.+)")

_STATUSES = {
    "archived": r"archived",
    "deprecated": r"deprecated|obsolete",
    "unmaintained": r"unmaintained|abandoned|discontinued|unsupported|inactive"
    r"|(?:no longer|not) (?:being )?(?:actively )?(?:maintained|developed|supported)",
    "maintenance": r"maintenance[ -](?:mode|only)",
    "paused": r"paused|on hold|suspended",
    "in progress": r"wip|(?:work[ -])?in[ -]progress|under construction|early development",
    "experimental": r"experimental|proof of concept|prototype",
    "alpha": r"(?:pre-)?alpha",
    "beta": r"beta",
    "stable": r"stable|mature|production[ -]ready",
    "active": r"active(?:ly)?(?: maintained| developed| development)?",
}
# One group for each status.
_STATUS = re.compile(rf"(?i)\b(?:{'|'.join(f'({words})' for words in _STATUSES.values())})\b")
# Only words about the project as a whole count: "replaces the deprecated API" says nothing of it.
_SUBJECT = r"this (?:project|repo|repository|package|library|module|tool|software|code|app|plugin)"
_COPULA = r"(?:is|has been)(?: (?:now|currently|still|considered|very|highly|an?|in|under))* "
_BADGE = re.compile(r"(?i)repostatus\.org/badges/[^/]+/(\w+)|/badge/(?:status|stability)-([^-]+)-")
# What may follow a status that stands on its own: nothing, or punctuation and then anything.
_BANNER_TAIL = re.compile(r"\s*(?:[^\w\s].*)?")


class ProjectDescription(NamedTuple):
    """What one file says of its project. Whatever it does not say is ""."""

    summary: str = ""
    category: str = ""
    status: str = ""
    # Whether the summary stands where a description belongs, and not in some later section.
    is_sure: bool = True


def describe_readme(content: str, file_name: str, name: str) -> ProjectDescription:
    """Return what the opening of a README says of the project with this name."""
    content = _clean_text(content)[:_OPENING_CHARACTERS]
    properties, content = _split_properties(content)
    blocks, images = parse_outline(content, file_name)
    # Front matter wins over labels in the text, and an earlier label over a later one.
    labels = dict(properties)
    for label, value in _find_labels(blocks):
        labels.setdefault(label, value)
    # Matches "this library is" or "NAME has been", after which a status is the project's own.
    project_is = re.compile(rf"(?i)(?:{_SUBJECT}|(?<![\w-]){re.escape(name)}) {_COPULA}")
    summary, is_sure = _choose_summary(blocks, name, project_is)
    return ProjectDescription(
        summary=extract_one_liner(properties.get("description", "")) or summary,
        category=labels.get("category", ""),
        status=_choose_status(labels.get("status", ""), blocks, images, project_is),
        is_sure=is_sure or "description" in properties,
    )


def extract_one_liner(text: str) -> str:
    """Return a paragraph's first sentence, or more if that is short. A long one is cut."""
    text = re.sub(r"^[^\w\"'“(@.\[<]+", "", " ".join(_clean_text(text).split()))
    text = text[: 4 * _MAX_SUMMARY_CHARACTERS]
    for end in _SENTENCE_END.finditer(text):
        head, rest = text[: end.end()], text[end.end() :]
        if _count_words(head) >= _FULL_SENTENCE_WORDS or is_boilerplate(rest):
            text = head
            break
    if len(text) > _MAX_SUMMARY_CHARACTERS:
        cut = text[: _MAX_SUMMARY_CHARACTERS - 1]
        text = (cut.rpartition(" ")[0] or cut).rstrip(",;:") + "…"
    return text.rstrip(": ")


def find_status(text: str) -> str:
    """Return the first known status that a text names, or "" if there is none or it says "not"."""
    match = _STATUS.search(text)
    if not match or re.search(r"(?i)\bnot (?:yet )?$", text[: match.start()]):
        return ""
    return _name_status(match)


def is_boilerplate(text: str) -> bool:
    """Return whether a text is a notice, an instruction or a generator's filler."""
    return _NOT_A_DESCRIPTION.search(text) is not None


def _clean_text(text: str) -> str:
    return normalize_text(_COLOUR_CODE.sub("", text))


def _name_status(status: re.Match[str]) -> str:
    return list(_STATUSES)[(status.lastindex or 1) - 1]


def _split_properties(content: str) -> tuple[dict[str, str], str]:
    """Return the text values of a README's front matter by lower-case name, and the rest of it."""
    front_matter, body = split_front_matter(content)
    properties = {
        str(name).lower(): value
        for name, value in (front_matter or {}).items()
        if isinstance(value, str) and value
    }
    return properties, body


def _match_label(line: str) -> re.Match[str] | None:
    """Match a line such as `Status: beta`, if its name is a known one."""
    label = _LABEL.fullmatch(line)
    return label if label and _KNOWN_LABEL_NAME.fullmatch(label["name"]) else None


def _find_labels(blocks: list[TextBlock]) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each label in a heading, or before the sections begin.

    The first words under a Status heading count as a label too.
    """
    is_opening = True
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.shape == "heading":
            title = re.fullmatch(r"(?i)\W*(?:project |development )?(status)\W*", block.text)
            if title and following and following.shape != "heading":
                yield "status", find_status(extract_one_liner(following.text))
            if _OTHER_HEADING.match(block.text):
                is_opening = False
        elif not is_opening:
            continue
        for line in block.lines:
            if label := _match_label(line):
                name = re.sub(r"^(?:project|development) ", "", label["name"].lower())
                yield name, label["value"]


def _choose_status(
    label: str, blocks: list[TextBlock], images: list[str], project_is: re.Pattern[str]
) -> str:
    """Return the status from a label, or else from a notice near the top, or else from a badge."""
    if label:
        if status := find_status(label):
            return status
        return label.rstrip(".").lower() if len(label) <= 30 else ""
    for block in blocks[:_NOTICE_BLOCKS]:
        if status := _find_status_notice(block, project_is):
            return status
    for image in images:
        badge = _BADGE.search(unquote(image).replace("_", " "))
        if badge and (status := find_status(badge[1] or badge[2])):
            return status
    return ""


def _find_status_notice(block: TextBlock, project_is: re.Pattern[str]) -> str:
    """Return the status that a block announces for the project as a whole, or ""."""
    text = block.text
    for lead_in in project_is.finditer(text):
        if status := _STATUS.match(text, lead_in.end()):
            return _name_status(status)
    # DEPRECATED on its own, or [WIP] beside the title.
    for status in _STATUS.finditer(text):
        before, after = text[: status.start()], text[status.end() :]
        stands_apart = (
            not re.search(r"\w", before) and _BANNER_TAIL.fullmatch(after) and after[:1] != "-"
        )
        if stands_apart and block.shape in ("heading", "paragraph", "quote"):
            return "" if block.is_mostly_links or after[:1] == "," else _name_status(status)
        if block.shape == "heading" and before[-1:] + after[:1] in ("[]", "()"):
            return _name_status(status)
    return ""


def _choose_summary(
    blocks: list[TextBlock], name: str, project_is: re.Pattern[str]
) -> tuple[str, bool]:
    """Return the one-liner, and whether it stood where a description belongs.

    That is the title's tagline, or the first real sentence of the opening or of an About section.
    Failing those, it is a sentence from a later section that is not about installing or the like.
    """
    tagline = ""
    fallback = ""
    # `opening` where a description belongs, `other` under a heading such as Usage, or `later`.
    section = "opening"
    has_title = False
    introduction = re.compile(rf"(?i)\W*{re.escape(name)}\W* (?:is an?|provides) ")
    for block in blocks:
        if block.shape == "heading":
            if _ABOUT_HEADING.fullmatch(block.text):
                section = "opening"
            elif _OTHER_HEADING.match(block.text) and fold_name(block.text) != fold_name(name):
                section = "other"
            elif not has_title or fold_name(block.text) == fold_name(name):
                section = "opening"
                if split := _TITLE_AND_TAGLINE.fullmatch(block.text):
                    tagline = _extract_sentence(block._replace(lines=(split[1],)), name, project_is)
            elif section == "opening" and _count_words(block.text) > _MIN_WORDS:
                tagline = tagline or _extract_sentence(block, name, project_is)
            elif not _find_status_notice(block, project_is):
                section = "later"
            has_title = True
        elif block.shape != "item" and (sentence := _extract_sentence(block, name, project_is)):
            if introduction.match(sentence):
                return sentence, True
            if section == "other" or block.shape == "cell":
                continue
            is_motto = block.shape == "quote" and sentence[0] in '"“'
            if section == "opening" and not (is_motto or _ASIDE.search(sentence)):
                return tagline or sentence, True
            fallback = fallback or sentence
    return tagline or fallback, bool(tagline)


def _extract_sentence(block: TextBlock, name: str, project_is: re.Pattern[str]) -> str:
    """Return a block's first sentence if it could describe the project, or else ""."""
    lines = [line for line in block.lines if not _match_label(line)]
    # A first line that is only the project's name is a title, unless the sentence goes on.
    if len(lines) > 1 and fold_name(lines[0]) == fold_name(name) and not lines[1][0].islower():
        del lines[0]
    text = " ".join(lines)
    sentence = extract_one_liner(text)
    is_menu = len(re.findall(r" [|·•] ", text)) > 1
    if is_menu or block.is_mostly_links or not sentence:
        return ""
    # "This tool is an experimental compiler for…" both describes and gives a status.
    describes = re.search(r"(?i)\bis an? (?!work.in.progress)\w+ \w", sentence)
    if not describes and _find_status_notice(block._replace(lines=(sentence,)), project_is):
        return ""
    if is_boilerplate(sentence) or _count_words(sentence) < _MIN_WORDS:
        return ""
    return "" if fold_name(sentence) == fold_name(name) else sentence


def _count_words(text: str) -> int:
    """Count words, taking two characters for one in scripts that have no spaces."""
    return len(re.findall(r"\S*\w\S*", text)) + len(_UNSPACED_SCRIPT.findall(text)) // 2
