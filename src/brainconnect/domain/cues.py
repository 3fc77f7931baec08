"""Tags that an observation's own words suggest. English only, and blind to negation."""

import re

_CUES = {
    "decision": r"decided|chose|going with|agreed (?:to|on)|opted|selected|plan is",
    "preference": r"prefers?|(?:always|never) use|avoid|should (?:always|never)|rather than",
    "fact": r"runs on|(?:port|version) \d[\w.]*|hosted|configured|set to|defaults to",
    "event": r"deployed|released|migrated|upgraded|rolled back|shipped|merged",
    "lesson": r"learned|discovered|reali[sz]ed|turns out|figured out",
    "caveat": r"warning|bugs?|race condition|workaround|gotcha|known issue|deprecated",
}
CUED_TAGS = tuple(_CUES)


def cued_tags(text: str) -> list[str]:
    flat = " ".join(text.split())
    return [tag for tag, cue in _CUES.items() if re.search(rf"(?i)\b(?:{cue})\b", flat)]
