"""Scans a record, masks its secrets, and decides what its findings mean.

An entry is screened at three points, or "surfaces":

- When it is proposed (`memory_candidate`), secrets are masked and an injection is quarantined.
- When it is promoted (`memory_promotion`), either of those blocks it.
- When it is read (`memory_recall`), secrets are masked and an injection is withheld, so that a
  newer rule also applies to older entries.

Personal data, and anything else of low or medium severity, only gets a warning.
"""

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
_MOST_LISTED_FINDINGS = 10
_LONGEST_CACHED_TEXT = 2_000
# An import scans all its texts, and then each again to promote it, which is too late for the cache
# of findings. So the hashes of texts with no findings are kept too: 10 MB of them at most.
_clean_hashes: set[bytes] = set()
_MOST_CLEAN_HASHES = 100_000
# Shorter texts are mostly labels.
_SHORTEST_HASHED_TEXT = 64


class Screen:
    """Masks the fields of one record as they pass through it, and sums up their findings.

    It always applies the built-in rules. To apply the optional engines too, give it the
    `inspection` that `run_optional_engines` returned.
    """

    def __init__(self, surface: Surface, *, inspection: Inspection | None = None) -> None:
        self._surface = surface
        self._inspection = inspection
        self._findings: list[Finding] = list(inspection.failures) if inspection else []
        # What was masked in the main text, for masking the same values in its source.
        self.secrets: list[str] = []

    def text(self, text: str) -> str:
        """Return the record's main text with its secrets masked. The report's spans refer to it."""
        findings = self._scan(text)
        self._findings += findings
        self.secrets += [text[start:end] for start, end in _list_secret_spans(findings)]
        return _mask_findings(text, findings)

    def field(self, value: Any) -> Any:
        """Return any other value with its secrets masked, through lists and dicts."""
        if isinstance(value, str):
            findings = _ignore_lone_token(value, self._scan(value))
            if not findings:
                return value
            self._findings += [replace(finding, span=None) for finding in findings]
            return _mask_findings(value, findings)
        if isinstance(value, list | tuple):
            return type(value)([self.field(item) if item else item for item in value])
        if isinstance(value, dict):
            return {
                self.field(key): self._screen_dict_value(key, item) for key, item in value.items()
            }
        return value

    def entry(self, entry: Entry, citations: Sequence[Citation]) -> tuple[Entry, list[Citation]]:
        """Return a stored entry and its citations, with the secrets in all their text masked."""
        findings_before = len(self._findings)
        text = self.text(entry.text)
        labels = {}
        for name in LABEL_FIELDS:
            if value := getattr(entry, name):
                labels[name] = self.field(value)
        citation_labels = [
            self.field((citation.title, citation.heading, citation.pointer))
            for citation in citations
        ]
        if len(self._findings) == findings_before:
            # The usual case, in which nothing needs copying.
            return entry, list(citations)
        masked_citations = [
            citation._replace(title=title, heading=heading, pointer=pointer)
            for citation, (title, heading, pointer) in zip(citations, citation_labels, strict=True)
        ]
        return replace(entry, text=text, **labels), masked_citations

    @property
    def is_unsafe(self) -> bool:
        """Whether the record must be quarantined, withheld or refused."""
        return bool(self.blocking_findings)

    @property
    def blocking_findings(self) -> list[Finding]:
        """The findings that make the record unsafe."""
        return [
            finding
            for finding in self._findings
            if self._decide(finding) in ("quarantine", "block")
        ]

    def withholds(self, entry: Entry) -> bool:
        """Return whether an entry is in quarantine, by this scan or by the one at its capture."""
        return (entry.quarantined or self.is_unsafe) and not entry.overridden

    @property
    def report(self) -> Safety | None:
        """The findings so far, the most serious first, or None if there are none."""
        if not self._findings:
            return None
        ranked = sorted(self._findings, key=self._seriousness, reverse=True)
        kinds = tuple(dict.fromkeys(finding.kind for finding in ranked))
        counts = Counter(finding.engine for finding in ranked)
        baseline_run = EngineRun(
            engine=baseline.NAME,
            version=baseline.VERSION,
            status="ok",
            required=True,
            findings=counts[baseline.NAME],
        )
        other_runs = self._inspection.runs if self._inspection else ()
        counted_runs = [replace(run, findings=counts[run.engine]) for run in other_runs]
        return Safety(
            surface=self._surface,
            decision=self._decide(ranked[0]),
            kinds=kinds,
            redacted="secret" in kinds,
            findings=tuple(ranked[:_MOST_LISTED_FINDINGS]),
            engines=(baseline_run, *counted_runs),
        )

    def _seriousness(self, finding: Finding) -> int:
        return _WEAKEST_FIRST.index(self._decide(finding))

    def _scan(self, text: str) -> tuple[Finding, ...]:
        if self._inspection is None:
            return _scan_builtin(text)
        return _scan_builtin(text) + self._inspection.found.get(text, ())

    def _screen_dict_value(self, name: str, value: Any) -> Any:
        # {"password": "hunter2"} is a secret only when name and value are read together.
        if not isinstance(value, str):
            return self.field(value)
        prefix = f'{name}: "'
        return self.field(f'{prefix}{value}"')[len(prefix) : -1]

    def _decide(self, finding: Finding) -> SafetyDecision:
        promoting = self._surface == "memory_promotion"
        if finding.kind == "secret":
            return "block" if promoting else "redact"
        if finding.kind == "pii" or finding.severity in ("low", "medium"):
            return "warn"
        return "block" if promoting else "quarantine"


