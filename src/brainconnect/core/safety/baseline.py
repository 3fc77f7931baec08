"""The built-in engine: every rule, on the text and on what it decodes to."""

from collections.abc import Iterator, Sequence

from brainconnect.core.model.findings import Finding, Severity
from brainconnect.core.safety import credentials, injection, obfuscation, personal_data
from brainconnect.core.safety.rule import ScanRule, Span, make_hint_filter
from brainconnect.core.safety.secrets.grades import Grade, grade
from brainconnect.core.safety.secrets.values import find_repeats

NAME = "baseline"
VERSION = "2"

_disguise_rules = make_hint_filter(obfuscation.RULES)
_token_rules = make_hint_filter(credentials.TOKEN_RULES)
_plain_rules = make_hint_filter((*credentials.RULES, *injection.RULES, *personal_data.RULES))
_CONFIDENCE: dict[Severity, float] = {"low": 0.5, "medium": 0.7, "high": 0.9, "critical": 0.99}
_NESTED_ENCODINGS = 2
_RESCANS = 3

_Match = tuple[ScanRule, Span]


def scan_text(text: str) -> list[Finding]:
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
    matches = list(_matches(text, _NESTED_ENCODINGS))
    secrets = [match for match in matches if match[0].kind == "secret"]
    if not secrets:
        return matches
    secrets += _find_repeated(text, secrets)
    found = list(secrets)
    for _ in range(_RESCANS):
        text = mask_spans(text, [span for _, span in found])
        found = [one for one in _matches(text, _NESTED_ENCODINGS) if one[0].kind == "secret"]
        if not found:
            break
        secrets += found
    return _without_overlaps(secrets) + [match for match in matches if match[0].kind != "secret"]


def _find_repeated(text: str, secrets: list[_Match]) -> list[_Match]:
    """Find each secret wherever else it stands. A plain word or number may mean another thing."""
    rules = {text[start:end]: rule for rule, (start, end) in secrets}
    values = (one for one in rules if grade(one) >= Grade.WEAK and not one.isdigit())
    return [(rules[text[start:end]], (start, end)) for start, end in find_repeats(text, values)]


def _without_overlaps(matches: list[_Match]) -> list[_Match]:
    """Drop each match that lies within another. Of two equal ones, the first stays.

    A bare token displaces nothing: it says least, and a label may keep one.
    """

    def order(match: _Match) -> tuple[int, int, bool]:
        rule, (start, end) = match
        return start, -end, rule.name == credentials.BARE_TOKEN

    kept, covered = [], 0
    for rule, (start, end) in sorted(dict.fromkeys(matches), key=order):
        if end > covered:
            kept.append((rule, (start, end)))
            covered = covered if rule.name == credentials.BARE_TOKEN else end
    return kept


def _matches(text: str, decodings_left: int) -> Iterator[_Match]:
    # Every disguise needs a character that does not print, or is not ASCII.
    if not (text.isascii() and text.isprintable()):
        yield from ((rule, span) for rule in _disguise_rules(text) for span in rule.spans(text))
    plain, origins = obfuscation.plain_view(text)
    lower = plain.lower()
    rules = _plain_rules(lower)
    if max(map(len, lower.split()), default=0) >= credentials.SHORTEST_TOKEN:
        rules = _token_rules(lower) + rules
    found = [(rule, span) for rule in rules for span in rule.spans(plain)]
    if decodings_left:
        found += _encoded_matches(plain, decodings_left - 1)
    for rule, (start, end) in found:
        yield rule, (origins[start], origins[end - 1] + 1)


def _encoded_matches(text: str, decodings_left: int) -> Iterator[_Match]:
    for span, decoded in obfuscation.payloads(text):
        for rule in {rule: None for rule, _ in _matches(decoded, decodings_left)}:
            if (
                rule.kind != "pii"
                and rule.severity != "low"
                and rule.name != credentials.BARE_TOKEN
            ):
                kind = rule.kind if rule.kind == "secret" else "encoding"
                message = f"{rule.message}, in encoded form"
                yield rule._replace(name=f"encoded_{rule.name}", kind=kind, message=message), span
