"""Decides whether the words in which two sentences differ are two values of one attribute.

The `compare_` functions return None if their case does not apply.
"""

from brainconnect.core.ledger.compare import lexicon
from brainconnect.core.ledger.compare.comparison import RELATED, Comparison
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
_SIMILAR_PREPOSITIONS = ({"in", "at", "into", "under"}, {"with", "using", "via", "through"})
_LONGEST_VALUE = 6


def compare_values(old: Side, new: Side) -> Comparison | None:
    """Compare two sentences that differ in an amount, in their subject or in their object."""
    was, now = old.statement, new.statement
    if measure := compare_amounts(old, new):
        return measure
    if not (was.has_verb and now.has_verb):
        return None
    before, after = _find_value_words(old, new), _find_value_words(new, old)
    if not before or not after:
        return None
    if any(token.zone == "subject" for token in (*before, *after)):
        return compare_subjects(old, new)
    return _compare_objects(old, new, before, after)


def compare_amounts(old: Side, new: Side) -> Comparison | None:
    """Compare two sentences that differ in one amount of the same kind, and little else."""
    amounts = [[token for token in side.extra if token.quantity] for side in (old, new)]
    if len(amounts[0]) != 1 or len(amounts[1]) != 1:
        return None
    [[old_amount], [new_amount]] = amounts
    assert old_amount.quantity and new_amount.quantity
    if old_amount.quantity.dimension != new_amount.quantity.dimension:
        return None
    if old_amount.quantity.covers(new_amount.quantity) or new_amount.quantity.covers(
        old_amount.quantity
    ):
        return RELATED
    words = [
        [
            token
            for token in drop_light_words(side.extra)
            if not (token.quantity or is_light_verb(token) or _is_month(token))
        ]
        for side in (old, new)
    ]
    if all(words):
        return None
    subjects = [
        [token for token in side.in_zones("subject") if not token.quantity] for side in (old, new)
    ]
    if all(subjects) or (old_amount.preposition in _BOUNDS) != (new_amount.preposition in _BOUNDS):
        return RELATED
    for side, amount, extra_words in zip((old, new), (old_amount, new_amount), words, strict=True):
        if _names_the_subject(side.statement, amount):
            return RELATED
        if any(
            is_qualifier(token)
            or token.zone == "subject"
            or (token.preposition and token.preposition != amount.preposition)
            for token in extra_words
        ):
            return RELATED
        if (
            extra_words
            and any(token.zone == "verb" for token in extra_words)
            and len(side.shared) < 2
        ):
            return RELATED
    counted = [
        _is_followed_by_noun(side.statement, amount)
        for side, amount in ((old, old_amount), (new, new_amount))
    ]
    if (
        old_amount.quantity.dimension == "number"
        and counted[0] != counted[1]
        and len(new.shared) < 2
    ):
        return RELATED
    is_label = old_amount.quantity.dimension in ("number", "date") and not _is_followed_by_noun(
        old.statement, old_amount
    )
    happened = _is_an_event(new.statement) and not is_year(new_amount)
    if happened or (is_label and _takes_many_values(new.statement, new_amount)):
        return RELATED
    return make_conflict(new.statement, [old_amount], [new_amount])


def compare_subjects(old: Side, new: Side) -> Comparison | None:
    """Compare "Ann owns billing" with "Bo owns billing", where the subject is the value."""
    holders = [
        [token for token in drop_light_words(side.extra) if not is_light_verb(token)]
        for side in (old, new)
    ]
    if not all(holders) or len(new.shared) < 2 or old.statement.negated:
        return None
    for side, names in zip((old, new), holders, strict=True):
        statement = side.statement
        if (
            not all(token.shape == "name" for token in names)
            or len({token.zone for token in names}) > 1
        ):
            return None
        if names[0].zone == "subject":
            verb = statement.verb.key if statement.verb and not statement.passive else None
            role = statement.copular and _rest_begins_with(statement, "the")
            sole = (
                role or verb in lexicon.SOLE_ROLES or statement.changed or "only" in statement.glue
            )
            if not sole or drop_light_words(statement.in_zones("subject")) != names:
                return None
    return make_conflict(new.statement, *holders)


def is_light_verb(token: SentenceToken) -> bool:
    """Return whether a token is a verb that says little more than "is" or "has"."""
    return token.zone == "verb" and token.key in lexicon.LIGHT_VERBS


