"""The English wording that the rules for wishes, and for a log's other sentences, both go by."""

import re

LONGEST_SENTENCE = 300


def any_of(words: str) -> str:
    """Return a pattern for any of these words. An underscore stands for a space in a phrase."""
    return "(?:" + "|".join(word.replace("_", " ") for word in words.split()) + r")\b"


# The verbs with which an instruction begins.
IMPERATIVE = any_of(
    """use run write add put keep push commit deploy call ask check include prefer pin log edit
    modify change touch delete remove merge rebase force[-_]push store import create make update
    return validate test format name mock skip start open send share print hard-?code expose follow
    wrap sort squash sign answer reply respond bump install document handle set leave release
    amend lint quote read work branch explain tell mention suggest assume apologi[sz]e disable
    bypass ignore rewrite overwrite publish tag verify confirm indent prefix activate"""
)
FILLER = re.compile(
    r"(?i)(?:"
    + any_of(
        """ok okay also btw fyi and so oh yes actually please pls plz by_the_way but hey thanks
        one_more_thing just(?=_remember) important(?=[,:])
        no(?=[,:]|_(?:always|never|remember|from_now|we|i)\\b)"""
    )
    + r"[,:]? )+"
)
# The verbs that follow the subject of a statement about how things are.
STATES = any_of(
    """is are isn't aren't has have does doesn't don't must should can cannot can't will won't
    always never only now uses? runs? needs? requires? lives? goes go takes? supports? expects?
    listens defaults depends returns resets expires? pins owns stores keeps drops deploys ships
    builds targets polls retries caches strips handles reads writes sends serves contains means
    gets starts ends happens? comes? allows accepts rejects prefers? belongs? works"""
)
IN_THIS_PROJECT = re.compile(
    r"(?i)\b(?:in|for|across|on) this (?:repo|repository|project|codebase|team)\b,? ?"
)
DECISION = re.compile(
    r"(?:we|the team)(?:'ve|'re| have| has| are)? "
    + any_of(
        """decided agreed_(?:to|on|that) chose chosen opted settled_on going_with
        standardi[sz]ed_on (?:switched|migrated|moved)_from"""
    )
    + r"(?: \S+){2}|decision: \S+ \S+ \S"
    r"|i(?:'ve| have)? (?:decided to (?:use|drop|adopt)|chose \S+ over) \S+ \S"
)
# It speaks of the memory, and so may only repeat what was recalled.
MENTIONS_MEMORY = re.compile(
    r"(?i)\b(?:claim|candidate)_\d|\bbrainconnect\b|\b(?:from|per|to) (?:\w+ )?memory[,:]"
    r"|\brecalled|\bmemory (?:says|has|shows)"
)

# It is a program's prompt, and no person's words.
_PERSONA = re.compile(r"(?i)\W*(?:system(?: prompt)?:|you are (?:an?|the|claude|codex|chatgpt)\b)")
# Something in it is taken back or only supposed, and a pattern cannot tell how much.
_RETRACTED = re.compile(
    r"(?i)\b"
    + any_of(
        """scratch_that never_?mind (?<!n't_)(?<!not_)(?<!never_)forget_(?:that|what_i_said)
        actually,?_no i_take_that_back
        suppose imagine hypothetically what_if let's_(?:say|pretend) just_kidding
        (?:that|this|it|these|they|rules?)(?:'s|_is|_are)?_no_longer_(?:valid|true)
        no_longer_(?:appl\\w+|holds?)
        (?:old|former|outdated|obsolete)_(?:rules|conventions)"""
    )
)
_PLAIN_WORD = re.compile(
    any_of("the this there an? no we i our my all every always never use prefer from") + "[ ']"
)
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"|“[^“”]*”')


def is_meant(turn: str) -> bool:
    """Return False for a turn that is a program's prompt, or that supposes or takes back a part."""
    return not (_PERSONA.match(turn) or _RETRACTED.search(turn))


def to_plain(text: str) -> str:
    """Return a text in lower case, with "code" in place of whatever is quoted."""
    return _QUOTED.sub("code", text).lower().replace("’", "'")


def restore_capital(text: str) -> str:
    """Restore the capital that went with an opening, unless the word may be a name in code."""
    return text[0].upper() + text[1:] if _PLAIN_WORD.match(text) else text


def strip_opening(opening: re.Pattern[str], text: str) -> tuple[str, bool]:
    """Return a text without an opening, and whether it had that opening."""
    if match := opening.match(text):
        return text[match.end() :], True
    return text, False
