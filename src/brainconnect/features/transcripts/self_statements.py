"""Tells which sentences are an application's user saying something lasting about themselves.

A sentence must open in one of a few ways, and have no sign of being unsure, passing or about the
conversation. Unlike in a coding conversation, "now" and "no longer" mark a change that is worth
keeping. The patterns are for English only.
"""

import re
from typing import Literal

from brainconnect.features.wishes.wording import any_of, to_plain

_MOST_WORDS = 25

# Words that may stand anywhere in such a sentence, and are read past.
_ASIDES = re.compile(
    r",? ?\b"
    + any_of(
        """(?<!for_)(?<!right_)(?<!just_)(?<!until_)(?:from_)?now(?:_on)? these_days nowadays
        any_?more also too(?=\\W*$) as_well still actually really just(?=_moved) recently by_the_way
        absolutely totally definitely strongly much(?=_prefer) generally mostly only instead(?!_of)
        ^well ^sorry ^hi ^hello ^yeah ^yep ^i(?:'ve|_have)?_changed_my_mind[,:;]?"""
    )
    + ",?"
)
_RULED_OUT = re.compile(
    r"[{};=\\?…]|\.\.\.|:$|\b"
    + any_of(
        # It leans on the conversation.
        """it its this that these those they them their he she him his her here there same such
        ones?(?=\\W*$) you your yours both either thing things stuff something anything
        everything"""
        # It is about the present moment or the future, or is unsure.
        """ now today tonight tomorrow yesterday at_the_moment temporarily soon later yet
        next_(?:week|month|year|time) maybe perhaps probably might would could wish think guess hope
        if whether will \\w+'ll going_to gonna lol"""
    )
)

_NOT = r"(?:(?:do not|don't|no longer|never|cannot|can't) )"
_HOW_OFTEN = any_of("never always usually often rarely seldom normally regularly no_longer")
_TASTE = re.compile(
    rf"i (?:{_NOT}|{_HOW_OFTEN} |used to )?"
    + any_of("prefer like love enjoy hate dislike avoid can't_stand")
    + r" (?!(?:the|how|what|where|when|all|to (?:know|hear|see|ask))\b|to\W*$)\w"
    r"|my favou?rite (?:\w+ ){1,3}(?:is|are) \w"
    r"|i(?:'m| am) (?:not |no longer )?(?:an? (?:\w+ )?fan of|keen on|into) (?!the\b)\w"
)
_TRAITS = any_of(
    """vegetarian vegan pesc[ae]tarian kosher teetotal sober (?:\\w+[-_])?intolerant \\w+-free
    allergic diabetic asthmatic co?eliac epileptic dyslexic autistic deaf (?:colou?r[-_]?)?blind
    hard_of_hearing disabled pregnant (?:left|right)[-_]handed married single divorced widowed
    engaged(?!_in) retired unemployed self-employed (?:originally_)?from based_in called
    (?:afraid|scared)_of \\d{1,3}(?:_years_old|(?=\\W*$))"""
)
_RELATIVES = any_of(
    """wife husband partner (?:girl|boy)friend sons? daughters? kids? child children twins baby
    brothers? sisters? siblings? mother mum mom father dad dogs? cats? pets? puppy kitten"""
)
_FACT = re.compile(
    # "I am vegetarian." "I'm a nurse."
    rf"i(?:'m| am) (?:not |no longer )?(?:\w+ly )?(?:{_TRAITS}"
    r"|an? (?!(?:bit|little|lot|tad|few|mess|idiot|fool|(?:\w+ )?fan|\w+ (?:away|late))\b)\w)"
    # "I live in Berlin." "I don't eat meat."
    rf"|i (?:{_NOT}|currently |used to )?"
    + any_of(
        """live_(?:in|on|at|near|with|alone) work_(?:as|at|for|in|from|remotely|nights|\\w+-time)
        study teach speak own drive ride eat drink smoke wear play go_by come_from suffer_from
        use_a_wheelchair"""
    )
    # "I never drink alcohol." A verb in the past tells of an event.
    + rf"|i {_HOW_OFTEN} (?!(?:\w+[^e]ed|thought|knew|said|got|had|felt|saw|was|did|meant)\b)\w+ \w"
    r"|i(?:'ve| have)? "
    + any_of(
        """grew_up_in was_born (?:moved|relocated)_(?:to|from) (?:become|became|gone|went)_vegan
        (?:become|became|gone|went)_vegetarian (?:stopped|quit|gave_up|given_up)_\\w+ing"""
    )
    # "I have two children." "I have a nut allergy."
    + rf"|(?:i {_NOT}?have|i've got|i have got) (?:[\w-]+ ){{0,3}}(?:{_RELATIVES}|"
    + any_of("allergy allergies intolerance diabetes asthma epilepsy adhd dyslexia disease")
    + r")(?!')"
    # "My name is Dana." "My son is allergic to eggs."
    rf"|my (?:{_RELATIVES}'s )?(?:\w+ )?"
    + any_of(
        """(?:sur|nick)?name birthday date_of_birth age address e-?mail phone_number time_?zone job
        profession occupation employer pronouns language hometown hobby hobbies size diet"""
    )
    + rf" (?:is|are|has changed to) (?!wrong|incorrect|missing|not\b|so\b)\S"
    rf"|my {_RELATIVES} (?:is|are) (?:named\b|{_TRAITS})|call me (?!(?:at|back|on|when|in|an?)\b)\w"
)
# "I'm Dana." "I am Dutch." This is matched in the original case.
_NAME = re.compile(r"I(?:['’]m| am) (?!Sorry|Fine|Good|Back|Done)[A-Z][a-z]+(?: [A-Z][a-z]+)?\W*$")


def classify_self_statement(sentence: str) -> Literal["preference", "fact"] | None:
    """Return the kind of entry for a lasting statement about its speaker, or else None."""
    plain = " ".join(_ASIDES.sub(" ", to_plain(sentence)).split())
    if len(plain.split()) > _MOST_WORDS or _RULED_OUT.search(plain):
        return None
    if _TASTE.match(plain):
        return "preference"
    return "fact" if _FACT.match(plain) or _NAME.match(sentence) else None
