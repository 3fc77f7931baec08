"""The sentences that a speaker wrote as their own prose: no code, quotes, tables or pasted logs."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"\s*(`{3,}|~{3,})")
_BULLET = re.compile(r" {0,3}(?:[-*•]|\d{1,2}[.)]) +")
_NOT_PROSE = re.compile(r"\s{4}|\t|\s*(?:[>#|$+@{}\[<\"“]|//|--|/\*)")
_PASTED = re.compile(
    r"\d\d:\d\d:\d\d|\b(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAILED|ERR!)|^Traceback|^diff --git"
    r"|^\W*(?i:error|warning|fatal|hint)\b[\w\[\]]*:|\w(?:Error|Warning|Exception):|^\$ "
)
# What follows is somebody else's words, or the details of a task, unless it is headed as rules.
_RULES_FOLLOW = re.compile(
    r"(?i)\b(?:conventions|rules|decisions|preferences|remember|context|gotchas|lessons|caveats"
    r"|learned|for the record)\b"
)
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<!\b[DM]r\.)(?<!\.\.) +"
)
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


def sentences(text: str) -> Iterator[str]:
    for passage in _passages(text):
        quotes = 0
        for sentence in SENTENCE_END.split(passage.replace("**", "")):
            if quotes % 2 == 0:
                yield sentence.strip()
            quotes += len(re.findall('["“”]', sentence))


def _passages(text: str) -> Iterator[str]:
    is_introduced = False
    for paragraph in _paragraphs(text):
        is_pasted = any(map(_PASTED.search, paragraph))
        is_skipped, is_introduced = is_introduced or is_pasted, False
        for line in _unwrapped(paragraph):
            is_introduced = line.endswith(":") and not _RULES_FOLLOW.search(line)
            if not (is_skipped or _NOT_PROSE.match(line)):
                yield _BULLET.sub("", line, count=1) if _BULLET.match(line) else line
            is_skipped |= is_introduced


def _paragraphs(text: str) -> Iterator[list[str]]:
    fence, paragraph = "", list[str]()
    for line in text.split("\n"):
        mark = _FENCE.match(line)
        if fence:
            fence = "" if mark and mark[1].startswith(fence) else fence
        elif mark or not line.strip():
            if paragraph:
                yield paragraph
            paragraph = []
            if mark:
                fence = "" if mark[1] in line[mark.end() :] else mark[1]
                yield ["> code"]
        else:
            paragraph.append(line.rstrip())
    if paragraph:
        yield paragraph


def _unwrapped(paragraph: list[str]) -> list[str]:
    """Join a sentence that runs over a line break, since its first half may say the opposite."""
    lines: list[str] = []
    for line in paragraph:
        runs_on = lines and lines[-1][-1] not in ".!?:" and not _BULLET.match(line)
        if runs_on and (len(lines[-1]) > 55 or line.lstrip()[0].islower()):
            lines[-1] += " " + line.strip()
        else:
            lines.append(line)
    return lines


def find_tags(text: str) -> tuple[str, ...]:
    found = {cue.lastgroup for cue in _ANY_CUE.finditer(text.lower().replace("’", "'"))}
    return tuple(tag for tag in _CUES if tag in found)