class _TextCollector(Screen):
    """The screen for the first pass of `run_optional_engines`. It only lists the texts."""

    def __init__(self) -> None:
        super().__init__("memory_candidate")
        self.texts: list[str] = []

    def _scan(self, text: str) -> tuple[Finding, ...]:
        self.texts.append(text)
        return ()


def run_optional_engines(
    screen_texts: Callable[[Screen], object], *, for_secrets: Collection[str] = ()
) -> Inspection | None:
    """Run the optional engines over every text that `screen_texts` passes through a screen.

    Return their findings, for `Screen(..., inspection=...)`. If no optional engine is enabled,
    return None without calling `screen_texts`.

    So with an engine on, the caller's screening code runs twice. An engine is slow to call: it
    may start a program or run a model. It should therefore get all the texts in one batch, and
    not one field at a time. But only the screening code knows which texts there are. So:

    1. This function calls `screen_texts` with a screen that scans nothing and only lists the
       texts. It throws the result away, and gives the list to the engines.
    2. The caller runs the same code again with a real screen, which applies the built-in rules
       and looks up the engines' findings by text.

    `screen_texts` must therefore change nothing, and pass the same texts both times: one that the
    first pass did not list gets only the built-in rules. `for_secrets` are further texts, for
    the engines that find secrets but not for those that read prose.
    """
    inspector = current_inspector()
    if inspector is None:
        return None
    collector = _TextCollector()
    screen_texts(collector)
    return inspector.inspect(collector.texts, for_secrets)


def screen_source(text: str) -> tuple[str, list[tuple[int, int]], bool]:
    """Return a source's text masked, the spans to withhold, and whether a secret was masked.

    Every character keeps its place. The spans are in order and do not overlap; if a required
    engine could not run, one covers the whole text.
    """
    inspection = run_optional_engines(lambda screen: screen.text(text))
    screen = Screen("memory_candidate", inspection=inspection)
    masked_text = screen.text(text)
    withheld: list[tuple[int, int]] = []
    spans = [finding.span or (0, len(text)) for finding in screen.blocking_findings]
    for start, end in sorted(spans):
        if withheld and start <= withheld[-1][1]:
            start, earlier_end = withheld.pop()
            end = max(end, earlier_end)
        withheld.append((start, end))
    return masked_text, withheld, bool(screen.secrets)


def screen_for_reader(stored: Entry) -> Entry | None:
    """Return a stored entry with its secrets masked, or None if it must be withheld."""
    screen = Screen("memory_recall")
    entry, _ = screen.entry(stored, ())
    return None if screen.withholds(entry) else entry


def screen_text_for_reader(stored: Entry) -> str:
    """Return a stored entry's text with its secrets masked, or a notice that it is withheld."""
    screen = Screen("memory_recall")
    text = screen.text(stored.text)
    return "[Withheld by the safety scan.]" if screen.withholds(stored) else text


def mask_secrets(text: str) -> str:
    """Return the text with its secrets masked, by the built-in rules alone."""
    return _mask_findings(text, _ignore_lone_token(text, _scan_builtin(text)))


def _mask_findings(text: str, findings: tuple[Finding, ...]) -> str:
    return baseline.mask_spans(text, _list_secret_spans(findings))


def _list_secret_spans(findings: tuple[Finding, ...]) -> list[tuple[int, int]]:
    return [finding.span for finding in findings if finding.kind == "secret" and finding.span]


def _ignore_lone_token(text: str, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """Drop the bare-token findings of a text that is one word.

    A label that is one random word, such as an external id, is an id. Masking it would make two ids
    the same.
    """
    if not findings or len(text.split()) > 1:
        return findings
    return tuple(finding for finding in findings if finding.rule != BARE_TOKEN)


def _scan_builtin(text: str) -> tuple[Finding, ...]:
    if len(text) <= _LONGEST_CACHED_TEXT:
        return _scan_builtin_cached(text)
    return _scan_unless_clean(text)


@lru_cache(maxsize=4_096)
def _scan_builtin_cached(text: str) -> tuple[Finding, ...]:
    if len(text) < _SHORTEST_HASHED_TEXT:
        return tuple(baseline.scan_text(text))
    return _scan_unless_clean(text)


def _scan_unless_clean(text: str) -> tuple[Finding, ...]:
    """Scan a text, unless this process has done so before and found nothing."""
    import hashlib  # Slow to load: OpenSSL.

    digest = hashlib.sha256(text.encode(errors="surrogatepass")).digest()
    if digest in _clean_hashes:
        return ()
    findings = tuple(baseline.scan_text(text))
    if not findings:
        if len(_clean_hashes) >= _MOST_CLEAN_HASHES:
            _clean_hashes.clear()
        _clean_hashes.add(digest)
    return findings
