"""Whether the words that differ are two values for one place."""

from brainconnect.core.ledger.compare import RELATED, Comparison, lexicon
from brainconnect.core.ledger.compare.leftovers import (
    Side,
    drop_light_words,
    has_name,
    is_qualifier,
    is_year,
    make_conflict,
)
from brainconnect.core.ledger.compare.statement import ParsedStatement, SentenceToken

_BOUNDS = frozenset({"than", "under", "over", "between", "within"})
# Prepositions that name the same kind of place, or of means.
_ALIKE = ({"in", "at", "into", "under"}, {"with", "using", "via", "through"})
_LONGEST_VALUE = 6


def changed(old: Side, new: Side) -> Comparison | None:
    was, now = old.statement, new.statement
    if measure := changed_measure(old, new):
        return measure
    if not (was.has_verb and now.has_verb):
        return None
    before, after = _telling(old, new), _telling(new, old)
    if not before or not after:
        return None
    if any(token.zone == "subject" for token in (*before, *after)):
        return changed_holder(old, new)
    return _changed_object(old, new, before, after)


def changed_measure(old: Side, new: Side) -> Comparison | None:
    """One amount has given way to another of the same kind, and nothing else of weight differs."""
    amounts = [[token for token in side.extra if token.quantity] for side in (old, new)]
    if len(amounts[0]) != 1 or len(amounts[1]) != 1:
        return None
    [[one], [other]] = amounts
    assert one.quantity and other.quantity
    if one.quantity.dimension != other.quantity.dimension:
        return None
    if one.quantity.covers(other.quantity) or other.quantity.covers(one.quantity):
        return RELATED
    words = [
        [
            t
            for t in drop_light_words(side.extra)
            if not (t.quantity or is_light_verb(t) or _is_month(t))
        ]
        for side in (old, new)
    ]
    if all(words):
        return None
    subjects = [[t for t in side.within("subject") if not t.quantity] for side in (old, new)]
    if all(subjects) or (one.after in _BOUNDS) != (other.after in _BOUNDS):
        return RELATED
    for side, amount, own in zip((old, new), (one, other), words, strict=True):
        if _names_the_subject(side.statement, amount):
            return RELATED
        if any(
            is_qualifier(t) or t.zone == "subject" or (t.after and t.after != amount.after)
            for t in own
        ):
            return RELATED
        if own and any(t.zone == "verb" for t in own) and len(side.shared) < 2:
            return RELATED
    counted = [_counts(side.statement, amount) for side, amount in ((old, one), (new, other))]
    if one.quantity.dimension == "number" and counted[0] != counted[1] and len(new.shared) < 2:
        return RELATED
    is_label = one.quantity.dimension in ("number", "date") and not _counts(old.statement, one)
    happened = _is_an_event(new.statement) and not is_year(other)
    if happened or (is_label and _takes_many(new.statement, other)):
        return RELATED
    return make_conflict(new.statement, [one], [other])


def changed_holder(old: Side, new: Side) -> Comparison | None:
    """For "Ann owns billing" against "Bo owns billing": here the subject is the value."""
    holders = [
        [t for t in drop_light_words(side.extra) if not is_light_verb(t)] for side in (old, new)
    ]
    if not all(holders) or len(new.shared) < 2 or old.statement.negated:
        return None
    for side, names in zip((old, new), holders, strict=True):
        statement = side.statement
        if not all(token.shape == "name" for token in names) or len({t.zone for t in names}) > 1:
            return None
        if names[0].zone == "subject":
            verb = statement.verb.key if statement.verb and not statement.passive else None
            role = statement.copular and _begins_with(statement, "the")
            sole = (
                role or verb in lexicon.SOLE_ROLES or statement.changed or "only" in statement.glue
            )
            if not sole or drop_light_words(statement.within("subject")) != names:
                return None
    return make_conflict(new.statement, *holders)


def is_light_verb(token: SentenceToken) -> bool:
    return token.zone == "verb" and token.key in lexicon.LIGHT_VERBS


