"""Aligns two sentences, and decides by what is left over on each side."""

from itertools import product

from brainconnect.core.ledger.compare import lexicon, values
from brainconnect.core.ledger.compare.comparison import RELATED, Comparison
from brainconnect.core.ledger.compare.leftovers import (
    Side,
    drop_light_words,
    is_qualifier,
    make_conflict,
    split_sides,
)
from brainconnect.core.ledger.compare.statement import ParsedStatement, SentenceToken

# Function words that do not start a new part of a sentence.
_NON_DIVIDERS = lexicon.CONJUNCTIONS | lexicon.DETERMINERS | lexicon.FILLERS


def compare_statements(was: ParsedStatement, now: ParsedStatement) -> Comparison:
    """Return the verdict on two parsed sentences, from the words that they do not share."""
    old, new = split_sides(was, now)
    if not new.shared or _have_different_conditions(old, new):
        return RELATED
    if replacement := _compare_replacement(old, new) or _compare_replacement(new, old):
        return replacement
    one_is_negated = was.negated != now.negated
    if opposites := _find_opposites(old, new):
        if not _differ_only_in(old, new, opposites):
            return RELATED
        if one_is_negated or (
            opposites[0].key in lexicon.ORDERINGS and _are_roles_swapped(old, new)
        ):
            return Comparison("duplicate", "the same, put the other way round")
        return RELATED if was.negated else make_conflict(now, [opposites[0]], [opposites[1]])
    if one_is_negated:
        return _compare_denial(old, new) if was.negated else _compare_denial(new, old)
    if old.extra and new.extra and old.in_zones("subject") and new.in_zones("subject"):
        return values.compare_subjects(old, new) or values.compare_amounts(old, new) or RELATED
    if not (drop_light_words(old.extra) or drop_light_words(new.extra)):
        return _compare_same_words(old, new)
    if was.negated or lexicon.ADDITIVE & (was.glue | now.glue):
        return RELATED
    return values.compare_values(old, new) or RELATED


def _have_different_conditions(old: Side, new: Side) -> bool:
    """Return whether the two hold under different conditions, or only one is about the past."""
    if old.statement.glue & lexicon.PAST != new.statement.glue & lexicon.PAST:
        return True
    conditions = drop_light_words([*old.in_zones("condition"), *new.in_zones("condition")])
    if not conditions:
        return False
    # "Fails when coverage is below 85%" against 70%: the threshold is the value.
    are_thresholds = all(
        token.quantity and token.quantity.dimension != "number" for token in conditions
    )
    return not (are_thresholds and len(old.extra) == len(new.extra) == 1)


def _compare_replacement(old: Side, new: Side) -> Comparison | None:
    """Compare a sentence that reports a change, as in "moved from X to Y", with one that does not.

    They conflict only if `old` names X. Return None if `new` is no such sentence.
    """
    former = drop_light_words(new.statement.in_zones("former"))
    if not former or old.statement.in_zones("former"):
        return None
    abandoned = [token for token in former if token not in new.extra]
    if not abandoned or old.statement.negated or not new.in_zones("rest", "subject"):
        return RELATED
    # The two must be about one thing, quite apart from what was left behind.
    topic = [token for token in new.shared if token.zone != "former"]
    unexplained = [token for token in drop_light_words(old.extra) if token.zone != "verb"]
    if len(topic) <= len(unexplained) or len(abandoned) * 2 < len(former):
        return RELATED
    old_subject = old.statement.in_zones("subject")
    if len(drop_light_words(old.in_zones("subject"))) * 2 >= max(len(old_subject), 2) or (
        any(token.shape != "name" for token in drop_light_words(old.in_zones("subject")))
        and new.modifies_shared()
    ):
        return RELATED
    if any(map(is_qualifier, (*old.extra, *new.in_zones("subject")))):
        return RELATED
    arrived = new.in_zones("rest", "subject")
    named = [token for token in arrived if token.shape != "word"]
    return make_conflict(old.statement, abandoned[-3:], (named or arrived)[:3])


def _find_opposites(old: Side, new: Side) -> tuple[SentenceToken, SentenceToken] | None:
    """Return a word of each side that is the other's opposite, such as "enable" and "disable"."""
    for old_token, new_token in product(old.in_zones("verb", "rest"), new.in_zones("verb", "rest")):
        shorter, longer = sorted((old_token.text.casefold(), new_token.text.casefold()), key=len)
        prefixed = len(shorter) > 3 and longer.removesuffix(shorter) in lexicon.NEGATING_PREFIXES
        if prefixed or frozenset((old_token.key, new_token.key)) in lexicon.OPPOSITES:
            return old_token, new_token
    return None


def _differ_only_in(old: Side, new: Side, pair: tuple[SentenceToken, SentenceToken]) -> bool:
    """Return whether a pair of opposites is the only difference that matters."""
    others = [
        drop_light_words(
            [token for token in side.extra if token not in pair and not values.is_light_verb(token)]
        )
        for side in (old, new)
    ]
    narrowing = any(
        token.zone == "subject" or token.preposition or is_qualifier(token)
        for token in (*others[0], *others[1])
    )
    # "Uses the internal network" and "uses the external network" can both be true.
    describes_object = any(
        values.is_one_of_many(side.statement, token)
        for side, token in zip((old, new), pair, strict=True)
    )
    return not (all(others) or narrowing or describes_object)


