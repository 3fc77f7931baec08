"""What is done about findings, on the way in, at promotion and on the way out."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, get_args

from brainconnect.core.model.entry import LABEL_FIELDS, Citation, Entry
from brainconnect.core.model.findings import (
    EngineRun,
    Finding,
    Inspection,
    Safety,
    SafetyDecision,
    Surface,
)
from brainconnect.core.safety import baseline
from brainconnect.core.safety.credentials import BARE_TOKEN
from brainconnect.core.safety.inspection import current_inspector

_WEAKEST_FIRST: tuple[SafetyDecision, ...] = get_args(SafetyDecision)
# A report lists a few findings, not thousands: it travels with every recalled item.
_LISTED_FINDINGS = 10
_SHORT = 2_000


class Screen:
    """Masks the fields of one record as they pass, and sums up what it saw in all of them.

    It applies the baseline, and the optional engines' findings if given them by `inspected`.
    """

    def __init__(self, surface: Surface, *, inspection: Inspection | None = None) -> None:
        self._surface = surface
        self._inspection = inspection
        self._findings: list[Finding] = list(inspection.failures) if inspection else []
        # What was masked in the main text, for masking the same values in its source.
        self.secrets: list[str] = []

    def text(self, text: str) -> str:
        """Screen the record's main text; the spans in the report refer to it."""
        findings = self._find(text)
        self._findings += findings
        self.secrets += [text[slice(*f.span)] for f in findings if f.kind == "secret" and f.span]
        return _masked(text, findings)

    def field(self, value: Any) -> Any:
        """Screen any other value, through lists and dicts, keeping its shape."""
        if isinstance(value, str):
            if not (findings := _without_lone_token(value, self._find(value))):
                return value
            self._findings += [replace(finding, span=None) for finding in findings]
            return _masked(value, findings)
        if isinstance(value, list | tuple):
            return type(value)([item and self.field(item) for item in value])
        if isinstance(value, dict):
            return {self.field(key): self._named(key, item) for key, item in value.items()}
        return value

    def entry(self, entry: Entry, citations: Sequence[Citation]) -> tuple[Entry, list[Citation]]:
        """Screen all of a stored entry that a reader is given."""
        known = len(self._findings)
        text = self.text(entry.text)
        labels = {
            name: self.field(value) for name in LABEL_FIELDS if (value := getattr(entry, name))
        }
        shown = [self.field((one.title, one.heading, one.pointer)) for one in citations]
        if len(self._findings) == known:
            return entry, list(citations)
        return replace(entry, text=text, **labels), [
            one._replace(title=title, heading=heading, pointer=pointer)
            for one, (title, heading, pointer) in zip(citations, shown, strict=True)
        ]

    @property
    def is_unsafe(self) -> bool:
        """Whether the record must be quarantined, withheld or refused."""
        return bool(self.blocking_findings)

    @property
    def blocking_findings(self) -> list[Finding]:
        return [f for f in self._findings if self._decide(f) in ("quarantine", "block")]

    def withholds(self, entry: Entry) -> bool:
        """Whether an entry is in quarantine, by this scan or by the one at its capture."""
        return (entry.quarantined or self.is_unsafe) and not entry.overridden

    @property
    def report(self) -> Safety | None:
        if not self._findings:
            return None
        ranked = sorted(self._findings, key=lambda f: -_WEAKEST_FIRST.index(self._decide(f)))
        kinds = tuple(dict.fromkeys(finding.kind for finding in ranked))
        counts = Counter(finding.engine for finding in ranked)
        others = self._inspection.runs if self._inspection else ()
        run = EngineRun(
            engine=baseline.NAME,
            version=baseline.VERSION,
            status="ok",
            required=True,
            findings=counts[baseline.NAME],
        )
        return Safety(
            surface=self._surface,
            decision=self._decide(ranked[0]),
            kinds=kinds,
            redacted="secret" in kinds,
            findings=tuple(ranked[:_LISTED_FINDINGS]),
            engines=(run, *(replace(one, findings=counts[one.engine]) for one in others)),
        )

    def _find(self, text: str) -> tuple[Finding, ...]:
        if self._inspection is None:
            return _find(text)
        return _find(text) + self._inspection.found.get(text, ())

    def _named(self, name: str, value: Any) -> Any:
        # {"password": "hunter2"} is a secret only when name and value are read together.
        if not isinstance(value, str):
            return self.field(value)
        before = f'{name}: "'
        return self.field(f'{before}{value}"')[len(before) : -1]

    def _decide(self, finding: Finding) -> SafetyDecision:
        promoting = self._surface == "memory_promotion"
        if finding.kind == "secret":
            return "block" if promoting else "redact"
        if finding.kind == "pii" or finding.severity in ("low", "medium"):
            return "warn"
        return "block" if promoting else "quarantine"


class _Rehearsal(Screen):
    """Only notes which texts pass."""

    def __init__(self) -> None:
        super().__init__("memory_candidate")
        self.texts: list[str] = []

    def _find(self, text: str) -> tuple[Finding, ...]:
        self.texts.append(text)
        return ()


def run_optional_engines(
    rehearse: Callable[[Screen], object], *, for_secrets: Collection[str] = ()
) -> Inspection | None:
    """Run the optional engines, in one go, over all that `rehearse` passes through its screen.

    With none enabled, `rehearse` is not called.
    """
    if (engines := current_inspector()) is None:
        return None
    rehearsal = _Rehearsal()
    rehearse(rehearsal)
    return engines.inspect(rehearsal.texts, for_secrets)


def screen_source(text: str) -> tuple[str, list[tuple[int, int]], bool]:
    """Return a source's text masked, the spans to withhold, and whether a secret was masked.

    Every character keeps its place. The spans are in order and do not overlap; if a required
    engine could not run, one covers the whole text.
    """
    screen = Screen("memory_candidate", inspection=run_optional_engines(lambda one: one.text(text)))
    shown = screen.text(text)
    withheld: list[tuple[int, int]] = []
    for start, end in sorted(found.span or (0, len(text)) for found in screen.blocking_findings):
        if withheld and start <= withheld[-1][1]:
            start, earlier_end = withheld.pop()
            end = max(end, earlier_end)
        withheld.append((start, end))
    return shown, withheld, bool(screen.secrets)


def screen_for_reader(stored: Entry) -> Entry | None:
    """The entry as a reader may have it, with its secrets masked; None if it is withheld."""
    screen = Screen("memory_recall")
    entry, _ = screen.entry(stored, ())
    return None if screen.withholds(entry) else entry


def screen_text_for_reader(stored: Entry) -> str:
    """Its text masked, or words that say that it is withheld."""
    screen = Screen("memory_recall")
    text = screen.text(stored.text)
    return "[Withheld by the safety scan.]" if screen.withholds(stored) else text


def mask_secrets(text: str) -> str:
    """Return the text without its secrets."""
    return _masked(text, _without_lone_token(text, _find(text)))


def _masked(text: str, findings: tuple[Finding, ...]) -> str:
    return baseline.mask_spans(text, [f.span for f in findings if f.kind == "secret" and f.span])


def _without_lone_token(text: str, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """A label that is one random word is an id, and masking would make two ids the same."""
    if not findings or len(text.split()) > 1:
        return findings
    return tuple(finding for finding in findings if finding.rule != BARE_TOKEN)


def _find(text: str) -> tuple[Finding, ...]:
    return _find_short(text) if len(text) <= _SHORT else tuple(baseline.scan_text(text))


@lru_cache(maxsize=4_096)
def _find_short(text: str) -> tuple[Finding, ...]:
    return tuple(baseline.scan_text(text))
