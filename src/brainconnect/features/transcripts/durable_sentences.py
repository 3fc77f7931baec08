"""Picks the few sentences of a turn that will still be true next week, and stand alone.

Junk makes people stop reviewing, so a sentence needs a known shape and no sign of leaning on its
conversation. An assistant narrates and advises all day: only its findings count. English only.
"""

import re
from typing import NamedTuple

from brainconnect.core.safety.credentials import MASK
from brainconnect.features.transcripts.prose import find_tags, sentences
from brainconnect.features.transcripts.records import Speaker

# Anything longer was pasted.
_LONGEST_TURN = 10_000
_LONGEST_SENTENCE = 300
_FEWEST_WORDS = 3
_MOST_IN_A_TURN = {"user": 10, "assistant": 2}


class DurableSentence(NamedTuple):
    text: str
    kind: str
    tags: tuple[str, ...]
    # The speaker's own taste, which is theirs in every project and nobody else's.
    is_personal: bool


def _words(listed: str) -> str:
    return "(?:" + "|".join(word.replace("_", " ") for word in listed.split()) + r")\b"


_PERSONA = re.compile(r"(?i)\W*(?:system(?: prompt)?:|you are (?:an?|the|claude|codex|chatgpt)\b)")
_RECALLS = re.compile(
    r"(?i)\b(?:claim|candidate)_\d|\bbrainconnect\b|\b(?:from|per|to) (?:\w+ )?memory[,:]"
    r"|\brecalled|\bmemory (?:says|has|shows)"
)
# Something in the turn is taken back or only supposed, and a rule cannot tell how much.
_UNSAID = re.compile(
    r"(?i)\b"
    + _words(
        """scratch_that never_?mind forget_(?:that|what_i_said) actually,?_no i_take_that_back
        suppose imagine hypothetically what_if let's_(?:say|pretend) just_kidding
        no_longer_(?:valid|true|appl\\w+|holds?)
        (?:old|former|outdated|obsolete)_(?:rules|conventions)"""
    )
)
_PERSONAL = re.compile(r"(?:i|i'd|my) ")
_FILLER = re.compile(
    rf"(?i)(?:{_words('ok okay also btw fyi and so oh no yes actually please by_the_way')}[,:]? )+"
)
# It asks for the rest to be kept, and is no part of it.
_KEEP = re.compile(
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
_FOR_GOOD = re.compile(
    rf"(?i){_words('from_now_on going_forward in_(?:the_)?future as_a_rule')},? "
)
_HERE = re.compile(r"(?i)\b(?:in|for|across) this (?:repo|repository|project|codebase|team)\b,? ?")

_LEANS = re.compile(
    r"\b"
    + _words(
        """it its this these those they them their he she him his her here there above below same
        other others former latter such both either ones? else instead(?!_of) whichever whatever
        something anything everything stuff things? too you your option approach
        the_(?:first|second|third|new|old|previous|next|following|rest)"""
    )
    + r"|^that\b|\bthat(?:'s|\W*$|,| way)|\b(?:with|for|on|to|of|about|like|use|do|prefer) that\b"
    r"|\b(?:never|always) \w+ that\b|^the (?:\w+ )?"
    + _words(
        """function method variable file script output input result response error problem issue
        bug fix change changes button page modal test code value list class line loop pr answer
        cause reason goal task field column form warning culprit"""
    )
)
_PASSING = re.compile(
    r"\b"
    + _words(
        """now today tonight tomorrow yesterday currently still yet again already just soon later
        temporarily meanwhile at_the_moment so_far next_week line_\\d+ step
        maybe perhaps probably might may could would seems? appears?_to apparently
        think guess wonder
        suppose hope if whether broken failing wrong stuck missing down lol
        will \\w+'ll let's going_to"""
    )
)
_ASKS = re.compile(
    _words(
        """what why how when where who which is are was were do does did can should shall have has
        check verify ensure confirm make write add fix run tell say explain show assume imagine
        pretend update change create set see try test find look remove delete let given translate
        i_(?:want|need|said|thought)"""
    )
    + r"(?!'t)"
)
_CODE = re.compile(r"[{};=\\]|\w\(|::|->|\.\.\.|…|\?|:$")
_QUOTED = re.compile(r'`[^`]*`|"[^"]*"')

_SUBJECT = r"(?:[\w./'@+#-]+ ){1,6}?"
_DECISION = re.compile(
    r"(?:we|the team)(?:'ve|'re| have| has| are)? "
    + _words(
        """decided agreed_(?:to|on|that) chose chosen opted settled_on going_with
        standardi[sz]ed_on (?:switched|migrated|moved)_from"""
    )
    + r"(?: \S+){2}|decision: \S+ \S+ \S"
    r"|i(?:'ve| have)? (?:decided to (?:use|drop|adopt)|chose \S+ over) \S+ \S"
)
_ORDER = _words(
    """use run write add put keep push commit deploy call ask check include prefer pin log edit
    modify change touch delete remove merge rebase force-push store import create make update
    return validate test format name mock skip start open send share print hardcode expose follow
    wrap sort squash sign answer reply respond bump install document handle set leave release"""
)
_PREFERENCE = re.compile(
    rf"(?:always|never|(?:don't|do not) ever) {_ORDER} \S"
    rf"|i (?:always|never) (?:want|{_ORDER}) \S"
    r"|(?:i|we) (?:\w+ly )?(?:prefer|dislike|hate) (?!the\b|how\b)\S"
    r"|i like (?!the\b|how\b|what\b|where\b)\S+ \S|i'd rather .* than "
    r"|prefer \S.* (?:over|to) |(?:use|avoid) .* (?:in (?:all|every|new)|for (?:all|every)) \S"
    rf"|{_SUBJECT}(?:should|must) (?:always|never) \S"
    r"|(?:our|my) (?:convention|policy|rule|preference|style) is \S"
)
_HABIT = re.compile(
    r"we (?:(?:always|never|only|usually|don't|do not) )?"
    + _words(
        """use release deploy ship keep store host support follow pin name require squash(?:-merge)?
        run(?!_into|_out) write version tag track publish rotate review target build merge rebase
        back_up allow manage log test bill"""
    )
    + r" \S|we have .* every (?:\w+day|week|month|quarter|year|night|sprint|\w+ber)"
)
_STANDING = re.compile(
    _SUBJECT
    + r"(?:(?:is|are) deprecated\b|(?:is|are) "
    + _words(
        """hosted stored kept managed written deployed versioned built served owned maintained
        encrypted generated pinned"""
    )
    + r" (?:in|on|at|as|by|with|for|from|to) \S"
    + "|"
    + _words(
        """runs?_on listens?_on lives?_in defaults?_to expires?_after owns
        (?:does_not|doesn't|only)_supports? requires?(?!_an?_) must(?!_have_|_be_(?:an?|the)_)"""
    )
    + r" \S|(?:runs|resets|starts|rotates) (?:every|nightly|daily|weekly)\b)"
    r"|our (?:\w+ ){1,3}uses \S"
    r"|the (?:\w+ ){0,3}(?:limit|timeout|quota|retention|ttl|sla) (?:\w+ ){0,5}is \d"
)
# On the sentence as it was written: the capital tells a product from a state.
_NAMED = re.compile(
    r"(?:[Tt]he|[Oo]ur) (?:[\w-]+ ){0,2}"
    + _words(
        """queue database broker cache framework language runtime provider registry tracker
        manager server backend frontend proxy engine service app api API CI"""
    )
    + r" (?:is|uses) [A-Z][a-z]\w+(?: [A-Z\d][\w.]*)*(?:\W*$|, not )"
)
_GENERAL = re.compile(
    r"\b"
    + _words("unless by_default silently only_(?:\\w+_)?when does_not doesn't cannot never always")
)
_PAST = re.compile(r"\b" + _words("was were had did didn't wasn't weren't been i i've i'm me my"))
_PARTICULAR = re.compile(r"(?!The |An? |All |Some |No )[A-Z`]|.* [A-Z`]")
_DEPRECATED = re.compile(r"\b(?:is|are) deprecated (?:since|in|as of)\b")


def find_durable_sentences(text: str, speaker: Speaker) -> list[DurableSentence]:
    if len(text) > _LONGEST_TURN or _PERSONA.match(text) or _UNSAID.search(text):
        return []
    if speaker == "assistant" and _RECALLS.search(text):
        return []
    judged = (_judged(sentence, speaker) for sentence in sentences(text))
    found = {one.text: one for one in judged if one}
    return list(found.values())[: _MOST_IN_A_TURN[speaker]]


def _judged(sentence: str, speaker: Speaker) -> DurableSentence | None:
    if len(sentence) > _LONGEST_SENTENCE or MASK in sentence:
        return None
    said, is_kept = _after(_KEEP, _after(_FILLER, sentence)[0])
    said, is_finding = _after(_FINDING, said)
    said, is_warning = _after(_WARNING, said)
    rest, is_for_good = _after(_FOR_GOOD, _after(_FILLER, said)[0])
    rest, is_local = _HERE.subn("", _after(_FILLER, rest)[0])
    # Where the sentence names what goes, or was meant to be kept, these two lean on nothing.
    if is_kept or is_for_good or re.search(r", not | (?:drop|replace|retire) ", rest):
        rest = re.sub(r" (?:here|instead)(?=\W*$|, not )", "", rest)
    plain = _QUOTED.sub("code", rest).lower().replace("’", "'")
    if len(plain.split()) < _FEWEST_WORDS - is_for_good or not plain[0].isalnum():
        return None
    if any(rule.search(plain) for rule in (_CODE, _LEANS, _PASSING, _RECALLS)):
        return None
    is_rule = speaker == "user" and (is_for_good or (is_local and re.match(_ORDER, plain)))
    if _ASKS.match(plain) and not (is_rule or plain.startswith("do not ever")):
        return None
    is_general = not _PAST.search(plain) and _PARTICULAR.match(rest)
    if _DECISION.match(plain) and (speaker == "user" or plain.startswith("we ")):
        tag = "decision"
    elif is_general and (is_finding or is_warning):
        tag = "lesson" if is_finding else "caveat"
    elif speaker == "assistant":
        is_trap = _DEPRECATED.search(plain) or (is_kept and _GENERAL.search(plain))
        tag = "caveat" if is_general and is_trap else ""
    elif is_rule or _PREFERENCE.match(plain):
        tag = "preference"
    elif _HABIT.match(plain):
        tag = "fact"
    else:
        is_told = is_kept or (is_local and re.search(r" (?:is|are) \w+ed ", plain))
        has_shape = is_told or _STANDING.match(plain) or _NAMED.match(rest)
        tag = "fact" if has_shape and not _PAST.search(plain) else ""
    if not tag:
        return None
    kind = tag if tag in ("decision", "preference") else "fact"
    is_personal = kind == "preference" and not is_local and bool(_PERSONAL.match(plain))
    tags = tuple(dict.fromkeys((tag, *find_tags(said))))
    return DurableSentence(_as_sentence(said), kind, tags, is_personal)


def _after(opening: re.Pattern[str], text: str) -> tuple[str, bool]:
    found = opening.match(text)
    return (text[found.end() :], True) if found else (text, False)


def _as_sentence(text: str) -> str:
    """Restore the capital that went with an opening, unless the word may be a name in code."""
    is_plain = re.match(_words("the we i our all every always never use prefer"), text)
    return text[0].upper() + text[1:] if is_plain else text