def is_one_of_many(statement: ParsedStatement, adjective: SentenceToken) -> bool:
    """Whether a word only describes an object of which the subject may have several."""
    following = statement.tokens[adjective.position + 1 : adjective.position + 2]
    describes = adjective.zone == "rest" and bool(following) and following[0].shape == "word"
    if not describes or adjective.key in lexicon.ORDERINGS or statement.copular:
        return False
    verb = statement.verb.key if statement.verb else None
    return verb is None or (verb in lexicon.MANY_VALUED and verb not in lexicon.TASTES)


def _telling(side: Side, other: Side) -> list[SentenceToken]:
    """A side's own words, less a verb that the other side's verb can stand for."""
    one, two = side.statement, other.statement
    vague = [
        s.changed or s.copular or bool(s.verb and s.verb.key in lexicon.PLACING) for s in (one, two)
    ]
    # "The user is tired" and "the user lives in Rome" share a subject, and nothing else.
    same_topic = len(side.shared) >= 2 or not (one.copular or two.copular)
    drops_verb = (all(vague) or two.changed) and same_topic
    return [
        t
        for t in drop_light_words(side.extra)
        if t.zone != "former" and not (drops_verb and t.zone == "verb")
    ]


def _changed_object(
    old: Side, new: Side, before: list[SentenceToken], after: list[SentenceToken]
) -> Comparison | None:
    """One phrase has given way to another. That is a conflict if only one can hold the place."""
    was, now = old.statement, new.statement
    if not (_is_one_phrase(was, before) and _is_one_phrase(now, after)):
        return None
    one, other = before[0], after[0]
    rivals = lexicon.FAMILIES.get(before[-1].key, -1) == lexicon.FAMILIES.get(after[-1].key)
    if not _same_relation(old, new, one, other, rivals=rivals):
        return None
    if "for" in (one.after, other.after) and len(now.within("rest")) > len(after):
        return None
    if any(map(is_qualifier, (*before, *after))) and not _is_attribute(now):
        return None
    regions = [any(t.key in lexicon.REGIONS for t in side) for side in (before, after)]
    if regions[0] != regions[1]:
        return None
    if not rivals and all(t.quantity for t in before) != all(t.quantity for t in after):
        return None
    exclusive = "only" in was.glue and "only" in now.glue
    if exclusive or (
        (was.changed or now.changed) and (rivals or has_name(before) == has_name(after))
    ):
        return make_conflict(now, before, after)
    if _takes_many(now, other):
        return None
    single = rivals or _holds_one(now, other, has_name(before) and has_name(after))
    return make_conflict(now, before, after) if single else None


def _same_relation(
    old: Side, new: Side, one: SentenceToken, other: SentenceToken, *, rivals: bool
) -> bool:
    """Tell "works at" from "works on", and "deployed on" from "hosted in"."""
    verbs = [side.statement.verb.key if side.statement.verb else None for side in (old, new)]
    alike = one.after == other.after or any({one.after, other.after} <= kin for kin in _ALIKE)
    if old.statement.changed or new.statement.changed:
        # "Ann moved to Rome" replaces where she lives, and not all else that is said of her.
        somewhere = "in" in (one.after, other.after)
        dwells = somewhere and any(verb in lexicon.LOCATING for verb in verbs)
        return rivals or dwells or len(new.shared) >= 2
    if verbs[0] == verbs[1] and old.statement.copular == new.statement.copular:
        return alike or rivals
    # "The queue is RabbitMQ" and "uses NATS as its queue" name the role that the value plays.
    has_role = any(token.after == "as" for token in (*old.shared, *new.shared))
    locating = all(verb in lexicon.LOCATING for verb in verbs if verb) and len(new.shared) >= 2
    vague = all(verb in lexicon.PLACING for verb in verbs if verb)
    if any(not (side.statement.verb or side.statement.copular) for side in (old, new)):
        return has_role
    return has_role or (locating and alike) or (vague and rivals)


