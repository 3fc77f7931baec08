"""What is left of each sentence once the words that they share are paired off."""

from dataclasses import dataclass

from brainconnect.core.ledger.compare import Comparison, lexicon
from brainconnect.core.ledger.compare.statement import Statement, Token, Zone


@dataclass
class Side:
    statement: Statement
    shared: list[Token]
    extra: list[Token]

    def within(self, *zones: Zone) -> list[Token]:
        return [token for token in self.extra if token.zone in zones]

    def modifies_shared(self) -> bool:
        """Whether a word of its own stands right before a shared one: "*engineering* blog"."""
        shared = {token.position for token in self.shared if token.zone != "former"}
        return any(t.position + 1 in shared and t.zone != "verb" for t in weighty(self.extra))


def sides(was: Statement, now: Statement) -> tuple[Side, Side]:
    return _side(was, now), _side(now, was)


def weighty(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token.key not in lexicon.LIGHT]


def named(tokens: list[Token]) -> bool:
    return any(token.shape in ("name", "literal") for token in tokens)


def qualifies(token: Token) -> bool:
    if token.key in lexicon.ORDERINGS:
        return True
    return (token.key in lexicon.QUALIFIERS and token.zone != "verb") or is_year(token)


def is_year(token: Token) -> bool:
    digits = token.quantity.digits if token.quantity else ""
    return (
        digits.isdigit()
        and 1000 <= int(digits) <= 2100
        and token.after in ("in", "from", "to", "on", "for")
    )


def conflict(statement: Statement, before: list[Token], after: list[Token]) -> Comparison:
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


def _side(one: Statement, other: Statement) -> Side:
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


def _abbreviations(one: Statement, other: Statement) -> list[Token]:
    """The tokens of one that abbreviate the other's, or that the other abbreviates."""
    return [short for short, _ in _spelled_out(one, other)] + [
        token for _, long in _spelled_out(other, one) for token in long
    ]


def _spelled_out(short: Statement, long: Statement) -> list[tuple[Token, list[Token]]]:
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


def _initials(token: Token) -> str:
    if token.quantity:
        return f"{token.quantity.amount:g}"
    humps = "" if token.shown.isupper() else "".join(filter(str.isupper, token.shown[1:]))
    return token.shown[0].upper() + humps
