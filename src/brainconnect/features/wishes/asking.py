"""The openings that ask for something to be remembered, and what is left without them."""

import re

from brainconnect.features.wishes.wording import (
    FILLER,
    IMPERATIVE,
    STATES,
    any_of,
    restore_capital,
    strip_opening,
)

FOR_LATER = r"for (?:the future|future (?:reference|sessions)|later(?: sessions)?|next time)"
FROM_NOW_ON = any_of("from_now_on(?:wards?)? from_here_on(?:_out)? (?:going|moving)_forward")
# An entry has a date, which says as much.
_STARTING_NOW = re.compile(rf"(?i)^{FROM_NOW_ON}[,:]? |,? {FROM_NOW_ON}(?=[.!]*$)")
# With one of these before its verb, what follows "remember" is a thing or a task, and no statement:
# "Remember the filters that are selected."
_NOT_IN_A_SUBJECT = any_of(
    "to me we i you that which who what where when how why if whether and so the an?"
)
_STATEMENT = (
    rf"(?:the |an? )?(?:(?:of|for|in|on) the |(?!{_NOT_IN_A_SUBJECT})[^\s,]+ ){{1,6}}?{STATES} \S"
)
REMEMBER = re.compile(
    r"(?i)(?P<polite>(?:can|could|will|would) you (?:please )?)?"
    r"(?:(?:i(?: want| need|['’]d like| would like) you to|you (?:should|must|need to)) )?"
    r"(?:(?:always )?remember(?: this(?=:))?|(?:don['’]?t|do not|never) forget|memori[sz]e"
    r"|(?:save|add|commit|store|put) (?:this )?(?:to|in) (?:your )?memory|update your memory"
    r"|make a note(?= that|:)"
    rf"|(?:remember|note|keep) (?:this )?(?:in mind )?{FOR_LATER}|{FOR_LATER}(?=[:,]))"
    r"(?:,? that |: ?|, | [-–—] | to (?=always|never)"
    rf"| (?=(?:i|we|my|our|always|never)\b|{_STATEMENT}))"
)


def split_asking(typed: str) -> tuple[re.Match[str] | None, str]:
    """Return a sentence's opening that asks to remember, if it has one, and what it states."""
    statement, _ = strip_opening(FILLER, typed)
    if asking := REMEMBER.match(statement):
        statement = statement[asking.end() :]
        if asking["polite"]:
            statement = statement.removesuffix("?")
    return asking, statement


def to_statement(typed: str) -> str:
    """Return a wish as it is stored: without words such as "OK, remember that" or "from now on"."""
    _, statement = split_asking(typed)
    statement = restore_capital(_STARTING_NOW.sub("", statement))
    if typed[:1].isupper() and re.match(rf"{IMPERATIVE} ", statement):
        return statement[0].upper() + statement[1:]
    return statement or typed
