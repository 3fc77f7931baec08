"""What a README says of its project: one line, and perhaps a category and a status."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from brainconnect.core.search.names import fold_name
from brainconnect.features.importing.markdown_file import split_front_matter
from brainconnect.features.projects.outline import TextBlock, parse_outline
from brainconnect.features.sources.readers.plain_text import normalize_text

_OPENING_CHARACTERS = 24_000
_LONGEST = 240
_NOTICE_BLOCKS = 12
_FEWEST_WORDS = 3
# A first sentence with fewer words takes the next one along.
_FULL_SENTENCE = 6

_ABOUT = re.compile(
    r"(?i)\W*(?:about|overview|introduction|intro|description|summary|synopsis|purpose|what\b.*)"
    r"(?: th(?:e|is) \w+)?\W*"
)
_OTHER_SECTION = re.compile(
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
_LABELS = re.compile(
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
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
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
_STATUS = re.compile(rf"(?i)\b(?:{'|'.join(f'({words})' for words in _STATUSES.values())})\b")
# Only words about the project as a whole count: "replaces the deprecated API" says nothing of it.
_SUBJECT = r"this (?:project|repo|repository|package|library|module|tool|software|code|app|plugin)"
_COPULA = r"(?:is|has been)(?: (?:now|currently|still|considered|very|highly|an?|in|under))* "
_BADGE = re.compile(r"(?i)repostatus\.org/badges/[^/]+/(\w+)|/badge/(?:status|stability)-([^-]+)-")
_BANNER = re.compile(r"\s*(?:[^\w\s].*)?")


class ProjectDescription(NamedTuple):
    summary: str = ""
    category: str = ""
    status: str = ""
    # Whether the summary stands where a description belongs, and not in some later section.
    is_sure: bool = True


def describe_readme(content: str, file_name: str, name: str) -> ProjectDescription:
    content = _tidied(content)[:_OPENING_CHARACTERS]
    properties, content = _properties(content)
    blocks, images = parse_outline(content, file_name)
    labels = dict(reversed(list(_labels(blocks)))) | properties
    subject = re.compile(rf"(?i)(?:{_SUBJECT}|(?<![\w-]){re.escape(name)}) {_COPULA}")
    summary, is_sure = _summary(blocks, name, subject)
    return ProjectDescription(
        summary=extract_one_liner(properties.get("description", "")) or summary,
        category=labels.get("category", ""),
        status=_status(labels.get("status", ""), blocks, images, subject),
        is_sure=is_sure or "description" in properties,
    )


def extract_one_liner(text: str) -> str:
    """The first sentence of a paragraph, or two if it is short; cut between words if it is long."""
    text = re.sub(r"^[^\w\"'“(@.\[<]+", "", " ".join(_tidied(text).split()))
    text = text[: 4 * _LONGEST]
    for end in _SENTENCE_END.finditer(text):
        if _words(text[: end.end()]) >= _FULL_SENTENCE or _NOT_A_DESCRIPTION.search(
            text[end.end() :]
        ):
            text = text[: end.end()]
            break
    if len(text) > _LONGEST:
        cut = text[: _LONGEST - 1]
        text = (cut.rpartition(" ")[0] or cut).rstrip(",;:") + "…"
    return text.rstrip(": ")


def find_status(words: str) -> str:
    found = _STATUS.search(words)
    is_denied = found and re.search(r"(?i)\bnot (?:yet )?$", words[: found.start()])
    return _named(found) if found and not is_denied else ""


def is_boilerplate(text: str) -> bool:
    return _NOT_A_DESCRIPTION.search(text) is not None


def _tidied(text: str) -> str:
    return normalize_text(_COLOUR_CODE.sub("", text))


def _named(status: re.Match[str]) -> str:
    return list(_STATUSES)[(status.lastindex or 1) - 1]


def _properties(content: str) -> tuple[dict[str, str], str]:
    found, body = split_front_matter(content)
    texts = {str(k).lower(): v for k, v in (found or {}).items() if isinstance(v, str) and v}
    return texts, body


def _labels(blocks: list[TextBlock]) -> Iterator[tuple[str, str]]:
    """`Status: beta` before the sections begin, or the first words under such a heading."""
    is_opening = True
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.shape == "heading":
            title = re.fullmatch(r"(?i)\W*(?:project |development )?(status)\W*", block.text)
            if title and following and following.shape != "heading":
                yield "status", find_status(extract_one_liner(following.text))
            is_opening = is_opening and not _OTHER_SECTION.match(block.text)
        for line in block.lines if is_opening or block.shape == "heading" else ():
            if (label := _LABEL.fullmatch(line)) and _LABELS.fullmatch(label["name"]):
                yield (
                    re.sub(r"^(?:project|development) ", "", label["name"].lower()),
                    label["value"],
                )


def _status(
    label: str, blocks: list[TextBlock], images: list[str], subject: re.Pattern[str]
) -> str:
    if label:
        return find_status(label) or (label.rstrip(".").lower() if len(label) <= 30 else "")
    for block in blocks[:_NOTICE_BLOCKS]:
        if status := _notice(block, subject):
            return status
    badges = (_BADGE.search(unquote(image).replace("_", " ")) for image in images)
    return next(filter(None, (find_status(one[1] or one[2]) for one in badges if one)), "")


def _notice(block: TextBlock, subject: re.Pattern[str]) -> str:
    text = block.text
    for said in subject.finditer(text):
        if status := _STATUS.match(text, said.end()):
            return _named(status)
    # DEPRECATED on its own, or [WIP] beside the title.
    for status in _STATUS.finditer(text):
        before, after = text[: status.start()], text[status.end() :]
        stands_apart = (
            not re.search(r"\w", before) and _BANNER.fullmatch(after) and after[:1] != "-"
        )
        if stands_apart and block.shape in ("heading", "paragraph", "quote"):
            return "" if block.is_mostly_links or after[:1] == "," else _named(status)
        if block.shape == "heading" and before[-1:] + after[:1] in ("[]", "()"):
            return _named(status)
    return ""


def _summary(blocks: list[TextBlock], name: str, subject: re.Pattern[str]) -> tuple[str, bool]:
    """The first real sentence of the opening or of an About section, else the title's tagline."""
    tagline, later, section, has_title = "", "", "opening", False
    introduction = re.compile(rf"(?i)\W*{re.escape(name)}\W* (?:is an?|provides) ")
    for block in blocks:
        if block.shape == "heading":
            if _ABOUT.fullmatch(block.text):
                section = "opening"
            elif _OTHER_SECTION.match(block.text) and fold_name(block.text) != fold_name(name):
                section = "other"
            elif not has_title or fold_name(block.text) == fold_name(name):
                section = "opening"
                if split := _TITLE_AND_TAGLINE.fullmatch(block.text):
                    tagline = _sentence(block._replace(lines=(split[1],)), name, subject)
            elif section == "opening" and _words(block.text) > _FEWEST_WORDS:
                tagline = tagline or _sentence(block, name, subject)
            elif not _notice(block, subject):
                section = "later"
            has_title = True
        elif block.shape != "item" and (sentence := _sentence(block, name, subject)):
            if introduction.match(sentence):
                return sentence, True
            if section == "other" or block.shape == "cell":
                continue
            is_motto = block.shape == "quote" and sentence[0] in '"“'
            if section == "opening" and not (is_motto or _ASIDE.search(sentence)):
                return tagline or sentence, True
            later = later or sentence
    return tagline or later, bool(tagline)


def _sentence(block: TextBlock, name: str, subject: re.Pattern[str]) -> str:
    lines = [
        line
        for line in block.lines
        if not ((label := _LABEL.fullmatch(line)) and _LABELS.fullmatch(label["name"]))
    ]
    if len(lines) > 1 and fold_name(lines[0]) == fold_name(name) and not lines[1][0].islower():
        del lines[0]
    text = " ".join(lines)
    sentence = extract_one_liner(text)
    is_menu = len(re.findall(r" [|·•] ", text)) > 1
    if is_menu or block.is_mostly_links or not sentence:
        return ""
    # "This tool is an experimental compiler for…" both describes and gives a status.
    is_notice = _notice(block._replace(lines=(sentence,)), subject) and not re.search(
        r"(?i)\bis an? (?!work.in.progress)\w+ \w", sentence
    )
    is_unfit = is_notice or is_boilerplate(sentence) or _words(sentence) < _FEWEST_WORDS
    return "" if is_unfit or fold_name(sentence) == fold_name(name) else sentence


def _words(text: str) -> int:
    return len(re.findall(r"\S*\w\S*", text)) + len(_UNSPACED.findall(text)) // 2
