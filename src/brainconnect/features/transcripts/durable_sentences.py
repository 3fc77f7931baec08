"""Picks the few sentences of a turn that will still be true next week, and that stand alone.

Junk makes people stop reviewing. So a sentence must have a known shape, and no sign of depending
on its conversation. An assistant narrates and advises all day, so only its findings count. The
patterns are for English only.
"""

import re
from typing import NamedTuple

from brainconnect.core.model.private_text import PRIVATE_MARK
from brainconnect.core.model.prose import find_tags, split_sentences
from brainconnect.core.safety.credentials import MASK
from brainconnect.features.history.turn_format import Speaker

# A longer turn was pasted.
_LONGEST_TURN = 10_000
_LONGEST_SENTENCE = 300
_FEWEST_WORDS = 3
_MOST_IN_A_TURN = {"user": 10, "assistant": 2}


class DurableSentence(NamedTuple):
    """A sentence to propose, with the kind and the tags for its entry."""

    text: str
    kind: str
    tags: tuple[str, ...]
    # The speaker's own taste, which is theirs in every project and nobody else's.
    is_personal: bool


class _Sentence(NamedTuple):
    """A sentence in three forms, with what its opening words signalled."""

    # As it would be proposed: without an opening such as "Remember that".
    text: str
    # Also without "from now on" and "in this repo".
    core: str
    # The core in lower case, with "code" in place of whatever is quoted.
    plain: str
    asks_to_remember: bool
    is_finding: bool
    is_warning: bool
    is_permanent: bool
    is_about_project: bool


def _any_of(words: str) -> str:
    """Return a pattern for any of these words. An underscore stands for a space in a phrase."""
    return "(?:" + "|".join(word.replace("_", " ") for word in words.split()) + r")\b"


# Patterns that rule out a whole turn.

# It is a program's prompt, and no person's words.
_PERSONA = re.compile(r"(?i)\W*(?:system(?: prompt)?:|you are (?:an?|the|claude|codex|chatgpt)\b)")
# It speaks of the memory, and so may only repeat what was recalled.
_MENTIONS_MEMORY = re.compile(
    r"(?i)\b(?:claim|candidate)_\d|\bbrainconnect\b|\b(?:from|per|to) (?:\w+ )?memory[,:]"
    r"|\brecalled|\bmemory (?:says|has|shows)"
)
# Something in it is taken back or only supposed, and a pattern cannot tell how much.
_RETRACTED = re.compile(
    r"(?i)\b"
    + _any_of(
        """scratch_that never_?mind forget_(?:that|what_i_said) actually,?_no i_take_that_back
        suppose imagine hypothetically what_if let's_(?:say|pretend) just_kidding
        no_longer_(?:valid|true|appl\\w+|holds?)
        (?:old|former|outdated|obsolete)_(?:rules|conventions)"""
    )
)

# Openings that are taken off a sentence. All but the first signal something about the rest.

_FILLER = re.compile(
    rf"(?i)(?:{_any_of('ok okay also btw fyi and so oh no yes actually please by_the_way')}[,:]? )+"
)
_REMEMBER = re.compile(
    r"(?i)(?:remember|keep in mind|note|for the record|for future reference)(?: that|[:,]) "
)
_FINDING = re.compile(
    r"(?i)(?:(?:it )?turn(?:s|ed) out(?: that|,)?|the root cause is that|lesson(?: learned)?:"
    r"|(?:i|we)(?:'ve| have)? (?:learn(?:ed|t)|discovered|reali[sz]ed|found out) that) "
)
_WARNING = re.compile(
    r"(?i)(?:(?:one |a )?(?:gotcha|caveat|known issue|heads[- ]up|watch out):"
    r"|(?:be aware|beware) that) "
)
_FROM_NOW_ON = re.compile(
    rf"(?i){_any_of('from_now_on going_forward in_(?:the_)?future as_a_rule')},? "
)
_IN_THIS_PROJECT = re.compile(
    r"(?i)\b(?:in|for|across) this (?:repo|repository|project|codebase|team)\b,? ?"
)

# Patterns that rule out a sentence.