def is_one_of_many(statement: ParsedStatement, adjective: SentenceToken) -> bool:
    """Return whether a word only describes an object of which the subject may have several."""
    following = statement.tokens[adjective.position + 1 : adjective.position + 2]
    describes = adjective.zone == "rest" and bool(following) and following[0].shape == "word"
    if not describes or adjective.key in lexicon.ORDERINGS or statement.copular:
        return False
    verb = statement.verb.key if statement.verb else None
    return verb is None or (verb in lexicon.MANY_VALUED and verb not in lexicon.TASTES)


def _find_value_words(side: Side, other: Side) -> list[SentenceToken]:
    """Return a side's extra words, without a verb that the other side's verb can stand for."""
    own, others = side.statement, other.statement
    vague = [
        statement.changed
        or statement.copular
        or bool(statement.verb and statement.verb.key in lexicon.PLACING)
        for statement in (own, others)
    ]
    # "The user is tired" and "the user lives in Rome" share a subject, and nothing else.
    same_topic = len(side.shared) >= 2 or not (own.copular or others.copular)
    drops_verb = (all(vague) or others.changed) and same_topic
    return [
        token
        for token in drop_light_words(side.extra)
        if token.zone != "former" and not (drops_verb and token.zone == "verb")
    ]


def _compare_objects(
    old: Side, new: Side, before: list[SentenceToken], after: list[SentenceToken]
) -> Comparison | None:
    """Compare two sentences that differ in one phrase. They conflict if only one can be true."""
    was, now = old.statement, new.statement
    if not (_is_one_phrase(was, before) and _is_one_phrase(now, after)):
        return None
    old_value, new_value = before[0], after[0]
    same_family = lexicon.FAMILIES.get(before[-1].key, -1) == lexicon.FAMILIES.get(after[-1].key)
    if not _is_same_relation(old, new, old_value, new_value, same_family=same_family):
        return None
    if "for" in (old_value.preposition, new_value.preposition) and len(now.in_zones("rest")) > len(
        after
    ):
        return None
    if any(map(is_qualifier, (*before, *after))) and not _is_attribute(now):
        return None
    regions = [any(token.key in lexicon.REGIONS for token in side) for side in (before, after)]
    if regions[0] != regions[1]:
        return None
    if not same_family and all(token.quantity for token in before) != all(
        token.quantity for token in after
    ):
        return None
    exclusive = "only" in was.glue and "only" in now.glue
    if exclusive or (
        (was.changed or now.changed) and (same_family or has_name(before) == has_name(after))
    ):
        return make_conflict(now, before, after)
    if _takes_many_values(now, new_value):
        return None
    single = same_family or _takes_one_value(now, new_value, has_name(before) and has_name(after))
    return make_conflict(now, before, after) if single else None


def _is_same_relation(
    old: Side, new: Side, old_value: SentenceToken, new_value: SentenceToken, *, same_family: bool
) -> bool:
    """Return whether both values play one role. "Works at" and "works on" give different ones."""
    verbs = [side.statement.verb.key if side.statement.verb else None for side in (old, new)]
    alike = old_value.preposition == new_value.preposition or any(
        {old_value.preposition, new_value.preposition} <= group for group in _SIMILAR_PREPOSITIONS
    )
    if old.statement.changed or new.statement.changed:
        # "Ann moved to Rome" replaces where she lives, and not all else that is said of her.
        somewhere = "in" in (old_value.preposition, new_value.preposition)
        is_residence = somewhere and any(verb in lexicon.LOCATING for verb in verbs)
        return same_family or is_residence or len(new.shared) >= 2
    if verbs[0] == verbs[1] and old.statement.copular == new.statement.copular:
        return alike or same_family
    # "The queue is RabbitMQ" and "uses NATS as its queue" name the role that the value plays.
    has_role = any(token.preposition == "as" for token in (*old.shared, *new.shared))
    locating = all(verb in lexicon.LOCATING for verb in verbs if verb) and len(new.shared) >= 2
    vague = all(verb in lexicon.PLACING for verb in verbs if verb)
    if any(not (side.statement.verb or side.statement.copular) for side in (old, new)):
        return has_role
    return has_role or (locating and alike) or (vague and same_family)


