"""Picks the few sentences of a turn that will still be true next week, and that stand alone.

Junk makes people stop reviewing. So a sentence must have a known shape, and no sign of depending
on its conversation. An assistant narrates and advises all day, so only its findings count. What
a person asks to be remembered is judged as the prompt hook judges it. The patterns are for English
only.
"""

import re
from typing import NamedTuple

from brainconnect.core.model.private_text import PRIVATE_MARK
from brainconnect.core.model.prose import find_tags, split_sentences
from brainconnect.core.safety.credentials import MASK
from brainconnect.features.history.turn_format import Speaker
from brainconnect.features.transcripts.self_statements import classify_self_statement
from brainconnect.features.wishes.detection import read_wish
from brainconnect.features.wishes.wording import (
    DECISION,
    FILLER,
    IMPERATIVE,
    IN_THIS_PROJECT,
    LONGEST_SENTENCE,
    MENTIONS_MEMORY,
    any_of,
    is_meant,
    restore_capital,
    strip_opening,
    to_plain,
)

# A longer turn was pasted.
_LONGEST_TURN = 10_000
_FEWEST_WORDS = 3
_MOST_IN_A_TURN = {"user": 10, "assistant": 2}


class DurableSentence(NamedTuple):
    """A sentence to propose, with the kind and the tags for its entry."""

    text: str
    kind: str
    tags: tuple[str, ...]
    # The speaker's own taste, which is theirs in every project and nobody else's.
    is_personal: bool
    # The speaker asked for it to be remembered.
    is_wish: bool = False


class _Sentence(NamedTuple):
    """A sentence in three forms, with what its opening words signalled."""

    # As it would be proposed: without an opening such as "Note that".
    text: str
    # Also without "in this repo".
    core: str
    # The core in lower case, with "code" in place of whatever is quoted.
    plain: str
    is_noted: bool
    is_finding: bool
    is_warning: bool
    is_about_project: bool


# Openings that are taken off a sentence, each of which signals something about the rest.

_NOTE = re.compile(r"(?i)(?:keep in mind|note|for the record)(?: that|[:,]) ")
_FINDING = re.compile(
    r"(?i)(?:(?:it )?turn(?:s|ed) out(?: that|,)?|the root cause is that|lesson(?: learned)?:"
    r"|(?:i|we)(?:'ve| have)? (?:learn(?:ed|t)|discovered|reali[sz]ed|found out) that) "
)
_WARNING = re.compile(
    r"(?i)(?:(?:one |a )?(?:gotcha|caveat|known issue|heads[- ]up|watch out):"
    r"|(?:be aware|beware) that) "
)

# Patterns that rule out a sentence.

# It refers to something else in the conversation.
_NEEDS_CONTEXT = re.compile(
    r"\b"
    + any_of(
        """it its this these those they them their he she him his her here there above below same
        other others former latter such both either ones? else instead(?!_of) whichever whatever
        something anything everything stuff things? too you your option approach
        the_(?:first|second|third|new|old|previous|next|following|rest)"""
    )
    + r"|^that\b|\bthat(?:'s|\W*$|,| way)|\b(?:with|for|on|to|of|about|like|use|do|prefer) that\b"
    r"|\b(?:never|always) \w+ that\b|^the (?:\w+ )?"
    + any_of(
        """function method variable file script output input result response error problem issue
        bug fix change changes button page modal test code value list class line loop pr answer
        cause reason goal task field column form warning culprit"""
    )
)
# It is about the present moment or the future, or is unsure.
_TRANSIENT = re.compile(
    r"\b"
    + any_of(
        """now today tonight tomorrow yesterday currently still yet again already just soon later
        temporarily meanwhile at_the_moment so_far next_week line_\\d+ step
        maybe perhaps probably might may could would seems? appears?_to apparently
        think guess wonder
        suppose hope if whether broken failing wrong stuck missing down lol
        will \\w+'ll let's going_to"""
    )
)
# It opens as a question or a request.
_ASKS = re.compile(
    any_of(
        """what why how when where who which is are was were do does did can should shall have has
        check verify ensure confirm make write add fix run tell say explain show assume imagine
        pretend update change create set see try test find look remove delete let given translate
        i_(?:want|need|said|thought)"""
    )
    + r"(?!'t)"
)
# It holds code, or is not a finished statement.
_CODE = re.compile(r"[{};=\\]|\w\(|::|->|\.\.\.|…|\?|:$")

# The shapes of durable sentences.

