"""Takes a question about the past apart: when, which files, symbols or error, and what words."""

import re
from typing import NamedTuple

from brainconnect.core.model import limits, text, times
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.terms import STOP_WORDS
from brainconnect.features.history.error_lines import find_error_lines
from brainconnect.features.history.time_range import TimeRange, parse_range, take_range

_MOST_WORDS = 12
_MOST_NAMES = 3
# Words that ask about the past, and say nothing of what to find in it.
_ASKING_WORDS = STOP_WORDS | frozenset(
    """again ago all already anything before change changed changes commit commits committed
    conversation conversations decide decided discuss discussed done during earlier edit edited ever
    everything far get go going got happen happened history last lately latest leave left list made
    met modified off over past previous previously reason recent recently s see seen session
    sessions show summarise summarize talk talked tell there time touched up ve work worked working
    """.split()
)
# One change can be told with many verbs, so a match need not have the question's.
_VERB_OF_CHANGE = re.compile(
    r"(?i)(?:add|drop(?:p)?|remov|delet|introduc|switch|renam|updat|replac|revert|fix|solv|mov|us"
    r"|stop(?:p)?|choos|chos|pick)(?:e|ed|es|s|ing)?"
)
_ASKS_ABOUT_ERROR = re.compile(
    r"(?i)\b(?:(?:have|did|has) \w{1,9} (?:ever )?)?(?:mee?t|seen?|hit|had|get|encounter(?:ed)?"
    r"|r[ua]n into) (?:this|that)(?: error| failure| exception)?(?: before| already)?(?:[?:\n]|$)"
)
_PATH = re.compile(r"[\w.@+~:-]*[/\\][\w.@+/\\\[\]-]*|[\w.-]*\.[A-Za-z]\w{0,9}|\w*[a-z]file")
_SYMBOL = re.compile(r"(?:[A-Za-z_]\w*(?:\.|::))*[A-Za-z_]\w*")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|\.|::")
_LINE_NUMBER = re.compile(r"(?::\d{1,6}){1,2}$")


class Question(NamedTuple):
    """What to look for. With no words and no errors, it asks for everything in the range."""

    range: TimeRange
    # The query with its secrets masked, and without the words that set the range.
    text: str
    words: tuple[str, ...] = ()
    # Those of the words that may name a file, and a symbol. Only a checkout can tell.
    paths: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()


def parse_question(query: str, since: times.When | None, until: times.When | None) -> Question:
    """Read a query. `since` and `until` each override what its own words say of that end."""
    given = parse_range(since, until)
    query = text.clean_text(query, "query", limits.ENTRY_BYTES)
    pasted = _ASKS_ABOUT_ERROR.sub("", query, count=1)
    # A date in an error's text says nothing of when to look.
    if errors := find_error_lines(pasted, is_failure=pasted != query):
        masked = tuple(mask_secrets(line.strip('`"')) for line in errors)
        asked = "Have I met this error before?\n" + "\n".join(masked)
        return Question(_require_order(given), asked, errors=masked)
    if pasted != query or "\n" in query:
        query = pasted[: limits.QUERY_BYTES // 4]
    query = mask_secrets(text.clean_text(query, "query", limits.QUERY_BYTES))

    tokens = query.split()
    # Nor does a date in a file's name.
    paths = [token for token in tokens if _PATH.fullmatch(_trim(token))]
    named, prose = take_range(" ".join(token for token in tokens if token not in paths))
    tokens = [*paths, *prose.split()]
    words = list(dict.fromkeys(_trim(token) for token in tokens if _says_something(token)))
    if subjects := [word for word in words if not _VERB_OF_CHANGE.fullmatch(word)]:
        words = subjects
    elif named.since or named.until:
        # "What did we fix yesterday?" asks for the day.
        words = []
    if not words:
        tokens = []
    return Question(
        _require_order(TimeRange(given.since or named.since, given.until or named.until)),
        " ".join(tokens),
        words=tuple(words)[:_MOST_WORDS],
        paths=tuple(map(_trim, paths))[:_MOST_NAMES],
        symbols=tuple(_trim(token) for token in tokens if _is_symbol(token))[:_MOST_NAMES],
    )


def _trim(token: str) -> str:
    """Return a token without the punctuation around it, or a line number after it."""
    return _LINE_NUMBER.sub("", token.lstrip("`'\"“‘([@").rstrip("`'\"”’()]?!,;:."))


def _says_something(token: str) -> bool:
    return "`" in token or not _ASKING_WORDS.issuperset(re.findall(r"\w+", token.lower()))


def _is_symbol(token: str) -> bool:
    name = _trim(token)
    is_marked = "`" in token or "()" in token or _LOOKS_LIKE_CODE.search(name)
    return bool(is_marked and _SYMBOL.fullmatch(name))


def _require_order(asked: TimeRange) -> TimeRange:
    if asked.since and asked.until and asked.until < asked.since:
        raise InvalidRequest("The range ends before it begins; give an end after the start.")
    return asked