def _compare_denial(negative: Side, positive: Side) -> Comparison:
    """Compare a negated sentence with a positive one.

    A denial conflicts only with what it covers: "no MySQL" leaves room for SQLite.
    """
    same_verb = not positive.in_zones("verb")
    uncovered = [
        token
        for token in drop_light_words(negative.extra)
        if not (same_verb and values.is_light_verb(token))
    ]
    narrower = any(
        token.zone == "subject" or is_qualifier(token) for token in drop_light_words(positive.extra)
    )
    if uncovered or narrower or len(negative.shared) < 2 or _are_roles_swapped(negative, positive):
        return RELATED
    if negative.in_zones("subject") and positive.in_zones("subject"):
        return RELATED
    denied = " ".join(token.text for token in negative.statement.in_zones("verb", "rest")[:5])
    return Comparison("conflict", f"one denies what the other says: {denied}".removesuffix(": "))


def _compare_same_words(old: Side, new: Side) -> Comparison:
    """Compare two sentences that have the same weighty words, perhaps in another order."""
    if not _are_roles_swapped(old, new):
        is_same = not (
            _small_words_differ(old.statement, new.statement) or _asides_differ(old, new)
        )
        return Comparison("duplicate", "the same, in other words") if is_same else RELATED
    keys = {token.key for token in new.statement.content}
    if keys & lexicon.MUTUAL and "than" not in new.statement.glue:
        return Comparison("duplicate", "the same, put the other way round")
    verb = new.statement.verb
    if (
        verb
        and verb.key in lexicon.MANY_VALUED | lexicon.TWO_WAY
        and not (keys & lexicon.ORDERINGS or "than" in new.statement.glue)
    ):
        return RELATED
    return Comparison("conflict", "the same things, with their roles swapped")


def _asides_differ(old: Side, new: Side) -> bool:
    """Return whether each has words of its own after a semicolon or a "because"."""
    return all(
        any(
            token not in side.shared for token in drop_light_words(side.statement.in_zones("aside"))
        )
        for side in (old, new)
    )


def _small_words_differ(was: ParsedStatement, now: ParsedStatement) -> bool:
    """Return whether a word such as "only" or "from" changes the meaning.

    A reviewer is told that a duplicate says the same, so "may" must not pass for "must".
    """
    old_words, new_words = (
        {token.text.casefold() for token in statement.tokens} for statement in (was, now)
    )
    return any(
        bool(old_words & words) != bool(new_words & words) for words in lexicon.NARROWING
    ) or any(
        (old_words - new_words) & first and (new_words - old_words) & second
        for pair in lexicon.CONTRASTS
        for first, second in (pair, pair[::-1])
    )


def _are_roles_swapped(old: Side, new: Side) -> bool:
    """Return whether both have the same verbs and function words, with the nouns swapped."""
    old_parts = _split_at_dividers(old)
    new_parts = _split_at_dividers(new)
    if [divider for divider, _ in old_parts] == [divider for divider, _ in new_parts]:
        moved = [
            (old_keys, new_keys)
            for (_, old_keys), (_, new_keys) in zip(old_parts, new_parts, strict=True)
            if old_keys != new_keys
        ]
        moved_from = sorted(key for old_keys, _ in moved for key in old_keys)
        moved_to = sorted(key for _, new_keys in moved for key in new_keys)
        if len(moved) > 1 and moved_from == moved_to:
            return True
    return _are_two_words_swapped(old.statement, new.statement)


def _are_two_words_swapped(was: ParsedStatement, now: ParsedStatement) -> bool:
    """Return whether just two words changed places, around a verb that may not be in the lists.

    "Ann outranks Bo" is such a case. Two items of a list are not.
    """
    if len(was.tokens) != len(now.tokens):
        return False
    differing = [
        (old, new) for old, new in zip(was.tokens, now.tokens, strict=True) if old.key != new.key
    ]
    if len(differing) != 2 or differing[0][0].key != differing[1][1].key:
        return False
    between = was.tokens[differing[0][0].position + 1 : differing[1][0].position]
    is_list = any(token.key in lexicon.CONJUNCTIONS for token in between) and all(
        token.shape != "glue" or token.key in _NON_DIVIDERS for token in between
    )
    return bool(between) and not is_list


def _split_at_dividers(side: Side) -> list[tuple[str, list[str]]]:
    """Cut a sentence at its verbs and function words. Return each divider with the keys after it.

    The keys are sorted, since the order within a list does not count.
    """
    parts: list[tuple[str, list[str]]] = [("", [])]
    for token in side.statement.tokens:
        if token.key in lexicon.ORDERINGS:
            parts.append(("order", []))
        elif token.zone == "verb" or (token.shape == "glue" and token.key not in _NON_DIVIDERS):
            parts.append((token.key, []))
        elif token in side.shared:
            # A quantity has no key, so its dimension and amount stand for it.
            amount = token.quantity[:2] if token.quantity else None
            parts[-1][1].append(token.key or str(amount))
        elif token.key == "," and parts[-1][1] and token.zone != "rest":
            parts.append((",", []))
    return [(divider, sorted(keys)) for divider, keys in parts]
