"""What is left of each sentence once the words that they share are paired off."""

from dataclasses import dataclass

from brainconnect.core.ledger.compare import Comparison, lexicon
from brainconnect.core.ledger.compare.statement import ParsedStatement, SentenceToken, Zone


@dataclass
class Side:
    statement: ParsedStatement
    shared: list[SentenceToken]
    extra: list[SentenceToken]

    def within(self, *zones: Zone) -> list[SentenceToken]:
        return [token for token in self.extra if token.zone in zones]

    def modifies_shared(self) -> bool:
        """Whether a word of its own stands right before a shared one: "*engineering* blog"."""
        shared = {token.position for token in self.shared if token.zone != "former"}
        return any(
            t.position + 1 in shared and t.zone != "verb" for t in drop_light_words(self.extra)
        )


def split_sides(was: ParsedStatement, now: ParsedStatement) -> tuple[Side, Side]:
    return _side(was, now), _side(now, was)


def drop_light_words(tokens: list[SentenceToken]) -> list[SentenceToken]:
    return [token for token in tokens if token.key not in lexicon.LIGHT]


def has_name(tokens: list[SentenceToken]) -> bool:
    return any(token.shape in ("name", "literal") for token in tokens)


def is_qualifier(token: SentenceToken) -> bool:
    if token.key in lexicon.ORDERINGS:
        return True
    return (token.key in lexicon.QUALIFIERS and token.zone != "verb") or is_year(token)


def is_year(token: SentenceToken) -> bool:
    digits = token.quantity.digits if token.quantity else ""
    return (
        digits.isdigit()
        and 1000 <= int(digits) <= 2100
        and token.after in ("in", "from", "to", "on", "for")
    )


def make_conflict(
    statement: ParsedStatement, before: list[SentenceToken], after: list[SentenceToken]
) -> Comparison:
    """A conflict whose reason reads "timeout: 30 s → 60 s"."""
    changed = {token.key for token in (*before, *after)}
    around = [
        t for t in statement.within("subject", "rest") if t.key not in changed and not t.quantity
    ]
    subject = [token for token in around if token.zone == "subject" and not token.after] or around
    is_name = all(token.shape == "name" for token in subject)
    label = " ".join(token.shown for token in subject[0 if is_name else -1 :])
    was, now = (" ".join(token.shown for token in side) for side in (before, after))
    return Comparison("conflict", f"{label}: {was} → {now}".removeprefix(": "))


def _side(one: ParsedStatement, other: ParsedStatement) -> Side:
    keys = {token.key for token in other.content}
    amounts = [token.quantity for token in other.content if token.quantity]
    abbreviated = _abbreviations(one, other)
    side = Side(one, [], [])
    for token in one.content:
        if token.quantity:
            matched = any(map(token.quantity.same_as, amounts))
        else:
            matched = token.key in keys or token in abbreviated
        if matched or token.zone != "aside":
            (side.shared if matched else side.extra).append(token)
    return side


def _abbreviations(one: ParsedStatement, other: ParsedStatement) -> list[SentenceToken]:
    """The tokens of one that abbreviate the other's, or that the other abbreviates."""
    return [short for short, _ in _spelled_out(one, other)] + [
        token for _, long in _spelled_out(other, one) for token in long
    ]


def _spelled_out(
    short: ParsedStatement, long: ParsedStatement
) -> list[tuple[SentenceToken, list[SentenceToken]]]:
    known = {token.key for token in long.content}
    acronyms = [
        t
        for t in short.content
        if t.shown.isupper() and 2 <= len(t.shown) <= 5 and t.key not in known
    ]
    initials = [_initials(token) for token in long.content] if acronyms else []
    return [
        (token, long.content[start:end])
        for token in acronyms
        for start in range(len(initials))
        for end in (start + 1, start + len(token.shown))
        if "".join(initials[start:end]) == token.shown and token.shown[-1].isalpha()
    ]


def _initials(token: SentenceToken) -> str:
    if token.quantity:
        return f"{token.quantity.amount:g}"
    humps = "" if token.shown.isupper() else "".join(filter(str.isupper, token.shown[1:]))
    return token.shown[0].upper() + humps
