"""Aligns two sentences, and decides by what is left over on each side."""

from itertools import product

from brainconnect.core.ledger.compare import RELATED, Comparison, lexicon, values
from brainconnect.core.ledger.compare.leftovers import (
    Side,
    drop_light_words,
    is_qualifier,
    make_conflict,
    split_sides,
)
from brainconnect.core.ledger.compare.statement import ParsedStatement, SentenceToken


def judge(was: ParsedStatement, now: ParsedStatement) -> Comparison:
    old, new = split_sides(was, now)
    if not new.shared or _in_other_circumstances(old, new):
        return RELATED
    if replaced := _replacement(old, new) or _replacement(new, old):
        return replaced
    flipped = was.negated != now.negated
    if opposite := _opposites(old, new):
        if not _little_else(old, new, opposite):
            return RELATED
        if flipped or (opposite[0].key in lexicon.ORDERINGS and _roles_swapped(old, new)):
            return Comparison("duplicate", "the same, put the other way round")
        return RELATED if was.negated else make_conflict(now, [opposite[0]], [opposite[1]])
    if flipped:
        return _denial(*((old, new) if was.negated else (new, old)))
    if old.extra and new.extra and old.within("subject") and new.within("subject"):
        return values.changed_holder(old, new) or values.changed_measure(old, new) or RELATED
    if not (drop_light_words(old.extra) or drop_light_words(new.extra)):
        return _same_words(old, new)
    if was.negated or lexicon.ADDITIVE & (was.glue | now.glue):
        return RELATED
    return values.changed(old, new) or RELATED


def _in_other_circumstances(old: Side, new: Side) -> bool:
    """Another condition or period, or one that only one of them has."""
    if old.statement.glue & lexicon.PAST != new.statement.glue & lexicon.PAST:
        return True
    conditions = drop_light_words([*old.within("condition"), *new.within("condition")])
    if not conditions:
        return False
    # "Fails when coverage is below 85%" against 70%: the threshold is the value.
    thresholds = all(t.quantity and t.quantity.dimension != "number" for t in conditions)
    return not (thresholds and len(old.extra) == len(new.extra) == 1)


def _replacement(old: Side, new: Side) -> Comparison | None:
    """One says that it moved away from something. That conflicts only with one that names it."""
    former = drop_light_words(new.statement.within("former"))
    if not former or old.statement.within("former"):
        return None
    left = [token for token in former if token not in new.extra]
    if not left or old.statement.negated or not new.within("rest", "subject"):
        return RELATED
    # The two must be about one thing, quite apart from what was left behind.
    topic = [token for token in new.shared if token.zone != "former"]
    unexplained = [token for token in drop_light_words(old.extra) if token.zone != "verb"]
    if len(topic) <= len(unexplained) or len(left) * 2 < len(former):
        return RELATED
    about = old.statement.within("subject")
    if len(drop_light_words(old.within("subject"))) * 2 >= max(len(about), 2) or (
        any(t.shape != "name" for t in drop_light_words(old.within("subject")))
        and new.modifies_shared()
    ):
        return RELATED
    if any(map(is_qualifier, (*old.extra, *new.within("subject")))):
        return RELATED
    arrived = new.within("rest", "subject")
    named = [token for token in arrived if token.shape != "word"]
    return make_conflict(old.statement, left[-3:], (named or arrived)[:3])


def _opposites(old: Side, new: Side) -> tuple[SentenceToken, SentenceToken] | None:
    for one, other in product(old.within("verb", "rest"), new.within("verb", "rest")):
        shorter, longer = sorted((one.shown.casefold(), other.shown.casefold()), key=len)
        prefixed = len(shorter) > 3 and longer.removesuffix(shorter) in lexicon.NEGATING_PREFIXES
        if prefixed or frozenset((one.key, other.key)) in lexicon.OPPOSITES:
            return one, other
    return None