_SUBJECT = r"(?:[\w./'@+#-]+ ){1,6}?"
_PREFERENCE = re.compile(
    r"(?:i|we) (?:\w+ly )?(?:prefer|dislike|hate) (?!the\b|how\b)\S"
    r"|i like (?!the\b|how\b|what\b|where\b)\S+ \S|i'd rather .* than "
    r"|prefer \S.* (?:over|to) |(?:use|avoid) .* (?:in (?:all|every|new)|for (?:all|every)) \S"
    rf"|{_SUBJECT}(?:should|must) (?:always|never) \S"
    r"|(?:our|my) (?:convention|policy|rule|preference|style) is \S"
)
# What a team regularly does: "We deploy on Fridays."
_HABIT = re.compile(
    r"we (?:(?:always|never|only|usually|don't|do not) )?"
    + any_of(
        """use release deploy ship keep store host support follow pin name require squash(?:-merge)?
        run(?!_into|_out) write version tag track publish rotate review target build merge rebase
        back_up allow manage log test bill"""
    )
    + r" \S|we have .* every (?:\w+day|week|month|quarter|year|night|sprint|\w+ber)"
)
# How a thing is set up: "The API listens on port 8080."
_SETUP = re.compile(
    _SUBJECT
    + r"(?:(?:is|are) deprecated\b|(?:is|are) "
    + any_of(
        """hosted stored kept managed written deployed versioned built served owned maintained
        encrypted generated pinned"""
    )
    + r" (?:in|on|at|as|by|with|for|from|to) \S"
    + "|"
    + any_of(
        """runs?_on listens?_on lives?_in defaults?_to expires?_after owns
        (?:does_not|doesn't|only)_supports? requires?(?!_an?_) must(?!_have_|_be_(?:an?|the)_)"""
    )
    + r" \S|(?:runs|resets|starts|rotates) (?:every|nightly|daily|weekly)\b)"
    r"|our (?:\w+ ){1,3}uses \S"
    r"|the (?:\w+ ){0,3}(?:limit|timeout|quota|retention|ttl|sla) (?:\w+ ){0,5}is \d"
)
# "Our queue is Kafka." This is matched in the original case: a capital shows that it is a product.
_NAMES_PRODUCT = re.compile(
    r"(?:[Tt]he|[Oo]ur) (?:[\w-]+ ){0,2}"
    + any_of(
        """queue database broker cache framework language runtime provider registry tracker
        manager server backend frontend proxy engine service app api API CI"""
    )
    + r" (?:is|uses) [A-Z][a-z]\w+(?: [A-Z\d][\w.]*)*(?:\W*$|, not )"
)

# Other signs.

_PERSONAL = re.compile(r"(?:i|i'd|my) ")
# It holds in general, and not only this once.
_GENERAL = re.compile(
    r"\b"
    + any_of("unless by_default silently only_(?:\\w+_)?when does_not doesn't cannot never always")
)
# It tells of the past, or of the speaker.
_PAST = re.compile(r"\b" + any_of("was were had did didn't wasn't weren't been i i've i'm me my"))
# It names a particular thing, with a capital or in backticks.
_PARTICULAR = re.compile(r"(?!The |An? |All |Some |No )[A-Z`]|.* [A-Z`]")
# The turn reports a bug, asks for a fix or tells of one.
_ABOUT_A_BUG = re.compile(
    r"(?i)\b"
    + any_of("bugs? fix fix(?:es|ed|ing) broken crash(?:es|ed|ing)? regression patched root_cause")
)
_MISBEHAVES = re.compile(r"\b" + any_of("instead_of_\\d incorrectly wrongly by_mistake but_should"))
_BEHAVES = re.compile(r"\b" + any_of("supports? requires? defaults?_to expires?_after"))
# Its subject is a name in code.
_OWN_CODE = re.compile(r"(?:[Tt]he |[Oo]ur )?(?:`|\w+[_.]\w|[a-z]+[A-Z])")
# Its subject is another's product: one name with a capital, or a thing that is called another's.
_OTHER_PRODUCT = re.compile(
    r"(?:[Tt]he )?(?!The |Our |An? |API |CLI |UI |[A-Z][a-z]+[A-Z][a-z]+(?:er|or|ice) )"
    r"(?:[A-Z][A-Za-z\d]* |(?:vendor|upstream|third-party)\b)"
)
_DEPRECATED = re.compile(r"\b(?:is|are) deprecated (?:since|in|as of)\b")


def find_durable_sentences(text: str, speaker: Speaker, harness: str = "") -> list[DurableSentence]:
    """Return the sentences of a turn that are worth proposing, in order and each once.

    In an application, those include what its user says about themselves.
    """
    if len(text) > _LONGEST_TURN or not is_meant(text):
        return []
    if speaker == "assistant" and MENTIONS_MEMORY.search(text):
        return []
    is_about_bug = bool(_ABOUT_A_BUG.search(text))
    is_app_user = speaker == "user" and harness == "application"
    judged = (
        _judge_sentence(each, speaker, is_about_bug, is_app_user) for each in split_sentences(text)
    )
    by_text = {sentence.text: sentence for sentence in judged if sentence}
    return list(by_text.values())[: _MOST_IN_A_TURN[speaker]]