def _takes_one_value(statement: ParsedStatement, value: SentenceToken, both_named: bool) -> bool:
    """Return whether the subject can have only one such value at a time."""
    verb = statement.verb.key if statement.verb else None
    is_set_to = value.preposition == "to" and statement.tokens[value.position - 2].key == "set"
    if is_set_to or (verb in lexicon.SINGLE_VALUED and value.preposition in ("", "to", "as")):
        return True
    # One prefers many things, but only one for a given purpose.
    if verb == "prefer":
        return not value.preposition and any(
            token.preposition for token in statement.in_zones("rest")
        )
    if statement.copular:
        state = [
            token
            for token in statement.in_zones("rest")
            if token.position < value.position and not token.preposition
        ]
        if state and value.preposition and not _rest_begins_with(statement, "the"):
            return both_named and state[-1].key in lexicon.SINGLE_STATES
        is_a_kind = _rest_begins_with(statement, "a", "an") and not both_named
        return (both_named or _is_attribute(statement)) and not is_a_kind
    # "Died in the city of Rome", "plays the position of goalkeeper".
    if value.preposition == "of":
        article, noun = (statement.tokens[value.position - back] for back in (3, 2))
        return article.key == "the" and not noun.text.endswith("s")
    if value.preposition:
        # A later phrase more often narrows the statement than gives its value.
        is_first = (
            next(token for token in statement.in_zones("rest") if token.preposition).preposition
            == value.preposition
        )
        by_means = statement.passive and value.preposition in ("with", "as", "using")
        return (
            is_first
            and (both_named or by_means)
            and (verb, value.preposition) not in lexicon.SEVERAL_WITH
        )
    roles = {token.preposition for token in statement.in_zones("rest")}
    is_set = (
        verb is None and _is_attribute(statement) and not _rest_begins_with(statement, "a", "an")
    )
    return "as" in roles or (both_named and (("for" in roles and verb == "use") or is_set))


def _takes_many_values(statement: ParsedStatement, value: SentenceToken) -> bool:
    """Return whether the subject can have several such values at once."""
    if statement.glue & lexicon.MODALS:
        return True
    verb = statement.verb
    if verb and (verb.key, value.preposition) in lexicon.MANY_WITH:
        return lexicon.MANY_WITH[verb.key, value.preposition]
    if _is_an_event(statement):
        return True
    heads = (
        [verb]
        if verb
        else [token for token in statement.in_zones("rest") if token.position < value.position]
    )
    return any(token.key in lexicon.MANY_VALUED for token in heads)


def _is_an_event(statement: ParsedStatement) -> bool:
    """Return whether a sentence tells of something that may happen again, such as "paid $20"."""
    verb = statement.verb
    # In "Keep it pinned to 2.1" the participle gives a state.
    commands = statement.tokens[0].text.lower() in ("keep", "leave")
    if verb is None or statement.passive or commands:
        return False
    past = (verb.text.endswith("ed") and not verb.text.endswith("eed")) or (
        lexicon.is_irregular(verb.text) and verb.text[-1] != "s" and verb.key != verb.text
    )
    return (past or verb.text == "going") and verb.key not in lexicon.ONCE


def _names_the_subject(statement: ParsedStatement, amount: SentenceToken) -> bool:
    """Return whether a number only identifies the subject, as in "Apollo 11" and "In 2020"."""
    if amount.zone != "subject" or not statement.tokens[0].text.isascii():
        return amount.position < 2 and amount.zone == "subject"
    bare = bool(amount.quantity and amount.quantity.dimension in ("number", "date"))
    # "Python 3.12 is required" gives a version; "Python 3.12 is slow" describes one.
    if statement.verb and statement.verb.key == lexicon.word_key("require") and statement.passive:
        return bool(amount.preposition)
    if statement.has_verb:
        return bare or bool(amount.preposition) or len(statement.in_zones("rest")) < 2
    return (
        amount.position < 2
        or (bare and not amount.preposition)
        or (is_year(amount) and amount.position < 3)
    )


def _is_attribute(statement: ParsedStatement) -> bool:
    return any(token.key in lexicon.ATTRIBUTES for token in statement.in_zones("subject", "rest"))


def _is_month(token: SentenceToken) -> bool:
    return lexicon.FAMILIES.get(token.key) == lexicon.MONTHS


def _is_followed_by_noun(statement: ParsedStatement, amount: SentenceToken) -> bool:
    following = statement.tokens[amount.position + 1 : amount.position + 2]
    return bool(following) and following[0].shape != "glue"


def _is_one_phrase(statement: ParsedStatement, tokens: list[SentenceToken]) -> bool:
    between = statement.tokens[tokens[0].position : tokens[-1].position + 1]
    joined = all(
        token.zone != "verb" and (token.shape != "glue" or token.key in ("and", "of", ","))
        for token in between
    )
    return joined and len(between) <= _LONGEST_VALUE


def _rest_begins_with(statement: ParsedStatement, *determiners: str) -> bool:
    """Return whether what follows the verb begins with one of these determiners."""
    skipped = lexicon.AUXILIARIES | lexicon.FILLERS
    rest = [
        token.key for token in statement.tokens if token.zone == "rest" and token.key not in skipped
    ]
    return bool(rest) and rest[0] in determiners