def _holds_one(statement: ParsedStatement, value: SentenceToken, both_named: bool) -> bool:
    verb = statement.verb.key if statement.verb else None
    is_set_to = value.after == "to" and statement.tokens[value.position - 2].key == "set"
    if is_set_to or (verb in lexicon.SINGLE_VALUED and value.after in ("", "to", "as")):
        return True
    # One prefers many things, but only one for a given purpose.
    if verb == "prefer":
        return not value.after and any(token.after for token in statement.within("rest"))
    if statement.copular:
        state = [t for t in statement.within("rest") if t.position < value.position and not t.after]
        if state and value.after and not _begins_with(statement, "the"):
            return both_named and state[-1].key in lexicon.SINGLE_STATES
        is_a_kind = _begins_with(statement, "a", "an") and not both_named
        return (both_named or _is_attribute(statement)) and not is_a_kind
    # "Died in the city of Rome", "plays the position of goalkeeper".
    if value.after == "of":
        article, noun = (statement.tokens[value.position - back] for back in (3, 2))
        return article.key == "the" and not noun.shown.endswith("s")
    if value.after:
        # A later phrase more often narrows the statement than gives its value.
        is_first = next(t for t in statement.within("rest") if t.after).after == value.after
        by_means = statement.passive and value.after in ("with", "as", "using")
        return (
            is_first
            and (both_named or by_means)
            and (verb, value.after) not in lexicon.SEVERAL_WITH
        )
    roles = {token.after for token in statement.within("rest")}
    is_set = verb is None and _is_attribute(statement) and not _begins_with(statement, "a", "an")
    return "as" in roles or (both_named and (("for" in roles and verb == "use") or is_set))


def _takes_many(statement: ParsedStatement, value: SentenceToken) -> bool:
    if statement.glue & lexicon.MODALS:
        return True
    verb = statement.verb
    if verb and (known := lexicon.MANY_WITH.get((verb.key, value.after))) is not None:
        return known
    if _is_an_event(statement):
        return True
    heads = [verb] if verb else [t for t in statement.within("rest") if t.position < value.position]
    return any(token.key in lexicon.MANY_VALUED for token in heads)


def _is_an_event(statement: ParsedStatement) -> bool:
    """What was done once may be done again: "starred in", "paid $20", "is going to"."""
    verb = statement.verb
    # In "Keep it pinned to 2.1" the participle gives a state.
    commands = statement.tokens[0].shown.lower() in ("keep", "leave")
    if verb is None or statement.passive or commands:
        return False
    past = (verb.shown.endswith("ed") and not verb.shown.endswith("eed")) or (
        lexicon.is_irregular(verb.shown) and verb.shown[-1] != "s" and verb.key != verb.shown
    )
    return (past or verb.shown == "going") and verb.key not in lexicon.ONCE


def _names_the_subject(statement: ParsedStatement, amount: SentenceToken) -> bool:
    """Numbers as in "Apollo 11" and "In 2020" pick the subject out; they say nothing about it."""
    if amount.zone != "subject" or not statement.tokens[0].shown.isascii():
        return amount.position < 2 and amount.zone == "subject"
    bare = bool(amount.quantity and amount.quantity.dimension in ("number", "date"))
    # "Python 3.12 is required" gives a version; "Python 3.12 is slow" describes one.
    if statement.verb and statement.verb.key == lexicon.word_key("require") and statement.passive:
        return bool(amount.after)
    if statement.has_verb:
        return bare or bool(amount.after) or len(statement.within("rest")) < 2
    return (
        amount.position < 2
        or (bare and not amount.after)
        or (is_year(amount) and amount.position < 3)
    )


def _is_attribute(statement: ParsedStatement) -> bool:
    return any(token.key in lexicon.ATTRIBUTES for token in statement.within("subject", "rest"))


def _is_month(token: SentenceToken) -> bool:
    return lexicon.FAMILIES.get(token.key) == lexicon.MONTHS


def _counts(statement: ParsedStatement, amount: SentenceToken) -> bool:
    following = statement.tokens[amount.position + 1 : amount.position + 2]
    return bool(following) and following[0].shape != "glue"


def _is_one_phrase(statement: ParsedStatement, tokens: list[SentenceToken]) -> bool:
    between = statement.tokens[tokens[0].position : tokens[-1].position + 1]
    joined = all(
        t.zone != "verb" and (t.shape != "glue" or t.key in ("and", "of", ",")) for t in between
    )
    return joined and len(between) <= _LONGEST_VALUE


def _begins_with(statement: ParsedStatement, *determiners: str) -> bool:
    """Whether what follows the verb does."""
    skipped = lexicon.AUXILIARIES | lexicon.FILLERS
    rest = [t.key for t in statement.tokens if t.zone == "rest" and t.key not in skipped]
    return bool(rest) and rest[0] in determiners
