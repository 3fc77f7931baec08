"""Finds the sentences in which a person asks for something to be remembered.

A wish comes back in every conversation before anyone has reviewed it, so a false one costs more
than a missed one. The patterns are for English only.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from brainconnect.core.model.private_text import PRIVATE_MARK, strip_private
from brainconnect.core.model.prose import split_sentences
from brainconnect.features.wishes import wording
from brainconnect.features.wishes.asking import FOR_LATER, FROM_NOW_ON, split_asking, to_statement
from brainconnect.features.wishes.cues import may_hold_wish
from brainconnect.features.wishes.wording import IMPERATIVE, any_of, strip_opening

_MOST_IN_A_PROMPT = 5
# Nobody types more. In a longer prompt, only the lines before and after what was pasted count.
_LONGEST_TYPED = 1_200
_FEWEST_WORDS = 2
_LONGEST_BARE_ORDER = 4


class Wish(NamedTuple):
    """Something that a person wants remembered."""

    # Exactly as it was typed.
    sentence: str
    kind: str
    # It is about the person, and holds in every project.
    is_personal: bool
    # It asks in so many words, and not only by an "always" or a "never".
    is_explicit: bool

    @property
    def statement(self) -> str:
        """The sentence without an opening such as "Remember that"."""
        return to_statement(self.sentence)


# What asks.

# It asks for what was just said: "Exports use semicolons. Please remember that."
_REMEMBER_THAT = re.compile(
    r"(?i)(?:^|[,;] | [-–—]{1,2} |(?<= )(?=and |so ))(?:(?:and|so|ok|also|please|pls|plz),? )*"
    r"(?:(?:remember|(?:don['’]?t|do not|never) forget) (?:that|this|it)"
    r"|keep (?:that|this) in mind)"
    rf"(?: {FOR_LATER}| from now on| going forward)?(?:,? (?:please|pls|plz|thanks))?[.!]*$"
)
_IN_ALL_PROJECTS = (
    r"(?:in|for|across) (?:all (?:of )?(?:my )?|every |any )(?:project|repo|repositorie)s?\b"
)
_LASTING_OPENING = re.compile(
    rf"(?i)(?:{FROM_NOW_ON}|{_IN_ALL_PROJECTS}|"
    + any_of("in_(?:the_)?future as_a_rule")
    + r")[,:]? "
)
_LASTING_ENDING = re.compile(
    rf"(?i),? (?:{FROM_NOW_ON}|{_IN_ALL_PROJECTS}|(?<=, )ever)(?:,? please)?\W*$"
)
_ALWAYS = r"(?:always|never(?: ever)?|(?:don'?t|do not) ever)"
_YOU_MUST = (
    r"(?:you (?:should|must|need to|have to|are to)|we must|make sure (?:that )?(?:you|to)"
    r"|i(?: want| need|'d like| would like) you to) "
)
_CONDITION = r"(?:when|whenever|if|before|after|for|in) [^,]{1,80}, "
_STANDING_ORDER = re.compile(
    rf"(?:{_CONDITION})?(?:please )?(?:{_YOU_MUST})?{_ALWAYS} (?:{IMPERATIVE}|code),? \S"
    rf"|(?:i|we) (?:always|never) (?:want|{IMPERATIVE}) \S|i don'?t ever want \S"
)
# What may follow "from now on". "From now on it should work" orders nothing.
_ORDER = re.compile(
    rf"(?:{_CONDITION})?(?:please |only |just |let's )?(?:{_YOU_MUST})?"
    rf"(?:{IMPERATIVE}|{_ALWAYS} |don'?t |do not |"
    + any_of("no stop avoid be show give talk speak address treat stick default")
    + r")|(?:i|we)(?:'ll| will|'re| are)? "
    rf"(?:only |{_ALWAYS} |don'?t |do not )?(?:want|using|{IMPERATIVE})"
    r"|(?:all|every|each|any|new) .* (?:should|must|go|goes|needs?|gets?) "
)
# Where a wish may begin inside a sentence: "no, not mock, we always use monkeypatch".
_CLAUSE_START = re.compile(
    r"(?i)(?:[,;]| [-–—]{1,2}) (?:and |but )?(?=(?:please )?"
    r"(?:remember|from now on|(?:we|i) (?:always|never)|in this (?:repo|project|codebase))\b)"
    r"|(?:;| [-–—]{1,2}|,? and(?= from now on| remember that)|, so(?= always| never)) "
)

# What rules one out.

# The words before a clause make it someone else's, or put a condition or a limit on it.
_GOVERNS_THE_REST = re.compile(
    r'(?i)["“:]|\b'
    + any_of("says? said wrote writes told reads states asks? if when unless until for_now today")
)
# The prompt hands over a text to work on.
_ABOUT_A_TEXT = re.compile(
    r"(?i)\b(?:translate|summari[sz]e|proofread|rephrase|reword|paraphrase)\b"
    r"|\b(?:system prompt|the following (?:text|rules?|prompt|message|email))\b"
    r"|\bwhat does (?:this|that) mean|\b(?:is|are) (?:this|that|these) (?:true|right|good|correct)"
)
# People seldom type a Markdown heading, a table or a link.
_DOCUMENT = re.compile(r"(?m)^(?:#{1,6} |\|.*\|)|\]\(")
# A client or another hook wrapped it, such as a selection in the editor or a pasted text.
_WRAPPED = re.compile(r"(?s)<([a-z][\w-]{0,40})(?:\s[^<>]{0,200})?>(?:.*?</\1>|(?=\n).*)")
# A private part that stands between sentences. Inside one, it rules that sentence out.
_PRIVATE_SENTENCES = re.compile(
    rf"(?m)(?:^|(?<=[.!?] )){re.escape(PRIVATE_MARK)}(?: ?(?=[A-Z]|remember|from now on)| ?$)"
)
_ONLY_THIS_TIME = re.compile(
    r"\b"
    + any_of(
        """now today tonight yesterday currently temporarily meanwhile at_the_moment until yet still
        already again step_\\d+ line_\\d+ maybe perhaps probably might
        the_(?:last|previous)_(?:run|time|message|change|commit)"""
    )
)
# The same, of a statement that was asked to be remembered.
_PASSING = re.compile(
    r"\b"
    + any_of(
        """(?:for|right|just|by)_now today tonight yesterday temporarily meanwhile at_the_moment
        until_(?:i|we|you) step_\\d+ line_\\d+ maybe perhaps might
        (?:still|now|currently)_(?:is_|are_)?(?:fail\\w+|broken|down|missing|needs?_to|ha(?:ve|s)_to)
        the_(?:last|previous)_(?:run|time|message|change|commit)"""
    )
)
_LIMITS_THE_PROMPT = re.compile(
    r"(?i)\b(?:for|in|during) (?:the rest of )?this (?:task|session|conversation|chat|pr)\b"
)
_POINTER = any_of(
    """this(?!_(?:repo|repository|monorepo|project|codebase|team|service|app|package|library)\\b)
    these those above below that_way like_that the_(?:other|following)"""
)
_OPENING_PRONOUN = (
    r"^(?:(?:i|we|you|please|always|never|ever|don'?t|do|not|to|should|must|want) )*"
    r"(?:\S+ )?(?:it|its|it's|they|them|that|that's|he|she|there(?!'s| is| are))\b"
)
# Further into a sentence, such a word is more likely to refer to the sentence's own start.
_NEEDS_CONTEXT = re.compile(rf"^(?:\S+ ){{0,9}}(?:{_POINTER}|the same\b)|{_OPENING_PRONOUN}")
_POINTS_AT_SOMETHING = re.compile(rf"^(?:[^\s,]+ ){{0,9}}{_POINTER}|{_OPENING_PRONOUN}")
# It says how the program that is being written should behave, which is the task at hand.
_ABOUT_THE_PRODUCT = re.compile(
    r"\b(?:the|a) (?:\w+ )?"
    + any_of(
        """button page modal screen form field column dialog sidebar menu function method variable
        value response result input list loop user users"""
    )
    + r"|^(?:always|never) return\b"
)
# It reminds the agent of where the conversation stands.
_REMINDER = re.compile(
    r"\b"
    + any_of(
        """(?:was|were)(?!_(?:renamed|moved|replaced|retired|deprecated|migrated|merged_into)\\b)
        had did didn't asked said told (?:we|i|you)_(?:have_been|just(?!_use\\b)|already_\\w+ed)
        (?:we|i|you)_(?:need|want)_to(?!.*\\b(?:every|each|always|never|whenever)\\b)"""
    )
    + r"|\b(?:we|i|you)(?:'re|'m| are| am) (?:(?:only|just|not|now|still|currently) )?"
    r"(?!using|migrating|moving|switching)\w+ing\b"
)
_UNFINISHED = re.compile(r"\?|:$|\.\.\.|…")
_CODE = re.compile(rf"[{{}}\\]|{_UNFINISHED.pattern}")

# Whose it is.

_ABOUT_THE_PERSON = re.compile(
    r"(?:i|i'd|i'm|my) (?!(?:want|need|would like|like) you to)"
    r"|.*\b(?:(?:answer|call|address|to) me|your (?:answers|replies|responses)|my commits)\b"
    r"|(?:always |never )?(?:answer|reply|respond|apologi[sz]e)\b"
)
# It tells what the team does, and gives no order: "We release on Thursdays."
_TEAM_PRACTICE = re.compile(
    r"we\b(?!.*\b(?:always|never|don'?t|not ever|must|should|want|prefer)\b)"
)
_ABOUT_THE_PROJECT = re.compile(r"(?i)\b(?:here|we|our)\b|[`/]")


def find_wishes(prompt: str) -> list[Wish]:
    """Return the wishes that a person typed in a prompt, in order and each once."""
    if not may_hold_wish(prompt):
        return []
    text = _PRIVATE_SENTENCES.sub("", strip_private(prompt).replace("\r\n", "\n"))
    text = _WRAPPED.sub("\n\n", text).strip()
    is_command = text.startswith(("/", "!"))
    if is_command or not wording.is_meant(text):
        return []
    # Pasted text is seldom marked, and is full of "always" and "never".
    needs_asking = any(sign.search(text) for sign in (_ABOUT_A_TEXT, _DOCUMENT, _LIMITS_THE_PROMPT))
    sentences = list(split_sentences(text))
    if len(text) > _LONGEST_TYPED:
        needs_asking = True
        first_line, last_line = text.partition("\n")[0], text.rpartition("\n")[2]
        sentences = [each for each in sentences if each in first_line or each in last_line]
    found = {
        wish.sentence: wish
        for wish in _read_sentences(sentences, text)
        if wish.is_explicit or not needs_asking
    }
    # Many at once are a document's rules.
    return list(found.values()) if len(found) <= _MOST_IN_A_PROMPT else []


def read_wish(sentence: str) -> Wish | None:
    """Return the wish that a sentence is, or that it ends with, or else None."""
    if len(sentence) > wording.LONGEST_SENTENCE or PRIVATE_MARK in sentence:
        return None
    wish = next(filter(None, map(_judge_clause, _list_endings(sentence))), None)
    if wish and sentence.lower().endswith(f", so {wish.sentence.lower()}"):
        # What comes before is its reason, and often says what it is about.
        return wish._replace(sentence=sentence)
    return wish


def _read_sentences(sentences: list[str], text: str) -> list[Wish]:
    """Return the wish of each sentence, and those that a closing "remember that" points back to."""
    wishes: list[Wish] = []
    for previous, sentence in zip(["", *sentences], sentences, strict=False):
        asking = _REMEMBER_THAT.search(sentence, max(0, len(sentence) - wording.LONGEST_SENTENCE))
        if not asking:
            wishes += filter(None, [read_wish(sentence)])
            continue
        said = sentence[: asking.start()].strip()
        # "Swap them and remember it" says nothing without the sentence before.
        if not said or (previous and _is_bare_order(said) and f"{previous} {said}" in text):
            said = f"{previous} {said}".strip()
            wishes = [wish for wish in wishes if wish.sentence not in said]
        wishes += filter(None, [_judge_pointed_to(said)])
    return wishes


def _is_bare_order(clause: str) -> bool:
    return len(clause.split()) <= _LONGEST_BARE_ORDER and not read_wish(clause)


def _judge_pointed_to(typed: str) -> Wish | None:
    """Return a text as a wish. The person has plainly asked, so little can rule it out."""
    plain = wording.to_plain(typed)
    is_unfit = len(typed) > wording.LONGEST_SENTENCE or len(plain.split()) <= _FEWEST_WORDS
    signs = (_CODE, _REMINDER, wording.MENTIONS_MEMORY)
    if is_unfit or PRIVATE_MARK in typed or any(sign.search(plain) for sign in signs):
        return None
    wish = _judge_clause(typed) or Wish(typed, "fact", is_personal=False, is_explicit=True)
    return wish._replace(is_explicit=True)


def _list_endings(sentence: str) -> Iterator[str]:
    """Yield a sentence, and then each shorter ending of it that may be a wish of its own."""
    yield sentence
    for start in _CLAUSE_START.finditer(sentence):
        if _GOVERNS_THE_REST.search(sentence, 0, start.start()):
            return
        yield sentence[start.end() :]


def _judge_clause(typed: str) -> Wish | None:
    asking, statement = split_asking(typed)
    core, project_mentions = wording.IN_THIS_PROJECT.subn("", statement)
    core, has_opening = strip_opening(_LASTING_OPENING, core)
    core, endings = _LASTING_ENDING.subn("", core)
    plain = wording.to_plain(strip_opening(wording.FILLER, core)[0])

    is_lasting = has_opening or endings > 0
    is_order = bool(
        _STANDING_ORDER.match(plain) or ((asking or is_lasting) and _ORDER.match(plain))
    )
    is_explicit = bool(asking) or (is_lasting and is_order)
    if asking and re.search(FOR_LATER, asking[0].lower()) and not _CODE.search(plain):
        is_lasting_enough = len(plain.split()) > _FEWEST_WORDS
    elif asking:
        is_lasting_enough = _is_worth_keeping(plain)
    else:
        is_lasting_enough = _stands_alone(plain)
    if not ((is_order or asking) and is_lasting_enough):
        return None
    if not is_explicit and _ABOUT_THE_PRODUCT.search(plain):
        return None
    if asking and not _STANDING_ORDER.match(plain) and _REMINDER.search(plain):
        return None

    is_about_project = project_mentions > 0 or bool(_ABOUT_THE_PROJECT.search(core))
    is_about_person = bool(_ABOUT_THE_PERSON.match(plain)) and not is_about_project
    is_personal = is_about_person or bool(re.search(_IN_ALL_PROJECTS, statement.lower()))
    kind = "preference" if is_order or is_personal else "fact"
    if _TEAM_PRACTICE.match(plain) and not is_personal:
        kind = "decision" if is_lasting else "fact"
    if wording.DECISION.match(plain):
        kind = "decision"
    return Wish(typed, kind, is_personal, is_explicit)


def _is_worth_keeping(plain: str) -> bool:
    """Return whether what follows a "remember" would make sense later.

    The person has asked, so a word such as "now" or "still" tells of a change, and sets no limit.
    """
    signs = (_UNFINISHED, _POINTS_AT_SOMETHING, _PASSING, wording.MENTIONS_MEMORY)
    return len(plain.split()) >= _FEWEST_WORDS and not any(sign.search(plain) for sign in signs)


def _stands_alone(plain: str) -> bool:
    """Return whether a statement would make sense later, away from its conversation."""
    if len(plain.split()) < _FEWEST_WORDS:
        return False
    signs = (_CODE, _NEEDS_CONTEXT, _ONLY_THIS_TIME, wording.MENTIONS_MEMORY)
    return not any(sign.search(plain) for sign in signs)
