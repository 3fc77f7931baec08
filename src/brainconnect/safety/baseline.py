"""The built-in engine: every rule, on the text and on what it decodes to."""

from collections.abc import Iterator

from brainconnect.domain.findings import Finding, Severity
from brainconnect.safety import credentials, disguises, orders, personal
from brainconnect.safety.rule import Rule, hinted

NAME = "baseline"
VERSION = "1"

_disguise_rules = hinted(disguises.RULES)
_plain_rules = hinted((*credentials.RULES, *orders.RULES, *personal.RULES))
_CONFIDENCE: dict[Severity, float] = {"low": 0.5, "medium": 0.7, "high": 0.9, "critical": 0.99}
_NESTED_ENCODINGS = 2

_Match = tuple[Rule, tuple[int, int]]


def find(text: str) -> list[Finding]:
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
        for rule, span in _matches(text, _NESTED_ENCODINGS)
    ]


def _matches(text: str, decodings_left: int) -> Iterator[_Match]:
    # Every disguise needs a character that does not print, or is not ASCII.
    if not (text.isascii() and text.isprintable()):
        yield from ((rule, span) for rule in _disguise_rules(text) for span in rule.spans(text))
    plain, origins = disguises.plain_view(text)
    found = [(rule, span) for rule in _plain_rules(plain.lower()) for span in rule.spans(plain)]
    if decodings_left:
        found += _encoded_matches(plain, decodings_left - 1)
    for rule, (start, end) in found:
        yield rule, (origins[start], origins[end - 1] + 1)


def _encoded_matches(text: str, decodings_left: int) -> Iterator[_Match]:
    for span, decoded in disguises.payloads(text):
        for rule in {rule: None for rule, _ in _matches(decoded, decodings_left)}:
            if rule.kind != "pii" and rule.severity != "low":
                kind = rule.kind if rule.kind == "secret" else "encoding"
                message = f"{rule.message}, in encoded form"
                yield rule._replace(name=f"encoded_{rule.name}", kind=kind, message=message), span
