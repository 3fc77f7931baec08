"""Tags a text by its words. English only."""

import re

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


def tags_of(text: str) -> tuple[str, ...]:
    found = {cue.lastgroup for cue in _ANY_CUE.finditer(text.lower().replace("’", "'"))}
    return tuple(tag for tag in _CUES if tag in found)