def _judge_sentence(
    text: str, speaker: Speaker, is_about_bug: bool, is_app_user: bool
) -> DurableSentence | None:
    if len(text) > LONGEST_SENTENCE or MASK in text or PRIVATE_MARK in text:
        return None
    if speaker == "user" and (wish := read_wish(text)):
        tags = tuple(dict.fromkeys((wish.kind, *find_tags(wish.sentence))))
        return DurableSentence(wish.statement, wish.kind, tags, wish.is_personal, is_wish=True)
    sentence = _analyse(text)
    if is_app_user and (own_kind := classify_self_statement(sentence.text)):
        return DurableSentence(restore_capital(sentence.text), own_kind, (own_kind,), True)
    tag = _classify(sentence, speaker) if _stands_alone(sentence) else None
    if tag is None or (tag not in ("decision", "preference") and _is_bug(sentence, is_about_bug)):
        return None
    kind = tag if tag in ("decision", "preference") else "fact"
    is_own_taste = bool(_PERSONAL.match(sentence.plain)) and not sentence.is_about_project
    return DurableSentence(
        text=restore_capital(sentence.text),
        kind=kind,
        tags=tuple(dict.fromkeys((tag, *find_tags(sentence.text)))),
        is_personal=kind == "preference" and is_own_taste,
    )


def _analyse(text: str) -> _Sentence:
    text, _ = strip_opening(FILLER, text)
    text, is_noted = strip_opening(_NOTE, text)
    text, is_finding = strip_opening(_FINDING, text)
    text, is_warning = strip_opening(_WARNING, text)
    core, _ = strip_opening(FILLER, text)
    core, project_mentions = IN_THIS_PROJECT.subn("", core)
    # "Here" and "instead" refer to nothing else if the sentence is meant to last, or itself names
    # what is replaced.
    if is_noted or re.search(r", not | (?:drop|replace|retire) ", core):
        core = re.sub(r" (?:here|instead)(?=\W*$|, not )", "", core)
    return _Sentence(
        text=text,
        core=core,
        plain=to_plain(core),
        is_noted=is_noted,
        is_finding=is_finding,
        is_warning=is_warning,
        is_about_project=project_mentions > 0,
    )


def _stands_alone(sentence: _Sentence) -> bool:
    """Return whether a sentence would make sense later, away from its conversation."""
    plain = sentence.plain
    if len(plain.split()) < _FEWEST_WORDS or not plain[0].isalnum():
        return False
    return not any(
        pattern.search(plain) for pattern in (_CODE, _NEEDS_CONTEXT, _TRANSIENT, MENTIONS_MEMORY)
    )


def _classify(sentence: _Sentence, speaker: Speaker) -> str | None:
    """Return the main tag of a sentence that has a durable shape, or else None."""
    plain = sentence.plain
    is_project_order = sentence.is_about_project and re.match(IMPERATIVE, plain)
    is_standing_order = speaker == "user" and is_project_order
    if _ASKS.match(plain) and not is_standing_order:
        return None
    if DECISION.match(plain) and (speaker == "user" or plain.startswith("we ")):
        return "decision"

    is_timeless = not _PAST.search(plain)
    is_lasting_and_specific = is_timeless and _PARTICULAR.match(sentence.core)
    if is_lasting_and_specific and sentence.is_finding:
        return "lesson"
    if is_lasting_and_specific and sentence.is_warning:
        return "caveat"
    if speaker == "assistant":
        is_trap = _DEPRECATED.search(plain) or (sentence.is_noted and _GENERAL.search(plain))
        return "caveat" if is_lasting_and_specific and is_trap else None

    if is_standing_order or _PREFERENCE.match(plain):
        return "preference"
    if _HABIT.match(plain) or (is_timeless and _has_shape_of_fact(sentence)):
        return "fact"
    return None


def _is_bug(sentence: _Sentence, is_about_bug: bool) -> bool:
    """Return whether a sentence tells how the project misbehaves, which is about to be fixed.

    How another product behaves stays true after the fix.
    """
    # Only after an opening does a capital show that the subject is a product's name.
    is_remark = sentence.is_finding or sentence.is_noted or sentence.is_warning
    if is_remark and _OTHER_PRODUCT.match(sentence.core):
        return False
    is_about_own_code = sentence.is_finding and _OWN_CODE.match(sentence.core)
    if is_about_own_code or _MISBEHAVES.search(sentence.plain):
        return True
    return is_about_bug and (is_remark or bool(_BEHAVES.search(sentence.plain)))


def _has_shape_of_fact(sentence: _Sentence) -> bool:
    is_passive = re.search(r" (?:is|are) \w+ed ", sentence.plain)
    return bool(
        sentence.is_noted
        or (sentence.is_about_project and is_passive)
        or _SETUP.match(sentence.plain)
        or _NAMES_PRODUCT.match(sentence.core)
    )