def _little_else(old: Side, new: Side, pair: tuple[SentenceToken, SentenceToken]) -> bool:
    others = [
        drop_light_words([t for t in side.extra if t not in pair and not values.is_light_verb(t)])
        for side in (old, new)
    ]
    narrowing = any(
        t.zone == "subject" or t.after or is_qualifier(t) for t in (*others[0], *others[1])
    )
    # "Uses the internal network" and "uses the external network" can both be true.
    describes_object = any(
        values.is_one_of_many(side.statement, token)
        for side, token in zip((old, new), pair, strict=True)
    )
    return not (all(others) or narrowing or describes_object)


def _denial(negative: Side, positive: Side) -> Comparison:
    """A denial conflicts only with what it covers: "no MySQL" leaves room for SQLite."""
    same_verb = not positive.within("verb")
    uncovered = [
        t for t in drop_light_words(negative.extra) if not (same_verb and values.is_light_verb(t))
    ]
    narrower = any(t.zone == "subject" or is_qualifier(t) for t in drop_light_words(positive.extra))
    if uncovered or narrower or len(negative.shared) < 2 or _roles_swapped(negative, positive):
        return RELATED
    if negative.within("subject") and positive.within("subject"):
        return RELATED
    said = " ".join(token.shown for token in negative.statement.within("verb", "rest")[:5])
    return Comparison("conflict", f"one denies what the other says: {said}".removesuffix(": "))


def _same_words(old: Side, new: Side) -> Comparison:
    if not _roles_swapped(old, new):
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
        any(token not in side.shared for token in drop_light_words(side.statement.within("aside")))
        for side in (old, new)
    )


def _small_words_differ(was: ParsedStatement, now: ParsedStatement) -> bool:
    """A reviewer is told that a duplicate says the same, so "may" must not pass for "must"."""
    one, other = ({token.shown.casefold() for token in said.tokens} for said in (was, now))
    return any(bool(one & words) != bool(other & words) for words in lexicon.NARROWING) or any(
        (one - other) & first and (other - one) & second
        for pair in lexicon.CONTRASTS
        for first, second in (pair, pair[::-1])
    )


def _roles_swapped(old: Side, new: Side) -> bool:
    """The same frame of function words and verbs, with the things in it in other places."""
    before, after = _stretches(old), _stretches(new)
    same_frame = [divider for divider, _ in before] == [divider for divider, _ in after]
    moved = [
        (one, other) for (_, one), (_, other) in zip(before, after, strict=False) if one != other
    ]
    traded = sorted(t for one, _ in moved for t in one) == sorted(
        t for _, other in moved for t in other
    )
    return (same_frame and len(moved) > 1 and traded) or _two_words_traded(
        old.statement, new.statement
    )


def _two_words_traded(was: ParsedStatement, now: ParsedStatement) -> bool:
    """For sentences whose verb is not in the word lists: "Ann outranks Bo"."""
    if len(was.tokens) != len(now.tokens):
        return False
    differing = [(a, b) for a, b in zip(was.tokens, now.tokens, strict=True) if a.key != b.key]
    if len(differing) != 2 or differing[0][0].key != differing[1][1].key:
        return False
    between = was.tokens[differing[0][0].position + 1 : differing[1][0].position]
    is_list = any(token.key in lexicon.CONJUNCTIONS for token in between) and all(
        token.shape != "glue" or token.key in _UNDIVIDING for token in between
    )
    return bool(between) and not is_list


def _stretches(side: Side) -> list[tuple[str, list[str]]]:
    """The sentence cut at its dividing words. The order within a list does not count."""
    found: list[tuple[str, list[str]]] = [("", [])]
    for token in side.statement.tokens:
        if token.key in lexicon.ORDERINGS:
            found.append(("order", []))
        elif token.zone == "verb" or (token.shape == "glue" and token.key not in _UNDIVIDING):
            found.append((token.key, []))
        elif token in side.shared:
            found[-1][1].append(token.key or str(token.quantity and token.quantity[:2]))
        elif token.key == "," and found[-1][1] and token.zone != "rest":
            found.append((",", []))
    return [(divider, sorted(things)) for divider, things in found]


_UNDIVIDING = lexicon.CONJUNCTIONS | lexicon.DETERMINERS | lexicon.FILLERS
