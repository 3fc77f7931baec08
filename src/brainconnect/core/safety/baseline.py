"""The built-in engine, which applies every rule to a text and to what the text decodes to."""

from collections.abc import Iterable, Iterator, Sequence

from brainconnect.core.model.findings import Finding, Severity
from brainconnect.core.safety import credentials, injection, obfuscation, personal_data
from brainconnect.core.safety.rule import ScanRule, Span, make_hint_filter
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.values import find_repeats

NAME = "baseline"
VERSION = "2"

_pick_obfuscation_rules = make_hint_filter(obfuscation.RULES)
_pick_token_rules = make_hint_filter(credentials.TOKEN_RULES)
_pick_other_rules = make_hint_filter((*credentials.RULES, *injection.RULES, *personal_data.RULES))
_CONFIDENCE: dict[Severity, float] = {"low": 0.5, "medium": 0.7, "high": 0.9, "critical": 0.99}
_MOST_NESTED_ENCODINGS = 2
_MOST_RESCANS = 3

_Match = tuple[ScanRule, Span]


def scan_text(text: str) -> list[Finding]:
    """Return everything that the built-in rules find in a text."""
    return [
        Finding(
            engine=NAME,
            engine_version=VERSION,
            kind=rule.kind,
            rule=rule.name,
            severity=rule.severity,
            confidence=_CONFIDENCE[rule.severity],
            message=rule.message,
            span=span,
        )
        for rule, span in _find_matches(text)
    ]


def mask_spans(text: str, spans: Sequence[Span]) -> str:
    """Return the text with each span blacked out, and every character still in its place."""
    if not spans:
        return text
    chars = list(text)
    for start, end in spans:
        # Line ends stay, so that file:line still points at the right place in a masked source.
        chars[start:end] = (
            char if char in "\r\n" else credentials.MASK for char in text[start:end]
        )
    return "".join(chars)


def _find_matches(text: str) -> list[_Match]:
    """Match every rule, report each secret once, and add those that masking brings to light.

    A mask changes the context of its neighbours. A secret found only by a later scan would block
    the promotion of text that was stored as clean.
    """
    matches = list(_match_rules(text, _MOST_NESTED_ENCODINGS))
    secrets = _keep_secrets(matches)
    if not secrets:
        return matches
    secrets += _find_repeated(text, secrets)
    unmasked = list(secrets)
    for _ in range(_MOST_RESCANS):
        text = mask_spans(text, [span for _, span in unmasked])
        unmasked = _keep_secrets(_match_rules(text, _MOST_NESTED_ENCODINGS))
        if not unmasked:
            break
        secrets += unmasked
    others = [(rule, span) for rule, span in matches if rule.kind != "secret"]
    return _drop_overlaps(secrets) + others


def _keep_secrets(matches: Iterable[_Match]) -> list[_Match]:
    return [(rule, span) for rule, span in matches if rule.kind == "secret"]


def _find_repeated(text: str, secrets: list[_Match]) -> list[_Match]:
    """Find each secret wherever else it occurs, unless it is a plain word or number."""
    rules = {text[start:end]: rule for rule, (start, end) in secrets}
    values = (value for value in rules if grade(value) >= Grade.WEAK and not value.isdigit())
    return [(rules[text[start:end]], (start, end)) for start, end in find_repeats(text, values)]


def _drop_overlaps(matches: list[_Match]) -> list[_Match]:
    """Drop each match that lies within another. Of two equal ones, the first stays.

    A bare token never displaces another match. It is the weakest finding, and `Screen.field`
    ignores it in a one-word label, where the other match must still count.
    """

    def order(match: _Match) -> tuple[int, int, bool]:
        rule, (start, end) = match
        return start, -end, rule.name == credentials.BARE_TOKEN

    kept = []
    covered_until = 0
    for rule, (start, end) in sorted(dict.fromkeys(matches), key=order):
        if end > covered_until:
            kept.append((rule, (start, end)))
            if rule.name != credentials.BARE_TOKEN:
                covered_until = end
    return kept


def _match_rules(text: str, decodings_left: int) -> Iterator[_Match]:
    """Yield each rule's matches in the normalized text, with their spans in the original."""
    # Every obfuscation needs a character that does not print, or is not ASCII.
    if not (text.isascii() and text.isprintable()):
        for rule in _pick_obfuscation_rules(text):
            for span in rule.find_spans(text):
                yield rule, span
    plain, origins = obfuscation.normalize_text(text)
    lower = plain.lower()
    rules = _pick_other_rules(lower)
    if max(map(len, lower.split()), default=0) >= credentials.SHORTEST_TOKEN:
        rules = _pick_token_rules(lower) + rules
    matches = [(rule, span) for rule in rules for span in rule.find_spans(plain)]
    if decodings_left:
        matches += _match_encoded(plain, decodings_left - 1)
    for rule, (start, end) in matches:
        yield rule, (origins[start], origins[end - 1] + 1)


def _match_encoded(text: str, decodings_left: int) -> Iterator[_Match]:
    """Yield what the rules find inside encoded stretches. Each match covers its whole stretch."""
    for span, decoded in obfuscation.decode_payloads(text):
        rules = dict.fromkeys(rule for rule, _ in _match_rules(decoded, decodings_left))
        for rule in rules:
            if rule.kind == "pii" or rule.severity == "low" or rule.name == credentials.BARE_TOKEN:
                continue
            kind = rule.kind if rule.kind == "secret" else "encoding"
            message = f"{rule.message}, in encoded form"
            yield rule._replace(name=f"encoded_{rule.name}", kind=kind, message=message), span
