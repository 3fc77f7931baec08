"""Loads the enabled engines, and runs them over many texts at once."""

import threading
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import accumulate

from brainconnect.core.config.safety import ENGINE_NAMES, EngineSettings, SafetySettings
from brainconnect.core.model.findings import EngineRun, Finding, FindingKind, Inspection, Severity
from brainconnect.core.model.reports import Check
from brainconnect.core.safety.credentials import MASK
from brainconnect.core.safety.engines.interface import (
    CouldNotRun,
    Engine,
    EngineHit,
    split_overlapping,
)

_SEPARATOR = "\n\n"
_MOST_CACHED_TEXTS = 100_000
_MOST_CACHED_CHARS = 20_000_000
_SEVERITY_AND_MESSAGE: dict[FindingKind, tuple[Severity, str]] = {
    "secret": ("high", "A secret that {engine} knows as {rule}"),
    "pii": ("medium", "Personal data that {engine} knows as {rule}"),
    "prompt_injection": ("high", "An order to an agent, in the judgement of {engine}"),
    "scanner_error": ("high", "A secret that {engine} knows as {rule} could not be masked"),
}
_loaded_engines: dict[EngineSettings, Engine] = {}
_loading_locks = {name: threading.Lock() for name in ENGINE_NAMES}


class EngineRunner:
    """The enabled engines for the length of one operation, in which none scans a text twice."""

    def __init__(self, settings: SafetySettings) -> None:
        self._engines = [
            _CachedEngine(enabled, settings.max_text_chars) for enabled in settings.engines
        ]

    def inspect(self, texts: Collection[str], for_secrets: Collection[str]) -> Inspection:
        """Return what all the engines find in the texts, and which of them could not run."""
        findings_by_text: dict[str, tuple[Finding, ...]] = {}
        for engine in self._engines:
            for text, findings in engine.scan_texts(texts, for_secrets):
                findings_by_text[text] = (*findings_by_text.get(text, ()), *findings)
        return Inspection(
            found=findings_by_text,
            failures=tuple(engine.failure for engine in self._engines if engine.failure),
            runs=tuple(engine.summary for engine in self._engines),
        )