# It refers to something else in the conversation.
_NEEDS_CONTEXT = re.compile(
    r"\b"
    + _any_of(
        """it its this these those they them their he she him his her here there above below same
        other others former latter such both either ones? else instead(?!_of) whichever whatever
        something anything everything stuff things? too you your option approach
        the_(?:first|second|third|new|old|previous|next|following|rest)"""
    )
    + r"|^that\b|\bthat(?:'s|\W*$|,| way)|\b(?:with|for|on|to|of|about|like|use|do|prefer) that\b"
    r"|\b(?:never|always) \w+ that\b|^the (?:\w+ )?"
    + _any_of(
        """function method variable file script output input result response error problem issue
        bug fix change changes button page modal test code value list class line loop pr answer
        cause reason goal task field column form warning culprit"""
    )
)
# It is about the present moment or the future, or is unsure.
_TRANSIENT = re.compile(
    r"\b"
    + _any_of(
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
    _any_of(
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
_DECISION = re.compile(
    r"(?:we|the team)(?:'ve|'re| have| has| are)? "
    + _any_of(
        """decided agreed_(?:to|on|that) chose chosen opted settled_on going_with
        standardi[sz]ed_on (?:switched|migrated|moved)_from"""
    )
    + r"(?: \S+){2}|decision: \S+ \S+ \S"
    r"|i(?:'ve| have)? (?:decided to (?:use|drop|adopt)|chose \S+ over) \S+ \S"
)
# The verbs with which an instruction begins.
_IMPERATIVE = _any_of(
    """use run write add put keep push commit deploy call ask check include prefer pin log edit
    modify change touch delete remove merge rebase force-push store import create make update
    return validate test format name mock skip start open send share print hardcode expose follow
    wrap sort squash sign answer reply respond bump install document handle set leave release"""
)
_PREFERENCE = re.compile(
    rf"(?:always|never|(?:don't|do not) ever) {_IMPERATIVE} \S"
    rf"|i (?:always|never) (?:want|{_IMPERATIVE}) \S"
    r"|(?:i|we) (?:\w+ly )?(?:prefer|dislike|hate) (?!the\b|how\b)\S"
    r"|i like (?!the\b|how\b|what\b|where\b)\S+ \S|i'd rather .* than "
    r"|prefer \S.* (?:over|to) |(?:use|avoid) .* (?:in (?:all|every|new)|for (?:all|every)) \S"
    rf"|{_SUBJECT}(?:should|must) (?:always|never) \S"
    r"|(?:our|my) (?:convention|policy|rule|preference|style) is \S"
)
# What a team regularly does: "We deploy on Fridays."
_HABIT = re.compile(
    r"we (?:(?:always|never|only|usually|don't|do not) )?"
    + _any_of(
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
    + _any_of(
        """hosted stored kept managed written deployed versioned built served owned maintained
        encrypted generated pinned"""
    )
    + r" (?:in|on|at|as|by|with|for|from|to) \S"
    + "|"
    + _any_of(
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
    + _any_of(
        """queue database broker cache framework language runtime provider registry tracker
        manager server backend frontend proxy engine service app api API CI"""
    )
    + r" (?:is|uses) [A-Z][a-z]\w+(?: [A-Z\d][\w.]*)*(?:\W*$|, not )"
)

# Other signs.

_QUOTED = re.compile(r'`[^`]*`|"[^"]*"')
_PERSONAL = re.compile(r"(?:i|i'd|my) ")
# It holds in general, and not only this once.
_GENERAL = re.compile(
    r"\b"
    + _any_of("unless by_default silently only_(?:\\w+_)?when does_not doesn't cannot never always")
)
# It tells of the past, or of the speaker.
_PAST = re.compile(r"\b" + _any_of("was were had did didn't wasn't weren't been i i've i'm me my"))
# It names a particular thing, with a capital or in backticks.
_PARTICULAR = re.compile(r"(?!The |An? |All |Some |No )[A-Z`]|.* [A-Z`]")
_DEPRECATED = re.compile(r"\b(?:is|are) deprecated (?:since|in|as of)\b")


def find_durable_sentences(text: str, speaker: Speaker) -> list[DurableSentence]:
    """Return the sentences of a turn that are worth proposing, in order and each once."""
    if len(text) > _LONGEST_TURN or _PERSONA.match(text) or _RETRACTED.search(text):
        return []
    if speaker == "assistant" and _MENTIONS_MEMORY.search(text):
        return []
    judged = (_judge_sentence(sentence, speaker) for sentence in split_sentences(text))
    by_text = {sentence.text: sentence for sentence in judged if sentence}
    return list(by_text.values())[: _MOST_IN_A_TURN[speaker]]


def _judge_sentence(text: str, speaker: Speaker) -> DurableSentence | None:
    if len(text) > _LONGEST_SENTENCE or MASK in text or PRIVATE_MARK in text:
        return None
    sentence = _analyse(text)
    tag = _classify(sentence, speaker) if _stands_alone(sentence) else None
    if tag is None:
        return None
    kind = tag if tag in ("decision", "preference") else "fact"
    is_own_taste = bool(_PERSONAL.match(sentence.plain)) and not sentence.is_about_project
    return DurableSentence(
        text=_restore_capital(sentence.text),
        kind=kind,
        tags=tuple(dict.fromkeys((tag, *find_tags(sentence.text)))),
        is_personal=kind == "preference" and is_own_taste,
    )


def _analyse(text: str) -> _Sentence:
    text, _ = _strip_opening(_FILLER, text)
    text, asks_to_remember = _strip_opening(_REMEMBER, text)
    text, is_finding = _strip_opening(_FINDING, text)
    text, is_warning = _strip_opening(_WARNING, text)
    core, _ = _strip_opening(_FILLER, text)
    core, is_permanent = _strip_opening(_FROM_NOW_ON, core)
    core, _ = _strip_opening(_FILLER, core)
    core, project_mentions = _IN_THIS_PROJECT.subn("", core)
    # "Here" and "instead" refer to nothing else if the sentence is meant to last, or itself names
    # what is replaced.
    if asks_to_remember or is_permanent or re.search(r", not | (?:drop|replace|retire) ", core):
        core = re.sub(r" (?:here|instead)(?=\W*$|, not )", "", core)
    return _Sentence(
        text=text,
        core=core,
        plain=_QUOTED.sub("code", core).lower().replace("’", "'"),
        asks_to_remember=asks_to_remember,
        is_finding=is_finding,
        is_warning=is_warning,
        is_permanent=is_permanent,
        is_about_project=project_mentions > 0,
    )


def _stands_alone(sentence: _Sentence) -> bool:
    """Return whether a sentence would make sense later, away from its conversation."""
    plain = sentence.plain
    # "From now on, use tabs" needs only two words after its opening.
    fewest_words = _FEWEST_WORDS - 1 if sentence.is_permanent else _FEWEST_WORDS
    if len(plain.split()) < fewest_words or not plain[0].isalnum():
        return False
    return not any(
        pattern.search(plain) for pattern in (_CODE, _NEEDS_CONTEXT, _TRANSIENT, _MENTIONS_MEMORY)
    )


def _classify(sentence: _Sentence, speaker: Speaker) -> str | None:
    """Return the main tag of a sentence that has a durable shape, or else None."""
    plain = sentence.plain
    is_project_order = sentence.is_about_project and re.match(_IMPERATIVE, plain)
    is_standing_order = speaker == "user" and (sentence.is_permanent or is_project_order)
    if _ASKS.match(plain) and not (is_standing_order or plain.startswith("do not ever")):
        return None
    if _DECISION.match(plain) and (speaker == "user" or plain.startswith("we ")):
        return "decision"

    is_timeless = not _PAST.search(plain)
    is_lasting_and_specific = is_timeless and _PARTICULAR.match(sentence.core)
    if is_lasting_and_specific and sentence.is_finding:
        return "lesson"
    if is_lasting_and_specific and sentence.is_warning:
        return "caveat"
    if speaker == "assistant":
        is_trap = _DEPRECATED.search(plain) or (
            sentence.asks_to_remember and _GENERAL.search(plain)
        )
        return "caveat" if is_lasting_and_specific and is_trap else None

    if is_standing_order or _PREFERENCE.match(plain):
        return "preference"
    if _HABIT.match(plain) or (is_timeless and _has_shape_of_fact(sentence)):
        return "fact"
    return None


def _has_shape_of_fact(sentence: _Sentence) -> bool:
    is_passive = re.search(r" (?:is|are) \w+ed ", sentence.plain)
    return bool(
        sentence.asks_to_remember
        or (sentence.is_about_project and is_passive)
        or _SETUP.match(sentence.plain)
        or _NAMES_PRODUCT.match(sentence.core)
    )


def _strip_opening(opening: re.Pattern[str], text: str) -> tuple[str, bool]:
    """Return a text without an opening, and whether it had that opening."""
    if match := opening.match(text):
        return text[match.end() :], True
    return text, False


def _restore_capital(text: str) -> str:
    """Restore the capital that went with an opening, unless the word may be a name in code."""
    is_plain_word = re.match(_any_of("the we i our all every always never use prefer"), text)
    return text[0].upper() + text[1:] if is_plain_word else text
