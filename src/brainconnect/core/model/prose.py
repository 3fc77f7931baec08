"""Finds the sentences that a speaker wrote as their own prose, and tags a text by its words.

Code, quotations, tables and pasted logs are not prose. The patterns are for English only.
"""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_BULLET = re.compile(r" {0,3}(?:[-*•]|\d{1,2}[.)]) +")
# The stars of `src/**/gen` are not emphasis.
_BOLD = re.compile(r"(?<![\w/*])\*\*(?=[^\s/*])([^*]{1,300})\*\*(?!/)")
_NOT_PROSE = re.compile(r"\s{4}|\t|\s*(?:[>#|$+@{}\[<\"“]|//|--|/\*)")
# A sign that a paragraph was pasted from a log, a traceback or a shell.
_PASTED = re.compile(
    r"\d\d:\d\d:\d\d|\b(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAILED|ERR!)|^Traceback|^diff --git"
    r"|^\W*(?i:error|warning|fatal|hint)\b[\w\[\]]*:|\w(?:Error|Warning|Exception):|^\$ "
)
# What follows a colon is someone else's words, or a task's details, unless its heading has these.
_RULES_FOLLOW = re.compile(
    r"(?i)\b(?:conventions|rules|decisions|preferences|remember|context|gotchas|lessons|caveats"
    r"|learned|for the record)\b"
)
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\b[DM]r\.)(?<!\.\.) +"
)
# A longer line that does not end a sentence was probably wrapped by an editor.
_WRAPPED_LINE_CHARACTERS = 55

# The words that give a text each tag.
_CUES = {
    "decision": r"""decided | decision | chose | chosen | going\ with | agreed\ (?:to|on|that)
        | opted | selected | settled\ on | plan\ is | switched\ (?:from|to)""",
    "preference": r"""prefer(?:s|red|ence)? | (?:always|never)\ (?:use|run|want|add|write|push)
        | avoid | (?:should|must)\ (?:always|never) | rather\ (?:than|have) | from\ now\ on
        | going\ forward | don't\ ever | convention""",
    "fact": r"""runs?\ on | (?:port|version)\ v?\d\w* | hosted | configured | set\ to
        | defaults?\ to | (?:stored|written|lives?)\ in | built\ with | listens\ on""",
    "event": r"deployed | released | migrated | upgraded | rolled\ back | shipped | merged",
    "lesson": r"""learn(?:ed|t) | discovered | reali[sz]ed | turn(?:s|ed)\ out | figured\ out
        | root\ cause | lesson""",
    "caveat": r"""warning | bug | race\ condition | workaround | gotcha | known\ issue | deprecated
        | caveat | beware | be\ aware | watch\ out | silently""",
}
_ANY_CUE = re.compile(
    r"\b(?:" + "|".join(f"(?P<{tag}>{cues})" for tag, cues in _CUES.items()) + r")\b", re.VERBOSE
)


def split_sentences(text: str) -> Iterator[str]:
    """Yield the sentences of a text's own prose, except those that start inside a quotation."""
    for line in _find_prose_lines(text):
        quote_marks = 0
        for sentence in SENTENCE_END.split(_BOLD.sub(r"\1", line)):
            if quote_marks % 2 == 0:
                yield sentence.strip()
            quote_marks += len(re.findall('["“”]', sentence))


def find_tags(text: str) -> tuple[str, ...]:
    """Return the tags, such as `decision` and `caveat`, whose cue words a text has."""
    cued = {cue.lastgroup for cue in _ANY_CUE.finditer(text.lower().replace("’", "'"))}
    return tuple(tag for tag in _CUES if tag in cued)


def _find_prose_lines(text: str) -> Iterator[str]:
    """Yield the lines of prose, without their bullets.

    A line that ends in a colon hides the rest of its paragraph, or the next one if it is the last.
    """
    introduces_next = False
    for paragraph in _split_paragraphs(text):
        is_hidden = introduces_next or any(map(_PASTED.search, paragraph))
        for line in _unwrap_lines(paragraph):
            if not is_hidden and not _NOT_PROSE.match(line):
                bullet = _BULLET.match(line)
                yield line[bullet.end() :] if bullet else line
            introduces_next = line.endswith(":") and not _RULES_FOLLOW.search(line)
            if introduces_next:
                is_hidden = True


def _split_paragraphs(text: str) -> Iterator[list[str]]:
    """Yield each paragraph's lines. A fenced block of code becomes one line that is not prose."""
    open_fence = ""
    paragraph: list[str] = []
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        if open_fence:
            if fence and fence[1].startswith(open_fence):
                open_fence = ""
        elif fence or not line.strip():
            if paragraph:
                yield paragraph
            paragraph = []
            if fence:
                closes_on_same_line = fence[1] in line[fence.end() :]
                open_fence = "" if closes_on_same_line else fence[1]
                yield ["> code"]
        else:
            paragraph.append(line.rstrip())
    if paragraph:
        yield paragraph


def _unwrap_lines(paragraph: list[str]) -> list[str]:
    """Join a sentence that runs over a line break, since its first half may say the opposite."""
    lines: list[str] = []
    for line in paragraph:
        if lines and _is_continuation(lines[-1], line):
            lines[-1] += " " + line.strip()
        else:
            lines.append(line)
    return lines


def _is_continuation(previous: str, line: str) -> bool:
    if previous[-1] in ".!?:" or _BULLET.match(line):
        return False
    return len(previous) > _WRAPPED_LINE_CHARACTERS or line.lstrip()[0].islower()