class _CachedEngine:
    """One engine, with its findings so far and any error that has stopped it."""

    def __init__(self, settings: EngineSettings, piece_chars: int) -> None:
        self._settings = settings
        self._piece_chars = piece_chars
        self._version = ""
        self._findings_by_text: dict[str, list[Finding]] = {}
        self._cached_chars = 0
        # After one failure it is not tried again, or an import would wait out a timeout per file.
        self._error: CouldNotRun | None = None

    def scan_texts(
        self, texts: Collection[str], for_secrets: Collection[str]
    ) -> list[tuple[str, list[Finding]]]:
        """Return each text that has findings, with them. If the engine fails, return none."""
        if self._error:
            return []
        try:
            with _use_engine(self._settings) as engine:
                self._version = engine.version
                suitable = (
                    filter(_is_prose, texts) if engine.reads_prose else (*texts, *for_secrets)
                )
                wanted = dict.fromkeys(text for text in suitable if text)
                self._scan_new_texts(engine, wanted)
        except CouldNotRun as error:
            self._error = error
            return []
        return [
            (text, self._findings_by_text[text]) for text in wanted if self._findings_by_text[text]
        ]

    @property
    def summary(self) -> EngineRun:
        """How the engine has run. `Screen.report` fills in the count of findings."""
        return EngineRun(
            engine=self._settings.name,
            version=self._version,
            status=self._error.status if self._error else "ok",
            required=self._settings.required,
            findings=0,
            error=str(self._error) if self._error else None,
        )

    @property
    def failure(self) -> Finding | None:
        """A finding that says that the engine could not run. If it is required, that blocks."""
        if not self._error:
            return None
        name = self._settings.name
        required = self._settings.required
        label = "required engine" if required else "engine"
        return Finding(
            engine=name,
            engine_version=self._version,
            kind="scanner_error",
            rule=self._error.status,
            severity="high" if required else "low",
            confidence=1.0,
            message=f"The {label} {name} could not run: {self._error}",
        )

    def _scan_new_texts(self, engine: Engine, texts: Collection[str]) -> None:
        """Scan the texts that are not in the cache, and add their findings to it."""
        new = [text for text in texts if text not in self._findings_by_text]
        is_full = (
            len(self._findings_by_text) > _MOST_CACHED_TEXTS
            or self._cached_chars > _MOST_CACHED_CHARS
        )
        if new and is_full:
            cached = self._findings_by_text
            self._findings_by_text = {text: cached[text] for text in texts if text in cached}
            self._cached_chars = sum(map(len, self._findings_by_text))
        self._findings_by_text |= {text: [] for text in new}
        self._cached_chars += sum(map(len, new))

        batches = [[text] for text in new] if engine.reads_prose else [new]
        for batch in batches:
            for text, hit in self._scan_together(engine, batch):
                start, end = hit.span
                # At promotion, an engine may report the mask that replaced a secret at capture.
                is_masked_already = hit.kind == "secret" and not text[start:end].strip(
                    f"{MASK}\r\n"
                )
                if not is_masked_already:
                    self._findings_by_text[text].append(self._make_finding(hit))

    def _scan_together(self, engine: Engine, texts: list[str]) -> Iterator[tuple[str, EngineHit]]:
        """Scan the texts as one, and yield each hit with the text that it is in."""
        hits = self._scan(engine, _SEPARATOR.join(texts))
        if len(texts) > 1 and any(hit.kind == "scanner_error" for hit in hits):
            # A secret that could not be located would count against all the texts, so bisect.
            yield from self._scan_together(engine, texts[: len(texts) // 2])
            yield from self._scan_together(engine, texts[len(texts) // 2 :])
        else:
            yield from _assign_hits_to_texts(texts, hits)

    def _scan(self, engine: Engine, text: str) -> Collection[EngineHit]:
        """Scan a text in overlapping pieces, and return each hit once."""
        return dict.fromkeys(
            hit._replace(span=(offset + hit.span[0], offset + hit.span[1]))
            for offset, piece in split_overlapping(text, self._piece_chars)
            if piece.strip()
            for hit in engine.scan(piece)
        )

    def _make_finding(self, hit: EngineHit) -> Finding:
        severity, message = _SEVERITY_AND_MESSAGE[hit.kind]
        return Finding(
            engine=self._settings.name,
            engine_version=self._version,
            kind=hit.kind,
            rule=hit.rule,
            severity=severity,
            confidence=round(hit.confidence, 3),
            message=message.format(engine=self._settings.name, rule=hit.rule),
            span=hit.span,
        )


def check_engine(settings: EngineSettings) -> Check:
    """Try an engine on its own sample, for `doctor`."""
    name = settings.name
    try:
        with _use_engine(settings) as engine:
            hits = list(engine.scan(engine.sample))
    except CouldNotRun as error:
        if settings.required:
            effect = "Until then, all that is proposed is quarantined."
            return Check(
                "safety", "failed", f"{name} is required and cannot run: {error}. {effect}"
            )
        return Check("safety", "warning", f"{name} cannot run: {error}.")
    if not hits:
        advice = "check its installation and its settings"
        return Check("safety", "warning", f"{name} ({engine.version}) missed a sample; {advice}.")
    return Check("safety", "ok", f"{name} ({engine.version}) works.")


def _assign_hits_to_texts(
    texts: list[str], hits: Iterable[EngineHit]
) -> Iterator[tuple[str, EngineHit]]:
    """Give each of the texts that were joined its part of each hit."""
    starts = [0, *accumulate(len(text) + len(_SEPARATOR) for text in texts)]
    for hit in hits:
        start, end = hit.span
        for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            text, offset = texts[index], starts[index]
            span = max(start - offset, 0), min(end - offset, len(text))
            if span[0] < span[1]:
                yield text, hit._replace(span=span)


def _is_prose(text: str) -> bool:
    """Return whether a text is more than a tag or a file name, on which a model only guesses.

    Any text outside ASCII counts, since not every script has spaces.
    """
    return len(text) > 60 or not text.isascii() or len(text.split()) > 2


@contextmanager
def _use_engine(settings: EngineSettings) -> Iterator[Engine]:
    """Yield an engine, loaded once in a process. Any error inside becomes `CouldNotRun`."""
    try:
        with _loading_locks[settings.name]:
            if settings not in _loaded_engines:
                module = import_module(f"{__package__}.{settings.name}")
                _loaded_engines[settings] = module.Scanner(settings)
        yield _loaded_engines[settings]
    except CouldNotRun:
        raise
    # Third-party code can raise anything, and its messages may quote the text.
    except Exception as error:  # noqa: BLE001
        reason = f"it raised {type(error).__name__}; check its installation and its settings"
        raise CouldNotRun("failed", reason) from None
